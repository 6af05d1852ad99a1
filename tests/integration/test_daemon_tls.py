"""TLS records as a network delivers them. test_daemon_access.py has who may connect."""

import random
import socket
import ssl
import subprocess
import time

import pytest

from monitoring import MONITORED, metrics
from programs import TIMBRED
from voices import enrollment, take
from wire import audio_frames, frame, reason


class Tunnel:
    """A TLS socket whose records leave in pieces of any size, and only when it reads."""

    def __init__(self, certificate, version):
        context = ssl.create_default_context(cafile=certificate)
        context.minimum_version = context.maximum_version = version
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = context.wrap_bio(self.incoming, self.outgoing, server_hostname="localhost")
        self.sizes = random.Random(1)

    def wrap_socket(self, plain, server_hostname):
        self.plain = plain
        self.retry(self.tls.do_handshake)
        return self

    def retry(self, operation, *arguments):
        while True:
            try:
                return operation(*arguments)
            except ssl.SSLWantReadError:
                while piece := self.outgoing.read(self.sizes.choice([1, 4, 300, 17000, 70000])):
                    self.plain.sendall(piece)
                records = self.plain.recv(65536)
                self.incoming.write(records) if records else self.incoming.write_eof()

    def sendall(self, data):
        self.tls.write(data)

    def makefile(self, mode):
        return self

    def read(self, size):
        data = b""
        while len(data) < size and (more := self.retry(self.tls.read, size - len(data))):
            data += more
        return data

    def close(self):
        self.plain.close()


@pytest.fixture(params=[ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=["1.2", "1.3"])
def caller(request, start_daemon, make_certificate):
    certificate, key = make_certificate()
    daemon = start_daemon({"tls.certificate": certificate, "tls.key": key})
    return daemon.connect(tls=Tunnel(certificate, request.param))


def test_records_may_be_cut_anywhere_and_replies_may_be_long(caller):
    assert reason(caller.enroll("alice", enrollment("en"))) == "enrolled"
    assert reason(caller.verify("alice", take("en"), chunk=320)) == "match"
    part = caller.ask("backup")
    assert part.data.startswith(b"SQLite format 3") and len(part.data) > 100000


def test_a_call_sent_before_the_end_of_input_is_answered(caller):
    stream = caller.open("enroll", id="alice")
    tunnel = caller.socket
    tunnel.sendall(audio_frames(stream, enrollment("en"), 320) + frame(stream, end={}))
    tunnel.plain.sendall(tunnel.outgoing.read())
    tunnel.plain.shutdown(socket.SHUT_WR)
    assert reason(caller.reply(stream)) == "enrolled"
    with pytest.raises(EOFError):  # after a close_notify, without which it would be an SSLError
        caller.receive()


def test_a_damaged_record_ends_the_connection(caller):
    caller.send(1, ping={})
    record = bytearray(caller.socket.outgoing.read())
    record[-1] ^= 1
    caller.socket.plain.sendall(record)
    with pytest.raises(ssl.SSLError, match="BAD_RECORD_MAC"):
        caller.reply(1)


def issue(folder, name, issuer, days=2, authority=False):
    """Gives (certificate, key), signed by such a pair."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = subprocess.run(
        ["openssl", "req", "-new", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
         "-subj", f"/CN={name}", "-addext", f"basicConstraints=CA:{str(authority).upper()}",
         "-keyout", key], check=True, capture_output=True).stdout
    subprocess.run(["openssl", "x509", "-req", "-CA", issuer[0], "-CAkey", issuer[1], "-days",
                    str(days), "-copy_extensions", "copy", "-out", certificate],
                   input=request, check=True, capture_output=True)
    return certificate, key


def test_an_expired_chain_is_refused_and_the_expiry_is_a_metric(start_daemon, make_certificate,
                                                                tmp_path):
    root = make_certificate("root")
    certificate, key = issue(tmp_path, "localhost", root, days=30)
    settings = {"tls.certificate": certificate, "tls.key": key}
    daemon = start_daemon({**MONITORED, **settings})
    expiry = metrics(daemon)["certificate_expiry_time_seconds"]
    assert expiry - time.time() == pytest.approx(30 * 86400, abs=3600)

    stale_authority = issue(tmp_path, "authority", root, days=-1, authority=True)
    certificate.write_text(certificate.read_text() + stale_authority[0].read_text())
    assert not daemon.reload() and "certificate 2 of the chain expired at" in daemon.log
    issue(tmp_path, "localhost", root, days=-1)
    checked = subprocess.run([TIMBRED, "--check", *(f"--set={k}={v}" for k, v in settings.items())],
                             capture_output=True, text=True)
    assert checked.returncode == 2 and "certificate 1 of the chain expired at" in checked.stderr
    assert metrics(daemon)["certificate_expiry_time_seconds"] == expiry

    issue(tmp_path, "localhost", root, days=60)
    assert daemon.reload() and metrics(daemon)["certificate_expiry_time_seconds"] > expiry + 86400


def test_client_ca_may_be_the_issuing_authority_alone(start_daemon, make_certificate, tmp_path):
    root, (certificate, key) = make_certificate("root"), make_certificate()
    ours, other = (issue(tmp_path, name, root, authority=True) for name in ("ours", "other"))
    daemon = start_daemon({"tls.certificate": certificate, "tls.key": key,
                           "tls.client_ca": ours[0]})

    def status(issuer):
        own, own_key = issue(tmp_path, "client", issuer)
        return daemon.cli("status", "--tls-ca", certificate, "--tls-name", "localhost",
                          "--tls-cert", own, "--tls-key", own_key).returncode

    assert (status(ours), status(other), status(root)) == (0, 2, 2)
