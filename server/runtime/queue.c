#include "server/runtime/queue.h"

#include <time.h>

void queue_init(Queue *queue)
{
    *queue = (Queue){.mutex = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->filled, &attributes);
    pthread_condattr_destroy(&attributes);
    for (Priority priority = 0; priority < PRIORITIES; priority++)
        STAILQ_INIT(&queue->jobs[priority]);
}

void queue_destroy(Queue *queue)
{
    pthread_cond_destroy(&queue->filled);
    pthread_mutex_destroy(&queue->mutex);
}

void queue_put(Queue *queue, Job *job, Priority priority)
{
    pthread_mutex_lock(&queue->mutex);
    STAILQ_INSERT_TAIL(&queue->jobs[priority], job, link);
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&queue->filled);
}

static Job *pop(Queue *queue)
{
    JobQueue *jobs = queue->jobs;
    while (STAILQ_EMPTY(jobs) && jobs < &queue->jobs[PRIORITY_LOW])
        jobs++;
    Job *job = STAILQ_FIRST(jobs);
    if (job)
        STAILQ_REMOVE_HEAD(jobs, link);
    return job;
}

Job *queue_take(Queue *queue, int64_t until_ms)
{
    const struct timespec until = {until_ms / 1000, until_ms % 1000 * 1000000};
    pthread_mutex_lock(&queue->mutex);
    Job *job = pop(queue);
    for (int late = until_ms == 0; !job && !late && !queue->closed; job = pop(queue))
        late = until_ms == WAIT_FOREVER
                   ? pthread_cond_wait(&queue->filled, &queue->mutex)
                   : pthread_cond_timedwait(&queue->filled, &queue->mutex, &until);
    pthread_mutex_unlock(&queue->mutex);
    return job;
}

void queue_close(Queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    queue->closed = true;
    pthread_cond_broadcast(&queue->filled);
    pthread_mutex_unlock(&queue->mutex);
}

bool queue_is_closed(Queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    const bool closed = queue->closed;
    pthread_mutex_unlock(&queue->mutex);
    return closed;
}
