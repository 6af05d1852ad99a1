"""A client made of nothing but a socket, the stock protobuf library and timbre.proto."""

import collections
import importlib.util
import itertools
import os
import socket
import struct
import subprocess
import tempfile

from programs import ROOT

PATIENCE = float(os.environ.get("TIMBRE_PATIENCE", 120))
CHUNK_BYTES = 64000


def compile_schema():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["protoc", f"-I{ROOT}/proto", f"--python_out={folder}", "timbre.proto"],
                       check=True)
        spec = importlib.util.spec_from_file_location("timbre_pb2", f"{folder}/timbre_pb2.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


pb = compile_schema()
PCM = {"encoding": pb.ENCODING_S16LE, "rate_hz": 8000}


class Refused(Exception):
    """A Failure; `code` is as in "not_found"."""

    def __init__(self, failure):
        self.code = pb.Code.Name(failure.code).removeprefix("CODE_").lower()
        self.failure = failure
        super().__init__(f"{self.code}: {failure.message}")


def reason(result):
    return pb.Reason.Name(result.reason).removeprefix("REASON_").lower()


def turned_away(result):
    """For its voice alone. Whether that is a reject or inconclusive is up to the model."""
    return reason(result) in ("mismatch", "uncertain")


def refusal(function, *arguments, **keywords):
    """The code that a request is refused with, or None."""
    try:
        function(*arguments, **keywords)
    except Refused as refused:
        return refused.code
    return None


def framed(message):
    return struct.pack(">I", len(message)) + message


def frame(stream, **body):
    return framed(pb.ClientMessage(stream=stream, **body).SerializeToString())


def audio_frames(stream, audio, chunk=CHUNK_BYTES):
    return b"".join(frame(stream, audio=audio[at:at + chunk]) for at in range(0, len(audio), chunk))


class Client:
    def __init__(self, address, token=None, tls=None, bench=False):
        """`address` is (host, port) or a path. Without a token it sends no Hello."""
        self.socket = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(address)
        if not isinstance(address, str):
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="localhost")
        self.input = self.socket.makefile("rb")
        self.numbers = itertools.count(1)
        self.replies = {}
        self.progress = collections.defaultdict(list)
        self.events = collections.defaultdict(list)
        self.draining = False
        if token is not None:
            self.send(0, hello={"version": 1, "token": token, "bench": bench})
            self.welcome = self.reply(0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.input.close()
        self.socket.close()

    def send(self, stream, **body):
        self.socket.sendall(frame(stream, **body))

    def receive(self):
        """Reads one message and files it. Raises EOFError once the daemon has closed."""
        header = self.input.read(4)
        if len(header) < 4:
            raise EOFError
        size, = struct.unpack(">I", header)
        assert size <= 1 << 20
        body = self.input.read(size)
        if len(body) < size:
            raise EOFError
        message = pb.ServerMessage.FromString(body)
        kind = message.WhichOneof("body")
        if kind == "progress":
            self.progress[message.stream].append(message.progress)
        elif kind == "event" and message.event.kind != pb.EVENT_KIND_END:
            self.events[message.stream].append(message.event)
        elif kind == "draining":
            self.draining = True
        elif kind == "failure" and message.failure.closing:
            raise Refused(message.failure)
        else:
            assert message.stream not in self.replies, "a stream was ended twice"
            self.replies[message.stream] = getattr(message, kind)

    def reply(self, stream):
        """What ends the stream. Raises Refused for a Failure."""
        while stream not in self.replies:
            self.receive()
        reply = self.replies.pop(stream)
        if isinstance(reply, pb.Failure):
            raise Refused(reply)
        return reply

    def ask(self, request, **fields):
        """One request, as in ask("show", name="alice")."""
        stream = next(self.numbers)
        self.send(stream, **{request: fields})
        return self.reply(stream)

    def open(self, purpose=None, format=PCM, **fields):
        stream = next(self.numbers)
        self.socket.sendall(frame(stream, open={"format": format}) +
                            (frame(stream, **{purpose: fields}) if purpose else b""))
        return stream

    def feed(self, stream, audio, chunk=CHUNK_BYTES):
        self.socket.sendall(audio_frames(stream, audio, chunk))

    def await_speech(self, stream, seconds=0):
        """Waits until the call reports that much speech, or is over."""
        while stream not in self.replies and not any(
                report.speech_seconds >= seconds for report in self.progress[stream]):
            self.receive()

    def finish(self, stream, audio=b"", chunk=CHUNK_BYTES):
        self.socket.sendall(audio_frames(stream, audio, chunk) + frame(stream, end={}))
        return self.reply(stream)

    def call(self, purpose, audio, chunk=CHUNK_BYTES, **fields):
        return self.finish(self.open(purpose, **fields), audio, chunk)

    def enroll(self, id, audio, **fields):
        return self.call("enroll", audio, id=id, **fields)

    def verify(self, id, audio, **fields):
        return self.call("verify", audio, id=id, **fields)

    def audit(self, **filters):
        rows, cursor = [], 0
        while True:
            page = self.ask("audit", cursor=cursor, limit=1000, **filters)
            rows += page.rows
            if not (cursor := page.next):
                return rows

    def credential(self, name, *rights):
        """Creates one, and gives its token."""
        return self.ask("credential_create", name=name, rights=dict.fromkeys(rights, True)).token
