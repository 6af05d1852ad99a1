#include "models/speech/caller/viterbi.h"

#include <math.h>

#include "common/base/memory.h"

/* With two states, the search need only keep the lead of one over the other. Once that exceeds the
 * cost of a switch, both best paths run through the leading state. */
size_t viterbi_two_states(const float *evidence, size_t count, float switch_cost, bool *states)
{
    float lead = 0;
    size_t decided = 0;
    for (size_t i = 0; i < count; i++) {
        lead = MIN(MAX(lead, -switch_cost), switch_cost) + evidence[i];
        for (; fabsf(lead) > switch_cost && decided <= i; decided++)
            states[decided] = lead > 0;
    }
    for (size_t i = decided; i < count; i++)
        states[i] = lead > 0;
    return decided;
}
