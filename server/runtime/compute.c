#include "server/runtime/compute.h"

#include "common/base/memory.h"
#include "server/runtime/thread.h"

struct Compute {
    Queue queue;
    size_t started;
    pthread_t threads[];
};

static void *serve(void *queue)
{
    for (Job *job; (job = queue_take(queue, WAIT_FOREVER));)
        job->run(job);
    return NULL;
}

Compute *compute_new(size_t threads, Error *error)
{
    Compute *compute = memory_new(1, sizeof *compute + threads * sizeof(pthread_t), error);
    if (!compute)
        return NULL;
    queue_init(&compute->queue);
    while (compute->started < threads && thread_start(&compute->threads[compute->started],
                                                      "compute", serve, &compute->queue, error))
        compute->started++;
    if (compute->started == threads)
        return compute;
    compute_free(compute);
    return NULL;
}

void compute_free(Compute *compute)
{
    if (!compute)
        return;
    queue_close(&compute->queue);
    while (compute->started)
        pthread_join(compute->threads[--compute->started], NULL);
    queue_destroy(&compute->queue);
    free(compute);
}

void compute_submit(Compute *compute, Job *job, Priority priority)
{
    queue_put(&compute->queue, job, priority);
}
