#pragma once

#include <pthread.h>

#include "common/base/error.h"

/* Starts a thread that takes no signals and has stack enough for the engine. */
MUST_CHECK bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                             void *argument, Error *error);

/* Lets every other thread run before this one. */
void thread_lower_priority(void);

/* For a thread that runs in short bursts: when woken it need not wait out another's time slice. Its
 * share of the processor stays the same. Linux heeds this from 6.12 on. */
void thread_wake_promptly(void);
