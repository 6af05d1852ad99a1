/* The Viterbi search for a sequence that is in one of two states, where a change of state has a
 * cost. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `evidence` is each item's for the state `true`, over that for `false`. Returns how many states,
 * from the first, later items could not change. */
size_t viterbi_two_states(const float *evidence, size_t count, float switch_cost, bool *states);
