#include "server/runtime/thread.h"

#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STACK_BYTES = 4 << 20,
    BACKGROUND_NICENESS = 10,
    SHORT_SLICE_NS = 100000
};

/* Linux's sched_attr, which the C library lacks. */
typedef struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t niceness;
    uint32_t priority;
    uint64_t slice_ns, deadline_ns, period_ns;
} Scheduling;

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  Error *error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const int failure = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        return error_set(error, "cannot start a thread: %s", strerror(failure));
    pthread_setname_np(*thread, name);
    return true;
}

void thread_lower_priority(void)
{
    const id_t self = (id_t)gettid();
    setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + BACKGROUND_NICENESS);
}

void thread_wake_promptly(void)
{
    Scheduling scheduling = {0};
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) != 0)
        return;
    scheduling.slice_ns = SHORT_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &scheduling, 0);
}
