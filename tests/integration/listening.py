"""A backend's view of a call that stays open."""

from wire import pb, reason


def describe(event):
    """As in "decision match alice", "watchlist mallory" or "end"."""
    kind = pb.EventKind.Name(event.kind).removeprefix("EVENT_KIND_").lower()
    words = [kind, reason(event.result) if kind == "decision" else "",
             event.id or event.watchlist_entry]
    return " ".join(filter(None, words))


class Listened:
    def __init__(self, client, *ids, call=None, **fields):
        """It carries its own audio, or joins the media source's `call`."""
        self.client, self.seen = client, 0
        if call:
            self.stream = next(client.numbers)
            client.send(self.stream, open={"call_id": str(call)})
            client.send(self.stream, listen=fields)
        else:
            self.stream = client.open("listen", **fields)
        self.events = client.events[self.stream]
        if ids:
            self.claim(*ids)

    def claim(self, *ids, **fields):
        self.client.send(self.stream, claim={"ids": ids, **fields})
        return self

    def feed(self, audio, **options):
        self.client.feed(self.stream, audio, **options)
        return self

    def next(self):
        """Waits for the next event that is not a decision in doubt."""
        while True:
            while self.seen == len(self.events):
                if self.stream in self.client.replies:
                    return self.client.reply(self.stream)
                self.client.receive()
            self.seen += 1
            if not self.events[self.seen - 1].pending:
                return self.events[self.seen - 1]

    def finish(self):
        """Ends the call, and describes all its events but the last, which is `self.end`."""
        self.end = self.client.finish(self.stream)
        return [describe(event) for event in self.events if not event.pending]
