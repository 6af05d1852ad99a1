"""Clients of the HTTP port: Python's http.client and websockets, curl, and tools from PyPI."""

import asyncio
import collections
import http.client
import json
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest
import soundfile
import websockets

from wire import PATIENCE

HTTP = {"http.listen": "127.0.0.1:0"}
Response = collections.namedtuple("Response", "status body headers")


def http_port(daemon):
    return int(re.search(r"serving HTTP on [\d.]+:(\d+)", daemon.log)[1])


def url(daemon, path="", scheme="http"):
    return f"{scheme}://127.0.0.1:{http_port(daemon)}{path}"


def tool(name):
    if "TIMBRE_TOOLS" not in os.environ:
        pytest.skip("needs the tools that tests/run.sh installs")
    return Path(os.environ["TIMBRE_TOOLS"], name)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def encode(path, samples, subtype, rate=8000, format="WAV"):
    soundfile.write(path, samples, rate, subtype, format=format)
    return path.read_bytes()


def curl(daemon, path, *arguments, **options):
    return subprocess.run(["curl", "-sS", "--noproxy", "*", "--oauth2-bearer", daemon.token,
                           *arguments, url(daemon, path)],
                          capture_output=True, check=True, timeout=PATIENCE, **options).stdout


def raw_socket(daemon, data=b""):
    connection = socket.create_connection(("127.0.0.1", http_port(daemon)), PATIENCE)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    daemon.clients.append(connection)
    connection.sendall(data)
    return connection


def upgrade_request(path, token):
    """With the key of RFC 6455's example."""
    return (f"GET {path} HTTP/1.1\r\nAuthorization: Bearer {token}\r\nUpgrade: websocket\r\n"
            "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n").encode()


def read_response(response):
    body = response.read()
    is_json = response.headers["Content-Type"] == "application/json"
    return Response(response.status, json.loads(body) if is_json else body, response.headers)


def response_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return read_response(response)


class Api:
    """One connection, which is kept alive for as long as the daemon allows."""

    def __init__(self, daemon, token=None):
        self.connection = http.client.HTTPConnection("127.0.0.1", http_port(daemon), PATIENCE)
        self.token = token or daemon.token
        daemon.clients.append(self.connection)

    def send(self, method, path, body=None, headers=()):
        body = json.dumps(body) if isinstance(body, dict) else body
        self.connection.request(method, path, body, {**bearer(self.token), **dict(headers)})
        return self

    def response(self):
        return read_response(self.connection.getresponse())

    def __call__(self, *arguments, **options):
        return self.send(*arguments, **options).response()

    def ok(self, *arguments, **options):
        response = self(*arguments, **options)
        assert response.status in (200, 204), response.body
        return response.body

    def events(self):
        """Gives the data of each server-sent event, having checked its name and id."""
        response = self.connection.getresponse()
        assert response.headers["Content-Type"] == "text/event-stream", response.read()

        def read():
            fields = {}
            for line in response:
                if line.strip():
                    name, _, value = line.decode().rstrip("\n").partition(": ")
                    fields[name] = value
                elif "data" in fields:
                    data = json.loads(fields["data"])
                    assert data.setdefault("event", "error") == fields["event"]
                    assert data.get("number", 0) == int(fields.get("id", 0))
                    yield data
                    fields = {}
        return read()


class Socket:
    """A WebSocket of the websockets library, without asyncio."""

    def __init__(self, daemon, path, headers, **options):
        self.run = (loop := asyncio.new_event_loop()).run_until_complete
        self.loop = loop

        async def connect():
            return await websockets.connect(url(daemon, path, "ws"), extra_headers=headers,
                                            open_timeout=PATIENCE, ping_interval=None, **options)
        try:
            self.socket = self.run(connect())
        except websockets.InvalidStatusCode:
            loop.close()
            raise
        daemon.clients.append(self)

    def send(self, *messages):
        async def send():
            for message in messages:
                await self.socket.send(json.dumps(message) if isinstance(message, dict)
                                       else message)
        self.run(send())
        return self

    def receive(self):
        return json.loads(self.run(asyncio.wait_for(self.socket.recv(), PATIENCE)))

    def ping(self):
        """Returns once the daemon has read all that was sent."""
        self.run(asyncio.wait_for(self.run(self.socket.ping()), PATIENCE))
        return self

    def closed(self):
        """The daemon's status and reason."""
        self.run(asyncio.wait_for(self.socket.wait_closed(), PATIENCE))
        return self.socket.close_code, self.socket.close_reason

    def close(self):
        if not self.loop.is_closed():
            self.run(self.socket.close())
            self.loop.close()


def handshake_status(daemon, path, headers):
    try:
        Socket(daemon, path, headers).close()
    except websockets.InvalidStatusCode as refused:
        return refused.status_code
    return 101
