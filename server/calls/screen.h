/* Comparing calls with the watchlist. The list is in memory, and is read again whenever the store
 * has another version. For any thread. */
#pragma once

#include "server/calls/hearing.h"

typedef struct Screen Screen;

typedef struct {
    int64_t version;        /* of the list; confirm it in the transaction that decides */
    char entry[NAME_BYTES]; /* the listed voice that the call matches, or "" */
    bool blind;             /* the audio could not be compared with some entry */
} Screening;

MUST_CHECK Screen *screen_new(Catalog *catalog, double false_alarm_rate, Error *error);

/* Takes NULL. */
void screen_free(Screen *screen);

/* Gives a call an ear for each model that made an entry. */
MUST_CHECK bool screen_listen(Screen *screen, Db *db, Hearing *hearing, Error *error);

/* Finds the entry that matches best, if any matches and does so better than `claimed` (which may be
 * NULL). Entries of other models than the first ear's are compared only if `others_finished`. */
MUST_CHECK bool screen_check(Screen *screen, Db *db, const Hearing *hearing,
                             const Voiceprint *claimed, bool others_finished, Screening *screening,
                             Error *error);
