"""Oversized, slow, malformed and unauthenticated input on the HTTP port."""

import base64
import signal
import subprocess

import pytest

from programs import TIMBRED
from timbred import wait_until
from voices import take
from web import HTTP, Api, raw_socket, response_on
from wire import reason

pytestmark = pytest.mark.settings(HTTP)


def head(daemon, request="POST /v1/speakers/alice/verify?encoding=s16le", more=""):
    return f"{request} HTTP/1.1\r\nAuthorization: Bearer {daemon.token}\r\n{more}\r\n".encode()


def test_each_refusal_closes_its_own_connection_and_no_other(daemon, bank):
    live = bank.open("verify", id="alice", decide_at_end=True)
    basic = base64.b64encode(f"admin:{daemon.token}".encode()).decode()
    for request, status in [
        (b"\x16\x03\x01\x02\x00\x01", 400),
        (b"GET /v1/status HTTP/1.1\r\nNo colon\r\n\r\n", 400),
        (b"GET /" + b"a" * 20000, 431),
        (b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 5000, 431),
        (head(daemon, more="Content-Length: 1\r\nContent-Length: 2\r\n"), 400),
        (head(daemon, more="Content-Length: 4\r\nTransfer-Encoding: chunked\r\n"), 400),
        (head(daemon, more="Transfer-Encoding: chunked\r\n") + b"zz\r\n", 400),
        (b"POST /v1/identify HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n", 401),
        (b"GET /v1/status HTTP/1.1\r\nAuthorization: Bearer timbre_secret\r\n\r\n", 401),
        (f"GET /v1/status HTTP/1.1\r\nAuthorization: Basic {basic}\r\n\r\n".encode(), 401),
        (f"GET /v1/status?token={daemon.token} HTTP/1.1\r\n\r\n".encode(), 401),
        (b"GET /metrics HTTP/1.1\r\n\r\n", 404),
        (b"PATCH /v1/speakers/a HTTP/1.1\r\n\r\n", 405),
        (b"GET /v1/media/raw HTTP/1.1\r\n\r\n", 426),
    ]:
        connection = raw_socket(daemon, request)
        response = response_on(connection)
        assert response.status == status and response.body["message"], request[:80]
        assert connection.recv(1) == b""
        assert status != 405 or response.headers["Allow"] == "GET, DELETE"
    assert reason(bank.finish(live, take("en"))) == "match"
    assert "timbre_secret" not in daemon.log and daemon.token not in daemon.log


@pytest.mark.parametrize("limit, request_of", [
    ("handshake_time", lambda daemon: b"GET /v1/status HTTP/1.1\r\n"),
    ("frame_time", lambda daemon: head(daemon, "POST /v1/keys", "Content-Length: 9\r\n") + b"{"),
    ("call_idle_time", lambda daemon: head(daemon, more="Content-Length: 900\r\n") + bytes(99)),
])
def test_a_stalled_request_times_out(daemon, bank, limit, request_of):
    daemon.restart({f"limits.{limit}": "200ms"})
    response = response_on(raw_socket(daemon, request_of(daemon)))
    assert response.status == 408 and limit in response.body["message"]


@pytest.mark.settings({"limits.idle_time": "100ms"})
def test_an_idle_connection_is_closed_without_a_response(daemon):
    connection = raw_socket(daemon, head(daemon, "GET /v1/ping"))
    assert response_on(connection).status == 204 and connection.recv(1) == b""


@pytest.mark.settings({"limits.handshakes": 8, "limits.calls": 1, "threads": 1})
def test_silent_sockets_make_way_and_a_full_daemon_says_so(daemon, bank):
    silent = [raw_socket(daemon) for _ in range(20)]
    assert silent[0].recv(1) == b""
    bank.await_speech(bank.open("verify", id="alice"))
    response = Api(daemon)("POST", "/v1/speakers/alice/verify?encoding=s16le", take("en"))
    assert (response.status, response.headers["Retry-After"]) == (429, "1")
    assert response.body["retryable"]


def test_a_body_that_is_cut_off_is_never_decided(daemon, client):
    connection = raw_socket(daemon, head(daemon, "POST /v1/speakers/a/enroll?encoding=s16le",
                                         "Content-Length: 600000\r\n"))
    connection.sendall(take("en", 0) + take("en", 1) + take("en", 2))
    connection.shutdown(1)
    assert connection.recv(1) == b""
    wait_until(lambda: client.ask("status").live_calls == 0)
    assert client.ask("status").speakers == 0


@pytest.mark.settings({"limits.handshake_time": "10m", "limits.drain_time": "10m"})
def test_a_stop_lets_a_request_finish_and_closes_idle_connections(daemon, bank):
    unused = raw_socket(daemon)
    idle = raw_socket(daemon, head(daemon, "GET /v1/ping"))
    assert response_on(idle).status == 204
    busy = raw_socket(daemon, head(daemon, more="Content-Length: 192000\r\n") + take("en")[:999])
    wait_until(lambda: bank.ask("status").live_calls == 1)
    daemon.process.send_signal(signal.SIGTERM)
    assert idle.recv(1) == unused.recv(1) == b""
    busy.sendall(take("en")[999:])
    assert response_on(busy).body["reason"] == "match"
    busy.close()
    daemon.process.wait()


@pytest.mark.parametrize("setting, words", [
    ("http.listen=0.0.0.0:0", "needs TLS"),
    ("http.public_url=voice.example.com", "write it as https://"),
    ("twilio.auth_token_file=/dev/null", "must hold the secret alone"),
    ("genesys.secret_file=/nowhere", "No such file"),
])
def test_unsound_settings_are_refused(setting, words):
    done = subprocess.run([TIMBRED, "--check", "--set", setting], capture_output=True, text=True)
    assert done.returncode == 2 and words in done.stderr
