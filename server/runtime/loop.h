/* An event loop, with a mailbox through which other threads hand it work. Its events belong to its
 * own thread, and nothing slow runs there. */
#pragma once

#include <event2/event.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#include "common/base/error.h"

#define CONTAINER_OF(pointer, Type, member) ((Type *)((char *)(pointer)-offsetof(Type, member)))

/* Embedded in whatever it concerns, so that posting cannot fail. It is in one queue at a time. */
typedef struct Job {
    STAILQ_ENTRY(Job) link;
    void (*run)(struct Job *job);
} Job;

typedef STAILQ_HEAD(JobQueue, Job) JobQueue;

typedef struct Loop Loop;

MUST_CHECK Loop *loop_new(Error *error);

/* Runs the loop on a thread of its own. */
MUST_CHECK bool loop_start(Loop *loop, Error *error);

/* Runs the jobs already posted, joins any thread, and frees the loop. Takes NULL. */
void loop_free(Loop *loop);

struct event_base *loop_base(const Loop *loop);

/* From any thread. Jobs run in the order posted. */
void loop_post(Loop *loop, Job *job);

/* Likewise, but a loop that is coalescing reads is not woken: the job waits for its next turn. */
void loop_post_lazily(Loop *loop, Job *job);

/* On the loop: reports a socket read, for read coalescing. `full` means that more may be waiting.
 */
void loop_note_read(Loop *loop, bool full);

/* On the loop: adjusts its count of urgent tasks on other threads. While there are any it coalesces
 * reads for longer, so that a shared core finishes those tasks first. */
void loop_await(Loop *loop, int change);

/* Sets a timer to fire at a time on the steady clock, in place of any earlier setting. */
void timer_set(struct event *timer, int64_t steady_ms);
