/* The precedence between findings, as a table of cases. */
#include "tests/unit/unit.h"

#include "common/base/memory.h"
#include "models/decision/decide.h"

/* The test's calibration accepts from a score of 3, and rejects below -1. */
#define HIGH .score = {0, 5}
#define MIDDLING .score = {0, 1}
#define LOW .score = {0, -4}
#define LOOK .stage = {6, 1, false}
#define END .stage = {20, 3, true}
#define BRIEF .stage = {2, 0, true}

enum {
    WAITS = 1,
    SCORED = 2,
    RETRIED = 4
};

static const struct {
    const char *name;
    Question question;
    Evidence evidence;
    Reason reason;
    unsigned flags;
} CASES[] = {
#define VERIFY(name, reason, flags, ...)                                                           \
    {                                                                                              \
        name, QUESTION_VERIFY, {__VA_ARGS__}, reason, flags                                        \
    }
    VERIFY("a high score", REASON_MATCH, SCORED, LOOK, HIGH),
    VERIFY("a low score", REASON_MISMATCH, SCORED, LOOK, LOW),
    VERIFY("a middling score at a look", REASON_UNCERTAIN, SCORED | WAITS, LOOK, MIDDLING),
    VERIFY("a middling score at the end", REASON_UNCERTAIN, SCORED, END, MIDDLING),
    VERIFY("not a number", REASON_UNCERTAIN, SCORED, END, .score = {0, NAN}),
    VERIFY("a raised threshold", REASON_UNCERTAIN, SCORED, END, HIGH, .margin = 2.5),
    VERIFY("standing out from a cohort", REASON_MATCH, SCORED, END, HIGH, .cohort = {99, 0, 1, 1}),
    VERIFY("lost in a cohort", REASON_UNCERTAIN, SCORED, END, HIGH, .cohort = {99, 0, 4, 1}),
    VERIFY("a cohort lowers nothing", REASON_UNCERTAIN, SCORED, END, MIDDLING,
           .cohort = {99, 0, -9, 1}),
    VERIFY("far closer to another", REASON_UNCERTAIN, SCORED, END, HIGH,
           .cohort = {99, 0, 1, 1, 8}),
    VERIFY("few customers, unalike", REASON_MATCH, SCORED, END, HIGH, .cohort = {4, 3}),
    VERIFY("few customers, alike", REASON_SHARED_SOUND, SCORED | WAITS, LOOK, HIGH,
           .cohort = {4, 6}),
    VERIFY("mismatch before that", REASON_MISMATCH, SCORED, END, LOW, .cohort = {4, 6}),
    VERIFY("another voice of late", REASON_DIFFERENT_VOICE, SCORED | WAITS, LOOK, HIGH,
           .different_voice = true),
    VERIFY("a failed analyser", REASON_UNCERTAIN, 0, LOOK, HIGH, .failed = true),
    VERIFY("too little speech", REASON_TOO_LITTLE_SPEECH, 0, BRIEF, HIGH),
    VERIFY("noise may clear up", REASON_TOO_NOISY, WAITS, LOOK, HIGH,
           .audio_problem = REASON_TOO_NOISY),
    VERIFY("an encoding will not", REASON_WRONG_FORMAT, 0, LOOK, HIGH,
           .audio_problem = REASON_WRONG_FORMAT),
    VERIFY("unfit before short", REASON_CLIPPED, 0, BRIEF, .audio_problem = REASON_CLIPPED),
    VERIFY("a replay", REASON_REPLAY, SCORED, LOOK, HIGH, .replay = true),
    VERIFY("a replay settles", REASON_REPLAY, SCORED, LOOK, MIDDLING, .replay = true),
    VERIFY("replay before mismatch", REASON_REPLAY, SCORED, END, LOW, .replay = true),
    VERIFY("short before replay", REASON_TOO_LITTLE_SPEECH, 0, BRIEF, .replay = true),
    VERIFY("watchlist before replay", REASON_WATCHLIST, SCORED, LOOK, HIGH, .replay = true,
           .watchlisted = true),
    VERIFY("an unknown id", REASON_NOT_ENROLLED, 0, BRIEF, .unknown_id = true),
    VERIFY("watchlist before an unknown id", REASON_WATCHLIST, 0, BRIEF, .unknown_id = true,
           .watchlisted = true),
    VERIFY("an accept awaits screening", REASON_UNCERTAIN, SCORED | WAITS, LOOK, HIGH,
           .screening_pending = true),
    VERIFY("a reject does not", REASON_MISMATCH, SCORED, LOOK, LOW, .screening_pending = true),
    VERIFY("no accept unscreened", REASON_UNCERTAIN, SCORED, END, HIGH, .screening_failed = true),
    VERIFY("a lock hides the score", REASON_LOCKED, 0, LOOK, LOW, .locked = true),
    VERIFY("a lock needs no audio", REASON_LOCKED, 0, .locked = true),
    VERIFY("a counted attempt goes on", REASON_MISMATCH, SCORED, END, LOW, .locked = true,
           .counted = true),
    VERIFY("but is not accepted", REASON_LOCKED, 0, END, HIGH, .locked = true, .counted = true),
    VERIFY("a retry of an accept", REASON_MATCH, SCORED | RETRIED, LOOK, HIGH, .replay = true,
           .resend = RESEND_OF_ACCEPT),
    VERIFY("a retry of a replay", REASON_REPLAY, SCORED | RETRIED, LOOK, HIGH,
           .resend = RESEND_OF_REPLAY),
    VERIFY("a retry of a reject", REASON_MISMATCH, SCORED | RETRIED, END, LOW,
           .resend = RESEND_OF_OTHER),
    VERIFY("no retry wins an accept", REASON_REPLAY, SCORED, END, HIGH, .replay = true,
           .resend = RESEND_OF_OTHER),
    VERIFY("a retry is screened", REASON_WATCHLIST, SCORED | RETRIED, END, HIGH,
           .watchlisted = true, .resend = RESEND_OF_ACCEPT),
    {"an enrollment", QUESTION_ENROLL, {END}, REASON_MATCH, 0},
    {"a short one", QUESTION_ENROLL, {.stage = {14, 0, true}}, REASON_TOO_LITTLE_SPEECH, 0},
    {"an addition may be short", QUESTION_ADD, {.stage = {4, 0, true}}, REASON_MATCH, 0},
    {"two voices", QUESTION_ENROLL, {END, .two_voices = true}, REASON_TWO_VOICES, 0},
    {"another voice before two",
     QUESTION_ADD,
     {END, .two_voices = true, .different_voice = true},
     REASON_DIFFERENT_VOICE,
     0},
    {"watchlist before short",
     QUESTION_ENROLL,
     {.stage = {9, 0, true}, .watchlisted = true},
     REASON_WATCHLIST,
     0},
    {"unscreened", QUESTION_ENROLL, {END, .screening_failed = true}, REASON_UNCERTAIN, 0},
    {"a search", QUESTION_SEARCH, {END}, REASON_MATCH, 0},
    {"a short search", QUESTION_SEARCH, {BRIEF}, REASON_TOO_LITTLE_SPEECH, 0},
};

static Decision decision_for(Reason reason)
{
    if (reason == REASON_WATCHLIST || reason == REASON_REPLAY || reason == REASON_MISMATCH)
        return DECISION_REJECT;
    return reason == REASON_MATCH ? DECISION_ACCEPT : DECISION_INCONCLUSIVE;
}

static void each_case_gets_its_verdict(void **state)
{
    (void)state;
    static Calibration calibration = {.impostor_trials = 1};
    for (size_t row = 0; row < TAIL_DURATIONS; row++) {
        for (size_t column = 0; column < TAIL_RATES; column++) {
            calibration.impostors.scores[row][column] = 3;
            calibration.negated_targets.scores[row][column] = 1;
        }
    }
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const Verdict got =
            decide(&CASES[i].evidence, (Policy){CASES[i].question, &calibration, 0.005});
        const unsigned flags = WAITS * !got.settled + SCORED * got.scored + RETRIED * got.retried;
        if (got.reason != CASES[i].reason || got.decision != decision_for(got.reason) ||
            flags != CASES[i].flags ||
            (got.missing_seconds > 0) != (got.reason == REASON_TOO_LITTLE_SPEECH))
            fail_msg("%s: %s, reason %d, flags %u", CASES[i].name, decision_name(got.decision),
                     got.reason, flags);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_case_gets_its_verdict)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
