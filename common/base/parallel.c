#include "common/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "common/base/memory.h"

typedef struct {
    ParallelTask task;
    void *context;
    size_t count;
    atomic_size_t next;
} Loop;

typedef struct {
    Loop *loop;
    size_t index;
    pthread_t thread;
    size_t failed_item; /* the loop's count while none has */
    Error error;
} Worker;

size_t parallel_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return MIN((size_t)CPU_COUNT(&cores), PARALLEL_MAX_THREADS);
}

static void *work(void *argument)
{
    Worker *worker = argument;
    Loop *loop = worker->loop;
    for (size_t item; (item = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        if (!loop->task(loop->context, item, worker->index, &worker->error)) {
            worker->failed_item = item;
            atomic_store(&loop->next, loop->count);
        }
    }
    return NULL;
}

bool parallel_for(size_t threads, size_t count, ParallelTask task, void *context, Error *error)
{
    threads = MAX(MIN(threads, count), 1);
    Loop loop = {.task = task, .context = context, .count = count};
    Worker *workers = memory_new(threads, sizeof *workers, error);
    if (!workers)
        return false;
    for (size_t i = 0; i < threads; i++)
        workers[i] = (Worker){.loop = &loop, .index = i, .failed_item = count};

    /* A thread that cannot start only leaves more items for the others. */
    size_t started = 1;
    while (started < threads &&
           pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
        started++;
    work(&workers[0]);

    const Worker *first = &workers[0];
    for (size_t i = 1; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        if (workers[i].failed_item < first->failed_item)
            first = &workers[i];
    }
    const bool succeeded = first->failed_item == count;
    if (!succeeded)
        *error = first->error;
    free(workers);
    return succeeded;
}
