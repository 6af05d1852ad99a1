#include "common/audio/witness.h"

#include <string.h>

#include "common/base/memory.h"

/* A plausible stretch takes one away, so doubt grows while over a quarter are wrong. */
enum {
    DOUBT_OF_WRONG = 3,
    ENOUGH_DOUBT = 64,
    MOST_DOUBT = 96
};

static void judge(Witness *witness, uint64_t input_place)
{
    const Format format = format_judge(witness->stretch);
    const int change = format == FORMAT_WRONG ? DOUBT_OF_WRONG : -(format == FORMAT_PLAUSIBLE);
    witness->doubt = MIN(MAX(witness->doubt + change, 0), MOST_DOUBT);
    const uint64_t output_place = howmany(input_place * witness->output_hz, witness->input_hz);
    const bool marking = witness->wrong_until == UINT64_MAX;
    if (marking && witness->doubt == 0) {
        witness->wrong_until = output_place;
    } else if (!marking && witness->doubt >= ENOUGH_DOUBT) {
        witness->wrong_from = output_place;
        witness->wrong_until = UINT64_MAX;
        memcpy(witness->evidence, witness->stretch, sizeof witness->evidence);
    }
}

/* Samples are picked at about the output's rate. An odd stride meets each byte of a wider sample in
 * turn. */
void witness_watch(Witness *witness, const int16_t *input, size_t count)
{
    const size_t stride = (witness->input_hz / witness->output_hz - 1) | 1;
    for (size_t i = stride - 1 - witness->input_count % stride; i < count; i += stride) {
        witness->stretch[witness->filled++] = input[i];
        witness->filled %= FORMAT_SAMPLES;
        if (witness->filled == 0)
            judge(witness, witness->input_count + i + 1);
    }
    witness->input_count += count;
}

void witness_mark(Witness *witness, int16_t *output, size_t count)
{
    const uint64_t first = witness->output_count;
    witness->output_count += count;
    for (uint64_t place = MAX(first, witness->wrong_from);
         place < MIN(witness->output_count, witness->wrong_until); place++)
        output[place - first] = witness->evidence[place % FORMAT_SAMPLES];
}
