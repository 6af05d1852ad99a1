"""What a calendar that was a year ahead for a while leaves behind does no lasting harm."""

import time

from sqlite_store import database
from timbred import wait_until
from voices import take
from wire import reason

MINUTE = 60 * 1000
YEAR = 365 * 24 * 60 * MINUTE


def edit(daemon, script):
    daemon.stop()
    with database(daemon) as connection:
        connection.executescript(script)
    return daemon.start().connect()


def test_a_lock_lasts_no_longer_than_it_was_meant_to(bank, daemon):
    for number in range(5):
        bank.verify("alice", take("it", number))
    client = edit(daemon, f"UPDATE speakers SET locked_until_ms = locked_until_ms + {YEAR}")
    result = client.verify("alice", take("en"))
    assert reason(result) == "locked"
    assert result.locked_until_ms <= 1000 * time.time() + 17 * MINUTE
    client = edit(daemon, f"UPDATE deployment SET age_ms = age_ms + {17 * MINUTE}")
    assert reason(client.verify("alice", take("en"))) == "match"


def test_expiry_goes_on_past_rows_with_a_wrong_date(bank, daemon):
    for number in range(450):
        bank.send(100 + number, unlock={"name": "alice"})
    for number in range(450):
        bank.reply(100 + number)
    daemon.settings["retention.voiceprints"] = 0
    # Eight years on, the first rows are still too young by their date, and the next in the future.
    client = edit(daemon, f"""
        UPDATE audit SET time_ms = time_ms + CASE WHEN sequence <= 250 THEN {-6 * YEAR}
            WHEN sequence <= 300 THEN {50 * YEAR} ELSE {-8 * YEAR} END;
        UPDATE deployment SET age_ms = age_ms + {8 * YEAR}""")
    wait_until(lambda: len(client.audit()) == 251)
    assert client.audit()[-2].sequence == 250
