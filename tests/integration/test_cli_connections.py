"""How libtimbre reaches daemons, seen through the timbre command: TLS, sockets and fail-over."""

import json
import shutil
import socket

import voices
from cli_support import answer, complaint, dead_port, start_live, timbre
from timbred import wait_until
from wire import PATIENCE


def test_tls_checks_the_chain_and_the_name(start_daemon, make_certificate):
    certificate, key = make_certificate("localhost")
    stranger, _ = make_certificate("localhost")
    daemon = start_daemon({"tls.certificate": certificate, "tls.key": key})
    by_name = ("--server", daemon.server.replace("127.0.0.1", "localhost"))
    answer(daemon, "status", *by_name, "--tls-ca", certificate)
    answer(daemon, "status", "--tls-ca", certificate, "--tls-name", "localhost")
    for options, words in [
        ((*by_name, "--tls-ca", stranger), "not trusted"),
        ((*by_name, "--tls"), "not trusted"),
        (("--tls-ca", certificate), "IP address mismatch"),
        (("--tls-ca", certificate, "--tls-name", "bank.example"), "hostname mismatch"),
        ((), "TLS"),
    ]:
        assert words in complaint(daemon.cli("status", *options))


def test_client_certificates_carry_whole_calls(start_daemon, make_certificate, tmp_path):
    certificate, key = make_certificate("localhost")
    own, own_key = make_certificate("backend")
    daemon = start_daemon({"tls.certificate": certificate, "tls.key": key, "tls.client_ca": own})
    tls = ("--tls-ca", certificate, "--tls-name", "localhost")
    assert "cannot reach" in complaint(daemon.cli("status", *tls))
    long_call = voices.write_wav(tmp_path / "long.wav", voices.speech("en", 0, 90))
    answer(daemon, "enroll", "alice", long_call, *tls, "--tls-cert", own, "--tls-key", own_key)


def test_a_unix_socket(start_daemon, tmp_path_factory):
    address = f"unix:{tmp_path_factory.mktemp('s')}/socket"
    daemon = start_daemon({"listen": address})
    assert timbre("status", "--server", address, "--token-file", daemon.token_file).returncode == 0


def test_dead_and_silent_servers_are_passed_over(daemon):
    holder, dead = dead_port()
    with holder, socket.create_server(("127.0.0.1", 0)) as listener:
        silent = f"127.0.0.1:{listener.getsockname()[1]}"
        answer(daemon, "status", "--server", f"{dead}, {daemon.server}")
        message = complaint(
            daemon.cli("status", "--server", f"{silent},{dead}", "--connect-timeout", "0.2"))
    assert f"{silent}: no answer in 0.2 s" in message and f"cannot reach {dead}" in message


def test_a_live_call_survives_its_daemon(daemon, bank, start_daemon, tmp_path):
    daemon.stop()
    shutil.copytree(daemon.state, tmp_path / "twin" / "state")
    daemon.start()
    twin = start_daemon(name="twin")
    audio = voices.take("en")
    with start_live(daemon, "verify", "alice", "-", "--raw", "s16le", "--at-end",
                    "--server", f"{daemon.server},{twin.server}") as live:
        live.stdin.write(audio[:32000])
        wait_until(lambda: answer(daemon, "status")["live_calls"] == 1)
        daemon.kill()
        live.stdin.write(audio[32000:])
        live.stdin.close()
        assert live.wait(PATIENCE) == 0
        assert json.load(live.stdout)["audio_seconds"] == 12
    assert len(answer(twin, "audit", "--action", "verify")["rows"]) == 1
