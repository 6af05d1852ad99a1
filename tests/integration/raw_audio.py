"""Headerless audio in each encoding that a caller might send, whatever they declare."""

import base64
import io
import subprocess

import numpy
import soundfile

DECLARABLE = ["s16le", "ulaw", "alaw"]


def coded(subtype, endian="LITTLE"):
    def encode(samples):
        out = io.BytesIO()
        soundfile.write(out, samples / 32768, 8000, subtype, endian, "RAW")
        return out.getvalue()
    return encode


ENCODINGS = {
    "s16le": coded("PCM_16"), "ulaw": coded("ULAW"), "alaw": coded("ALAW"),
    "s16be": coded("PCM_16", "BIG"), "u8": coded("PCM_U8"), "float": coded("FLOAT"),
    "base64 of s16le": lambda samples: base64.b64encode(ENCODINGS["s16le"](samples)),
    "base64 of ulaw": lambda samples: base64.encodebytes(ENCODINGS["ulaw"](samples)),
}


def at_rate(audio, rate):
    """The samples of 8 kHz s16le bytes at another rate."""
    raw = ["-t", "s16", "-c", "1", "-r"]
    return numpy.frombuffer(subprocess.run(["sox", "-V1", "-R", *raw, "8000", "-", *raw, str(rate),
                                            "-"], input=audio, stdout=subprocess.PIPE,
                                           check=True).stdout, "<i2")


def recoded(audio, encoding, rate=8000):
    return ENCODINGS[encoding](at_rate(audio, rate))
