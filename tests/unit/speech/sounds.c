#include "tests/unit/speech/sounds.h"

#include <string.h>

#include "common/base/memory.h"
#include "models/train/line/line.h"

static void *owned[4096];
static size_t owned_count;
static GateModel *model;

static void *own(void *memory)
{
    require(memory && owned_count < COUNT_OF(owned));
    return owned[owned_count++] = memory;
}

static Audio sound_new(size_t count)
{
    return (Audio){own(calloc(count + 1, sizeof(int16_t))), count};
}

static int16_t clip(double value)
{
    return (int16_t)lrint(fmax(INT16_MIN, fmin(INT16_MAX, value)));
}

int sounds_setup(void **state)
{
    Error error;
    *state = model = gate_model_new(gate_builtin_weights(), &error);
    return !model;
}

int sounds_teardown(void **state)
{
    (void)state;
    gate_model_free(model);
    while (owned_count > 0)
        free(owned[--owned_count]);
    return 0;
}

Audio sound_read(const char *path)
{
    Error error;
    Audio audio = {0};
    if (!audio_read(path, NULL, &audio, &error))
        fail_msg("%s", error.message);
    own(audio.samples);
    return audio;
}

Audio sound_voice(size_t number)
{
    static const char *const paths[VOICE_COUNT] = {
        VOICES "en_US_f_Allison/demo-instruct.wav",
        VOICES "fr_CA_f_June/demo-instruct.wav",
        VOICES "it_IT_m_Carlo/demo-instruct.wav",
        VOICES "ru_RU_f_IvrvoiceRU/demo-instruct.wav",
    };
    return sound_part(sound_read(paths[number]), 0, 20);
}

Audio sound_music(double seconds)
{
    return sound_part(sound_read(HOLD_MUSIC "reno_project-system.wav"), 10, seconds);
}

Audio sound_silence(double seconds)
{
    return sound_new((size_t)(seconds * AUDIO_RATE_HZ));
}

Audio sound_hiss(double seconds, double rms)
{
    const Audio audio = sound_silence(seconds);
    Rng rng = rng_new(1, 0);
    for (size_t i = 0; i < audio.count; i++)
        audio.samples[i] = clip(rms * rng_normal(&rng));
    return audio;
}

Audio sound_tones(double seconds, double low_hz, double high_hz, double on_seconds,
                  double off_seconds)
{
    const Audio audio = sound_silence(seconds);
    for (size_t i = 0; i < audio.count; i++) {
        const double time = (double)i / AUDIO_RATE_HZ;
        if (fmod(time, on_seconds + off_seconds) < on_seconds)
            audio.samples[i] =
                clip(16000 * (sin(2 * M_PI * low_hz * time) + sin(2 * M_PI * high_hz * time)));
    }
    return audio;
}

Audio sound_part(Audio audio, double start_seconds, double seconds)
{
    const size_t start = (size_t)(start_seconds * AUDIO_RATE_HZ);
    const size_t count = (size_t)(seconds * AUDIO_RATE_HZ);
    require(start + count <= audio.count);
    return (Audio){audio.samples + start, count};
}

Audio sound_join(Audio first, Audio second)
{
    const Audio audio = sound_new(first.count + second.count);
    memcpy(audio.samples, first.samples, first.count * sizeof(int16_t));
    memcpy(audio.samples + first.count, second.samples, second.count * sizeof(int16_t));
    return audio;
}

Audio sound_mix(Audio audio, Audio other)
{
    const Audio mixed = sound_new(MIN(audio.count, other.count));
    for (size_t i = 0; i < mixed.count; i++)
        mixed.samples[i] = clip(audio.samples[i] + other.samples[i]);
    return mixed;
}

Audio sound_scale(Audio audio, double gain, int offset)
{
    const Audio scaled = sound_new(audio.count);
    for (size_t i = 0; i < audio.count; i++)
        scaled.samples[i] = clip(audio.samples[i] * gain + offset);
    return scaled;
}

double sound_rms(Audio audio)
{
    double sum = 0;
    for (size_t i = 0; i < audio.count; i++)
        sum += audio.samples[i] * audio.samples[i];
    return sqrt(sum / (double)audio.count);
}

Audio sound_decode(Span bytes, Encoding encoding, uint32_t rate_hz)
{
    Error error;
    Decoder *decoder = decoder_new(encoding, rate_hz, &error);
    require(decoder);
    Audio audio = sound_new(bytes.size);
    const size_t capacity = audio.count + 1;
    size_t made;
    for (audio.count = 0;
         (made = decoder_read(decoder, &bytes.bytes, &bytes.size, audio.samples + audio.count,
                              capacity - audio.count));)
        audio.count += made;
    decoder_free(decoder);
    return audio;
}

/* G.711 by bisection among the values that the decoder gives. */
Span sound_encode(Audio audio, Encoding encoding)
{
    if (encoding == ENCODING_S16LE)
        return (Span){(const uint8_t *)audio.samples, audio.count * sizeof(int16_t)};
    uint8_t rising[128];
    for (size_t i = 0; i < sizeof rising; i++)
        rising[i] = (uint8_t)(i ^ (encoding == ENCODING_ULAW ? 0xFF : 0xD5));
    const int16_t *values =
        sound_decode((Span){rising, sizeof rising}, encoding, AUDIO_RATE_HZ).samples;
    uint8_t *bytes = own(malloc(audio.count + 1));
    for (size_t i = 0; i < audio.count; i++) {
        size_t at = 0;
        for (size_t step = 64; step > 0; step /= 2)
            if (2 * abs(audio.samples[i]) > values[at + step - 1] + values[at + step])
                at += step;
        bytes[i] = rising[at] ^ (audio.samples[i] < 0 ? 0x80 : 0);
    }
    return (Span){bytes, audio.count};
}

Audio sound_line(Audio audio, uint64_t seed)
{
    Error error;
    Rng rng = rng_new(seed, 0);
    const Audio copy = sound_join(audio, sound_new(0));
    require(line_simulate(NULL, &rng, copy.samples, copy.count, &error));
    return copy;
}
