"""The report, the audit log's filters, and marks."""

import collections
import csv
import io
import random

import pytest

import history
import voices
from cli_support import answer, complaint, printed
from history import HOUR_MS
from listening import Listened
from timbred import wait_until
from wire import pb, reason, refusal

START_MS = 1_700_000_000_000
END_MS = START_MS + 100 * HOUR_MS


@pytest.fixture
def past(daemon, request):
    """A client of a daemon with a long log, most of it tallied, whose calendar once went back."""
    def postgres():
        return request.getfixturevalue("postgres")
    history.run_sql(daemon, postgres, history.statement(21000, START_MS, END_MS) + ";" +
                    history.statement(2250, START_MS + 40 * HOUR_MS, START_MS + 45 * HOUR_MS))
    wait_until(lambda: history.uncounted(daemon, postgres) < 500)
    return daemon.connect()


def random_period(rng):
    since = rng.randrange(START_MS - HOUR_MS, START_MS + 50 * HOUR_MS)
    return since, since + rng.choice([60_000, HOUR_MS, 9 * HOUR_MS + 7, 200 * HOUR_MS])


def test_reports_and_filters_agree_with_the_rows_for_any_period(past):
    rows, rng = past.audit(action="verify"), random.Random(1)
    assert len(rows) == 23250
    hour = (START_MS // HOUR_MS + 41) * HOUR_MS
    for since, until in [(hour, hour + 4 * HOUR_MS), *(random_period(rng) for _ in range(12))]:
        inside = [row for row in rows if since <= row.time_ms < until]
        calls = [row for row in inside if row.detail != "retry"]
        report = past.ask("report", since_ms=since, until_ms=until)
        assert report.calls == report.total.decisions == len(calls)
        assert {(each.decision, each.reason): each.count for each in report.by_reason} == (
            collections.Counter((row.decision, row.reason) for row in calls))
        assert [step.accepted for step in report.by_time] == [
            sum(row.decision == "accept" for row in calls
                if 0 <= row.time_ms - step.start_ms < report.step_ms) for step in report.by_time]
        assert report.by_speech[1].count == sum(3 <= row.speech_seconds < 5 for row in calls)
        assert report.impostor_trials == 99 * report.total.accepted
        assert sum(each.count for each in report.findings) == sum(
            bool(row.finding) for row in inside)
        for field, value in ("reason", "locked"), ("decision", "reject"), ("finding", "replay"):
            newest_first = rng.random() < 0.5
            found = past.audit(since_ms=since, until_ms=until, newest_first=newest_first,
                               **{field: value})
            expected = [row for row in inside if getattr(row, field) == value]
            assert found == (expected[::-1] if newest_first else expected)

    whole = past.ask("report", until_ms=END_MS)
    assert whole.calls == sum(row.detail != "retry" for row in rows)
    assert (0.9 * whole.measured_false_accept_rate < whole.measured_low_rate <
            whole.measured_false_accept_rate < whole.measured_high_rate <
            1.1 * whole.measured_false_accept_rate)


def test_a_report_on_real_calls(client, daemon):
    assert client.ask("report").calls == 0
    assert "not measured" in printed(daemon, "report")
    client.enroll("alice", voices.enrollment("en"), sex=pb.SEX_FEMALE)
    client.enroll("june", voices.enrollment("fr"))
    client.enroll("olga", voices.enrollment("ru"))
    client.call("watchlist_add", voices.enrollment("it"), name="mallory")
    for _ in range(2):
        assert reason(client.verify("alice", voices.take("en"), reference="resent")) == "match"
    assert reason(client.verify("alice", voices.take("en"))) == "replay"
    assert reason(client.verify("june", voices.take("it"))) == "watchlist"
    assert reason(client.verify("june", voices.speech("fr", 40, 1))) == "too_little_speech"
    assert Listened(client, "june").feed(voices.take("fr")).finish() == ["decision match june"]
    Listened(client).feed(voices.take("it", 1)).finish()

    report = answer(daemon, "report")
    assert (report["calls"], report["total"]["decisions"], report["total"]["accepted"]) == (6, 5, 2)
    assert {row["sex"]: (row["accepted"], row["rejected"], row["inconclusive"])
            for row in report["by_sex"]} == {
        "female": (1, 1, 0), "male": (0, 0, 0), "unknown": (1, 1, 1)}
    assert {row["name"]: row["count"] for row in report["findings"]} == {
        "replay": 1, "watchlist": 2}
    assert report["false_accept_rate"] == 0.005
    assert [row["accepted"] for row in report["by_rate"][:4]] == [2] * 4
    assert 0 < report["impostor_trials"] <= client.ask("status").impostor_trials
    assert "40.0% accepted, 40.0% rejected, 20.0% inconclusive" in printed(daemon, "report")
    figures = csv.DictReader(io.StringIO(printed(daemon, "report", "--csv")[1:]))
    assert [(row["figure"], row["value"]) for row in figures if row["reason"] == "match"] == [
        ("count", "2"), ("share", "0.4")]
    assert daemon.connect(bench=True).ask("report").calls == 0
    assert "must begin before" in complaint(
        daemon.cli("report", "--since", "2027-02-01", "--until", "2027-01-01"))


@pytest.mark.sqlite
@pytest.mark.settings({"policy.false_accept_rate": "5%", "lockout.attempts": 0,
                       "fraud.replay": "no"})
def test_other_rates_accept_what_the_report_says(bank):
    """Part of each call is a stranger's, so that the scores span the thresholds."""
    audio = [voices.speech("en", 40 + 5 * i, 5 - i / 4) + voices.speech("fr", 40 + 5 * i, i / 4)
             for i in range(20)]
    for each in audio:
        bank.verify("alice", each, decide_at_end=True)
    rates = bank.ask("report").by_rate
    assert rates[0].accepted > rates[-1].accepted
    for row in rates[0], rates[len(rates) // 2], rates[-1]:
        assert row.accepted == sum(
            reason(bank.verify("alice", each, decide_at_end=True,
                               false_accept_rate=row.false_accept_rate)) == "match"
            for each in audio)


def test_marks(bank, daemon):
    for _ in range(2):
        bank.verify("alice", voices.take("en"))
    accept, replay = bank.audit(action="verify")
    analyst = daemon.connect(bank.credential("analyst", "fraud"))
    assert analyst.audit(finding="any", mark="none") == [replay]
    assert refusal(analyst.audit, decision="accept") == "forbidden"

    analyst.ask("mark", sequence=replay.sequence, outcome="genuine")
    analyst.ask("mark", sequence=replay.sequence, outcome="fraud")
    printed(daemon, "mark", str(accept.sequence), "fraud")
    assert analyst.audit(finding="any", mark="none") == []
    report = bank.ask("report")
    assert [(row.name, row.fraud, row.genuine) for row in [*report.findings, *report.marked]] == [
        ("replay", 1, 0), ("accept", 1, 0), ("reject", 1, 0)]
    first = bank.audit(action="mark")[0]
    assert (first.credential, first.id) == ("analyst", "alice")

    analyst.ask("mark", sequence=accept.sequence, outcome="none")
    assert [row.sequence for row in bank.audit(mark="fraud")] == [replay.sequence]
    enrollment, = bank.audit(action="enroll")
    for sequence, outcome, code in [(enrollment.sequence, "fraud", "conflict"),
                                    (2**64 - 1, "fraud", "not_found"), (1, "", "invalid")]:
        assert refusal(analyst.ask, "mark", sequence=sequence, outcome=outcome) == code
    assert refusal(daemon.connect(bench=True).ask, "mark", sequence=accept.sequence,
                   outcome="fraud") == "not_found"
    assert "too_little_speech" in complaint(daemon.cli("audit", "--reason", "short"))


@pytest.mark.settings({"retention.audit": "1s"})
def test_marks_and_tallies_expire_with_their_rows(daemon, request):
    history.run_sql(daemon, lambda: request.getfixturevalue("postgres"),
                    history.statement(1200, START_MS, END_MS) +
                    "; INSERT INTO marks SELECT max(sequence), 'fraud' FROM audit")
    client = daemon.connect()
    client.credential("newest-row", "review")
    wait_until(lambda: client.ask("report", since_ms=1).calls == 0)
    assert not client.audit(mark="fraud")


@pytest.mark.sqlite
def test_csv_keeps_text_as_text(client, daemon):
    cells = {"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "-2": "'-2", "00123": "'00123",
             "MAR1": "'MAR1", "True": "'True", 'say "x", y': 'say "x", y', "Zoë": "Zoë"}
    for id in cells:
        client.ask("opt_out", name=id)
    text = printed(daemon, "audit", "--csv", "--action", "opt-out", "--oldest-first")
    assert text.startswith("\ufeffsequence,time_utc,")
    assert [row["id"] for row in csv.DictReader(io.StringIO(text))] == list(cells.values())


def test_live_calls_show_their_state(bank, daemon):
    call = Listened(bank, "alice", reference="first").feed(voices.take("en"))
    assert reason(call.next().result) == "match"
    bank.await_speech(Listened(bank, reference="second").stream)
    second, first = bank.ask("live_calls").calls
    assert (first.reference, first.id, first.accepted) == ("first", "alice", True)
    wait_until(lambda: bank.ask("live_calls").calls[1].speech_seconds > 3)
    assert (second.reference, second.id, second.accepted) == ("second", "", False)
    assert not daemon.connect(bench=True).ask("live_calls").calls
    call.finish()
    wait_until(lambda: len(bank.ask("live_calls").calls) == 1)
