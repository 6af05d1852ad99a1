"""Messages that are malformed, oversized or out of order."""

import struct

import pytest

from voices import take
from wire import PCM, Refused, frame, framed, pb, reason, refusal

OPEN = frame(99, open={"format": PCM})
VERIFY = frame(99, verify={"id": "alice"})


def show(name):
    """Bytes that a protobuf library would not let through as a string."""
    return framed(b"\x08\x63\x92\x01" + bytes([len(name) + 2, 0x0a, len(name)]) + name)


BAD = [
    (frame(96, audio=b"12"), 96, "out_of_order"),
    (frame(97, end={}), 97, "out_of_order"),
    (frame(98, verify={"id": "alice"}), 98, "out_of_order"),
    (framed(b"\x08\x63\xff\xff\xff"), 99, "malformed"),
    (framed(b"\xff"), 0, "malformed"),
    (framed(b""), 0, "malformed"),
    (framed(b"\x08\x63"), 99, "malformed"),
    (framed(b"\x08\x63" + b"\xf8\x07\x00" * 300000), 99, "malformed"),
    (show(b"alice\0x"), 99, "malformed"),
    (show(b"ali\xffce"), 99, "malformed"),
    (show(b"\1alice"), 99, "malformed"),
    (show(b"alice\n"), 99, "malformed"),
    (framed(b"\x08\x63\xf8\x07\x00"), 99, "unsupported"),
    (OPEN + framed(b"\x08\x63\x42\x0a\x0a\x05alice\xf8\x07\x01"), 99, "unsupported"),
    (OPEN + VERIFY + frame(99, audio=bytes(1 << 20)), 99, "too_large"),
    (OPEN + OPEN, 99, "out_of_order"),
    (OPEN + frame(99, status={}), 99, "out_of_order"),
    (OPEN + VERIFY + VERIFY, 99, "out_of_order"),
    (OPEN + frame(99, end={}) + frame(99, audio=b"12"), 99, "out_of_order"),
    (OPEN + frame(99, next_recording=PCM), 99, "out_of_order"),
    (OPEN + VERIFY + frame(99, next_recording=PCM), 99, "out_of_order"),
    (frame(99, hello={"version": 1}), 99, "out_of_order"),
    (frame(0, status={}), 0, "invalid"),
    (frame(99, open={}), 99, "invalid"),
    (frame(99, open={"format": {"rate_hz": 8000}}), 99, "invalid"),
    (frame(99, open={"format": {**PCM, "encoding": 99}}), 99, "invalid"),
    (frame(99, open={"format": {**PCM, "encoding": -1}}), 99, "invalid"),
    (frame(99, open={"format": {**PCM, "rate_hz": 1}}), 99, "invalid"),
    (frame(99, open={"format": {**PCM, "rate_hz": 4000000000}}), 99, "invalid"),
    (OPEN + frame(99, enroll={"id": "bob", "mode": 7}), 99, "invalid"),
    (OPEN + frame(99, enroll={"id": "bob", "sex": -1}), 99, "invalid"),
    (OPEN + frame(99, verify={"id": "alice", "reference": "x" * 129}), 99, "invalid"),
    (frame(99, show={"name": ""}), 99, "invalid"),
    (frame(99, show={"name": "alice "}), 99, "invalid"),
    (frame(99, show={"name": "é" * 65}), 99, "invalid"),
]


def test_streams_are_told_apart_whatever_their_numbers(client):
    streams = [7, 7 + 256, 7 + 2 ** 32, 8]
    for stream in streams:
        client.numbers = iter([stream])
        client.open()
    for stream in (streams[0], streams[2], streams[1], streams[3]):
        client.send(stream, cancel={})
        assert refusal(client.reply, stream) == "cancelled"


def test_a_bad_message_gets_a_typed_error_and_disturbs_no_other_call(bank):
    audio = take("en")
    piece = len(audio) // len(BAD) + 1
    stream = bank.open("verify", id="alice", decide_at_end=True)
    for number, (message, where, code) in enumerate(BAD):
        bank.feed(stream, audio[number * piece:][:piece])
        bank.socket.sendall(message)
        assert (number, refusal(bank.reply, where)) == (number, code)
    result = bank.finish(stream)
    assert (reason(result), result.audio_seconds) == ("match", 12)


def test_nothing_works_before_a_good_hello(daemon):
    for message, code in [
            (frame(1, status={}), "unauthenticated"),
            (frame(0, hello={"version": 1}), "unauthenticated"),
            (frame(0, hello={"version": 1, "token": daemon.token[:-1]}), "unauthenticated"),
            (frame(0, hello={"token": daemon.token}), "unsupported"),
            (framed(b"\xff"), "malformed"),
            (struct.pack(">I", 4097), "too_large"),
            (b"GET / HTTP/1.1\r\n\r\n", "too_large")]:
        client = daemon.connect(greet=False)
        client.socket.sendall(message + frame(2, status={}))
        with pytest.raises(Refused) as refused:
            client.receive()
        assert (refused.value.code, refused.value.failure.closing) == (code, True)
        with pytest.raises(EOFError):
            client.receive()


def test_a_later_client_is_told_the_version_and_may_send_ahead(daemon):
    client = daemon.connect(greet=False)
    hello = pb.Hello(version=7, token=daemon.token).SerializeToString() + b"\xf8\x07\x00"
    client.socket.sendall(framed(b"\x12" + bytes([len(hello)]) + hello) + frame(1, status={}))
    assert client.reply(0).version == 2 and client.reply(1).speakers == 0
    assert daemon.connect().welcome.version == 1


def test_no_message_type_holds_itself():
    """protobuf-c would follow one until the stack ran out."""
    def depth(message, above):
        assert message not in above
        return 1 + max((depth(field.message_type, [*above, message])
                        for field in message.fields if field.message_type), default=0)
    assert max(depth(message, []) for message in pb.DESCRIPTOR.message_types_by_name.values()) < 6
