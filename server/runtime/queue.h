/* Jobs that wait for threads. */
#pragma once

#include <pthread.h>

#include "server/runtime/loop.h"

/* A job is taken only when none of a higher priority waits. */
typedef enum {
    PRIORITY_HIGH,
    PRIORITY_MEDIUM,
    PRIORITY_LOW,
    PRIORITIES
} Priority;

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t filled;
    JobQueue jobs[PRIORITIES];
    bool closed;
} Queue;

#define WAIT_FOREVER INT64_MAX

void queue_init(Queue *queue);
void queue_destroy(Queue *queue);
void queue_put(Queue *queue, Job *job, Priority priority);

/* Waits until a time on the steady clock; NULL if no job came by then, or the queue is closed and
 * empty. */
Job *queue_take(Queue *queue, int64_t until_ms);

/* Wakes all who wait. The jobs still in it can be taken. */
void queue_close(Queue *queue);

bool queue_is_closed(Queue *queue);
