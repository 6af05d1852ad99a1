"""What each platform sends over its WebSocket, from its documents."""

import base64
import hashlib
import hmac
import io
import time
import uuid

import numpy as np
import soundfile

GENESYS_SECRET = b"a client secret of the integration"


def ulaw(audio):
    file = io.BytesIO()
    soundfile.write(file, np.frombuffer(audio, "<i2"), 8000, "ULAW", format="RAW")
    return file.getvalue()


def interleave(first, second, sample="u1"):
    return np.c_[np.frombuffer(first, sample), np.frombuffer(second, sample)].tobytes()


def pieces(audio, size=160):
    return [audio[at:at + size] for at in range(0, len(audio), size)]


def basic(token):
    return {"Authorization": "Basic " + base64.b64encode(f"pbx:{token}".encode()).decode()}


def twilio_start(call, tracks=("inbound",)):
    stream = "MZ" + "0" * 32
    return [{"event": "connected", "protocol": "Call", "version": "1.0.0"},
            {"event": "start", "sequenceNumber": "1", "streamSid": stream, "start": {
                "accountSid": "AC" + "0" * 32, "streamSid": stream, "callSid": call,
                "tracks": list(tracks), "customParameters": {},
                "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}}}]


def twilio_media(audio, track="inbound", start_ms=0):
    return [{"event": "media", "sequenceNumber": str(number + 2), "media": {
                "track": track, "chunk": str(number + 1), "timestamp": str(start_ms + 20 * number),
                "payload": base64.b64encode(piece).decode()}, "streamSid": "MZ" + "0" * 32}
            for number, piece in enumerate(pieces(audio))]


def genesys_headers(authority, target="/v1/media/audiohook", secret=GENESYS_SECRET, age=0,
                    leave_out=None):
    headers = {f"audiohook-{name}-id": str(uuid.uuid4())
               for name in ("organization", "session", "correlation")} | {"x-api-key": "a2V5"}
    covered = {"@request-target": target, "@authority": authority, **headers}
    covered.pop(leave_out, None)
    parameters = ("(" + " ".join(f'"{name}"' for name in covered) + ');keyid="a2V5";'
                  f'nonce="{uuid.uuid4().hex}";alg="hmac-sha256";created={int(time.time() - age)}')
    base = "\n".join(f'"{name}": {value}'
                     for name, value in {**covered, "@signature-params": parameters}.items())
    signature = base64.b64encode(hmac.digest(secret, base.encode(), hashlib.sha256)).decode()
    return {**headers, "Signature-Input": f"sig1={parameters}", "Signature": f"sig1=:{signature}:"}


class Genesys:
    """Numbers its messages, and checks the answers as Genesys's reference client does."""

    def __init__(self, socket):
        self.socket, self.id, self.sent, self.received = socket, str(uuid.uuid4()), 0, 0

    def tell(self, kind, **parameters):
        self.sent += 1
        self.socket.send({"version": "2", "id": self.id, "type": kind, "seq": self.sent,
                          "serverseq": self.received, "position": "PT0S", "parameters": parameters})

    def ask(self, kind, answer_kind, **parameters):
        self.tell(kind, **parameters)
        self.received += 1
        answer = self.socket.receive()
        parameters = answer.pop("parameters")
        assert answer == {"version": "2", "id": self.id, "type": answer_kind, "seq": self.received,
                          "clientseq": self.sent}
        return parameters

    def open(self, conversation, *layouts, answer_kind="opened"):
        return self.ask("open", answer_kind, conversationId=conversation, media=[
            {"type": "audio", "format": "PCMU", "channels": channels, "rate": 8000}
            for channels in layouts])
