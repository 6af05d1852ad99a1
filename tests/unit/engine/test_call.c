/* Verifying whole calls under the shipped model. */
#include "tests/unit/unit.h"

#include <string.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "models/train/line/line.h"
#include "tests/unit/engine/calls.h"

/* All four read like prompts in like studios, so they score far higher than strangers usually do.
 */
static void no_voice_passes_for_another(void **state)
{
    static const char *const VOICES[] = {ENGLISH, FRENCH, ITALIAN, RUSSIAN};
    for (size_t claimed = 0; claimed < COUNT_OF(VOICES); claimed++) {
        Fixture fixture = {.model = ((Fixture *)*state)->model};
        enroll_audio(&fixture, speech_of(VOICES[claimed], 0, 45), NULL, &fixture.claim);
        require(fixture.claim);
        for (size_t call = 0; call < 4 * COUNT_OF(VOICES); call++) {
            const size_t caller = call % COUNT_OF(VOICES);
            const Audio audio = speech_of(VOICES[caller], 60 + 4 * (double)call, 12);
            assert_int_equal(verify(&fixture, audio).decision == DECISION_ACCEPT,
                             caller == claimed);
        }
        voiceprint_free(fixture.claim);
    }
}

static Audio speech_at_speed(const char *voice, double start_seconds, double seconds, double speed)
{
    Error error;
    Audio changed;
    Audio audio = speech_of(voice, start_seconds, seconds * speed);
    require(line_change_speed(audio, speed, &changed, &error));
    free(audio.samples);
    return changed;
}

/* As with very deep or high voices, or a backend that gives every call the wrong sample rate. */
static void voices_that_are_strange_alike_are_not_confused(void **state)
{
    static const double SPEEDS[] = {0.6, 0.73, 1.38};
    for (size_t s = 0; s < COUNT_OF(SPEEDS); s++) {
        Fixture strange = {.model = ((Fixture *)*state)->model};
        const Verdict enrolled = enroll_audio(&strange, speech_at_speed(ENGLISH, 0, 40, SPEEDS[s]),
                                              NULL, &strange.claim);
        if (enrolled.reason == REASON_WRONG_FORMAT)
            continue;
        require(strange.claim);
        assert_int_not_equal(verify(&strange, speech_at_speed(FRENCH, 60, 12, SPEEDS[s])).decision,
                             DECISION_ACCEPT);
        assert_int_not_equal(verify(&strange, speech_at_speed(RUSSIAN, 60, 12, SPEEDS[s])).decision,
                             DECISION_ACCEPT);
        voiceprint_free(strange.claim);
    }
}

static size_t play_live(const Fixture *fixture, Audio audio, size_t chunk, Verdict verdicts[5])
{
    size_t looks = 0;
    Call *call = call_of(fixture, (CallOptions){.live = true, .will_match = true});
    for (size_t used = 0; used < audio.count;) {
        used += call_push(call, audio.samples + used, NULL, MIN(chunk, audio.count - used));
        if (call_look_due(call)) {
            require(looks < 4);
            call_look(call);
            verdicts[looks++] = call_verdict(call, fixture->claim, DEFAULT_FALSE_ACCEPT_RATE);
        }
    }
    call_finish(call);
    verdicts[looks] = call_verdict(call, fixture->claim, DEFAULT_FALSE_ACCEPT_RATE);
    call_free(call);
    return looks;
}

static void looks_do_not_depend_on_chunks_or_change_the_score(void **state)
{
    Audio audio = speech_of(ENGLISH, 60, 50);
    Verdict whole[5] = {0}, pieces[5] = {0};
    assert_int_equal(play_live(*state, audio, SIZE_MAX, whole), 4);
    for (size_t chunk = 1; chunk < 30000; chunk *= 161) {
        assert_int_equal(play_live(*state, audio, chunk, pieces), 4);
        for (size_t look = 0; look < 5; look++) {
            assert_near(pieces[look].score, whole[look].score, 0);
            assert_near(pieces[look].speech_seconds, whole[look].speech_seconds, 0);
        }
    }
    const Verdict at_end = verify(*state, audio);
    assert_near(at_end.score, whole[4].score, 0);
    assert_true(at_end.threshold < whole[4].threshold);
}

/* Quiet stretches keep blocks undecided, and the next loud one releases them all at once. */
static void no_look_falls_sooner_than_foretold(void **state)
{
    Rng rng = rng_new(1, 0);
    for (int take = 0; take < 24; take++) {
        Audio audio = speech_of(ENGLISH, 60 + 5 * take, 30);
        for (size_t i = 0, divisor = 1; i < audio.count; i++) {
            divisor = i % 6000 ? divisor : 1 + rng_below(&rng, 5);
            audio.samples[i] /= (int16_t)divisor;
        }
        Call *call = call_of(*state, (CallOptions){.live = true});
        assert_true(call_samples_to_look(call) > 2 * AUDIO_RATE_HZ);
        for (size_t at = 0; !call_look_due(call);) {
            const size_t count = call_samples_to_look(call);
            assert_in_range(count, 1, audio.count - at);
            assert_int_equal(call_push(call, audio.samples + at, NULL, count), count);
            at += count;
        }
        call_free(call);
        free(audio.samples);
    }
}

/* Under the likelihood scorer a late claim is scored from statistics, and an early one by frames.
 */
static void a_late_claim_scores_nearly_as_an_early_one(void **state)
{
    (void)state;
    Error error;
    Fixture early = {.model = model_load(LIKELIHOOD_MODEL, &error)};
    require(early.model);
    enroll_audio(&early, speech_of(ENGLISH, 0, 35), NULL, &early.claim);
    require(early.claim);
    Call *call = call_of(&(Fixture){.model = early.model}, (CallOptions){.will_match = true});
    play(call, speech_of(ENGLISH, 60, 12));
    call_finish(call);
    const double late = call_verdict(call, early.claim, DEFAULT_FALSE_ACCEPT_RATE).score;
    const double exact = verify(&early, speech_of(ENGLISH, 60, 12)).score;
    assert_true(late != exact);
    assert_near(late, exact, 0.25 * exact);
    call_free(call);
    voiceprint_free(early.claim);
    model_free(early.model);
}

/* What moves it at all is the rounding of the quietest copy to 16 bits. */
static void level_and_offset_barely_move_the_score(void **state)
{
    const double plain = verify(*state, speech_of(ENGLISH, 100, 12)).score;
    for (int divisor = 2; divisor <= 32; divisor *= 4) {
        Audio audio = speech_of(ENGLISH, 100, 12);
        for (size_t i = 0; i < audio.count; i++)
            audio.samples[i] = (int16_t)(lround((double)audio.samples[i] / divisor) + 5000);
        assert_near(verify(*state, audio).score, plain, 0.12 * plain);
    }
}

static void short_audio_says_how_much_is_missing(void **state)
{
    for (size_t count = 0; count < 20000; count += 1 + count / 3) {
        Audio audio = speech_of(ENGLISH, 60, 2.5);
        audio.count = count;
        const Verdict verdict = verify(*state, audio);
        assert_true(verdict.settled && !verdict.scored &&
                    verdict.decision == DECISION_INCONCLUSIVE);
        assert_int_equal(verdict.reason, REASON_TOO_LITTLE_SPEECH);
        assert_near(verdict.speech_seconds + verdict.missing_seconds, 3, 1e-9);
    }
    const Verdict refusal = enroll_audio(*state, speech_of(ENGLISH, 60, 12), NULL, NULL);
    assert_int_equal(refusal.reason, REASON_TOO_LITTLE_SPEECH);
    assert_near(refusal.speech_seconds + refusal.missing_seconds, 15, 1e-9);
}

static Audio signal_of(int kind)
{
    Audio audio = speech_of(ENGLISH, 0, 30);
    Rng rng = rng_new(1, 0);
    for (size_t i = 0; i < audio.count; i++) {
        const double samples[] = {0,
                                  INT16_MIN,
                                  i / 20 % 2 ? INT16_MAX : INT16_MIN,
                                  3000 * rng_normal(&rng),
                                  i / 8000 % 3 ? 0 : 9000 * sin((double)i * 0.34),
                                  (int16_t)((uint16_t)audio.samples[i] * 256U)};
        audio.samples[i] = (int16_t)samples[kind];
    }
    return audio;
}

static void what_is_not_speech_never_scores_or_enrolls(void **state)
{
    for (int kind = 0; kind < 6; kind++) {
        assert_false(verify(*state, signal_of(kind)).scored);
        assert_int_equal(enroll_audio(*state, signal_of(kind), NULL, NULL).decision,
                         DECISION_INCONCLUSIVE);
    }
}

static void speech_after_a_long_hold_is_verified(void **state)
{
    Error error;
    Audio music;
    require(audio_read("/usr/share/asterisk/moh/macroform-cold_day.wav", NULL, &music, &error));
    Call *call = call_of(*state, (CallOptions){0});
    play(call, music);
    assert_true(call_speech_seconds(call) < 1);
    play(call, speech_of(ENGLISH, 60, 12));
    call_finish(call);
    assert_int_equal(
        call_verdict(call, ((Fixture *)*state)->claim, DEFAULT_FALSE_ACCEPT_RATE).decision,
        DECISION_ACCEPT);
    call_free(call);
}

static void faint_speech_gets_no_look_before_the_caller_speaks(void **state)
{
    const Fixture *fixture = *state;
    Call *call = call_of(fixture, (CallOptions){.live = true});
    play(call, turned_down(speech_of(ITALIAN, 0, 20), 0.03));
    const Audio caller = speech_of(ENGLISH, 60, 12);
    assert_true(call_push(call, caller.samples, NULL, caller.count) > 3 * AUDIO_RATE_HZ);
    call_look(call);
    const Verdict verdict = call_verdict(call, fixture->claim, DEFAULT_FALSE_ACCEPT_RATE);
    assert_int_equal(verdict.decision, DECISION_ACCEPT);
    assert_near(verdict.speech_seconds, 3, 0.2);
    free(caller.samples);
    call_free(call);
}

/* The call opens with another voice, which an enrollment would leave out. */
static void keeping_a_callers_voice_changes_no_score(void **state)
{
    const Fixture *fixture = *state;
    double scores[2];
    for (int keeps = 0; keeps < 2; keeps++) {
        Error error;
        Call *call = call_of(fixture, (CallOptions){.keeps_voice = keeps});
        play(call, speech_of(ITALIAN, 0, 4));
        play(call, speech_of(ENGLISH, 60, 25));
        call_finish(call);
        scores[keeps] = call_verdict(call, fixture->claim, DEFAULT_FALSE_ACCEPT_RATE).score;
        Voiceprint *voiceprint = keeps ? call_voiceprint(call, NULL, &error) : NULL;
        assert_int_equal(voiceprint != NULL, keeps);
        voiceprint_free(voiceprint);
        call_free(call);
    }
    assert_near(scores[1], scores[0], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_voice_passes_for_another),
        cmocka_unit_test(voices_that_are_strange_alike_are_not_confused),
        cmocka_unit_test(looks_do_not_depend_on_chunks_or_change_the_score),
        cmocka_unit_test(no_look_falls_sooner_than_foretold),
        cmocka_unit_test(a_late_claim_scores_nearly_as_an_early_one),
        cmocka_unit_test(level_and_offset_barely_move_the_score),
        cmocka_unit_test(short_audio_says_how_much_is_missing),
        cmocka_unit_test(what_is_not_speech_never_scores_or_enrolls),
        cmocka_unit_test(speech_after_a_long_hold_is_verified),
        cmocka_unit_test(faint_speech_gets_no_look_before_the_caller_speaks),
        cmocka_unit_test(keeping_a_callers_voice_changes_no_score),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
