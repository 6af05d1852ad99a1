"""Other models that are as good as the small one, made by editing it."""

import hashlib
import struct

from programs import SMALL_MODEL

HEADER_BYTES = 12


def rewrite(path, change, model=SMALL_MODEL):
    data, at, sections = model.read_bytes(), HEADER_BYTES, []
    while at < len(data) - 64:
        size, = struct.unpack_from("<I", data, at)
        sections.append(data[at + 4:at + 4 + size])
        at += 4 + size
    *hashed, calibration = (struct.pack("<I", len(part)) + part for part in change(sections))
    parts = [data[:HEADER_BYTES] + b"".join(hashed), calibration]
    path.write_bytes(b"".join(parts + [hashlib.sha256(part).digest() for part in parts]))
    return path


def renamed(path, model=SMALL_MODEL):
    """Its hash differs, so it shares no voiceprint with the original."""
    return rewrite(
        path, lambda parts: [parts[0].replace(b"name = ", b"name = new-", 1), *parts[1:]], model)


def recalibrated(path):
    """The same hash, with a calibration from ten times the impostor trials."""
    def change(parts):
        trials, = struct.unpack_from("<I", parts[-1], 4)
        return [*parts[:-1], parts[-1][:4] + struct.pack("<I", 10 * trials) + parts[-1][8:]]
    return rewrite(path, change)


def uncalibrated(path):
    return rewrite(path, lambda parts: [*parts[:-1], b""])
