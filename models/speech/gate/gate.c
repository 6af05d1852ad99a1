#include "models/speech/gate/gate.h"

#include <string.h>

#include "common/base/memory.h"

enum {
    OVERLAP_SAMPLES = BLOCK_SPAN_SAMPLES - GATE_BLOCK_SAMPLES,
    REMEMBERED_BLOCKS = 64
};

_Static_assert(GATE_DELAY_SAMPLES == BLOCK_LOOK_AHEAD * GATE_BLOCK_SAMPLES + BLOCK_SPAN_SAMPLES,
               "the stated delay");
_Static_assert(GATE_MEMORY_SAMPLES <= REMEMBERED_BLOCKS * GATE_BLOCK_SAMPLES, "the stated memory");

typedef struct {
    CueHistory cues;
    ClassifierState classifier;
    int16_t samples[BLOCK_SPAN_SAMPLES];
    size_t sample_count;
    size_t blocks;    /* analysed so far */
    uint64_t answers; /* the latest in the lowest bit */
    bool finished;
} GateState;

struct Gate {
    GateState now;
    const GateModel *model;
    BlockListener *listeners;
};

Gate *gate_new(const GateModel *model, Error *error)
{
    Gate *gate = memory_new(1, sizeof *gate, error);
    if (gate)
        gate->model = model;
    return gate;
}

void gate_free(Gate *gate)
{
    memory_wipe_free(gate, sizeof *gate);
}

void gate_listen(Gate *gate, BlockListener *listener)
{
    listener->next = gate->listeners;
    gate->listeners = listener;
}

void gate_transform(const GateModel *model, const int16_t *samples, Lanes *power)
{
    const SpectrumKernels *spectrum = spectrum_kernels(model->isa);
    Lanes frames[BLOCK_FRAME_SAMPLES];
    Lanes mean_square;
    spectrum->cut(samples, BLOCK_HOP_SAMPLES, BLOCK_FRAME_SAMPLES, frames, &mean_square);
    spectrum->taper(frames, BLOCK_FRAME_SAMPLES, 0, model->window, frames);
    spectrum->power(&model->fft, frames, BLOCK_FRAME_SAMPLES, power);
}

static void analyse_block(Gate *gate)
{
    const GateModel *model = gate->model;
    GateState *now = &gate->now;
    Block block;
    block.samples = now->samples;
    block.index = now->blocks++;
    gate_transform(model, block.samples, block.power);
    cue_kernels(model->isa)->describe(&now->cues, &block);
    block.settled_odds =
        classifier_kernels(model->isa)->step(&model->weights, &now->classifier, block.cues);
    const float needed = now->answers & 1 ? model->close_odds : model->open_odds;
    block.settled_speech = block.index >= BLOCK_LOOK_AHEAD && block.settled_odds > needed;
    now->answers = now->answers << 1 | block.settled_speech;
    for (const BlockListener *listener = gate->listeners; listener; listener = listener->next)
        listener->on_block(listener->context, &block);
    memcpy(now->samples, now->samples + GATE_BLOCK_SAMPLES, OVERLAP_SAMPLES * sizeof(int16_t));
    now->sample_count = OVERLAP_SAMPLES;
}

size_t gate_wanted_samples(const Gate *gate)
{
    return BLOCK_SPAN_SAMPLES - gate->now.sample_count;
}

void gate_push(Gate *gate, const int16_t *samples, size_t count)
{
    GateState *now = &gate->now;
    while (count > 0 && !now->finished) {
        const size_t taken = MIN(count, gate_wanted_samples(gate));
        memcpy(now->samples + now->sample_count, samples, taken * sizeof *samples);
        now->sample_count += taken;
        samples += taken;
        count -= taken;
        if (now->sample_count == BLOCK_SPAN_SAMPLES)
            analyse_block(gate);
    }
}

/* Pads with the last sample, since zeros would make a click of any DC offset. */
void gate_finish(Gate *gate)
{
    GateState *now = &gate->now;
    if (now->finished)
        return;
    now->finished = true;
    const size_t end = now->blocks * GATE_BLOCK_SAMPLES + now->sample_count;
    while (gate_settled_samples(gate) < end) {
        for (size_t i = now->sample_count; i < BLOCK_SPAN_SAMPLES; i++)
            now->samples[i] = now->samples[i - 1];
        analyse_block(gate);
    }
}

void gate_restart(Gate *gate)
{
    memset(&gate->now, 0, sizeof gate->now);
}

size_t gate_settled_samples(const Gate *gate)
{
    return (MAX(gate->now.blocks, BLOCK_LOOK_AHEAD) - BLOCK_LOOK_AHEAD) * GATE_BLOCK_SAMPLES;
}

bool gate_is_speech(const Gate *gate, size_t sample)
{
    const size_t settled = gate_settled_samples(gate);
    if (sample >= settled)
        return false;
    const size_t age = (settled - 1 - sample) / GATE_BLOCK_SAMPLES;
    return age < REMEMBERED_BLOCKS && (gate->now.answers >> age & 1);
}
