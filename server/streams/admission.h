/* Finds how many calls this machine keeps up with. A call's main cost comes seconds after it is
 * let in, so turning all calls away while behind would only make waves; a ceiling does not. */
#pragma once

#include "server/runtime/config.h"

/* A shard's own. Start it zeroed. */
typedef struct {
    bool has_network; /* which makes calls far dearer; its owner sets this */
    int64_t round_ms; /* when the counts began */
    int64_t steps;
    int64_t late_steps;
    bool was_behind; /* in the round before */
    int64_t ceiling; /* on the daemon's open calls; 0 for none */
} Admission;

/* After each step of a live call, which was due back at `due_ms`. A burst that is over within
 * 200 ms refuses nobody. */
void admission_note_step(Admission *admission, const Config *config, int64_t due_ms, int64_t now_ms,
                         int64_t calls);
