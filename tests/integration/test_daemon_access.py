"""Credentials, rights and TLS."""

import os
import re
import shutil
import ssl
import stat
import subprocess

import pytest

from programs import TIMBRED
from timbred import StartFailed, wait_until
from voices import enrollment, take
from wire import Client, Refused, pb, reason, refusal, turned_away

ANY, ADMIN = {"verify", "enroll", "admin", "review", "fraud"}, {"admin"}
REVIEW, FRAUD = {"review", "admin"}, {"fraud", "admin"}
PURPOSES = {"verify": {"verify"}, "listen": {"verify"}, "enroll": {"enroll"}, "identify": FRAUD,
            "watchlist_add": FRAUD, "staff_add": FRAUD}
REQUESTS = {
    "ping": ANY, "status": ANY, "show": ANY, "opt_out": {"enroll", "admin"}, "claim": {"verify"},
    "call_state": {"verify", *REVIEW}, "whoami": ANY,
    **dict.fromkeys(["list", "audit", "report", "live_calls", "export_speaker"], REVIEW),
    **dict.fromkeys(["staff_list", "staff_remove",
                     "watchlist_list", "watchlist_remove", "flagged_list", "flagged_watch",
                     "flagged_remove", "mark"], FRAUD),
    **dict.fromkeys(["erase", "lift_opt_out", "unlock", "credential_create", "credential_list",
                     "credential_revoke", "key_rotate", "key_list", "key_drop", "backup",
                     "reload", "tenant_create", "tenant_set", "tenant_list", "tenant_delete"],
                    ADMIN),
}
PARTS_OF_CALLS = {"stream", "hello", "open", "audio", "next_recording", "end", "cancel"}


def test_every_operation_against_every_right(client, daemon):
    assert set(pb.ClientMessage.DESCRIPTOR.fields_by_name) == {
        *PURPOSES, *REQUESTS, *PARTS_OF_CALLS}
    for right in *ANY, "media":
        token = client.credential(f"only-{right}", right)
        holder = daemon.connect(token)
        codes = {name: refusal(holder.ask, name) for name in REQUESTS}
        codes["claim"] = refusal(holder.ask, "claim", call="none")
        codes |= {name: refusal(holder.call, name, b"") for name in PURPOSES}
        codes["migrate"] = refusal(holder.verify, "alice", b"", migrate=True)
        codes["bench"] = refusal(daemon.connect, token, bench=True)
        rights = {**REQUESTS, **PURPOSES, "migrate": {"enroll"}, "bench": ADMIN}
        assert ({name for name, code in codes.items() if code == "forbidden"} ==
                {name for name, allowed in rights.items() if right not in allowed})


def test_the_state_directory_is_private(daemon):
    assert stat.S_IMODE(daemon.state.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in daemon.state.iterdir()} == {0o600}


@pytest.mark.settings({"log.level": "debug"})
def test_a_token_is_shown_once_and_kept_nowhere(bank, daemon):
    token = bank.credential("ivr", "verify")
    daemon.connect(token).verify("alice", take("en"))
    listed = bank.ask("credential_list").credentials
    assert [(entry.name, entry.token, entry.rights.enroll) for entry in listed] == [
        ("admin", "", True), ("ivr", "", False)]
    assert refusal(bank.credential, "ivr", "verify") == "already_exists"
    assert refusal(bank.credential, "none") == "invalid"
    files = b"".join(path.read_bytes() for path in daemon.state.iterdir()
                     if path != daemon.token_file)
    for secret in (token, daemon.token):
        assert secret[7:] not in daemon.log + str(bank.audit()) and secret[7:].encode() not in files
    assert "verify by ivr" in daemon.log and "alice" not in daemon.log


@pytest.mark.settings({"limits.calls": 2, "limits.connections": 2})
def test_a_credential_that_takes_every_call_and_connection_can_be_revoked(bank, daemon):
    greedy = daemon.connect(bank.credential("greedy", "verify"))
    greedy.open(), greedy.open()
    wait_until(lambda: bank.ask("status").live_calls == 2)
    assert refusal(greedy.verify, "alice", take("en")) == "busy"
    admins = [daemon.connect() for _ in range(4)]
    assert refusal(daemon.connect) == "busy"
    admins[0].ask("credential_revoke", name="greedy")
    wait_until(lambda: bank.ask("status").live_calls == 0)
    assert reason(bank.verify("alice", take("en"))) == "match"


@pytest.mark.settings({"limits.calls": 40, "limits.connections": 6})
def test_a_credential_that_fills_the_limits_starves_no_other(bank, daemon):
    tokens = {name: bank.credential(name, "verify") for name in ("greedy", "second", "third")}
    greedy = [daemon.connect(tokens["greedy"]) for _ in range(5)][0]
    assert refusal(daemon.connect, tokens["greedy"]) == "busy"
    second, third = daemon.connect(tokens["second"]), daemon.connect(tokens["third"])
    for client in greedy, second:
        for _ in range(60):
            client.open()
        assert refusal(client.verify, "alice", take("en")) == "busy"
    assert [(load.credential, load.live_calls, load.connections)
            for load in bank.ask("status").loads[:2]] == [("greedy", 40, 5), ("second", 7, 1)]
    assert re.search(r"greedy +40 +5", daemon.cli("status").stdout)
    assert reason(third.verify("alice", take("en"))) == "match"
    assert not third.ask("status").loads


@pytest.mark.threads
def test_revoking_ends_live_connections_and_their_calls(bank, daemon):
    token = bank.credential("ivr", "verify")
    idle, busy = daemon.connect(token), daemon.connect(token)
    busy.await_speech(busy.open("verify", id="alice"))
    bank.ask("credential_revoke", name="ivr")
    assert refusal(idle.receive) == refusal(busy.receive) == "unauthenticated"
    assert refusal(daemon.connect, token) == "unauthenticated"
    assert "unknown or revoked token" in daemon.log
    assert daemon.connect(bank.credential("ivr", "verify")).welcome.credential == "ivr"
    assert refusal(bank.ask, "credential_revoke", name="admin") == "conflict"


@pytest.mark.parametrize("running", [True, False])
def test_a_lost_admin_token_is_replaced_from_the_state_directory(client, daemon, running):
    old, other = daemon.token, client.credential("ivr", "verify")
    daemon.token_file.unlink()
    if not running:
        daemon.stop()
    done = subprocess.run([TIMBRED, "--state-dir", daemon.state, "--reset-admin-token"],
                          check=True, capture_output=True, text=True)
    if running:
        assert refusal(client.receive) == "unauthenticated"
    else:
        daemon.start()
    assert daemon.token not in done.stdout + daemon.log
    assert refusal(daemon.connect, old) == "unauthenticated"
    assert len(daemon.connect().audit(action="issue_admin_token")) == 2
    daemon.connect(other).ask("ping")


def test_a_load_test_cannot_reach_real_speakers(bank, daemon):
    bench = daemon.connect(bench=True)
    before = bank.ask("show", name="alice")
    assert refusal(bench.verify, "alice", take("en")) == "not_found"
    bench.enroll("alice", enrollment("it"))
    assert all(turned_away(bench.verify("alice", take("en"))) for _ in range(6))
    assert {reason(bench.verify("alice", take("it"))) for _ in range(2)} == {"match"}
    assert [len(client.ask("list").speakers) for client in (bank, bench)] == [1, 1]
    assert bank.call("identify", take("it")).candidates[0].match is False
    bench.call("watchlist_add", enrollment("en"), name="listed")
    assert [len(client.ask("watchlist_list").entries) for client in (bank, bench)] == [0, 1]
    bench.ask("erase", name="alice")
    assert bank.ask("show", name="alice") == before
    assert [row.bench for row in bench.audit(action="verify")] == [True] * 8
    assert not bank.audit(action="verify")


def test_a_unix_socket_serves_too(start_daemon, tmp_path_factory):
    path = tmp_path_factory.mktemp("u") / "s"
    daemon = start_daemon({"listen": f"unix:{path}, 127.0.0.1:0"})
    daemon.kill()
    with Client(str(path), daemon.start().token) as client:
        assert client.ask("status").connections == 1
    assert stat.S_IMODE(path.stat().st_mode) == 0o660


def test_listening_beyond_loopback_needs_tls(start_daemon, tmp_path):
    for address in ("0.0.0.0:0", "[::]:0", "127.0.0.1:0,0.0.0.0:0"):
        with pytest.raises(StartFailed, match="beyond loopback, which needs TLS"):
            start_daemon({"listen": address})
    assert not (tmp_path / "daemon/state").exists()


def trusting(certificate):
    return ssl.create_default_context(cafile=certificate)


@pytest.mark.threads
def test_certificates_reload_without_dropping_calls(start_daemon, make_certificate):
    (certificate, key), renewed = make_certificate(), make_certificate()
    daemon = start_daemon({"tls.certificate": certificate, "tls.key": key})
    old, new = trusting(certificate), trusting(renewed[0])
    client = daemon.connect(tls=old)
    client.enroll("alice", enrollment("en"))
    stream = client.open("verify", id="alice")
    shutil.copy(renewed[0], certificate)
    assert not daemon.reload() and "tls.key" in daemon.log
    daemon.connect(tls=old).ask("ping")
    shutil.copy(renewed[1], key)
    assert daemon.reload()
    daemon.connect(tls=new).ask("ping")
    with pytest.raises(ssl.SSLCertVerificationError):
        daemon.connect(tls=old)
    assert reason(client.finish(stream, take("en"))) == "match"
    with pytest.raises(Refused, match="unauthenticated"):
        daemon.connect("wrong", tls=new)
    with pytest.raises((EOFError, ConnectionError, AssertionError)):
        daemon.connect()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tls_is_1_2_or_later_with_client_certificates_if_asked(start_daemon, make_certificate):
    (certificate, key), known, unknown = (make_certificate() for _ in range(3))
    daemon = start_daemon(
        {"tls.certificate": certificate, "tls.key": key, "tls.client_ca": known[0]},
        environment={"OPENSSL_CONF": os.devnull})

    def connects(identity, version):
        context = trusting(certificate)
        context.set_ciphers("ALL:@SECLEVEL=0")
        context.minimum_version = context.maximum_version = version
        if identity:
            context.load_cert_chain(*identity)
        try:
            return daemon.connect(tls=context).socket.version()
        except (OSError, EOFError):
            return None

    for version, name in [(ssl.TLSVersion.TLSv1_1, None), (ssl.TLSVersion.TLSv1_2, "TLSv1.2"),
                          (ssl.TLSVersion.TLSv1_3, "TLSv1.3")]:
        assert [connects(identity, version)
                for identity in (known, unknown, None)] == [name, None, None]
