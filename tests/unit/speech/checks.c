#include "tests/unit/speech/checks.h"

#include "common/base/memory.h"

Findings check_audio(const GateModel *model, Audio audio)
{
    Error error;
    Gate *gate = gate_new(model, &error);
    Quality *quality = gate ? quality_new(gate, &error) : NULL;
    require(quality);
    Findings findings = {0};
    size_t asked = 0;
    for (size_t at = 0; asked < audio.count; at += AUDIO_RATE_HZ) {
        if (at < audio.count)
            gate_push(gate, audio.samples + at, MIN(AUDIO_RATE_HZ, audio.count - at));
        else
            gate_finish(gate);
        for (; asked < gate_settled_samples(gate); asked += GATE_BLOCK_SAMPLES)
            if (gate_is_speech(gate, asked))
                findings.speech_seconds += (double)GATE_BLOCK_SAMPLES / AUDIO_RATE_HZ;
    }
    findings.problem = quality_problem(quality);
    quality_free(quality);
    gate_free(gate);
    return findings;
}

static Fingerprinter *hear(const GateModel *model, Audio audio)
{
    Error error;
    Fingerprinter *fingerprinter = fingerprinter_new(model, &error);
    require(fingerprinter);
    fingerprinter_push(fingerprinter, audio.samples, audio.count);
    return fingerprinter;
}

Stored check_fingerprint(const GateModel *model, Audio audio)
{
    Stored stored;
    Fingerprinter *fingerprinter = hear(model, audio);
    fingerprinter_finish(fingerprinter);
    stored.size = fingerprinter_save(fingerprinter, stored.bytes);
    fingerprinter_free(fingerprinter);
    return stored;
}

bool check_replay(const GateModel *model, Audio live, const Stored *stored)
{
    Error error;
    bool replay;
    Fingerprinter *fingerprinter = hear(model, live);
    require(
        fingerprinter_match(fingerprinter, (Span){stored->bytes, stored->size}, &replay, &error));
    fingerprinter_free(fingerprinter);
    return replay;
}
