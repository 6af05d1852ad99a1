#include "server/calls/switchboard.h"

#include <event2/buffer.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <string.h>

#include "common/audio/decoder.h"
#include "common/base/clock.h"
#include "common/base/memory.h"

#define SECOND_BYTES (sizeof(int16_t) * AUDIO_RATE_HZ)
#define HELD_BYTES (30 * SECOND_BYTES)

enum {
    QUIET_MS = 250 /* a backend hears of audio this often, so that its call is not taken for idle */
};

struct Switchboard {
    pthread_mutex_t mutex; /* taken before a tap's */
    void *taps;
    atomic_size_t awaited;
};

struct Tap {
    uint8_t uuid[WIRE_UUID_BYTES]; /* first, so that a UUID serves as the key of a search */
    Switchboard *board;
    pthread_mutex_t mutex;
    struct evbuffer *held;
    TapStatus status;
    bool connected;
    Bell *bell; /* NULL unless a backend is attached */
    bool rung;
    size_t wanted_bytes;
    int64_t quiet_until_ms; /* unless they come */
    bool was_read;
    bool lossless;
};

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, WIRE_UUID_BYTES);
}

Switchboard *switchboard_new(Error *error)
{
    Switchboard *board = memory_new(1, sizeof *board, error);
    if (board)
        pthread_mutex_init(&board->mutex, NULL);
    return board;
}

void switchboard_free(Switchboard *board)
{
    free(board);
}

bool switchboard_awaits(const Switchboard *board)
{
    return board->awaited > 0;
}

static void destroy(Tap *tap)
{
    if (tap->held)
        evbuffer_free(tap->held);
    pthread_mutex_destroy(&tap->mutex);
    free(tap);
}

static Tap *create(Switchboard *board, const uint8_t *uuid, Error *error)
{
    Tap *tap = memory_new(1, sizeof *tap, error);
    if (!tap)
        return NULL;
    *tap = (Tap){.board = board, .mutex = PTHREAD_MUTEX_INITIALIZER, .held = evbuffer_new()};
    memcpy(tap->uuid, uuid, sizeof tap->uuid);
    if (tap->held && tsearch(tap, &board->taps, compare)) {
        board->awaited++;
        return tap;
    }
    error_format(error, "out of memory");
    destroy(tap);
    return NULL;
}

/* Gives the tap, old or new, with both it and the board locked. */
static Tap *enter(Switchboard *board, const uint8_t *uuid, Error *error)
{
    pthread_mutex_lock(&board->mutex);
    Tap **node = tfind(uuid, &board->taps, compare);
    Tap *tap = node ? *node : create(board, uuid, error);
    if (tap)
        pthread_mutex_lock(&tap->mutex);
    else
        pthread_mutex_unlock(&board->mutex);
    return tap;
}

static void reenter(Tap *tap)
{
    pthread_mutex_lock(&tap->board->mutex);
    pthread_mutex_lock(&tap->mutex);
}

static void leave(Tap *tap)
{
    pthread_mutex_unlock(&tap->mutex);
    pthread_mutex_unlock(&tap->board->mutex);
}

/* Likewise, and frees a tap that neither side holds. */
static void let_go(Tap *tap)
{
    Switchboard *board = tap->board;
    const bool unused = !tap->connected && !tap->bell;
    pthread_mutex_unlock(&tap->mutex);
    if (unused) {
        board->awaited -= tap->status.state == TAP_AWAITED;
        tdelete(tap, &board->taps, compare);
        destroy(tap);
    }
    pthread_mutex_unlock(&board->mutex);
}

static void ring(Tap *tap)
{
    if (!tap->bell || tap->rung)
        return;
    tap->rung = true;
    loop_post(tap->bell->loop, &tap->bell->job);
}

Tap *tap_connect(Switchboard *board, const uint8_t uuid[WIRE_UUID_BYTES], Error *error)
{
    Tap *tap = enter(board, uuid, error);
    if (!tap)
        return NULL;
    const bool vacant = tap->status.state == TAP_AWAITED;
    if (vacant) {
        board->awaited--;
        tap->connected = true;
        tap->status.state = TAP_LIVE;
    } else {
        error_format(error, "another call has its UUID");
    }
    leave(tap);
    return vacant ? tap : NULL;
}

/* It rings, so that a backend whose stream has closed notices and detaches. */
bool tap_is_full(Tap *tap)
{
    pthread_mutex_lock(&tap->mutex);
    const bool full = tap->lossless && evbuffer_get_length(tap->held) >= HELD_BYTES;
    if (full)
        ring(tap);
    pthread_mutex_unlock(&tap->mutex);
    return full;
}

bool tap_write(Tap *tap, const int16_t *samples, size_t count)
{
    pthread_mutex_lock(&tap->mutex);
    const bool added = evbuffer_add(tap->held, samples, count * sizeof *samples) == 0;
    const size_t size = evbuffer_get_length(tap->held);
    if (!tap->lossless && size > HELD_BYTES)
        evbuffer_drain(tap->held, size - HELD_BYTES);
    if (size >= tap->wanted_bytes || clock_steady_ms() >= tap->quiet_until_ms)
        ring(tap);
    pthread_mutex_unlock(&tap->mutex);
    return added;
}

bool tap_is_spent(Tap *tap)
{
    pthread_mutex_lock(&tap->mutex);
    const bool spent = tap->was_read && evbuffer_get_length(tap->held) < SECOND_BYTES;
    pthread_mutex_unlock(&tap->mutex);
    return spent;
}

void tap_end(Tap *tap, Code code, const char *fault)
{
    pthread_mutex_lock(&tap->mutex);
    tap->status = (TapStatus){fault ? TAP_BROKEN : TAP_HUNG_UP, .code = code, .fault = fault};
    if (fault)
        evbuffer_drain(tap->held, SIZE_MAX);
    ring(tap);
    pthread_mutex_unlock(&tap->mutex);
}

void tap_disconnect(Tap *tap)
{
    reenter(tap);
    tap->connected = false;
    let_go(tap);
}

Tap *tap_attach(Switchboard *board, const uint8_t uuid[WIRE_UUID_BYTES], Bell *bell, Error *error)
{
    Tap *tap = enter(board, uuid, error);
    if (!tap)
        return NULL;
    const bool vacant = !tap->bell;
    if (vacant)
        tap->bell = bell;
    else
        error_format(error, "another stream is listening to that AudioSocket call");
    leave(tap);
    return vacant ? tap : NULL;
}

void tap_keep_all(Tap *tap)
{
    pthread_mutex_lock(&tap->mutex);
    tap->lossless = true;
    pthread_mutex_unlock(&tap->mutex);
}

void tap_answer(Tap *tap)
{
    pthread_mutex_lock(&tap->mutex);
    tap->rung = false;
    tap->wanted_bytes = 0;
    pthread_mutex_unlock(&tap->mutex);
}

void tap_want(Tap *tap, size_t samples)
{
    pthread_mutex_lock(&tap->mutex);
    tap->wanted_bytes = samples * sizeof(int16_t);
    tap->quiet_until_ms = clock_steady_ms() + QUIET_MS;
    pthread_mutex_unlock(&tap->mutex);
}

TapStatus tap_status(Tap *tap)
{
    pthread_mutex_lock(&tap->mutex);
    TapStatus status = tap->status;
    status.held_bytes = evbuffer_get_length(tap->held);
    pthread_mutex_unlock(&tap->mutex);
    return status;
}

size_t tap_read(Tap *tap, void *bytes, size_t size)
{
    pthread_mutex_lock(&tap->mutex);
    const int taken = evbuffer_remove(tap->held, bytes, size);
    tap->was_read = true;
    pthread_mutex_unlock(&tap->mutex);
    return (size_t)MAX(taken, 0);
}

bool tap_detach(Tap *tap)
{
    reenter(tap);
    const bool rung = tap->rung;
    tap->bell = NULL;
    tap->rung = tap->lossless = false;
    tap->wanted_bytes = 0;
    let_go(tap);
    return rung;
}
