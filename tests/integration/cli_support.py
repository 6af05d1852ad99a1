"""Helpers for tests of the timbre command."""

import json
import os
import socket
import subprocess

import voices
from programs import TIMBRE
from wire import PATIENCE


def timbre(*arguments, **options):
    """Runs it with no daemon named in its environment."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("TIMBRE_")}
    return subprocess.run([TIMBRE, *arguments], env=environment, capture_output=True, text=True,
                          timeout=PATIENCE, **options)


def answer(daemon, *arguments, status=0, **options):
    done = daemon.cli("--json", *arguments, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def printed(daemon, *arguments, status=0):
    done = daemon.cli(*arguments)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def complaint(done):
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    return done.stderr


def enrollment_file(folder, voice="en"):
    return voices.write_wav(folder / f"{voice}.wav", voices.enrollment(voice))


def take_file(folder, voice="en", number=0):
    return voices.write_wav(folder / f"{voice}-{number}.wav", voices.take(voice, number))


def start_live(daemon, *arguments):
    """A command whose audio the test writes to its standard input."""
    command = [TIMBRE, "--server", daemon.server, "--token-file", daemon.token_file, "--json"]
    return subprocess.Popen([*command, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                            bufsize=0)


def dead_port():
    """A loopback socket that refuses connections for as long as it is open, and its address."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder, f"127.0.0.1:{holder.getsockname()[1]}"
