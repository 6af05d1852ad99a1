"""Operations over HTTP. test_daemon_http_limits.py has what is refused before an operation."""

import http.client
import json
import sqlite3
import ssl
import subprocess
import sys

import numpy as np
import pytest

import voices
from pbx import AUDIOSOCKET, Pbx, packets
from programs import ROOT, SHIPPED_MODEL
from voices import enrollment, take, write_wav
from web import HTTP, Api, bearer, curl, encode, http_port, raw_socket, response_on, url
from wire import PATIENCE

pytestmark = pytest.mark.settings({**HTTP, **AUDIOSOCKET, "fraud.replay": "off"})
VERIFY = "/v1/speakers/alice/verify?decide_at_end=true"
RAW = "&encoding=s16le"


@pytest.fixture
def api(daemon, bank):
    return Api(daemon)


def samples(audio):
    return np.frombuffer(audio, "<i2")


def test_curl_enrolls_and_verifies_and_gets_the_commands_json(daemon, tmp_path):
    first, second = (write_wav(tmp_path / f"{name}.wav", audio)
                     for name, audio in [("first", enrollment("en")), ("second", take("en"))])
    enrolled = json.loads(curl(daemon, "/v1/speakers/a%2Fb+%C3%A9/enroll?consent=form+7",
                               "--data-binary", f"@{first}"))
    assert (enrolled["reason"], enrolled["id"]) == ("enrolled", "a/b+é") and enrolled["reference"]
    assert daemon.connect().ask("show", name="a/b+é").consent == "form 7"
    verified = curl(daemon, "/v1/speakers/a%2Fb+%C3%A9/verify?reference=r", "--data-binary",
                    f"@{second}")
    assert json.loads(verified)["decision"] == "accept"
    printed = json.loads(daemon.cli("--json", "verify", "a/b+é", second, "--reference=s").stdout)
    assert {**printed, "reference": "r"} == json.loads(verified)
    row, = daemon.connect().audit(reference="r")
    assert (row.credential, row.action, row.decision) == ("admin", "verify", "accept")


def test_a_chunked_body_is_decided_before_it_ends(daemon, bank):
    command = ["curl", "-sS", "--noproxy", "*", "--oauth2-bearer", daemon.token, "-X", "POST", "-T",
               ".", url(daemon, "/v1/speakers/alice/verify?encoding=s16le")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(take("en"))
        process.stdin.flush()
        assert process.wait(PATIENCE) == 0
        assert json.load(process.stdout)["reason"] == "match"


def test_every_form_of_the_same_samples_gives_the_same_score(api, bank, tmp_path):
    audio, path = samples(take("en")), tmp_path / "call.wav"
    expected = pytest.approx(bank.verify("alice", take("en"), decide_at_end=True).score.score)
    plain = encode(path, audio, "PCM_16")
    other = samples(take("it"))
    forms = {
        "": [plain, encode(path, audio, "PCM_24", format="WAVEX"), encode(path, audio, "PCM_32"),
             encode(path, audio / 32768, "FLOAT"), encode(path, audio / 32768, "DOUBLE"),
             encode(path, audio, "PCM_16", format="RF64"),
             encode(path, np.c_[audio, audio], "PCM_16"),
             plain + b"LIST\0\0\1\0" + take("it")[:65536],
             plain[:12] + b"JUNK\1\x80\0\0" + bytes(0x8002) + plain[12:],
             plain[:40] + bytes(4) + plain[44:],
             (plain[at:at + 7 + at // 2] for at in cuts(len(plain)))],
        RAW: [take("en"), plain],
        "&channel=2": [encode(path, np.c_[other, audio], "PCM_24")],
        RAW + "&channels=3&channel=3": [np.c_[other, other, audio].tobytes()],
        "&start=12&end=24": [encode(path, np.r_[other, audio, other], "PCM_16")],
    }
    for query, bodies in forms.items():
        for number, body in enumerate(bodies):
            assert api.ok("POST", VERIFY + query, body)["score"] == expected, (query, number)
    for subtype in ("ULAW", "ALAW", "PCM_U8"):
        assert api.ok("POST", VERIFY, encode(path, audio, subtype))["reason"] == "match"
    doubled = encode(path, np.repeat(audio, 2), "PCM_16", rate=16000)
    assert api.ok("POST", VERIFY, doubled)["audio_seconds"] == pytest.approx(12)


def cuts(size):
    at = 0
    while at < size:
        yield at
        at += 7 + at // 2


def test_the_far_channels_echo_is_left_out(api, tmp_path):
    far, silence = samples(take("it")), np.zeros(96000, "<i2")
    near = np.r_[far // 2, samples(take("en"))]
    alone = api.ok("POST", VERIFY + RAW, take("en"))["speech_seconds"]
    for query, legs in [("2", (near, np.r_[far, silence])), ("1", (np.r_[far, silence], near))]:
        body = encode(tmp_path / "call.wav", np.c_[legs], "PCM_16")
        result = api.ok("POST", f"{VERIFY}&far_channel={query}", body)
        assert result["reason"] == "match"
        assert result["speech_seconds"] == pytest.approx(alone, abs=1)


def test_bad_audio_and_parameters_are_named_and_the_connection_goes_on(api, tmp_path):
    audio, path = samples(take("en")), tmp_path / "call.wav"
    plain = encode(path, audio, "PCM_16")
    api.ok("GET", "/v1/ping")
    port = api.connection.sock.getsockname()
    for query, body, status, words in [
        ("", take("en"), 415, "not WAV"),
        ("", encode(path, audio, "PCM_16", format="FLAC"), 415, "not WAV"),
        ("", encode(path, audio, "GSM610"), 415, "0x0031"),
        ("", plain[:30], 415, "ends before its audio"),
        ("", b"", 400, "send the audio as the body"),
        ("", encode(path, np.c_[audio, audio[::-1]], "PCM_16"), 400, "channels that differ"),
        ("", encode(path, audio, "PCM_16", rate=4000), 400, "4000"),
        ("&channel=2", plain, 400, "no channel 2"),
        ("&start=2&end=1", plain, 400, "end must come after"),
        ("&encoding=mp3", plain, 400, "encoding must be one of"),
        ("&false_accept_rate=0.5", plain, 400, "rate"),
        ("&false_accept_rate=low", plain, 400, "false_accept_rate must be a number"),
        ("&migrate=1", plain, 400, "migrate must be true or false"),
        ("&id=bob", plain, 400, "id is given twice"),
        ("&treshold=1", plain, 400, 'no parameter "treshold"'),
        ("&reference=a%00b", plain, 400, "control characters"),
        ("&reference=%ff", plain, 400, "UTF-8"),
        ("&call=c", plain, 400, "takes no body"),
    ]:
        response = api("POST", VERIFY + query, body)
        assert response.status == status and words in response.body["message"], (query, response)
    assert api.connection.sock.getsockname() == port


def test_records_and_administration(daemon, api, tmp_path):
    def refusal(*arguments):
        response = api(*arguments)
        return response.status, response.body["code"]

    assert refusal("POST", "/v1/speakers/alice/enroll?" + RAW, take("en")) == (
        409, "already_exists")
    assert api.ok("POST", "/v1/speakers/carlo/enroll?mode=replace" + RAW, enrollment("it"))
    page = api.ok("GET", "/v1/speakers?limit=1")
    assert api.ok("GET", f"/v1/speakers?after={page['next']}")["speakers"][0]["id"] == "carlo"
    shown = daemon.cli("--json", "show", "carlo").stdout
    assert api.ok("GET", "/v1/speakers/carlo") == json.loads(shown)
    assert api.ok("POST", "/v1/identify?" + RAW, take("it"))["candidates"][0]["id"] == "carlo"
    assert api("POST", "/v1/speakers/carlo/unlock").status == 204
    api.ok("PUT", "/v1/speakers/carlo/opt-out")
    assert refusal("POST", "/v1/speakers/carlo/enroll?" + RAW, take("it")) == (409, "opted_out")
    api.ok("DELETE", "/v1/speakers/carlo/opt-out")
    assert refusal("GET", "/v1/speakers/carlo") == (404, "not_found")

    assert api.ok("POST", "/v1/watchlist/w?" + RAW, enrollment("fr"))["id"] == "w"
    assert [entry["name"] for entry in api.ok("GET", "/v1/watchlist")["entries"]] == ["w"]
    api.ok("DELETE", "/v1/watchlist/w")
    assert len(api.ok("POST", "/v1/keys")["keys"]) == 2
    assert api.ok("POST", "/v1/reload")["needs_restart"] == []
    (tmp_path / "backup").write_bytes(api.ok("GET", "/v1/backup"))
    assert sqlite3.connect(tmp_path / "backup").execute("pragma integrity_check").fetchone() == (
        "ok",)
    rows = api.ok("GET", "/v1/audit?newest_first=true&limit=1")["rows"]
    assert [row["action"] for row in rows] == ["backup"]

    for body in ['{"name": "a", "rights": {"root": true}}', '{"name": 7}', "[]", "{", "\xff",
                 '{"name": "a", "name": "b"}', '{"name": "a\\u0000", "rights": {"verify": true}}']:
        assert api("POST", "/v1/credentials", body).status == 400
    assert api("POST", "/v1/credentials", " " * 70000).status == 413


def test_each_request_on_a_connection_has_its_own_tokens_rights(daemon, api):
    token = api.ok("POST", "/v1/credentials", {"name": "ivr", "rights": {"verify": True}})["token"]
    port = api.connection.sock.getsockname()
    assert api("GET", "/v1/audit", headers=bearer(token)).status == 403
    assert api.ok("POST", VERIFY + RAW, take("en"), bearer(token))["reason"] == "match"
    assert api.ok("GET", "/v1/audit?action=verify")["rows"][0]["credential"] == "ivr"
    assert api.connection.sock.getsockname() == port
    other = Api(daemon, token).send("POST", "/v1/speakers/alice/verify?call=never")
    api.ok("DELETE", "/v1/credentials/ivr")
    assert other.response().status == api("GET", "/v1/ping", headers=bearer(token)).status == 401
    assert token not in daemon.log


def test_pipelined_requests_are_answered_in_order_after_the_client_has_finished(daemon, bank):
    head = f"HTTP/1.1\r\nAuthorization: bearer {daemon.token} \r\n"
    connection = raw_socket(daemon, (
        f"POST {VERIFY + RAW} {head}Content-Length: 192000\r\n\r\n".encode() + take("en") +
        f"DELETE /v1/speakers/alice {head}\r\nGET /v1/speakers/alice {head}\r\n".encode()))
    connection.shutdown(1)
    text = connection.makefile("rb").read().decode()
    assert [line.split()[1] for line in text.splitlines() if line.startswith("HTTP/")] == [
        "200", "204", "404"]


def test_a_continue_is_sent_only_for_a_request_that_may_go_on(daemon, bank):
    head = f"POST {VERIFY + RAW} HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 192000\r\n"
    refused = raw_socket(daemon, f"{head}Authorization: Bearer wrong\r\n\r\n".encode())
    assert refused.makefile("rb").read().startswith(b"HTTP/1.1 401")
    connection = raw_socket(daemon, f"{head}Authorization: Bearer {daemon.token}\r\n\r\n".encode())
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(take("en"))
    assert response_on(connection).body["reason"] == "match"


def test_a_live_call_is_verified_and_enrolled_by_its_id(daemon, api):
    pbx = Pbx(daemon).send(packets(take("en")))
    assert api.ok("POST", f"/v1/speakers/alice/verify?call={pbx.call}")["reason"] == "match"
    pbx = Pbx(daemon).send(packets(voices.speech("it", 0, 40)))
    assert api.ok("POST", f"/v1/speakers/b/enroll?call={pbx.call}&stop_after=16")["reason"] == (
        "enrolled")


def test_a_live_calls_events_are_streamed_and_resumed(daemon, api):
    pbx = Pbx(daemon).send(packets(take("en")))
    call = f"/v1/calls/{pbx.call}"
    events = Api(daemon).send("GET", f"{call}/events").events()
    assert api("POST", f"{call}/claims", {"ids": ["bob", "alice"]}).status == 204
    decision = next(event for event in events if not event["pending"])
    assert (decision["decision"], decision["accepted"]) == ("accept", ["alice"])
    resumed = Api(daemon).send("GET", f"{call}/events",
                               headers={"Last-Event-ID": decision["number"]}).events()
    pbx.hang_up()
    rest = list(events)
    assert rest == list(resumed) and [event["event"] for event in rest] == ["end"]
    assert api.ok("GET", call)["events"][-2:] == [decision, *rest]


def test_the_example_backend_claims_steps_up_and_sees_a_takeover(start_daemon):
    daemon = start_daemon({**HTTP, **AUDIOSOCKET, "model": SHIPPED_MODEL})
    daemon.connect().enroll("alice", enrollment("en"))
    pbx = Pbx(daemon)
    command = [sys.executable, ROOT / "client/examples/backend.py", url(daemon), daemon.token_file,
               str(pbx.call), "alice"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={"no_proxy": "*"}) as app:
        try:
            pbx.send(packets(take("en", 0) + take("en", 1)))
            assert app.stdout.readline() == "allow everyday requests\n"
            assert app.stdout.readline() == "allow the large transfer\n"
            pbx.send(packets(take("it", 0) + take("it", 1)))
        finally:
            pbx.hang_up()
        taken_over, rejudged = app.stdout.read().splitlines()
    assert "taken over" in taken_over and "use other factors" in rejudged


def test_a_recording_is_listened_to(api):
    events = list(api.send("POST", "/v1/listen?ids=alice" + RAW, take("en")).events())
    assert (events[-1]["event"], events[-1]["accepted"]) == ("end", ["alice"])


def test_https(start_daemon, make_certificate):
    certificate, key = make_certificate()
    daemon = start_daemon({**HTTP, "tls.certificate": certificate, "tls.key": key})
    api = Api(daemon)
    api.connection = http.client.HTTPSConnection(
        "localhost", http_port(daemon), context=ssl.create_default_context(cafile=certificate))
    daemon.clients.append(api.connection)
    assert api.ok("POST", "/v1/speakers/a/enroll?" + RAW, enrollment("en"))["reason"] == "enrolled"
