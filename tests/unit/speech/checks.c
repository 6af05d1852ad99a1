#include "tests/unit/speech/checks.h"

#include "common/base/memory.h"

CallerSpeech *check_select(const GateModel *model, Audio audio, const int16_t *far, bool ends)
{
    Error error;
    CallerSpeech *speech = caller_speech_new(model, audio.count / GATE_BLOCK_SAMPLES + 1, &error);
    require(speech);
    for (size_t used = 0; used < audio.count;)
        used += caller_speech_push(speech, audio.samples + used, far ? far + used : NULL,
                                   audio.count - used);
    if (ends)
        caller_speech_finish(speech);
    return speech;
}

static double gate_seconds(const GateModel *model, Audio audio)
{
    Error error;
    Gate *gate = gate_new(model, &error);
    require(gate);
    size_t asked = 0, passed = 0;
    for (size_t at = 0; asked < audio.count; at += AUDIO_RATE_HZ) {
        if (at < audio.count)
            gate_push(gate, audio.samples + at, MIN(AUDIO_RATE_HZ, audio.count - at));
        else
            gate_finish(gate);
        for (; asked < gate_settled_samples(gate); asked += GATE_BLOCK_SAMPLES)
            passed += gate_is_speech(gate, asked);
    }
    gate_free(gate);
    return (double)passed * GATE_BLOCK_SAMPLES / AUDIO_RATE_HZ;
}

Findings check_audio(const GateModel *model, Audio audio)
{
    Error error;
    Lanes power[BLOCK_BINS];
    Quality *quality = quality_new(&error);
    require(quality);
    CallerSpeech *speech = check_select(model, audio, NULL, true);
    for (const SpeechBlock *block; (block = caller_speech_read(speech));) {
        gate_transform(model, block->samples, power);
        quality_add(quality, block, power);
    }
    const Findings findings = {gate_seconds(model, audio), quality_problem(quality)};
    quality_free(quality);
    caller_speech_free(speech);
    return findings;
}

Fingerprinter *check_hear(const GateModel *model, Audio audio, bool ends)
{
    Error error;
    Lanes power[BLOCK_BINS];
    Fingerprinter *fingerprinter = fingerprinter_new(&error);
    require(fingerprinter);
    CallerSpeech *speech = check_select(model, audio, NULL, ends);
    for (const SpeechBlock *block; (block = caller_speech_read(speech));) {
        gate_transform(model, block->samples, power);
        fingerprinter_add(fingerprinter, block, power);
    }
    caller_speech_free(speech);
    return fingerprinter;
}

Stored check_fingerprint(const GateModel *model, Audio audio)
{
    Stored stored;
    Fingerprinter *fingerprinter = check_hear(model, audio, true);
    stored.size = fingerprinter_save(fingerprinter, stored.bytes);
    fingerprinter_free(fingerprinter);
    return stored;
}

bool check_match(const Fingerprinter *fingerprinter, const Stored *stored, ReplaySearch search)
{
    Error error;
    bool replay;
    require(fingerprinter_match(fingerprinter, &(Span){stored->bytes, stored->size}, 1, search,
                                &replay, &error));
    return replay;
}

bool check_replay(const GateModel *model, Audio live, const Stored *stored)
{
    Fingerprinter *fingerprinter = check_hear(model, live, false);
    const bool replay = check_match(fingerprinter, stored, (ReplaySearch){.any_speed = true});
    fingerprinter_free(fingerprinter);
    return replay;
}
