#include "server/runtime/loop.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/runtime/thread.h"

/* Read coalescing, as in a network card: with many live calls, waking for each packet costs more
 * than reading it, so a busy loop polls its sockets only every few milliseconds. */
enum {
    BUSY_READS = 1000,
    BUSY_WITHIN_US = 100000,
    BUSY_TURN_US = 2000,
    LONGEST_TURN_US = 6000
};

struct Loop {
    struct event_base *base;
    struct event *wakeup;
    int wakeup_fd;
    pthread_mutex_t mutex; /* for the next three */
    JobQueue jobs;
    bool woken; /* for those jobs */
    bool coalescing;
    Job stop;
    pthread_t thread;
    bool threaded;
    size_t reads; /* since counted_us */
    int64_t counted_us;
    int64_t busy_until_us;
    int urgent_tasks;
    bool more_to_read; /* in this turn */
};

/* `coalescing` promises that it will be called again within a turn. */
static void run_jobs(Loop *loop, bool coalescing)
{
    pthread_mutex_lock(&loop->mutex);
    loop->woken = false;
    loop->coalescing = coalescing;
    Job *job = STAILQ_FIRST(&loop->jobs);
    STAILQ_INIT(&loop->jobs);
    pthread_mutex_unlock(&loop->mutex);
    for (Job *next; job; job = next) {
        next = STAILQ_NEXT(job, link);
        job->run(job);
    }
}

static void on_wakeup(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    Loop *loop = context;
    eventfd_read(fd, &(eventfd_t){0});
    run_jobs(loop, loop->coalescing);
}

static struct event_base *base_new(void)
{
    struct event_config *config = event_config_new();
    if (!config)
        return NULL;
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

Loop *loop_new(Error *error)
{
    Loop *loop = memory_new(1, sizeof *loop, error);
    if (!loop)
        return NULL;
    pthread_mutex_init(&loop->mutex, NULL);
    STAILQ_INIT(&loop->jobs);
    loop->wakeup_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    loop->base = loop->wakeup_fd < 0 ? NULL : base_new();
    if (loop->base)
        loop->wakeup =
            event_new(loop->base, loop->wakeup_fd, EV_READ | EV_PERSIST, on_wakeup, loop);
    if (loop->wakeup && event_add(loop->wakeup, NULL) == 0)
        return loop;
    error_format(error, "cannot make an event loop: %s", strerror(errno));
    loop_free(loop);
    return NULL;
}

void loop_note_read(Loop *loop, bool full)
{
    loop->more_to_read |= full;
    if (++loop->reads < BUSY_READS)
        return;
    const int64_t now_us = clock_steady_us();
    if (now_us - loop->counted_us < BUSY_WITHIN_US)
        loop->busy_until_us = now_us + BUSY_WITHIN_US;
    loop->counted_us = now_us;
    loop->reads = 0;
}

void loop_await(Loop *loop, int change)
{
    loop->urgent_tasks += change;
}

/* Runs posted jobs without polling sockets, until the next poll is due or a job raises an event. */
static void coalesce_reads(Loop *loop, int64_t began_us)
{
    struct pollfd wakeup = {.fd = loop->wakeup_fd, .events = POLLIN};
    run_jobs(loop, true);
    while (!event_base_get_num_events(loop->base, EVENT_BASE_COUNT_ACTIVE)) {
        const int64_t until_us = began_us + (loop->urgent_tasks ? LONGEST_TURN_US : BUSY_TURN_US);
        const struct timespec wait = {.tv_nsec = (until_us - clock_steady_us()) * 1000};
        if (wait.tv_nsec <= 0 || ppoll(&wakeup, 1, &wait, NULL) <= 0)
            break;
        on_wakeup(wakeup.fd, 0, loop);
    }
    run_jobs(loop, false);
}

static void *run(void *context)
{
    Loop *loop = context;
    while (!event_base_got_exit(loop->base)) {
        const int64_t began_us = clock_steady_us();
        loop->more_to_read = false;
        event_base_loop(loop->base, EVLOOP_ONCE);
        if (began_us < loop->busy_until_us && !loop->more_to_read)
            coalesce_reads(loop, began_us);
    }
    return NULL;
}

bool loop_start(Loop *loop, Error *error)
{
    loop->threaded = thread_start(&loop->thread, "loop", run, loop, error);
    return loop->threaded;
}

static void stop(Job *job)
{
    event_base_loopexit(CONTAINER_OF(job, Loop, stop)->base, NULL);
}

void loop_free(Loop *loop)
{
    if (!loop)
        return;
    if (loop->threaded) {
        loop->stop.run = stop;
        loop_post(loop, &loop->stop);
        pthread_join(loop->thread, NULL);
    }
    if (loop->wakeup) {
        run_jobs(loop, false);
        event_free(loop->wakeup);
    }
    if (loop->base)
        event_base_free(loop->base);
    if (loop->wakeup_fd >= 0)
        close(loop->wakeup_fd);
    pthread_mutex_destroy(&loop->mutex);
    free(loop);
}

struct event_base *loop_base(const Loop *loop)
{
    return loop->base;
}

/* It unlocks first, or on a shared core the loop would wake only to wait for the mutex. */
static void post(Loop *loop, Job *job, bool lazily)
{
    pthread_mutex_lock(&loop->mutex);
    const bool wakes = !loop->woken && !(lazily && loop->coalescing);
    loop->woken |= wakes;
    STAILQ_INSERT_TAIL(&loop->jobs, job, link);
    pthread_mutex_unlock(&loop->mutex);
    if (wakes)
        eventfd_write(loop->wakeup_fd, 1);
}

void loop_post(Loop *loop, Job *job)
{
    post(loop, job, false);
}

void loop_post_lazily(Loop *loop, Job *job)
{
    post(loop, job, true);
}

void timer_set(struct event *timer, int64_t steady_ms)
{
    const int64_t wait_ms = MAX(steady_ms - clock_steady_ms(), 1);
    evtimer_add(timer, (&(struct timeval){wait_ms / 1000, wait_ms % 1000 * 1000}));
}
