/* The one thread that writes, by group commit: all waiting tasks share a transaction. */
#pragma once

#include "server/runtime/queue.h"
#include "server/store/task.h"

/* Returns once the queue is closed and empty. */
void writer_run(Queue *queue, Db *db);
