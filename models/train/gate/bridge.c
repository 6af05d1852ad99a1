#include "models/train/gate/bridge.h"

#include <string.h>

#include "common/audio/format.h"
#include "models/speech/caller/caller.h"

typedef struct {
    float *cues;
    float *odds;
    bool *speech;
} Trace;

static void trace_block(void *context, const Block *block)
{
    const Trace *trace = context;
    memcpy(trace->cues + block->index * BLOCK_CUES * LANES, block->cues, sizeof block->cues);
    trace->odds[block->index] = block->settled_odds;
    trace->speech[block->index] = block->settled_speech;
}

bool bridge_gate(const GateModel *model, const int16_t *samples, size_t count, float *cues,
                 float *odds, bool *speech, Error *error)
{
    Gate *gate = gate_new(model, error);
    if (!gate)
        return false;
    gate_listen(gate, &(BlockListener){trace_block, &(Trace){cues, odds, speech}, NULL});
    gate_push(gate, samples, count);
    gate_finish(gate);
    gate_free(gate);
    return true;
}

bool bridge_listen(const GateModel *model, const int16_t *samples, size_t count, bool ends,
                   Quality *quality, Fingerprinter *fingerprinter, Error *error)
{
    CallerSpeech *speech = caller_speech_new(model, count / GATE_BLOCK_SAMPLES + 1, error);
    if (!speech)
        return false;
    for (size_t used = 0; used < count;)
        used += caller_speech_push(speech, samples + used, NULL, count - used);
    if (ends)
        caller_speech_finish(speech);
    for (const SpeechBlock *block; (block = caller_speech_read(speech));) {
        Lanes power[BLOCK_BINS];
        gate_transform(model, block->samples, power);
        if (quality)
            quality_add(quality, block, power);
        if (fingerprinter)
            fingerprinter_add(fingerprinter, block, power);
    }
    const bool whole = caller_speech_check(speech, error);
    caller_speech_free(speech);
    return whole;
}

/* As the daemon does: the decoder judges all of the audio, and the quality check its speech. */
bool bridge_problem(const GateModel *model, const int16_t *samples, size_t count, int *problem,
                    Error *error)
{
    Quality *quality = quality_new(error);
    const bool heard = quality && bridge_listen(model, samples, count, true, quality, NULL, error);
    const Reason reason = heard ? quality_problem(quality) : REASON_NONE;
    quality_free(quality);
    FormatVotes votes = {0};
    for (size_t at = 0; at + FORMAT_SAMPLES <= count; at += FORMAT_VOTE_SAMPLES)
        format_vote(&votes, format_judge(samples + at));
    *problem = format_is_wrong(votes) || reason == REASON_WRONG_FORMAT ? 1
               : reason == REASON_TOO_NOISY                            ? 2
               : reason == REASON_CLIPPED                              ? 3
                                                                       : 0;
    return heard;
}

bool bridge_match(const Fingerprinter *fingerprinter, Span stored, bool *replay, Error *error)
{
    return fingerprinter_match(fingerprinter, &stored, 1, (ReplaySearch){.any_speed = true}, replay,
                               error);
}

bool bridge_line(const NoiseBank *bank, uint64_t seed, int16_t *samples, size_t count, Error *error)
{
    Rng rng = rng_new(seed, 0);
    return line_simulate(bank, &rng, samples, count, error);
}
