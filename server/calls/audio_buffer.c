#include "server/calls/audio_buffer.h"

#include <pthread.h>
#include <string.h>

#include "common/base/memory.h"
#include "server/calls/pause_finder.h"

enum {
    HELD_SAMPLES = 30 * AUDIO_RATE_HZ,
    PAUSE_LAG_SAMPLES = PAUSE_LAG_BLOCKS * GATE_BLOCK_SAMPLES,
    SPARE_SAMPLES = 2 * AUDIO_RATE_HZ /* of room after each move */
};

struct AudioBuffer {
    pthread_mutex_t mutex;
    AudioStatus status;
    Decoder *decoder;
    bool far_leg; /* the decoder gives pairs */
    size_t width; /* samples for each instant: 2 from the first far leg on */
    int16_t *samples;
    size_t capacity; /* it and the next count instants */
    size_t start;    /* the index of the oldest sample */
    size_t touched;  /* how much of the array has held samples */
    bool keeps_all;
    bool was_read;

    PauseFinder *pauses; /* NULL until it overflows, which most calls never do */
    size_t unsearched;   /* the latest samples, which that has yet to take */

    Wakeup *wakeup; /* NULL unless a reader is waiting */
    size_t awaited_samples;
};

static int16_t *oldest(const AudioBuffer *buffer)
{
    return buffer->samples + buffer->start * buffer->width;
}

/* Spreads samples into pairs, in place. */
static void add_silent_far_leg(int16_t *samples, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        samples[2 * i] = samples[i];
        samples[2 * i + 1] = 0;
    }
}

/* Moves the samples to the front of a new array that fits them, so that it grows and shrinks. */
static bool move_samples(AudioBuffer *buffer)
{
    const size_t width = buffer->far_leg ? 2 : buffer->width;
    const size_t count = buffer->status.count, capacity = count + SPARE_SAMPLES;
    int16_t *samples = malloc(capacity * width * sizeof *samples);
    if (!samples) {
        buffer->status.code = CODE(BUSY);
        buffer->status.fault = "out of memory";
        return false;
    }
    if (count)
        memcpy(samples, oldest(buffer), count * buffer->width * sizeof *samples);
    if (width > buffer->width)
        add_silent_far_leg(samples, count);
    memory_wipe_free(buffer->samples, buffer->touched * sizeof *samples);
    buffer->samples = samples;
    buffer->capacity = capacity;
    buffer->start = 0;
    buffer->width = width;
    buffer->touched = count * width;
    return true;
}

/* Takes out `count` samples from index `at`, by moving the shorter side. */
static void cut(AudioBuffer *buffer, size_t at, size_t count)
{
    const size_t width = buffer->width, after = buffer->status.count - at - count;
    int16_t *samples = oldest(buffer);
    if (at <= after) {
        memmove(samples + count * width, samples, at * width * sizeof *samples);
        buffer->start += count;
    } else {
        memmove(samples + at * width, samples + (at + count) * width,
                after * width * sizeof *samples);
    }
    buffer->status.first += count;
    buffer->status.count -= count;
}

/* Without the memory to find pauses, it drops only the oldest samples. */
static void make_room(AudioBuffer *buffer)
{
    const AudioStatus *status = &buffer->status;
    if (!buffer->pauses && status->count > HELD_SAMPLES) {
        buffer->pauses = pause_finder_new(&(Error){0});
        buffer->unsearched = status->count;
    }
    for (; buffer->pauses && buffer->unsearched >= GATE_BLOCK_SAMPLES;
         buffer->unsearched -= GATE_BLOCK_SAMPLES) {
        const size_t at = status->count - buffer->unsearched;
        if (pause_finder_push(buffer->pauses, oldest(buffer) + at * buffer->width, buffer->width) &&
            at >= PAUSE_LAG_SAMPLES)
            cut(buffer, at - PAUSE_LAG_SAMPLES, GATE_BLOCK_SAMPLES);
    }
    if (status->count > HELD_SAMPLES)
        cut(buffer, 0, status->count - HELD_SAMPLES);
}

/* The samples up to where make_room next finds pauses, so that chunking does not change what is
 * held. */
static size_t held_step(const AudioBuffer *buffer)
{
    return buffer->pauses ? GATE_BLOCK_SAMPLES - buffer->unsearched
                          : HELD_SAMPLES + 1 - MIN(buffer->status.count, HELD_SAMPLES);
}

/* Decodes `bytes`, or flushes if that is NULL. */
static void fill(AudioBuffer *buffer, Span *bytes, size_t most)
{
    AudioStatus *status = &buffer->status;
    while (buffer->decoder && status->count < most &&
           (buffer->start + status->count < buffer->capacity || move_samples(buffer))) {
        const size_t end = buffer->start + status->count;
        const size_t room = MIN(buffer->capacity - end,
                                buffer->keeps_all ? most - status->count : held_step(buffer));
        int16_t *samples = buffer->samples + end * buffer->width;
        const size_t made =
            bytes ? decoder_read(buffer->decoder, &bytes->bytes, &bytes->size, samples, room)
                  : decoder_flush(buffer->decoder, samples, room);
        status->wrong_format |= decoder_wrong_format(buffer->decoder);
        if (made == 0)
            break;
        if (buffer->width == 2 && !buffer->far_leg)
            add_silent_far_leg(samples, made);
        buffer->touched = MAX(buffer->touched, (end + made) * buffer->width);
        status->count += made;
        buffer->unsearched += made;
        if (!buffer->keeps_all)
            make_room(buffer);
    }
}

/* It first wakes a reader that has what it waits for. */
static void unlock(AudioBuffer *buffer)
{
    const AudioStatus *status = &buffer->status;
    if (buffer->wakeup && (status->count >= buffer->awaited_samples || status->ended ||
                           status->wrong_format || status->fault)) {
        wakeup_post(buffer->wakeup);
        buffer->wakeup = NULL;
    }
    pthread_mutex_unlock(&buffer->mutex);
}

AudioBuffer *audio_buffer_new(Error *error)
{
    AudioBuffer *buffer = memory_new(1, sizeof *buffer, error);
    if (buffer)
        *buffer = (AudioBuffer){.mutex = PTHREAD_MUTEX_INITIALIZER, .width = 1};
    return buffer;
}

void audio_buffer_free(AudioBuffer *buffer)
{
    if (!buffer)
        return;
    decoder_free(buffer->decoder);
    pause_finder_free(buffer->pauses);
    memory_wipe_free(buffer->samples, buffer->touched * sizeof *buffer->samples);
    pthread_mutex_destroy(&buffer->mutex);
    free(buffer);
}

bool audio_buffer_set_legs(AudioBuffer *buffer, Encoding encoding, uint32_t rate_hz, bool far_leg,
                           Error *error)
{
    Decoder *decoder = decoder_new_interleaved(encoding, rate_hz, far_leg ? 2 : 1, error);
    if (!decoder)
        return false;
    pthread_mutex_lock(&buffer->mutex);
    fill(buffer, NULL, SIZE_MAX);
    decoder_free(buffer->decoder);
    buffer->decoder = decoder;
    buffer->far_leg = far_leg;
    if (far_leg && buffer->width == 1 && !move_samples(buffer)) {
        decoder_free(decoder); /* it is broken, and has no room for pairs */
        buffer->decoder = NULL;
    }
    unlock(buffer);
    return true;
}

Span audio_buffer_write_some(AudioBuffer *buffer, Span bytes, size_t most)
{
    pthread_mutex_lock(&buffer->mutex);
    fill(buffer, &bytes, buffer->keeps_all ? most : SIZE_MAX);
    unlock(buffer);
    return bytes;
}

void audio_buffer_write(AudioBuffer *buffer, Span bytes)
{
    audio_buffer_write_some(buffer, bytes, SIZE_MAX);
}

AudioPlaces audio_buffer_places(AudioBuffer *buffer)
{
    pthread_mutex_lock(&buffer->mutex);
    const AudioPlaces places = {
        buffer, &buffer->decoder, &buffer->keeps_all, buffer->decoder,
        buffer->samples ? oldest(buffer) + buffer->status.count * buffer->width : NULL};
    pthread_mutex_unlock(&buffer->mutex);
    return places;
}

bool audio_buffer_is_full(AudioBuffer *buffer)
{
    pthread_mutex_lock(&buffer->mutex);
    const bool full = buffer->keeps_all && buffer->status.count >= HELD_SAMPLES;
    unlock(buffer);
    return full;
}

bool audio_buffer_is_spent(AudioBuffer *buffer)
{
    pthread_mutex_lock(&buffer->mutex);
    const bool spent = buffer->was_read && buffer->status.count < AUDIO_RATE_HZ;
    unlock(buffer);
    return spent;
}

void audio_buffer_flush(AudioBuffer *buffer)
{
    pthread_mutex_lock(&buffer->mutex);
    fill(buffer, NULL, SIZE_MAX);
    unlock(buffer);
}

void audio_buffer_end(AudioBuffer *buffer)
{
    pthread_mutex_lock(&buffer->mutex);
    fill(buffer, NULL, SIZE_MAX);
    buffer->status.ended = true;
    unlock(buffer);
}

void audio_buffer_break(AudioBuffer *buffer, Code code, const char *fault)
{
    pthread_mutex_lock(&buffer->mutex);
    buffer->status.code = code;
    buffer->status.fault = fault;
    unlock(buffer);
}

AudioStatus audio_buffer_status(AudioBuffer *buffer)
{
    pthread_mutex_lock(&buffer->mutex);
    const AudioStatus status = buffer->status;
    unlock(buffer);
    return status;
}

void audio_buffer_keep_all(AudioBuffer *buffer)
{
    pthread_mutex_lock(&buffer->mutex);
    buffer->keeps_all = true;
    pause_finder_free(buffer->pauses);
    buffer->pauses = NULL;
    unlock(buffer);
}

void audio_buffer_await(AudioBuffer *buffer, size_t samples, Wakeup *wakeup)
{
    pthread_mutex_lock(&buffer->mutex);
    buffer->wakeup = wakeup;
    buffer->awaited_samples = samples;
    unlock(buffer);
}

bool audio_buffer_peek(AudioBuffer *buffer, size_t skipped, int16_t *samples, int16_t *far,
                       size_t count)
{
    pthread_mutex_lock(&buffer->mutex);
    const bool pairs = buffer->width == 2;
    if (count && !pairs)
        memcpy(samples, oldest(buffer) + skipped, count * sizeof *samples);
    for (size_t i = 0; pairs && i < count; i++) {
        samples[i] = oldest(buffer)[2 * (skipped + i)];
        far[i] = oldest(buffer)[2 * (skipped + i) + 1];
    }
    unlock(buffer);
    return pairs;
}

void audio_buffer_drop(AudioBuffer *buffer, size_t count)
{
    pthread_mutex_lock(&buffer->mutex);
    buffer->was_read = true;
    buffer->status.first += count;
    buffer->status.count -= count;
    buffer->start = buffer->status.count ? buffer->start + count : 0;
    if (!buffer->status.count && buffer->capacity > 2 * SPARE_SAMPLES)
        move_samples(buffer);
    unlock(buffer);
}

void audio_buffer_leave(AudioBuffer *buffer)
{
    pthread_mutex_lock(&buffer->mutex);
    buffer->wakeup = NULL;
    buffer->keeps_all = false;
    unlock(buffer);
}
