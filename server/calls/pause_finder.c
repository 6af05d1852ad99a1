#include "server/calls/pause_finder.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "common/base/memory.h"

enum {
    GATE_LAG_BLOCKS = howmany(GATE_DELAY_SAMPLES, GATE_BLOCK_SAMPLES),
    MARGIN_BLOCKS = PAUSE_LAG_BLOCKS - GATE_LAG_BLOCKS
};

static const double FAINT_POWER = 0.003; /* 25 dB down */

struct PauseFinder {
    Gate *gate;
    size_t blocks;
    double powers[GATE_LAG_BLOCKS + 1]; /* of the latest blocks */
    double loudest;                     /* of speech */
    size_t blocks_since_speech;
};

/* A call has no speaker model until a backend asks, so all finders share the built-in gate. */
static const GateModel *shared_gate_model(Error *error)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static GateModel *shared;
    pthread_mutex_lock(&mutex);
    if (!shared)
        shared = gate_model_new(gate_builtin_weights(), error);
    const GateModel *model = shared;
    pthread_mutex_unlock(&mutex);
    return model;
}

PauseFinder *pause_finder_new(Error *error)
{
    const GateModel *model = shared_gate_model(error);
    PauseFinder *finder = model ? memory_new(1, sizeof *finder, error) : NULL;
    if (finder && (finder->gate = gate_new(model, error)))
        return finder;
    pause_finder_free(finder);
    return NULL;
}

void pause_finder_free(PauseFinder *finder)
{
    if (!finder)
        return;
    gate_free(finder->gate);
    free(finder);
}

bool pause_finder_push(PauseFinder *finder, const int16_t *samples, size_t stride)
{
    int16_t block[GATE_BLOCK_SAMPLES];
    int64_t sum = 0, squares = 0;
    for (size_t i = 0; i < COUNT_OF(block); i++) {
        block[i] = samples[i * stride];
        sum += block[i];
        squares += (int64_t)block[i] * block[i];
    }
    gate_push(finder->gate, block, COUNT_OF(block));
    explicit_bzero(block, sizeof block);
    finder->powers[finder->blocks % COUNT_OF(finder->powers)] =
        (double)squares - (double)(sum * sum) / GATE_BLOCK_SAMPLES;
    if (finder->blocks++ < GATE_LAG_BLOCKS)
        return false;
    const size_t settled = finder->blocks - 1 - GATE_LAG_BLOCKS;
    const double power = finder->powers[settled % COUNT_OF(finder->powers)];
    const bool speech = gate_is_speech(finder->gate, settled * GATE_BLOCK_SAMPLES) &&
                        power > FAINT_POWER * finder->loudest;
    finder->loudest = speech ? fmax(finder->loudest, power) : finder->loudest;
    finder->blocks_since_speech = speech ? 0 : finder->blocks_since_speech + 1;
    return finder->blocks_since_speech > 2 * (size_t)MARGIN_BLOCKS;
}
