/* A call's samples, between the source that writes them and the analysis that reads them, on any
 * threads. Until a reader asks it to keep all, it holds at most 30 s: beyond that it
 * drops the pauses, and then the oldest speech. */
#pragma once

#include "common/audio/decoder.h"
#include "common/base/bytes.h"
#include "server/runtime/wakeup.h"
#include "server/streams/protocol.h"

typedef struct AudioBuffer AudioBuffer;

MUST_CHECK AudioBuffer *audio_buffer_new(Error *error);

/* Wipes it. Takes NULL. */
void audio_buffer_free(AudioBuffer *buffer);

/* The source's side */

/* Before the first write, and whenever the format changes. With `far_leg`, the bytes are pairs of
 * samples: the caller's, then that of what the caller hears. */
MUST_CHECK bool audio_buffer_set_legs(AudioBuffer *buffer, Encoding encoding, uint32_t rate_hz,
                                      bool far_leg, Error *error);

/* Decodes all of `bytes`, which may end inside a sample. Running out of memory breaks the buffer.
 */
void audio_buffer_write(AudioBuffer *buffer, Span bytes);

/* Likewise, but a buffer that keeps all is filled only to `most` samples. Returns the bytes left.
 */
Span audio_buffer_write_some(AudioBuffer *buffer, Span bytes, size_t most);

/* What the next write will touch, for prefetching. */
typedef struct {
    const void *head, *middle, *tail, *decoder, *room;
} AudioPlaces;

AudioPlaces audio_buffer_places(AudioBuffer *buffer);

/* Whether it keeps all and its reader is 30 s behind. The source must then pause. */
bool audio_buffer_is_full(AudioBuffer *buffer);

/* Whether a reader has taken all but the last second, which leaves nothing of use to another. */
bool audio_buffer_is_spent(AudioBuffer *buffer);

/* Adds the samples that the decoder holds back at the end of a recording. */
void audio_buffer_flush(AudioBuffer *buffer);

/* The audio is complete. */
void audio_buffer_end(AudioBuffer *buffer);

/* The audio is cut off, and nothing may be decided on it. `fault` must be a constant. */
void audio_buffer_break(AudioBuffer *buffer, Code code, const char *fault);

/* The reader's side */

typedef struct {
    uint64_t first; /* how many samples have left it */
    size_t count;
    bool ended;
    bool wrong_format; /* the bytes are not audio in the declared encoding */
    const char *fault; /* NULL unless it is broken */
    Code code;
} AudioStatus;

AudioStatus audio_buffer_status(AudioBuffer *buffer);
void audio_buffer_keep_all(AudioBuffer *buffer);

/* Posts `wakeup`, once, when the buffer has that many samples, or ends, breaks or finds
 * a wrong format. */
void audio_buffer_await(AudioBuffer *buffer, size_t samples, Wakeup *wakeup);

/* Once it keeps all: copies the oldest samples, which it must have, and removes them. Peeking
 * returns whether there is a far leg, and so whether it wrote `far`. */
bool audio_buffer_peek(AudioBuffer *buffer, size_t skipped, int16_t *samples, int16_t *far,
                       size_t count);
void audio_buffer_drop(AudioBuffer *buffer, size_t count);

/* Cancels the reader's wakeup and its request to keep all. */
void audio_buffer_leave(AudioBuffer *buffer);
