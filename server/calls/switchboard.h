/* Where a PBX's call meets the backend that attaches to it, by UUID, in either order and from any
 * threads. A tap holds the call's latest 30 s of 8 kHz samples that no backend has taken. */
#pragma once

#include "server/runtime/loop.h"
#include "server/session/protocol.h"

typedef struct Switchboard Switchboard;
typedef struct Tap Tap;

typedef enum {
    TAP_AWAITED, /* the PBX has yet to connect */
    TAP_LIVE,
    TAP_HUNG_UP,
    TAP_BROKEN,
} TapState;

typedef struct {
    TapState state;
    size_t held_bytes;
    Code code; /* these two say what broke it */
    const char *fault;
} TapStatus;

/* How a backend hears of news. The job is posted once, and again only after tap_answer. */
typedef struct {
    Job job;
    Loop *loop;
} Bell;

MUST_CHECK Switchboard *switchboard_new(Error *error);

/* Once every tap is let go. Takes NULL. */
void switchboard_free(Switchboard *board);

/* Whether any backend is waiting for its PBX to connect. */
bool switchboard_awaits(const Switchboard *board);

/* The PBX's side */

/* Fails if another connection has the UUID. */
MUST_CHECK Tap *tap_connect(Switchboard *board, const uint8_t uuid[WIRE_UUID_BYTES], Error *error);

/* Whether a backend that must hear everything has fallen 30 s behind. */
bool tap_is_full(Tap *tap);

MUST_CHECK bool tap_write(Tap *tap, const int16_t *samples, size_t count);

/* Whether a backend has had all but the last second, so that no other has a use for the call. */
bool tap_is_spent(Tap *tap);

/* A NULL `fault` is a hang-up. Any other must be a constant. */
void tap_end(Tap *tap, Code code, const char *fault);

void tap_disconnect(Tap *tap);

/* The backend's side */

/* Fails if another backend is attached. */
MUST_CHECK Tap *tap_attach(Switchboard *board, const uint8_t uuid[WIRE_UUID_BYTES], Bell *bell,
                           Error *error);

/* Stops dropping old samples, until the backend detaches. */
void tap_keep_all(Tap *tap);

/* The bell's job calls it first. */
void tap_answer(Tap *tap);

/* Fewer samples than these ring the bell only now and then, until it is next answered. */
void tap_want(Tap *tap, size_t samples);

TapStatus tap_status(Tap *tap);

/* Takes up to `size` bytes of samples, and returns how many. */
size_t tap_read(Tap *tap, void *bytes, size_t size);

/* Returns whether the bell's job is still to run. */
bool tap_detach(Tap *tap);
