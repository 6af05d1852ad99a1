#include "common/audio/file.h"

#include "common/audio/reader.h"
#include "common/base/memory.h"

static bool read_to_end(AudioReader *reader, Audio *audio, Error *error)
{
    size_t capacity = 0;
    while (!audio_reader_ended(reader)) {
        int16_t *samples = memory_grow(audio->samples, &capacity, audio->count + AUDIO_RATE_HZ,
                                       sizeof *samples, error);
        if (!samples)
            return false;
        audio->samples = samples;
        size_t count;
        if (!audio_reader_read(reader, samples + audio->count, capacity - audio->count, &count,
                               error))
            return false;
        audio->count += count;
    }
    return true;
}

bool audio_read(const char *path, const AudioOptions *options, Audio *audio, Error *error)
{
    *audio = (Audio){0};
    AudioReader *reader = audio_reader_open(path, options, error);
    const bool complete = reader && read_to_end(reader, audio, error);
    audio_reader_close(reader);
    if (!complete) {
        free(audio->samples);
        *audio = (Audio){0};
    }
    return complete;
}
