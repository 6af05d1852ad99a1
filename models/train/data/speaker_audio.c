#include "models/train/data/speaker_audio.h"

#include <string.h>

#include "common/base/memory.h"

enum {
    MOST_SAMPLES = 120 * AUDIO_RATE_HZ,
    BABBLE_SAMPLES = 10 * AUDIO_RATE_HZ
};

size_t speaker_sessions(const Corpus *corpus, const Speaker *speaker)
{
    size_t count = 0;
    for (size_t r = 0; r < speaker->recording_count; r++)
        count = MAX(count, corpus->recordings[speaker->first_recording + r].session + 1);
    return count;
}

bool speaker_audio(const Corpus *corpus, const Speaker *speaker, Sessions sessions, Audio *audio,
                   Error *error)
{
    *audio = (Audio){memory_new(MOST_SAMPLES, sizeof(int16_t), error), 0};
    for (size_t r = 0;
         audio->samples && r < speaker->recording_count && audio->count < MOST_SAMPLES; r++) {
        const Recording *recording = &corpus->recordings[speaker->first_recording + r];
        if (recording->session % sessions.divisor != sessions.remainder)
            continue;
        Audio part;
        if (!recording_read(recording, &part, error)) {
            free(audio->samples);
            *audio = (Audio){0};
            break;
        }
        part.count = MIN(part.count, MOST_SAMPLES - audio->count);
        if (part.count > 0)
            memcpy(audio->samples + audio->count, part.samples, part.count * sizeof(int16_t));
        audio->count += part.count;
        free(part.samples);
    }
    return audio->samples != NULL;
}

bool speaker_lend_voice(const Corpus *corpus, const Speaker *speaker, NoiseBank *bank, Error *error)
{
    Audio audio;
    if (!recording_read(&corpus->recordings[speaker->first_recording], &audio, error))
        return false;
    audio.count = MIN(audio.count, BABBLE_SAMPLES);
    const bool lent = noise_bank_add_voice(bank, &audio, error);
    free(audio.samples);
    return lent;
}
