"""A network delay on loopback: a TCP relay, in a process of its own, that counts round trips."""

import collections
import contextlib
import multiprocessing
import select
import socket
import time


def forward(listener, port, delay, round_trips):
    """Requests wait for the whole delay, and answers not at all."""
    peers, clients, answered, held = {}, set(), set(), collections.deque()
    while True:
        wait = max(held[0][0] - time.monotonic(), 0) if held else None
        for end in select.select([listener, *peers], [], [], wait)[0]:
            if end is listener:
                client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                peers.update({client: server, server: client})
                clients.add(client)
                for new in client, server:
                    new.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                continue
            with contextlib.suppress(OSError):
                if not (data := end.recv(1 << 18)):
                    peers.pop(end).shutdown(socket.SHUT_WR)
                elif end in clients:
                    round_trips.value += end in answered
                    answered.discard(end)
                    held.append((time.monotonic() + delay, peers[end], data))
                else:
                    answered.add(peers[end])
                    peers[end].sendall(data)
        while held and held[0][0] <= time.monotonic():
            _, server, data = held.popleft()
            with contextlib.suppress(OSError):
                server.sendall(data)


class Relay:
    def __init__(self, port, delay):
        """It relays `self.port` to `port`, and adds `delay` seconds to each round trip."""
        self.round_trips = multiprocessing.RawValue("q")
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
            self.process = multiprocessing.Process(
                target=forward, args=[listener, port, delay, self.round_trips], daemon=True)
            self.process.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.join()
