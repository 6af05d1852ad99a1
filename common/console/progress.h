/* A progress bar with the time left. It draws on standard error, and only if that is a terminal. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    pthread_mutex_t lock;
    const char *label;
    size_t total;
    size_t done;
    double start_seconds;
    double drawn_seconds;
    bool visible;
} Progress;

/* `label` must last until progress_finish. */
void progress_start(Progress *progress, const char *label, size_t total);

/* Safe from any thread. Takes NULL. */
void progress_advance(Progress *progress, size_t steps);

/* Prints a line above the bar, escaped, on a terminal or not. Safe from any thread. */
void progress_note(Progress *progress, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Erases the bar. */
void progress_finish(Progress *progress);
