#!/usr/bin/python3
"""A backend for one live call, over HTTP with nothing but the standard library. It claims an id,
asks again at a stricter rate before a large transfer, and notices a takeover.

    python3 backend.py http://127.0.0.1:7413 TOKEN_FILE CALL alice
"""
import argparse
import json
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

STEP_UP_RATE = 0.001


class Call:
    def __init__(self, url: str, token: str, call: str) -> None:
        self.url, self.token = url, token
        self.path = "/v1/calls/" + urllib.parse.quote(call, safe="")

    def request(self, path: str, body: object = None) -> IO[bytes]:
        """In a cluster, it moves to the daemon that has the call's audio."""
        request = urllib.request.Request(
            self.url + self.path + path, json.dumps(body).encode() if body else None,
            {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"})
        response: IO[bytes] = urllib.request.urlopen(request)
        self.url = response.url.removesuffix(self.path + path)  # type: ignore[attr-defined]
        return response

    def events(self) -> Iterator[dict[str, Any]]:
        """Starts listening at once, so that a claim may follow."""
        lines = self.request("/events")
        return (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))

    def claim(self, customer: str, **policy: float) -> None:
        body: dict[str, object] = {"ids": [customer], **policy}
        self.request("/claims", body).close()


def serve(call: Call, customer: str) -> None:
    events = call.events()
    call.claim(customer)
    stepping_up = False
    for event in events:
        kind = event.get("event", "error")
        if kind == "error" and event["code"] == "elsewhere":  # its audio came to another node
            call.url = event["url"]
            serve(call, customer)
        elif kind == "error":
            print("no longer watched, so use other factors:", event["message"], flush=True)
        elif kind in ("watchlist", "replay"):
            print("alert the fraud team:", event["message"], flush=True)
        elif kind == "speaker_change":
            print("another voice has taken over: stop what was allowed", flush=True)
        elif kind != "decision" or event["pending"]:
            continue
        elif customer not in event["accepted"]:
            print("use other factors:", event["reason"], flush=True)
        elif stepping_up:
            print("allow the large transfer", flush=True)
        else:
            print("allow everyday requests", flush=True)
            stepping_up = True  # a real backend waits until the customer asks for more
            call.claim(customer, false_accept_rate=STEP_UP_RATE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("url", "token_file", "call", "customer"):
        parser.add_argument(name)
    given = parser.parse_args()
    try:
        serve(Call(given.url, Path(given.token_file).read_text().strip(), given.call),
              given.customer)
    except urllib.error.HTTPError as refusal:
        raise SystemExit(json.load(refusal)["message"]) from None


if __name__ == "__main__":
    main()
