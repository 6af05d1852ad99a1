"""timbre listen, claim and events."""

import json

import pytest

import voices
from cli_support import answer, complaint, printed, start_live, take_file
from pbx import AUDIOSOCKET, Pbx, packets
from timbred import wait_until
from wire import PATIENCE


def events(daemon, *arguments, status):
    lines = printed(daemon, "listen", "--json", *arguments, status=status).splitlines()
    return [(event["event"], event.get("reason"), event["accepted"])
            for event in map(json.loads, lines)]


def test_each_kind_of_call_has_its_events_and_exit_status(daemon, bank, tmp_path):
    take, stranger = take_file(tmp_path), take_file(tmp_path, "it")
    assert events(daemon, take, status=0) == [("end", None, [])]
    assert events(daemon, take, "--claim", "bob", "--claim", "alice", status=0) == [
        ("decision", "match", ["alice"]), ("end", None, ["alice"])]
    assert events(daemon, take, "--claim", "alice", status=1)[0] == ("replay", None, [])
    assert events(daemon, stranger, "--claim", "alice", status=1)[0] == ("decision", "mismatch", [])
    assert events(daemon, stranger, "--claim", "bob", status=3)[0][1] == "not_enrolled"
    bank.call("watchlist_add", voices.enrollment("it"), name="mallory")
    said = printed(daemon, "listen", stranger, "--reference", "call 7", status=1)
    assert 'watchlist: the voice matches the watchlist entry "mallory" [score' in said
    assert printed(daemon, "events", "call 7") == said + "The call has ended.\n"
    unclaimed = daemon.cli("listen", take, "--false-accept-rate", "0.1%")
    assert "goes with --claim" in complaint(unclaimed)


def test_a_live_pipe_gives_each_event_as_it_happens(daemon, bank):
    with start_live(daemon, "listen", "-", "--raw", "s16le", "--claim", "alice",
                    "--reference", "r") as live:
        live.stdin.write(voices.take("en"))
        first = json.loads(live.stdout.readline())
        assert (first["decision"], first["id"], first["number"]) == ("accept", "alice", 1)
        printed(daemon, "claim", "r", "alice", "--false-accept-rate", "0.2%")
        assert json.loads(live.stdout.readline())["false_accept_rate"] == 0.002
        live.stdin.close()
        assert live.wait(PATIENCE) == 0
    state = answer(daemon, "events", "r")
    assert state["ended"] and state["events"][0] == first


@pytest.mark.settings(AUDIOSOCKET)
def test_a_media_call_is_claimed_while_it_is_listened_to(daemon, bank):
    pbx = Pbx(daemon).send(packets(voices.take("en")))
    call = str(pbx.call)
    with start_live(daemon, "listen", "--call", call) as live:
        wait_until(lambda: daemon.cli("claim", call, "alice").returncode == 0)
        assert json.loads(live.stdout.readline())["accepted"] == ["alice"]
        pbx.hang_up()
        assert live.wait(PATIENCE) == 0
