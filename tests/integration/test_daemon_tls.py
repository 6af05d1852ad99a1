"""TLS records as a network delivers them. test_daemon_access.py has who may connect."""

import random
import socket
import ssl

import pytest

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
