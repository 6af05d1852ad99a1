#include "server/upkeep.h"

#include <malloc.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/chores.h"
#include "server/runtime/thread.h"

enum {
    RELEASE_CALLS = 16
};

struct Upkeep {
    ChoreState state;
    pthread_t thread;
    atomic_bool stopping;
    int64_t due_ms[CHORES_MAX];
    int64_t peak_calls; /* since memory was last released */
};

static int64_t period_ms(const Config *config, const Chore *chore)
{
    int64_t period = chore->period_ms;
    const int64_t retentions[] = {config->retention.voiceprints_ms, config->retention.audit_ms,
                                  config->retention.failed_voices_ms};
    for (size_t i = 0; chore->retention && i < COUNT_OF(retentions); i++)
        if (retentions[i])
            period = MIN(period, MAX(retentions[i] / 10, 50));
    return period;
}

/* Returns when it is next due. */
static int64_t do_chore(ChoreState *state, const Chore *chore)
{
    Service *service = state->service;
    Error error;
    state->more = false;
    bool done = !chore->read || store_run(service->store, LANE_BULK, chore->read, state, &error);
    if (done && chore->write && (!chore->read || state->more)) {
        done = store_run(service->store, LANE_WRITE, chore->write, state, &error);
        if (done && chore->committed)
            chore->committed(state);
    }
    if (!done && throttle_pass(&service->failure_throttle))
        log_write(service->log, LEVEL_WARNING, "cannot %s for now: %s", chore->name, error.message);
    const int64_t now_ms = clock_steady_ms(), period = period_ms(service->config, chore);
    if (state->more)
        return done ? now_ms : now_ms + CHORE_FOLLOW_MS;
    return period ? now_ms + period : INT64_MAX;
}

/* Returns memory to the system once the number of calls has halved; malloc would keep it. */
static void release_memory(Upkeep *upkeep)
{
    const int64_t calls = upkeep->state.service->metrics.live_calls;
    upkeep->peak_calls = MAX(upkeep->peak_calls, calls);
    if (upkeep->peak_calls < 2 * calls + RELEASE_CALLS)
        return;
    upkeep->peak_calls = calls;
    malloc_trim(0);
}

static void *run(void *context)
{
    Upkeep *upkeep = context;
    for (bool woken = false; !upkeep->stopping;) {
        int64_t next_ms = INT64_MAX;
        for (size_t i = 0; i < CHORE_COUNT && !upkeep->stopping; i++) {
            if (clock_steady_ms() >= upkeep->due_ms[i] ||
                (woken && CHORES[i].period_ms == CHORE_FOLLOW_MS))
                upkeep->due_ms[i] = do_chore(&upkeep->state, &CHORES[i]);
            next_ms = MIN(next_ms, upkeep->due_ms[i]);
        }
        release_memory(upkeep);
        const struct timespec until = {next_ms / 1000, next_ms % 1000 * 1000000};
        woken = sem_clockwait(&upkeep->state.service->upkeep_due, CLOCK_MONOTONIC, &until) == 0;
    }
    return NULL;
}

Upkeep *upkeep_start(Service *service, Error *error)
{
    Upkeep *upkeep = memory_new(1, sizeof *upkeep, error);
    if (!upkeep)
        return NULL;
    upkeep->state.service = service;
    if (store_run(service->store, LANE_URGENT, chores_start, &upkeep->state, error) &&
        thread_start(&upkeep->thread, "upkeep", run, upkeep, error))
        return upkeep;
    free(upkeep);
    return NULL;
}

void upkeep_stop(Upkeep *upkeep)
{
    if (!upkeep)
        return;
    upkeep->stopping = true;
    sem_post(&upkeep->state.service->upkeep_due);
    pthread_join(upkeep->thread, NULL);
    free(upkeep);
}
