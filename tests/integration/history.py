"""Fills a store's audit log with made-up verifications, in SQL that both stores take."""

from sqlite_store import database

HOUR_MS = 3600 * 1000

# Of a thousand calls: (decision, reason, how many).
OUTCOMES = [("accept", "match", 868), ("inconclusive", "uncertain", 58),
            ("inconclusive", "too_little_speech", 36), ("reject", "mismatch", 19),
            ("inconclusive", "too_noisy", 11), ("inconclusive", "locked", 5),
            ("reject", "replay", 3)]


def choice(number, values):
    return f"CASE {number} " + " ".join(
        f"WHEN {i} THEN {value}" for i, value in enumerate(values)) + " END"


def outcome(column):
    cases, below = [], 0
    for row in OUTCOMES:
        below += row[2]
        cases.append(f"WHEN a % 1000 < {below} THEN '{row[column]}'")
    return f"CASE {' '.join(cases)} END"


def statement(rows, since_ms, until_ms, customers=50000):
    """The rows are evenly spread in time; a, b and c are pseudo-random."""
    accepted = "a % 1000 < 868"
    return f"""
        WITH RECURSIVE numbers (i) AS (
            SELECT CAST(0 AS bigint) UNION ALL SELECT i + 1 FROM numbers WHERE i + 1 < {rows})
        INSERT INTO audit (time_ms, age_ms, credential, action, reference, speaker, decision,
            reason, score, threshold, log_likelihood_ratio, false_accept_rate, speech_seconds,
            audio_seconds, model, detail, finding, passing_rate, impostor_trials, impostor_accepts)
        SELECT {since_ms} + i * {until_ms - since_ms} / {rows}, 0, 'ivr', 'verify',
            'call-' || (4100000 + i), '' || (20400000 + c % {customers}), {outcome(0)},
            {outcome(1)}, CASE WHEN {accepted} THEN 5 ELSE 1 END + b % 300 / 100.0, 4.2, 0, 0.005,
            speech, 1.4 * speech, '', CASE WHEN c % 200 = 0 THEN 'retry' ELSE '' END,
            CASE WHEN a % 1000 >= 997 THEN 'replay' ELSE '' END,
            CASE WHEN {accepted} THEN {choice("c % 12", [0.005, 0.002, 0.001, 0.0005, 0.0002,
                                                         *[0.0001] * 7])}
                WHEN a % 1000 < 926 THEN {choice("c % 4", [0.01, 0.02, 0.05, 1])} ELSE 1 END,
            CASE WHEN {accepted} THEN 99 ELSE 0 END,
            CASE WHEN {accepted} AND b % 7 < 2 THEN 1 + c % 2 ELSE 0 END
        FROM (SELECT *, {choice("b % 16", [3.1] * 7 + [6.1] * 4 + [9.3, 12.1, 12.1, 17.5, 24.1])}
                  AS speech
              FROM (SELECT i, (i * i % 999983 * 7919 + i) % 1000003 AS a,
                        (i * i % 999979 * 104729 + i) % 1000033 AS b,
                        (i * i % 999961 * 1299709 + i) % 1000037 AS c FROM numbers) AS drawn
        ) AS calls ORDER BY i"""


def run_sql(daemon, postgres, text):
    """Restarts the daemon, if its store is SQLite."""
    if url := daemon.settings.get("store.url"):
        postgres().sql(text, url)
        return
    daemon.stop()
    with database(daemon) as connection:
        connection.executescript(text)
    daemon.start()


def uncounted(daemon, postgres):
    """How many audit rows the tallies do not yet include."""
    text = "SELECT count(*) FROM audit WHERE sequence > (SELECT tallied FROM deployment)"
    if url := daemon.settings.get("store.url"):
        return int(postgres().sql(text, url))
    with database(daemon) as connection:
        return connection.execute(text).fetchone()[0]
