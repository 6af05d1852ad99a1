"""Plays Asterisk's part of AudioSocket."""

import re
import socket
import struct
import uuid

from wire import PATIENCE, frame

AUDIOSOCKET = {"audiosocket.listen": "127.0.0.1:0"}
HANG_UP = b"\0\0\0"


def message(kind, payload=b""):
    return struct.pack(">BH", kind, len(payload)) + payload


def packets(audio, kind=0x10, size=320):
    return b"".join(message(kind, audio[at:at + size]) for at in range(0, len(audio), size))


def attach(client, call, purpose=None, **fields):
    """Opens a stream on the call with that UUID."""
    stream = next(client.numbers)
    client.socket.sendall(frame(stream, open={"call_uuid": call.bytes}) +
                          (frame(stream, **{purpose: fields}) if purpose else b""))
    return stream


def audiosocket_port(daemon):
    return int(re.search(r"AudioSocket calls on \S+:(\d+)", daemon.log)[1])


class Pbx:
    def __init__(self, daemon, call=None, source="127.0.0.1", introduce=True):
        port = audiosocket_port(daemon)
        self.call = call or uuid.uuid4()
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE, (source, 0))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        daemon.clients.append(self)
        if introduce:
            self.send(message(0x01, self.call.bytes))

    def send(self, data):
        self.socket.sendall(data)
        return self

    def close(self):
        self.socket.close()

    def hang_up(self):
        """Returns all that the daemon ever sent, once it has read everything and closed."""
        return self.send(HANG_UP).heard()

    def heard(self):
        return self.socket.recv(100)
