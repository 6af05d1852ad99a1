"""The voice index, through which the customers of a model with a network are searched."""

import concurrent.futures
import shutil
import subprocess

import pytest

from monitoring import MONITORED, metrics
from programs import BUILD, SMALL_MODEL, SMALL_NETWORK_MODEL
from sqlite_store import count_on_disk, database
from timbred import wait_until
from voices import enrollment, speech, take
from wire import pb, reason

SETTINGS = {"model": SMALL_NETWORK_MODEL, "lockout.attempts": 0, **MONITORED}
pytestmark = pytest.mark.settings(SETTINGS)
OLGA = speech("ru", 30, 30)  # the tiny network takes her usual enrollment for two voices


def ranked(client, voice):
    result = client.call("identify", take(voice, 1))
    assert len(result.candidates) == min(result.customers_searched, 10)
    return [candidate.id for candidate in result.candidates]


def await_index(daemon, count):
    wait_until(lambda: metrics(daemon)["index_voiceprints"] == count)


@pytest.mark.sqlite
def test_the_oldest_customer_is_found_among_more_than_a_shortlist_holds(daemon):
    client = daemon.connect(bench=True)
    client.enroll("carlo", enrollment("it"))
    client.enroll("bench-1", enrollment("en"))
    alone = client.call("identify", take("it")).candidates[0]
    daemon.stop()
    subprocess.run([BUILD / "tests/bench/populate", daemon.state, "2100"], check=True)
    result = daemon.start().connect(bench=True).call("identify", take("it"), limit=300)
    assert (result.customers_searched, len(result.candidates)) == (2100, 300)
    assert (result.candidates[0].id, result.candidates[0].score) == ("carlo", alone.score)
    await_index(daemon, 2100)


@pytest.mark.threads
@pytest.mark.settings({"fraud.customers_searched": 1})
def test_it_follows_every_change_to_a_customer(daemon, bank):
    bank.enroll("carlo", enrollment("it"))
    bank.enroll("olga", OLGA)
    again = bank.enroll("bob", speech("en", 30, 30))
    assert (again.same_voice, again.customers_searched) == (["alice"], 3)
    bank.ask("erase", name="alice")
    assert ranked(bank, "en")[0] == "bob"
    bank.enroll("bob", enrollment("fr"), mode=pb.ENROLL_MODE_REPLACE)
    assert reason(bank.enroll("carlo", take("it", 2), mode=pb.ENROLL_MODE_ADD)) == "enrolled"
    assert [ranked(bank, voice)[0] for voice in ("fr", "it")] == ["bob", "carlo"]
    assert "index entry" in {held.kind for held in bank.ask("export_speaker", name="bob").holdings}
    for id in "bob", "carlo", "olga":
        bank.ask("opt_out", name=id)
    assert not ranked(bank, "it")
    await_index(daemon, 0)


@pytest.mark.threads
def test_enrollments_at_the_same_moment_find_each_other(daemon):
    def enroll(number):
        return daemon.connect().enroll(f"id{number}", speech("en", 30 * number, 30)).same_voice

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert sorted(map(len, pool.map(enroll, range(4)))) == [0, 1, 2, 3]


def test_each_tenant_and_model_has_its_own_part(start_daemon, tmp_path):
    model = shutil.copy(SMALL_MODEL, tmp_path / "timbre.model")
    daemon = start_daemon({**SETTINGS, "model": model})
    client = daemon.connect()
    client.enroll("alice", enrollment("en"))
    shutil.copy(SMALL_NETWORK_MODEL, model)
    assert daemon.reload()
    client.enroll("carlo", enrollment("it"))
    daemon.connect(bench=True).enroll("olga", OLGA)
    assert [ranked(client, voice) for voice in ("en", "it")] == [["alice", "carlo"],
                                                                 ["carlo", "alice"]]
    await_index(daemon, 2)
    assert client.verify("alice", take("en"), migrate=True).migrated
    assert ranked(client, "en") == ["alice", "carlo"]
    await_index(daemon, 3)


def test_it_outlasts_its_key(daemon, bank):
    bank.ask("key_rotate", prepare=True)
    old, _ = bank.ask("key_rotate").keys
    wait_until(lambda: bank.ask("key_list").keys[0].state == pb.KEY_STATE_RETIRED)
    bank.ask("key_drop", name=old.id)
    client = daemon.restart().connect()
    assert ranked(client, "en") == ["alice"] and metrics(daemon)["damaged_records_total"] == 0


@pytest.mark.sqlite
def test_an_erased_entry_leaves_the_files(daemon, bank):
    with database(daemon) as connection:
        sealed = [row[0] for row in connection.execute("SELECT sealed FROM index_entries")]
    assert count_on_disk(daemon, sealed) == 1
    bank.ask("erase", name="alice")
    assert count_on_disk(daemon, sealed) == 0


@pytest.mark.sqlite
def test_a_damaged_entry_is_made_again_from_its_voiceprint(daemon, bank):
    bank.enroll("carlo", enrollment("it"))
    daemon.stop()
    with database(daemon) as connection:
        connection.execute("UPDATE index_entries SET sealed = zeroblob(length(sealed))")
        connection.execute("DELETE FROM secrets WHERE owner = 'carlo'")
    result = daemon.start().connect().call("identify", take("en"))
    assert [candidate.id for candidate in result.candidates] == ["alice"]
    assert result.message.endswith("left out: 1")


def test_a_node_follows_another_and_a_restore_under_it(cluster, postgres):
    nodes = [cluster.add(SETTINGS) for _ in range(2)]
    here, there = (node.connect() for node in nodes)
    there.enroll("alice", enrollment("en"))
    assert ranked(here, "en") == ["alice"]
    tables = "index_blocks", "index_entries", "secrets", "speakers"
    postgres.sql(";".join(f"CREATE TABLE old_{name} AS TABLE {name}" for name in tables),
                 cluster.url)
    there.enroll("carlo", enrollment("it"))
    there.ask("erase", name="alice")
    assert ranked(here, "en") == ["carlo"]
    postgres.sql(";".join([*(f"DELETE FROM {name}" for name in reversed(tables)),
                           *(f"INSERT INTO {name} TABLE old_{name}" for name in tables)]),
                 cluster.url)
    assert ranked(here, "en") == ["alice"]
    there.ask("erase", name="alice")
    await_index(nodes[0], 0)
