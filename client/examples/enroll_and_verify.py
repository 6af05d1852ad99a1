#!/usr/bin/python3
"""Enrolls a voice and verifies a call, with nothing but the protobuf library and timbre.proto.

    protoc --proto_path=/usr/share/timbre --python_out=. timbre.proto
    PYTHONPATH=. python3 enroll_and_verify.py 127.0.0.1:7410 TOKEN_FILE alice first.wav later.wav

The files are 16-bit mono WAV. Beyond loopback, wrap the socket with ssl.create_default_context().
"""
import argparse
import socket
import struct
import sys
import wave
from pathlib import Path

import timbre_pb2 as pb

LENGTH = struct.Struct(">I")


class TimbreError(Exception):
    """The request failed, which says nothing about the caller."""


class Client:
    def __init__(self, connection: socket.socket, token: str) -> None:
        self.connection = connection
        self.replies = connection.makefile("rb")
        self.stream = 0
        self.send(pb.ClientMessage(hello=pb.Hello(version=1, token=token)))
        self.receive()

    def send(self, message: pb.ClientMessage) -> None:
        message.stream = self.stream
        body = message.SerializeToString()
        self.connection.sendall(LENGTH.pack(len(body)) + body)

    def read(self, size: int) -> bytes:
        data = self.replies.read(size)
        if len(data) < size:
            raise TimbreError("the daemon closed the connection")
        return data

    def receive(self) -> pb.ServerMessage:
        (size,) = LENGTH.unpack(self.read(LENGTH.size))
        reply: pb.ServerMessage = pb.ServerMessage.FromString(self.read(size))
        if reply.HasField("failure"):
            raise TimbreError(reply.failure.message)
        return reply

    def call(self, purpose: pb.ClientMessage, path: str) -> pb.Result:
        self.stream += 1
        with wave.open(path) as audio:
            if audio.getnchannels() != 1 or audio.getsampwidth() != 2:
                raise TimbreError(f"{path} is not 16-bit mono")
            audio_format = pb.Format(encoding=pb.ENCODING_S16LE, rate_hz=audio.getframerate())
            self.send(pb.ClientMessage(open=pb.Open(format=audio_format)))
            self.send(purpose)
            while chunk := audio.readframes(8000):
                self.send(pb.ClientMessage(audio=chunk))
        self.send(pb.ClientMessage(end=pb.Empty()))
        while not (reply := self.receive()).HasField("result"):
            pass  # progress
        return reply.result


def main() -> int:
    parser = argparse.ArgumentParser(description="Enroll a voice, then verify a call.")
    for name in ("server", "token_file", "id", "enrollment", "call"):
        parser.add_argument(name)
    args = parser.parse_args()
    host, port = args.server.rsplit(":", 1)
    with socket.create_connection((host, int(port)), timeout=30) as connection:
        client = Client(connection, Path(args.token_file).read_text().strip())
        for purpose, path in (
            (pb.ClientMessage(enroll=pb.Enroll(id=args.id)), args.enrollment),
            (pb.ClientMessage(verify=pb.Verify(id=args.id)), args.call),
        ):
            result = client.call(purpose, path)
            print(f"{pb.Reason.Name(result.reason)}: {result.message}")
            if result.decision != pb.DECISION_ACCEPT:
                return 1 if result.decision == pb.DECISION_REJECT else 3
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (TimbreError, OSError, wave.Error) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
