"""Every set of stored formats in tests/fixtures still opens. Their keys guard nothing else."""

import json
import shutil

import pytest

import model_tool
from listening import describe
from programs import ROOT
from voices import enrollment, take
from wire import reason, refusal

SETS = sorted(path.parent for path in ROOT.glob("tests/fixtures/*/timbre.db"))
each_set = pytest.mark.parametrize("folder", SETS, ids=lambda folder: folder.name)


@each_set
def test_models_load(folder):
    recipes = {model_tool.json_of("info", path)["recipe"] for path in folder.glob("*.model")}
    assert recipes - {"small"} == {"small-likelihood", "small-supervector"}


@each_set
@pytest.mark.sqlite
def test_a_database_serves_its_speakers_under_their_own_models(folder, start_daemon, tmp_path):
    shutil.copytree(folder, tmp_path / "daemon/state")
    client = start_daemon().connect()
    for id, score in json.loads((folder / "scores.json").read_text()).items():
        result = client.verify(id, take("en"), decide_at_end=True)
        assert result.outdated and result.score.score == pytest.approx(score, abs=0.05)
        assert reason(client.verify(id, enrollment("en"), decide_at_end=True)) == "replay"
        assert client.ask("show", name=id).consent == "form 1"
    assert client.enroll("new", enrollment("it")).watchlist_entry == "listed"
    assert refusal(client.enroll, "opted out", enrollment("fr")) == "opted_out"
    assert [entry.name for entry in client.ask("credential_list").credentials
            if entry.tenant == "default"] == ["admin"]
    assert len(client.audit(reference="call 1")) == len(client.ask("key_list").keys) == 2


@pytest.mark.parametrize("folder", SETS[1:], ids=lambda folder: folder.name)
def test_a_tenant_keeps_its_speakers_staff_calls_and_marks(folder, start_daemon, tmp_path):
    shutil.copytree(folder, tmp_path / "daemon/state")
    client = start_daemon().connect((folder / "savings.token").read_text().strip())
    assert reason(client.verify("network", take("en", 1), decide_at_end=True)) == "match"
    assert reason(client.verify("network", take("en"), decide_at_end=True)) == "replay"
    assert [entry.name for entry in client.ask("staff_list").entries] == ["agent"]
    assert [describe(event) for event in client.ask("call_state", name="call 2").events
            if not event.pending] == ["decision match network", "end"]
    assert [row.mark for row in client.audit(reference="call 2", decision="accept")] == ["genuine"]
