#include "server/streams/admission.h"

#include "common/base/memory.h"

enum {
    ROUND_MS = 500,
    BEHIND_PERCENT = 20, /* of a round's steps that are late */
    FALL_PERCENT = 6,
    RISE_PERCENT = 1,

    /* For each thread. So few calls are not what holds a daemon up. */
    FEW_CALLS = 250,
    FEW_NETWORK_CALLS = 10
};

/* It falls only as the calls do. Long ones take many rounds to end, and a ceiling that fell in each
 * would refuse calls long after the daemon had caught up. */
static int64_t next_ceiling(const Admission *admission, const Config *config, bool behind,
                            int64_t calls)
{
    const int64_t ceiling = admission->ceiling;
    if (behind && admission->was_behind)
        return MAX(MIN(ceiling ? ceiling : calls, calls * (100 - FALL_PERCENT) / 100),
                   (admission->has_network ? FEW_NETWORK_CALLS : FEW_CALLS) * config->threads);
    if (behind)
        return ceiling;
    const int64_t raised = howmany(ceiling * (100 + RISE_PERCENT), 100);
    return raised < config->limits.calls && raised < 2 * calls ? raised : 0;
}

void admission_note_step(Admission *admission, const Config *config, int64_t due_ms, int64_t now_ms,
                         int64_t calls)
{
    admission->steps++;
    admission->late_steps += config->limits.lag_ms && now_ms - due_ms >= config->limits.lag_ms;
    if (now_ms - admission->round_ms < ROUND_MS)
        return;
    const bool behind = 100 * admission->late_steps > BEHIND_PERCENT * admission->steps;
    *admission = (Admission){.has_network = admission->has_network,
                             .round_ms = now_ms,
                             .was_behind = behind,
                             .ceiling = next_ceiling(admission, config, behind, calls)};
}
