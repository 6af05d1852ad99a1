"""Freezes one node at random during a bulk enrollment, while another must keep answering."""

import concurrent.futures
import itertools
import random
import signal
import threading
import time

from voices import speech
from wire import Refused, reason

AUDIO = speech("it", 0, 24)


def enroll_until(done, client, prefix):
    """The ids that were acknowledged. A freeze may cost the node's own requests their time."""
    enrolled = set()
    for number in itertools.count():
        if done.is_set():
            return enrolled
        try:
            assert reason(client.enroll(f"{prefix} {number}", AUDIO)) == "enrolled"
            enrolled.add(f"{prefix} {number}")
        except Refused as refused:
            assert refused.code == "unavailable"


def freeze_often(frozen, other, count, streams=2):
    """During each freeze the other node decides a call, and then makes a change that needs the
    whole database; neither may fail. Gives the seconds that each of the two took."""
    client, rng, done, waits = other.connect(), random.Random(1), threading.Event(), []
    client.enroll("alice", speech("en", 0, 24))
    with concurrent.futures.ThreadPoolExecutor() as pool:
        bulk = [pool.submit(enroll_until, done, frozen.connect(), n) for n in range(streams)]
        try:
            for _ in range(count):
                time.sleep(rng.uniform(0.005, 0.03))
                frozen.process.send_signal(signal.SIGSTOP)
                began = time.monotonic()
                assert reason(client.verify("alice", speech("en", 30, 8))) == "match"
                decided = time.monotonic()
                client.ask("unlock", name="alice")
                waits.append((decided - began, time.monotonic() - decided))
                frozen.process.send_signal(signal.SIGCONT)
        finally:
            frozen.process.send_signal(signal.SIGCONT)
            done.set()
    enrolled = set().union(*(future.result() for future in bulk))
    assert enrolled <= {row.id for row in client.audit(action="enroll")}
    assert client.ask("status").speakers > len(enrolled)
    return waits, len(enrolled)
