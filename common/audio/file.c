#include "common/audio/file.h"

#include <stdlib.h>

#include "common/base/bytes.h"

bool audio_read_legs(const char *path, const AudioOptions *options, Legs *legs, Error *error)
{
    Writer near = {.bytes = malloc(1)}, far = {0}; /* even no samples have an address */
    AudioReader *reader = audio_reader_open(path, options, error);
    bool read = reader != NULL;
    for (Legs piece; read && !audio_reader_ended(reader) && !near.failed;) {
        read = audio_reader_read(reader, &piece, error);
        write_bytes(&near, piece.samples, piece.count * sizeof(int16_t));
        write_bytes(&far, piece.far, piece.far ? piece.count * sizeof(int16_t) : 0);
    }
    audio_reader_close(reader);
    const size_t count = near.size / sizeof(int16_t);
    write_bytes(&near, far.bytes, far.size);
    free(far.bytes);
    if (read && (near.failed || far.failed))
        read = error_set(error, "%s: out of memory after %zu s of it", path, count / AUDIO_RATE_HZ);
    int16_t *samples = (int16_t *)near.bytes;
    *legs = read ? (Legs){samples, far.size ? samples + count : NULL, count} : (Legs){0};
    if (!read)
        free(samples);
    return read;
}

bool audio_read(const char *path, const AudioOptions *options, Audio *audio, Error *error)
{
    Legs legs;
    const bool read = audio_read_legs(path, options, &legs, error);
    *audio = (Audio){legs.samples, legs.count};
    return read;
}
