"""The customer cohort, at a bank whose calls all have the same music behind them."""

import functools

import numpy
import pytest
import soundfile

import model_tool
import voices
from cli_support import printed
from monitoring import MONITORED, metrics
from programs import SHIPPED_MODEL
from wire import pb, reason

SETTINGS = {"model": SHIPPED_MODEL, "lockout.attempts": 1000, "fraud.replay": "off", **MONITORED}
pytestmark = pytest.mark.settings(SETTINGS)

# The customers are four voices at six speeds each.
PEOPLE = [(voice, 0.78 * 1.085 ** step) for step in range(6) for voice in voices.VOICES]
MUSIC = "/usr/share/asterisk/moh/reno_project-system.wav"
CALLER, LOOKALIKE = 10, 14  # one voice, a step apart
OTHERS = [person for person in range(len(PEOPLE)) if person != CALLER]


@functools.cache
def recording(person, start, seconds):
    voice, speed = PEOPLE[person]
    natural = numpy.frombuffer(voices.speech(voice, start + 7 * person, 1.5 * seconds), "<i2")
    own = numpy.interp(speed * numpy.arange(8000 * seconds), numpy.arange(len(natural)), natural)
    behind = soundfile.read(MUSIC, len(own), 8000 * (10 + person))[0]
    return (1500 * (own / own.std() + 0.25 * behind / behind.std())).astype("<i2").tobytes()


def enrollment(person):
    return recording(person, 0, 40)


def call(person):
    return recording(person, 60, 8)


def enroll(client, people):
    for person in people:
        assert reason(client.enroll(f"c{person}", enrollment(person))) == "enrolled"
    return client


def verify(client, claimed, caller=CALLER):
    return client.verify(f"c{claimed}", call(caller), decide_at_end=True)


def threshold(client):
    return verify(client, CALLER, LOOKALIKE).score.threshold


def test_a_lookalike_is_refused_once_there_is_a_cohort(client):
    alone = verify(enroll(client, [CALLER]), CALLER, LOOKALIKE)
    assert reason(alone) == "match"
    enroll(client, OTHERS)
    result = verify(client, CALLER, LOOKALIKE)
    assert (reason(result), result.threshold_raised_by) == ("uncertain", pb.RAISED_BY_COHORT)
    assert "resembles other customers" in result.message
    assert (result.score.score, result.base_threshold) == (alone.score.score, alone.base_threshold)
    for options in ({}, {"migrate": True}):
        assert reason(client.verify(f"c{CALLER}", call(LOOKALIKE), **options)) == "uncertain"
    added = client.enroll(f"c{CALLER}", call(LOOKALIKE), mode=pb.ENROLL_MODE_ADD)
    assert reason(added) == "different_voice"
    assert reason(verify(client, CALLER)) == "match"
    assert reason(client.enroll("again", enrollment(CALLER))) == "enrolled"
    assert reason(verify(client, CALLER)) == "match"


def test_the_watchlist_and_identify_allow_for_the_cohort(client):
    def is_matched():
        ranked = client.call("identify", call(LOOKALIKE)).candidates
        return any(each.match for each in ranked if each.id == f"c{CALLER}")

    def is_listed():
        client.call("watchlist_add", enrollment(CALLER), name="listed")
        result = client.enroll("new", call(LOOKALIKE))
        client.ask("watchlist_remove", name="listed")
        return reason(result) == "watchlist"

    enroll(client, [CALLER])
    assert is_matched() and is_listed()
    enroll(client, OTHERS)
    assert not is_matched() and not is_listed()


def test_a_few_customers_who_sound_alike_are_not_trusted(client):
    result = verify(enroll(client, range(CALLER - 6, CALLER + 1)), CALLER, LOOKALIKE)
    assert (result.decision, reason(result)) == (pb.DECISION_INCONCLUSIVE, "shared_sound")
    assert result.threshold_raised_by == pb.RAISED_BY_FEW_CUSTOMERS and "too few" in result.message


def test_the_cohort_follows_erasures_and_outlives_a_restart(daemon, client):
    without = threshold(enroll(client, [CALLER, *OTHERS[1:]]))
    with_one_more = threshold(enroll(client, OTHERS[:1]))
    assert with_one_more != without
    client = daemon.restart().connect()
    assert threshold(client) == with_one_more
    client.ask("erase", name=f"c{OTHERS[0]}")
    assert threshold(client) == without
    assert client.ask("status").cohort_size == len(OTHERS)


def test_postgresql_nodes_share_the_cohort(cluster):
    one, other = (cluster.add(SETTINGS).connect() for _ in range(2))
    enroll(one, [CALLER])
    alone = threshold(other)
    assert threshold(enroll(one, OTHERS)) == threshold(other) > alone
    one.ask("erase", name=f"c{OTHERS[0]}")
    assert threshold(other) == threshold(one)
    assert other.ask("status").cohort_size == len(OTHERS)


def test_the_daemon_decides_as_the_model_tool_and_measures_its_rate(daemon, client, tmp_path):
    assert "measured" not in printed(daemon, "status")
    customers, callers = [CALLER, *OTHERS], (CALLER, LOOKALIKE, 4, 20)
    enroll(client, customers)

    def listed(name, rows):
        return model_tool.write_list(tmp_path / f"{name}.tsv", "id path", [
            (f"c{id}", voices.write_wav(tmp_path / f"{name}{i}.wav", audio))
            for i, (id, audio) in enumerate(rows)])

    trials = [(claimed, call(caller)) for caller in callers for claimed in (CALLER, 4, 20)]
    offline = model_tool.scores_of(listed("enroll", [(id, enrollment(id)) for id in customers]),
                                   listed("trials", trials), "--model", SHIPPED_MODEL)
    accepts = [reason(client.verify(f"c{id}", audio)) == "match" for id, audio in trials]
    assert accepts == [row["decision"] == "accept" for row in offline] and any(accepts)

    status, series = client.ask("status"), metrics(daemon)
    assert status.impostor_trials == series["impostor_trials_total"] == sum(accepts) * len(OTHERS)
    assert status.measured_false_accept_rate == series['false_accept_rate{source="measured"}'] == 0
    assert series['false_accept_rate{source="promised"}'] == 0.005
    assert "measured" in printed(daemon, "status")
