"""A daemon's SQLite files, from outside."""

import contextlib
import sqlite3


@contextlib.contextmanager
def database(daemon):
    """Only to read, unless the daemon is stopped."""
    mode = "ro" if daemon.process else "rw"
    with contextlib.closing(sqlite3.connect(f"file:{daemon.state}/timbre.db?mode={mode}", uri=True,
                                            isolation_level=None)) as connection:
        yield connection


def sealed_pieces(daemon, owner):
    with database(daemon) as connection:
        rows = connection.execute("SELECT sealed FROM secrets WHERE owner = ?", [owner]).fetchall()
    return [blob[at:at + 16] for blob, in rows for at in range(0, len(blob) - 16, 2000)]


def count_on_disk(daemon, pieces):
    files = b"".join(path.read_bytes() for path in daemon.state.iterdir())
    return sum(piece in files for piece in pieces)
