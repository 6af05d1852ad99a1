"""No operation reaches from one tenant into another."""

import uuid

import pytest

from cli_support import answer, printed
from monitoring import MONITORED, metrics
from pbx import AUDIOSOCKET, Pbx, attach, packets
from timbred import wait_until
from voices import enrollment, speech, take
from web import HTTP, Api, Socket, bearer
from wire import pb, reason, refusal, turned_away

EVERY_RIGHT = dict.fromkeys(["verify", "enroll", "media", "review", "fraud", "admin"], True)
KEEPING = {"retention.failed_voices": "30d"}


def token_of(operator, tenant, name="admin", rights=EVERY_RIGHT):
    return operator.ask("credential_create", name=name, tenant=tenant, rights=rights).token


def new_tenant(daemon, operator, name, **settings):
    operator.ask("tenant_create", name=name, **settings)
    return daemon.connect(token_of(operator, name))


def fill(client):
    """Something of every kind that a tenant stores."""
    for id, voice in ("alice", "en"), ("june", "fr"), ("olga", "ru"):
        assert reason(client.enroll(id, enrollment(voice))) == "enrolled"
    assert reason(client.verify("alice", take("en"), reference="call")) == "match"
    for number, id in enumerate(["alice", "june", "olga"]):
        client.verify(id, take("it", number), decide_at_end=True)
        wait_until(lambda: client.ask("status").live_calls == 0)
    client.call("watchlist_add", enrollment("it"), name="fraudster")
    client.call("staff_add", enrollment("ru"), name="agent")
    client.ask("opt_out", name="gone")
    client.credential("ivr", "verify")
    stream = client.open("listen", reference="open")
    client.send(stream, end={})
    wait_until(lambda: not refusal(client.ask, "call_state", name="open"))


def everything(client):
    return [client.audit(), *map(client.ask, ("list", "watchlist_list", "flagged_list"))]


@pytest.mark.settings(KEEPING)
@pytest.mark.parametrize("owner, stranger", [("default", "b"), ("a", "b"), ("a", "default")])
def test_every_operation_across_tenants(daemon, client, owner, stranger):
    for number in range(31):  # so that one tenant's number starts with the other's
        client.ask("tenant_create", name="a" if number == 0 else f"filler {number}")
    client.ask("tenant_create", name="b")
    ours, theirs = (daemon.connect(token_of(client, name, "all")) for name in (owner, stranger))
    fill(ours)
    wait_until(lambda: ours.ask("call_state", name="open").ended)
    flagged, accept = ours.ask("flagged_list").voices[0].name, ours.audit(action="verify")[0]
    before = everything(ours)

    missing = {
        **{name: {"name": "alice"} for name in ("show", "erase", "unlock")},
        "lift_opt_out": {"name": "gone"}, "watchlist_remove": {"name": "fraudster"},
        "staff_remove": {"name": "agent"},
        "flagged_remove": {"name": flagged}, "flagged_watch": {"voice": flagged, "name": "new"},
        "credential_revoke": {"name": "ivr"}, "call_state": {"name": "open"},
        "claim": {"call": "open", "ids": ["alice"]},
        "mark": {"sequence": accept.sequence, "outcome": "fraud"},
    }
    for name, fields in missing.items():
        assert refusal(theirs.ask, name, **fields) == "not_found", name
    empty = {"list": "speakers", "watchlist_list": "entries", "flagged_list": "voices",
             "staff_list": "entries", "live_calls": "calls",
             "report": "calls", "status": "speakers"}
    live = ours.open("listen", reference="live")
    wait_until(lambda: ours.ask("live_calls").calls)
    assert refusal(theirs.ask, "claim", call="live", ids=["alice"]) == "not_found"
    for name, field in empty.items():
        assert not getattr(theirs.ask(name), field), name
    status = theirs.ask("status")
    assert not status.watchlist_entries
    if stranger != "default":
        assert (status.connections, status.live_calls) == (1, 0)
        assert not status.impostor_trials and not status.cached_voiceprints
    assert not theirs.audit(id="alice") and not theirs.audit(reference="call")
    assert not {"verify", "enroll", "opt_out"} & {row.action for row in theirs.audit()}
    assert not theirs.ask("export_speaker", name="alice").holdings
    assert not theirs.call("identify", take("en")).candidates
    assert refusal(theirs.verify, "alice", take("en")) == "not_found"
    assert theirs.ask("whoami").tenant == theirs.welcome.tenant == stranger

    # The same names and voices are new here: not listed, not duplicates, not replays.
    assert reason(theirs.enroll("alice", enrollment("it"))) == "enrolled"
    assert not theirs.enroll("gone", enrollment("en")).same_voice
    assert reason(theirs.verify("gone", take("en"), reference="call")) == "match"
    assert turned_away(theirs.verify("alice", take("en", 1)))
    theirs.call("watchlist_add", enrollment("en"), name="fraudster")
    theirs.ask("opt_out", name="june")
    theirs.ask("erase", name="alice")
    assert everything(ours)[1:] == before[1:]
    assert [row for row in ours.audit() if row.reference != "live"] == before[0]
    assert reason(ours.verify("alice", take("en", 2))) == "match"
    ours.send(live, cancel={})

    shared = {"key_rotate", "key_list", "key_drop", "backup", "reload", "tenant_create",
              "tenant_set", "tenant_list", "tenant_delete"}
    guest = theirs if stranger == "b" else ours
    assert {refusal(guest.ask, name) for name in shared} == {"forbidden"}
    for name in "credential_create", "credential_revoke":
        assert refusal(guest.ask, name, name="admin", tenant="default") == "forbidden"
    assert {each.tenant for each in guest.ask("credential_list").credentials} == {
        load.tenant for load in guest.ask("status").loads} == {guest.welcome.tenant}
    assert set(pb.ClientMessage.DESCRIPTOR.fields_by_name) == {
        *missing, *empty, *shared, "audit", "export_speaker", "identify", "verify", "enroll",
        "listen", "watchlist_add", "opt_out", "credential_create", "credential_list", "whoami",
        "staff_add", "ping", "stream", "hello", "open", "audio", "next_recording", "end", "cancel"}


def test_a_tenants_admin_runs_no_load_test_and_locks_work_there(daemon, client):
    shop = new_tenant(daemon, client, "shop")
    assert refusal(daemon.connect, shop.credential("second", "admin"), bench=True) == "forbidden"
    shop.enroll("alice", enrollment("en"))
    assert reason(shop.verify("alice", enrollment("en"))) == "replay"
    reasons = [reason(shop.verify("alice", take("it", number))) for number in range(5)]
    assert reasons[-1] == "locked"


@pytest.mark.settings({**HTTP, **AUDIOSOCKET, **MONITORED, "audiosocket.wait": "300ms"})
def test_a_live_call_is_heard_only_in_the_tenant_that_sent_it(daemon, bank):
    bank.ask("tenant_create", name="shop")
    token = token_of(bank, "shop")
    daemon.connect(token).enroll("alice", enrollment("en"))
    path = "/v1/speakers/alice/verify?call=same"
    ours = Socket(daemon, "/v1/media/raw?call=same", bearer(token))
    ours.send(take("en"))
    assert "no call with that id" in Api(daemon)("POST", path).body["message"]
    theirs = Socket(daemon, "/v1/media/raw?call=same", bearer(bank.credential("pbx", "media")))
    theirs.send(take("it"))
    assert Api(daemon, token).ok("POST", path)["reason"] == "match"

    call = uuid.uuid4()
    Pbx(daemon, call).send(packets(take("en", 1)))
    wait_until(lambda: metrics(daemon)["audiosocket_calls"] == 3)
    shop = daemon.connect(token)
    assert refusal(shop.reply, attach(shop, call, "verify", id="alice")) == "not_found"
    assert reason(bank.reply(attach(bank, call, "verify", id="alice"))) == "match"


def test_a_tenant_has_its_own_rate_and_share_of_calls(daemon, bank):
    for rate in 0.01, 1e-9, -1:
        assert refusal(bank.ask, "tenant_create", name="x", false_accept_rate=rate) == "invalid"
    shop = new_tenant(daemon, bank, "shop", false_accept_rate=0.002, max_calls=2)
    shop.enroll("alice", enrollment("en"))
    assert shop.verify("alice", take("en")).score.false_accept_rate == 0.002
    assert refusal(shop.verify, "alice", b"", false_accept_rate=0.005) == "invalid"
    assert bank.verify("alice", take("en")).score.false_accept_rate == 0.005
    printed(daemon, "tenant", "set", "shop", "--false-accept-rate", "0.1%")
    assert shop.verify("alice", take("en", 1)).score.false_accept_rate == 0.001
    assert {shop.ask(name).false_accept_rate for name in ("status", "report")} == {0.001}

    second = daemon.connect(shop.credential("second", "verify"))
    wait_until(lambda: bank.ask("status").live_calls == 0)
    shop.open(), second.open()
    wait_until(lambda: bank.ask("status").live_calls == 2)
    assert refusal(second.verify, "alice", take("en", 2)) == "busy"
    assert reason(bank.verify("alice", take("en", 1))) == "match"


@pytest.mark.settings(KEEPING)
def test_deleting_a_tenant_erases_all_of_it_and_nothing_else(daemon, bank):
    def records():
        return bank.ask("key_list").keys[0].records

    before = records()
    shop = new_tenant(daemon, bank, "shop")
    fill(shop)
    for number in range(34):  # more than one batch
        shop.enroll(str(number), speech("en", 0, 24))
    assert {each["name"]: each["speakers"] for each in answer(daemon, "tenant", "list")["tenants"]
            } == {"bench": 0, "default": 1, "shop": 37}
    assert printed(daemon, "tenant", "delete", "shop") == "deleted shop\n"
    assert refusal(shop.ask, "ping") == "unauthenticated"
    wait_until(lambda: len(bank.ask("tenant_list").tenants) == 2)
    assert records() == before and reason(bank.verify("alice", take("en"))) == "match"
    again = new_tenant(daemon, bank, "shop")
    assert [row.action for row in again.audit()] == ["credential_create"]
    assert refusal(again.ask, "show", name="gone") == "not_found"
    for name, code in ("default", "conflict"), ("bench", "conflict"), ("none", "not_found"):
        assert refusal(bank.ask, "tenant_delete", name=name) == code


def test_the_commands_make_and_revoke_a_tenants_credential(daemon):
    printed(daemon, "tenant", "create", "Zoë's shop", "--calls", "5")
    token = printed(daemon, "credential", "create", "admin", "--tenant", "Zoë's shop",
                    "--rights", "review,fraud").strip()
    assert daemon.connect(token).welcome.rights == pb.Rights(review=True, fraud=True)
    printed(daemon, "credential", "revoke", "admin", "--tenant", "Zoë's shop")
    assert refusal(daemon.connect, token) == "unauthenticated"
    assert [each["tenant"] for each in answer(daemon, "credential", "list")["credentials"]] == [
        "default"]


def test_an_export_has_all_that_is_held_about_one_person(daemon, bank):
    bank.enroll("carlo", enrollment("it"), consent="form 7")
    bank.verify("carlo", take("it"), reference="call 1")
    bank.call("watchlist_add", take("it", 1) + take("it", 2), name="fraudster")
    held = answer(daemon, "export", "carlo")
    assert held["speaker"]["consent"] == "form 7"
    assert {(each["kind"], each["name"], each["count"]) for each in held["holdings"]} == {
        ("voiceprint", "", 1), ("enrollment fingerprint", "", 1), ("call fingerprint", "", 1),
        ("answer kept for a retry", "", 1), ("watchlist entry with this voice", "fraudster", 1)}
    assert [row["action"] for row in held["audit"]] == ["enroll", "verify", "same_voice", "export"]
    text = printed(daemon, "export", "carlo")
    assert "form 7" in text and "call 1" in text
    bank.ask("opt_out", name="carlo")
    left = answer(daemon, "export", "carlo")
    assert left["speaker"]["opted_out_ms"] and not left["holdings"] and len(left["audit"]) == 7


@pytest.mark.settings(AUDIOSOCKET)
@pytest.mark.parametrize("right", ["media", "review"])
def test_a_credential_that_uses_no_audio_cannot_take_a_calls_place(daemon, client, right):
    other = daemon.connect(client.credential("other", right))
    other.send(1, open={"call_id": "a call"})
    assert refusal(other.reply, 1) == "forbidden"
