#include "tests/unit/engine/calls.h"

#include "tests/unit/unit.h"

Call *call_of(const Fixture *fixture, CallOptions options)
{
    Error error;
    const Voiceprint *claim = fixture->claim;
    options.claims = &claim;
    options.claim_count = claim != NULL;
    Call *call = call_new(fixture->model, &options, &error);
    require(call);
    return call;
}

void play(Call *call, Audio audio)
{
    assert_int_equal(call_push(call, audio.samples, NULL, audio.count), audio.count);
    free(audio.samples);
}

Verdict enroll(Call *call, const Voiceprint *previous, Voiceprint **kept)
{
    Error error;
    Verdict verdict;
    Voiceprint *voiceprint = NULL;
    call_finish(call);
    require(call_enroll(call, previous, &voiceprint, &verdict, &error));
    assert_int_equal(voiceprint != NULL, verdict.decision == DECISION_ACCEPT);
    call_free(call);
    if (kept)
        *kept = voiceprint;
    else
        voiceprint_free(voiceprint);
    return verdict;
}

Verdict enroll_audio(const Fixture *fixture, Audio audio, const Voiceprint *previous,
                     Voiceprint **kept)
{
    Call *call = call_of(fixture, (CallOptions){.will_enroll = true});
    play(call, audio);
    return enroll(call, previous, kept);
}

Verdict verify(const Fixture *fixture, Audio audio)
{
    Call *call = call_of(fixture, (CallOptions){0});
    play(call, audio);
    call_finish(call);
    const Verdict verdict = call_verdict(call, fixture->claim, DEFAULT_FALSE_ACCEPT_RATE);
    call_free(call);
    return verdict;
}

Audio turned_down(Audio audio, double gain)
{
    for (size_t i = 0; i < audio.count; i++)
        audio.samples[i] = (int16_t)lround(audio.samples[i] * gain);
    return audio;
}

int set_up(void **state)
{
    static Fixture fixture;
    Error error;
    require((fixture.model = model_load(SHIPPED_MODEL, &error)));
    assert_int_equal(enroll_audio(&fixture, speech_of(ENGLISH, 0, 35), NULL, &fixture.claim).reason,
                     REASON_MATCH);
    *state = &fixture;
    return 0;
}

int tear_down(void **state)
{
    Fixture *fixture = *state;
    voiceprint_free(fixture->claim);
    model_free(fixture->model);
    return 0;
}
