"""A backend reaches another node than its call's audio does."""

import json
import subprocess
import sys

import pytest

from listening import Listened
from pbx import AUDIOSOCKET, Pbx, packets
from programs import ROOT
from timbred import wait_until
from voices import enrollment, take
from web import HTTP, Api, Socket, bearer, curl, url
from wire import PATIENCE, Refused


@pytest.fixture
def nodes(cluster):
    """The audio goes to the first, and backends to the second."""
    nodes = [cluster.add({**HTTP, **AUDIOSOCKET}) for _ in range(2)]
    nodes[0].connect().enroll("alice", enrollment("en"))
    return nodes


def stream(node, call):
    token = node.connect().credential(call, "media")
    return Socket(node, f"/v1/media/raw?call={call}", bearer(token))


def test_backends_are_sent_to_the_node_that_has_the_call(nodes):
    there, here = nodes
    stream(there, "a").send(take("en", 0))
    path = "/v1/speakers/alice/verify?call=a&reference=r"
    response = Api(here)("POST", path)
    assert (response.status, response.headers["Location"]) == (307, url(there, path))
    assert (response.body["code"], response.body["server"]) == ("elsewhere", there.server)
    assert Api(here)("POST", "/v1/calls/a/claims?ids=alice").status == 307
    assert Api(here)("GET", "/v1/calls/a/events").status == 307
    assert json.loads(curl(here, path, "-X", "POST", "--location-trusted"))["reason"] == "match"
    assert len(here.connect().audit(reference="r")) == 1

    pbx = Pbx(there).send(packets(take("en", 1)))
    assert here.cli("verify", "alice", "--call", str(pbx.call).upper()).returncode == 0


def test_a_backend_that_comes_first_is_sent_on_when_the_call_arrives(nodes, tmp_path):
    there, here = nodes
    client = here.connect()
    early = Listened(client, call="b")
    waiting = Api(here).send("POST", "/v1/speakers/alice/verify?call=c")
    command = [sys.executable, ROOT / "client/examples/backend.py", url(here), here.token_file,
               "d", "alice"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={"no_proxy": "*"}) as app:
        wait_until(lambda: client.ask("status").live_calls == 3)
        sockets = [stream(there, call) for call in "bcd"]
        with pytest.raises(Refused, match="elsewhere") as refused:
            early.next()
        assert refused.value.failure.server == there.server
        assert waiting.response().status == 307
        sockets[2].send(take("en") + take("en", 1))
        assert app.stdout.readline() == "allow everyday requests\n"
        assert app.stdout.readline() == "allow the large transfer\n"
        sockets[2].close()
        assert app.wait(PATIENCE) == 0


def test_a_call_that_is_over_is_no_longer_anywhere(cluster):
    settings = {**HTTP, "audiosocket.wait": "50ms", "cluster.url": "https://node.example/"}
    there, here = cluster.add(settings), cluster.add(settings)
    socket = stream(there, "e")

    def ask():
        return Api(here)("POST", "/v1/calls/e/claims?ids=alice")

    assert wait_until(lambda: ask().headers["Location"]).startswith("https://node.example/v1/")
    socket.close()
    wait_until(lambda: ask().status == 404)


def test_no_node_lists_the_accept_of_a_call_whose_node_has_died(nodes):
    call = Listened(nodes[0].connect(), "alice", reference="r").feed(take("en"))
    assert call.next().accepted == ["alice"]
    assert nodes[0].connect().ask("call_state", name="r").accepted == ["alice"]
    nodes[0].kill()
    for node in nodes[1], nodes[0].start():
        state = node.connect().ask("call_state", name="r")
        assert list(state.events) == call.events
        assert not (state.listening or state.ended or state.accepted)
