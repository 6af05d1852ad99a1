"""Prometheus's metrics, health and readiness."""

import contextlib
import signal
import socket
import subprocess

import pytest

import voices
from monitoring import MONITORED, fetch, is_ready, metrics, metrics_port
from timbred import wait_until
from wire import PATIENCE, pb, reason, refusal

pytestmark = pytest.mark.settings(MONITORED)


def visit(daemon, request):
    visitor = socket.create_connection(("127.0.0.1", metrics_port(daemon)), PATIENCE)
    visitor.sendall(request)
    return visitor


def test_metrics_count_what_happened_and_name_nobody(daemon, bank):
    results = [bank.verify("alice", audio, reference="call-17")
               for audio in (voices.take("en"), voices.take("en"), voices.take("it"), b"")]
    assert refusal(bank.verify, "mallory", b"") == "not_found"
    bank.await_speech(bank.open("verify", id="alice"))
    found = metrics(daemon)

    for result in results:
        decision = pb.Decision.Name(result.decision).removeprefix("DECISION_").lower()
        labels = f'purpose="verify",decision="{decision}",reason="{reason(result)}"'
        alike = [other for other in results if other.reason == result.reason]
        assert found[f"results_total{{{labels}}}"] == len(alike)
    assert found['results_total{purpose="enroll",decision="accept",reason="enrolled"}'] == 1
    assert found['refusals_total{code="not_found"}'] == 1
    scores = [result.score.score for result in results if result.HasField("score")]
    assert found['score_count{purpose="verify"}'] == len(scores) == 3
    assert found['score_sum{purpose="verify"}'] == pytest.approx(sum(scores), abs=1e-4)
    assert found['score_bucket{purpose="verify",le="3"}'] == sum(score <= 3 for score in scores)
    assert found['result_latency_seconds_bucket{purpose="verify",le="+Inf"}'] == 4
    assert found['result_latency_seconds_sum{purpose="verify"}'] > 0
    for gauge in "live_calls", "connections", "cache_voiceprints", "ready":
        assert found[gauge] == 1
    assert found["cache_hits_total"] == 5 and found["cache_bytes"] > 0

    text = fetch(daemon, "/metrics")[1]
    assert not any(word in text for word in ("alice", "mallory", "call-17", "admin"))
    checked = subprocess.run(["promtool", "check", "metrics"], input=text,
                             capture_output=True, text=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")


def test_a_draining_daemon_is_healthy_but_not_ready(daemon, bank):
    assert fetch(daemon, "/healthz") == fetch(daemon, "/readyz") == (200, "ok\n")
    stream = bank.open("verify", id="alice")
    bank.await_speech(stream)
    daemon.process.send_signal(signal.SIGTERM)
    wait_until(lambda: not is_ready(daemon))
    assert fetch(daemon, "/readyz") == (503, "the daemon is stopping\n")
    assert fetch(daemon, "/healthz")[0] == 200 and metrics(daemon)["ready"] == 0
    bank.finish(stream)
    assert daemon.process.wait(PATIENCE) == 0


def test_other_requests_are_refused(daemon):
    assert fetch(daemon, "/")[0] == 404
    assert fetch(daemon, "/readyz", "HEAD") == (200, "")
    assert fetch(daemon, "/readyz?verbose")[0] == 200
    assert fetch(daemon, "/metrics", "POST")[0] == 400
    with visit(daemon, b"GET /metrics HTTP/1.1\r\nX: ".ljust(16400, b"x")) as endless:
        assert endless.recv(12) == b"HTTP/1.1 431"


def test_silent_visitors_keep_out_neither_checks_nor_clients(start_daemon):
    daemon = start_daemon(MONITORED, wrapper=["prlimit", "--nofile=128"])
    with contextlib.ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(visit(daemon, b"GET /met"))
        assert is_ready(daemon)
        assert daemon.connect().ask("status").connections == 1
    assert "cannot accept" not in daemon.log


@pytest.mark.settings({"limits.handshake_time": "100ms"})
def test_a_visitor_that_drips_is_cut_off(daemon):
    with visit(daemon, b"GET /") as dripping, pytest.raises(ConnectionError):
        wait_until(lambda: dripping.sendall(b"x"))


def test_it_is_off_by_default(start_daemon):
    assert "metrics" not in start_daemon().log
