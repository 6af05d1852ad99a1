#include "models/train/corpus/corpus.h"

#include <string.h>

#include "common/base/memory.h"

void corpus_clear(Corpus *corpus)
{
    for (size_t i = 0; i < corpus->speaker_count; i++)
        free(corpus->speakers[i].id);
    for (size_t i = 0; i < corpus->recording_count; i++) {
        free(corpus->recordings[i].path);
        free(corpus->recordings[i].segments);
    }
    free(corpus->speakers);
    free(corpus->recordings);
    *corpus = (Corpus){0};
}

void corpus_free(Corpus *corpus)
{
    if (corpus)
        corpus_clear(corpus);
    free(corpus);
}

static size_t sample_at(double seconds, const Legs *audio)
{
    return seconds < 0 ? audio->count
                       : (size_t)MIN(seconds * AUDIO_RATE_HZ + 0.5, (double)audio->count);
}

/* Keeps, in place, every sample that a segment covers. Segments come from Kaldi's directories,
 * which have no far channel, and are in order of their starts. */
static bool keep_segments(const Recording *recording, Legs *audio, Error *error)
{
    size_t kept = 0;
    size_t done = 0;
    for (const Segment *segment = recording->segments;
         segment < recording->segments + recording->segment_count; segment++) {
        if (sample_at(segment->start_seconds, audio) == audio->count)
            return error_set(error, "%s: a segment starts at %g s, but the audio ends at %g s",
                             recording->path, segment->start_seconds,
                             (double)audio->count / AUDIO_RATE_HZ);
        const size_t start = MAX(sample_at(segment->start_seconds, audio), done);
        done = MAX(sample_at(segment->end_seconds, audio), start);
        memmove(audio->samples + kept, audio->samples + start, (done - start) * sizeof(int16_t));
        kept += done - start;
    }
    audio->count = kept;
    return true;
}

bool recording_read_legs(const Recording *recording, Legs *legs, Error *error)
{
    if (!audio_read_legs(recording->path, &(AudioOptions){.part = recording->part}, legs, error))
        return false;
    if (!recording->segment_count || keep_segments(recording, legs, error))
        return true;
    free(legs->samples);
    *legs = (Legs){0};
    return false;
}

bool recording_read(const Recording *recording, Audio *audio, Error *error)
{
    Legs legs;
    const bool read = recording_read_legs(recording, &legs, error);
    *audio = (Audio){legs.samples, legs.count};
    return read;
}
