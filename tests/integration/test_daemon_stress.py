"""Limits, and clients that are slow, greedy or gone."""

import contextlib
import os
import resource
import select
import socket
import struct
import threading
import time

import pytest

from timbred import wait_until
from voices import enrollment, speech, take
from wire import PCM, audio_frames, frame, reason, refusal

NO_HISTORY = {"fraud.replay": "off", "lockout.attempts": 0}


def open_files(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))


def refusal_while_dripping(client, data):
    """Sends a byte now and then, never all of them, until the daemon answers."""
    for at in range(len(data) - 1):
        if select.select([client.socket], [], [], 0.01)[0]:
            return refusal(client.receive)
        client.socket.sendall(data[at:at + 1])
    return None


@pytest.mark.settings({"limits.handshake_time": "100ms"})
def test_a_dripped_hello_times_out(daemon):
    hello = frame(0, hello={"version": 1, "token": "x" * 4000})
    assert refusal_while_dripping(daemon.connect(greet=False), hello) == "timeout"
    assert refusal(daemon.connect(greet=False).receive) == "timeout"


@pytest.mark.settings({"limits.frame_time": "100ms"})
def test_a_dripped_frame_times_out(client):
    assert refusal_while_dripping(client, frame(1, audio=bytes(100000))) == "timeout"


def test_a_conversation_sent_byte_by_byte_works(daemon):
    client = daemon.connect(greet=False)
    for byte in frame(0, hello={"version": 1, "token": daemon.token}) + frame(1, status={}):
        client.socket.sendall(bytes([byte]))
        time.sleep(0.0005)
    assert client.reply(1).connections == 1


@pytest.mark.settings({"limits.idle_time": "500ms", "limits.call_idle_time": "1s"})
def test_a_silent_call_times_out_and_then_its_connection(client):
    assert refusal(client.reply, client.open()) == "timeout"
    assert refusal(client.receive) == "timeout"


def test_a_call_is_limited_in_audio_and_in_time(start_daemon):
    client = start_daemon({"limits.call_length": "100s"}).connect()
    assert refusal(client.enroll, "alice", bytes(101 * 16000)) == "too_large"
    client = start_daemon({"limits.call_length": "100ms"}, name="brief").connect()
    assert refusal(client.reply, client.open()) == "timeout"


@pytest.mark.settings({"limits.streams": 2, "limits.calls": 3, "limits.connections": 2})
def test_past_a_limit_the_answer_is_busy_and_open_calls_finish(bank, daemon):
    token = bank.credential("ivr", "verify")
    other = daemon.connect(token)
    assert refusal(daemon.connect, token) == "busy"
    streams = [bank.open("verify", id="alice") for _ in range(2)]
    assert refusal(bank.ask, "ping") == "busy"
    other.open()
    assert refusal(other.verify, "alice", take("en")) == "busy"
    assert reason(bank.finish(streams[0], take("en"))) == "match"
    wait_until(lambda: other.ask("status").live_calls == 2)
    assert reason(other.verify("alice", take("en", 1))) == "match"
    other.close()
    wait_until(lambda: bank.ask("status").connections == 1)
    daemon.connect(token).ask("ping")


@pytest.mark.settings({"limits.handshakes": 4, "threads": 1})
def test_silent_sockets_do_not_keep_clients_out(daemon):
    silent = [daemon.connect(greet=False) for _ in range(20)]
    daemon.connect().ask("ping")
    assert [refusal(client.receive) for client in silent[:17]] == ["busy"] * 17


def test_a_low_limit_on_open_files_lowers_the_limit_on_connections(start_daemon):
    daemon = start_daemon(wrapper=["prlimit", "--nofile=100"])
    token = daemon.connect().credential("ivr", "verify")
    codes = [refusal(daemon.connect, token) for _ in range(39)]
    assert codes == [None] * 20 + ["busy"] * 19 and "room for 21 connections" in daemon.log


def test_without_descriptors_it_serves_on_rests_and_recovers(bank, daemon):
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (open_files(daemon), limits[1]))
    waiting = [daemon.connect(greet=False) for _ in range(10)]
    wait_until(lambda: "cannot accept connections" in daemon.log)
    assert reason(bank.verify("alice", take("en"))) == "match"
    before = daemon.cpu_seconds()
    time.sleep(0.5)
    assert daemon.cpu_seconds() - before < 0.2 and daemon.log.count("cannot accept") < 20
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, limits)
    waiting[-1].send(0, hello={"version": 1, "token": daemon.token})
    assert waiting[-1].reply(0).credential == "admin"


@pytest.mark.settings({"limits.backlog": "64KiB", "limits.frame_time": "1s", "threads": 1})
def test_a_client_that_never_reads_is_held_back_then_dropped(bank, daemon):
    deaf = daemon.connect()
    flood = frame(1, open={}) * 10000  # each is answered with a longer failure
    sent = 0
    deaf.socket.settimeout(0.3)
    with contextlib.suppress(TimeoutError, ConnectionError):
        while sent < 100 << 20:
            sent += deaf.socket.send(flood[sent % len(flood):])
    assert sent < 100 << 20
    assert reason(bank.verify("alice", take("en"))) == "match"
    wait_until(lambda: bank.ask("status").connections == 1)


@pytest.mark.settings({**NO_HISTORY, "threads": 1})
def test_a_flooding_client_does_not_make_others_wait_for_it(bank, daemon):
    flooder, over = daemon.connect(), threading.Event()
    streams = [flooder.open("enroll", id=str(number)) for number in range(50)]
    audio = take("it")

    def flood():
        for stream in streams * 20:
            if not over.is_set():
                flooder.feed(stream, audio)
    thread = threading.Thread(target=flood)
    thread.start()
    try:
        assert {reason(bank.verify("alice", take("en"))) for _ in range(2)} == {"match"}
        assert thread.is_alive()
    finally:
        over.set()
        thread.join()


@pytest.mark.settings(NO_HISTORY)
@pytest.mark.parametrize("reset", [False, True])
@pytest.mark.threads
def test_a_disconnect_at_every_state_leaves_nothing_behind(bank, daemon, reset):
    files = open_files(daemon)
    hello = frame(0, hello={"version": 1, "token": daemon.token})
    opening = frame(1, open={"format": PCM})
    audio, end = frame(1, audio=speech("en", 30, 5)), frame(1, end={})
    conversations = [
        [hello, opening, frame(1, verify={"id": "alice"}), audio, audio, end],
        [hello + opening + audio, end, frame(1, identify={})],
        [hello + opening, frame(1, enroll={"id": "bob"}), audio, frame(1, next_recording=PCM),
         audio_frames(1, enrollment("en"))],
        [hello, frame(1, backup={}), frame(2, unlock={"name": "alice"})],
    ]
    for messages in conversations:
        for count, last in enumerate(messages):
            for size, pause in [(2, 0), (len(last) - 1, 0), (len(last), 0), (len(last), 0.01)]:
                with socket.create_connection(daemon.address) as gone:
                    gone.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER,
                                    struct.pack("ii", reset, 0))
                    gone.sendall(b"".join(messages[:count]) + last[:size])
                    time.sleep(pause)
    wait_until(lambda: (status := bank.ask("status")) and
               (status.connections, status.live_calls, open_files(daemon)) == (1, 0, files))
    assert bank.ask("status").speakers == 1
    assert reason(bank.verify("alice", take("en"))) == "match"
