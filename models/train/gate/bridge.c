#include "models/train/gate/bridge.h"

#include <string.h>

#include "models/evidence/quality/quality.h"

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

bool bridge_quality(const GateModel *model, const int16_t *samples, size_t count, int *problem,
                    Error *error)
{
    Gate *gate = gate_new(model, error);
    Quality *quality = gate ? quality_new(gate, error) : NULL;
    const bool ok = quality != NULL;
    if (ok) {
        gate_push(gate, samples, count);
        gate_finish(gate);
        *problem = (int)quality_problem(quality);
    }
    quality_free(quality);
    gate_free(gate);
    return ok;
}

bool bridge_line(const NoiseBank *bank, uint64_t seed, int16_t *samples, size_t count, Error *error)
{
    Rng rng = rng_new(seed, 0);
    return line_simulate(bank, &rng, samples, count, error);
}
