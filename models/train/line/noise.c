#include "models/train/line/noise.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/memory.h"

typedef struct {
    Audio *items;
    size_t count;
    size_t capacity;
} Clips;

struct NoiseBank {
    Clips noises;
    Clips voices;
};

/* Takes over the samples, even on failure. A clip too short to loop is dropped. */
static bool clips_add(Clips *clips, Audio clip, Error *error)
{
    if (clip.count < AUDIO_RATE_HZ / 10) {
        free(clip.samples);
        return true;
    }
    Audio *items =
        memory_grow(clips->items, &clips->capacity, clips->count + 1, sizeof clip, error);
    if (!items) {
        free(clip.samples);
        return false;
    }
    clips->items = items;
    clips->items[clips->count++] = clip;
    return true;
}

static void clips_free(Clips *clips)
{
    for (size_t i = 0; i < clips->count; i++)
        free(clips->items[i].samples);
    free(clips->items);
}

static int may_be_audio(const struct dirent *entry)
{
    return fnmatch("@(.*|README*|LICEN[CS]E*|ANNOTATIONS|*.txt|*.md|*.[ct]sv|*.json)",
                   entry->d_name, FNM_EXTMATCH | FNM_CASEFOLD) != 0;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool load_clip(NoiseBank *bank, const char *directory, const char *name, Error *error)
{
    char path[PATH_MAX + NAME_MAX + 2];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    Audio clip;
    return audio_read(path, &(AudioOptions){.part.channel = 1}, &clip, error) &&
           clips_add(&bank->noises, clip, error);
}

static bool load_clips(NoiseBank *bank, const char *directory, Error *error)
{
    struct dirent **entries;
    const int count = scandir(directory, &entries, may_be_audio, by_name);
    if (count < 0)
        return error_set(error, "%s: %s", directory, strerror(errno));
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok && load_clip(bank, directory, entries[i]->d_name, error);
        free(entries[i]);
    }
    free(entries);
    if (ok && bank->noises.count == 0)
        return error_set(error, "%s: holds no audio files to use as noise", directory);
    return ok;
}

NoiseBank *noise_bank_load(const char *directory, Error *error)
{
    NoiseBank *bank = memory_new(1, sizeof *bank, error);
    if (bank && directory && !load_clips(bank, directory, error)) {
        noise_bank_free(bank);
        return NULL;
    }
    return bank;
}

bool noise_bank_add_voice(NoiseBank *bank, const Audio *voice, Error *error)
{
    if (voice->count == 0)
        return true;
    const Audio copy = {memory_new(voice->count, sizeof(int16_t), error), voice->count};
    if (!copy.samples)
        return false;
    memcpy(copy.samples, voice->samples, voice->count * sizeof(int16_t));
    return clips_add(&bank->voices, copy, error);
}

void noise_bank_free(NoiseBank *bank)
{
    if (!bank)
        return;
    clips_free(&bank->noises);
    clips_free(&bank->voices);
    free(bank);
}

/* Loops a clip from a random place. Playing it off speed makes many noises out of a few. */
static void add_clip(const Clips *clips, double speed_range, Rng *rng, Signal noise)
{
    const Audio *clip = &clips->items[rng_below(rng, clips->count)];
    const double speed = pow(speed_range, rng_uniform(rng, -1, 1));
    signal_add_looped(noise, *clip, rng_below(rng, clip->count - 1), speed);
}

/* From hiss to rumble, swelling and fading like traffic. */
static void fill_coloured(Rng *rng, Signal noise)
{
    const float pole = (float)(1 - pow(10, rng_uniform(rng, -1.7, 0.1)));
    const double swell_db = rng_uniform(rng, 0, 8);
    const size_t swell_samples = AUDIO_RATE_HZ / 8 + rng_below(rng, 2 * (size_t)AUDIO_RATE_HZ);
    signal_fill_white(rng, noise);
    float state = 0;
    float gain = 1;
    for (size_t start = 0; start < noise.count; start += swell_samples) {
        const float target = (float)amplitude_of_db(rng_uniform(rng, -swell_db, swell_db));
        const float slope = (target - gain) / (float)swell_samples;
        for (size_t i = start; i < MIN(start + swell_samples, noise.count); i++) {
            state = pole * state + noise.samples[i];
            gain += slope;
            noise.samples[i] = gain * state;
        }
    }
}

void noise_draw(const NoiseBank *bank, Rng *rng, Signal noise)
{
    memset(noise.samples, 0, noise.count * sizeof(float));
    if (bank && bank->voices.count && happens(rng, 0.2)) {
        for (size_t talkers = 3 + rng_below(rng, 4); talkers > 0; talkers--)
            add_clip(&bank->voices, 1.1, rng, noise);
    } else if (bank && bank->noises.count && happens(rng, 0.65)) {
        add_clip(&bank->noises, 1.4, rng, noise);
    } else {
        fill_coloured(rng, noise);
    }
}
