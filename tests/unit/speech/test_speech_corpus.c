/* A sample of the corpus in $TIMBRE_CORPUS; models/train/gate/figures.py measures all of it. */
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "common/base/memory.h"
#include "tests/unit/speech/checks.h"

enum {
    SKIPPED = 77, /* meson's exit code */
    PAIRS = 140,
    RUN = 4 /* neighbouring files, which are mostly of one speaker */
};

static Audio clean[PAIRS];
static Audio phone[PAIRS];

static glob_t find(const char *pattern)
{
    char path[4096];
    glob_t found;
    snprintf(path, sizeof path, "%s/%s", getenv("TIMBRE_CORPUS"), pattern);
    require(glob(path, 0, NULL, &found) == 0);
    return found;
}

static void read_sample(const char *pattern, Audio *sample)
{
    glob_t found = find(pattern);
    require(found.gl_pathc >= PAIRS);
    for (size_t i = 0; i < PAIRS; i++)
        sample[i] = sound_read(found.gl_pathv[i / RUN * RUN * (found.gl_pathc / PAIRS) + i % RUN]);
    globfree(&found);
}

static int setup(void **state)
{
    read_sample("dev/clean/test/*", clean);
    read_sample("dev/phone/test/*", phone);
    return sounds_setup(state);
}

static void calls_pass_nearly_whole(void **state)
{
    double seconds = 0;
    for (size_t i = 0; i < PAIRS; i++) {
        const Findings findings = check_audio(*state, phone[i]);
        assert_int_equal(findings.problem, REASON_NONE);
        assert_int_equal(check_audio(*state, clean[i]).problem, REASON_NONE);
        assert_true(findings.speech_seconds > 7);
        seconds += findings.speech_seconds;
    }
    assert_true(seconds > 11 * PAIRS);
}

static void noises_are_no_speech(void **state)
{
    glob_t found = find("noise/*");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const Findings findings = check_audio(*state, sound_read(found.gl_pathv[i]));
        assert_true(findings.speech_seconds < 0.3);
        assert_int_equal(findings.problem, REASON_NONE);
    }
    globfree(&found);
}

static void replays_are_caught_and_other_recordings_are_not(void **state)
{
    size_t caught = 0;
    for (size_t i = 0; i < PAIRS; i++) {
        const Stored stored = check_fingerprint(*state, clean[i]);
        caught += check_replay(*state, sound_part(phone[i], 0.0471 * (double)i, 5), &stored);
        assert_false(check_replay(*state, clean[i ^ 1], &stored));
    }
    assert_in_range(caught, PAIRS * 95 / 100, PAIRS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_pass_nearly_whole),
        cmocka_unit_test(noises_are_no_speech),
        cmocka_unit_test(replays_are_caught_and_other_recordings_are_not),
    };
    const char *corpus = getenv("TIMBRE_CORPUS");
    return corpus && *corpus ? cmocka_run_group_tests(tests, setup, sounds_teardown) : SKIPPED;
}
