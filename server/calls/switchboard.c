#include "server/calls/switchboard.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <string.h>

#include "common/base/memory.h"

struct Switchboard {
    pthread_mutex_t mutex;
    void *taps;
    atomic_size_t awaited;
};

struct Tap {
    SpeakerId id; /* first, so that an id serves as the key of a search */
    Switchboard *board;
    AudioBuffer *audio;
    atomic_bool awaited;
    bool connected;
    bool attached;
};

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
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

CallId call_id_of_uuid(const uint8_t uuid[WIRE_UUID_BYTES])
{
    CallId id;
    char *end = id.text;
    for (size_t i = 0; i < WIRE_UUID_BYTES; i++)
        end += snprintf(end, 4, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
    return id;
}

static Tap *find_or_add(Switchboard *board, const char *id, Error *error)
{
    Tap **node = tfind(id, &board->taps, compare);
    if (node)
        return *node;
    Tap *tap = memory_new(1, sizeof *tap, error);
    if (!tap)
        return NULL;
    *tap = (Tap){.board = board, .audio = audio_buffer_new(error), .awaited = true};
    snprintf(tap->id.text, sizeof tap->id.text, "%s", id);
    if (tap->audio && tsearch(tap, &board->taps, compare)) {
        board->awaited++;
        return tap;
    }
    error_format(error, "out of memory");
    audio_buffer_free(tap->audio);
    free(tap);
    return NULL;
}

Tap *tap_connect(Switchboard *board, TenantId tenant, const char *id, Error *error)
{
    pthread_mutex_lock(&board->mutex);
    Tap *tap = find_or_add(board, speaker_id(tenant, id).text, error);
    if (tap && tap->awaited) {
        board->awaited--;
        tap->awaited = false;
        tap->connected = true;
    } else if (tap) {
        error_format(error, "another call has its id");
        tap = NULL;
    }
    pthread_mutex_unlock(&board->mutex);
    return tap;
}

Tap *tap_attach(Switchboard *board, TenantId tenant, const char *id, Error *error)
{
    pthread_mutex_lock(&board->mutex);
    Tap *tap = find_or_add(board, speaker_id(tenant, id).text, error);
    if (tap && !tap->attached) {
        tap->attached = true;
    } else if (tap) {
        error_format(error, "another stream is listening to that call");
        tap = NULL;
    }
    pthread_mutex_unlock(&board->mutex);
    return tap;
}

static void let_go(Tap *tap, bool *side)
{
    Switchboard *board = tap->board;
    pthread_mutex_lock(&board->mutex);
    *side = false;
    if (!tap->connected && !tap->attached) {
        board->awaited -= tap->awaited;
        tdelete(tap, &board->taps, compare);
        audio_buffer_free(tap->audio);
        free(tap);
    }
    pthread_mutex_unlock(&board->mutex);
}

void tap_disconnect(Tap *tap)
{
    let_go(tap, &tap->connected);
}

void tap_detach(Tap *tap)
{
    audio_buffer_leave(tap->audio);
    let_go(tap, &tap->attached);
}

bool tap_is_awaited(const Tap *tap)
{
    return tap->awaited;
}

AudioBuffer *tap_audio(const Tap *tap)
{
    return tap->audio;
}
