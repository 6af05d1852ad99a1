/* The one thread that writes. It commits all the tasks that are waiting together, so that they
 * share the cost of reaching the disk. */
#pragma once

#include "server/runtime/queue.h"
#include "server/store/task.h"

/* Returns once the queue is closed and empty. */
void writer_run(Queue *queue, Db *db);
