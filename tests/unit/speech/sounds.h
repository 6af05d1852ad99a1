/* Audio for the tests of the audio checks. All of it lasts until sounds_teardown. */
#pragma once

#include "common/audio/file.h"
#include "models/speech/gate/gate.h"
#include "tests/unit/unit.h"

#define VOICES "/usr/share/asterisk/sounds/"
#define HOLD_MUSIC "/usr/share/asterisk/moh/"

enum {
    VOICE_COUNT = 4
};

/* A test's state is the built-in GateModel. */
int sounds_setup(void **state);
int sounds_teardown(void **state);

Audio sound_read(const char *path);

/* Twenty seconds of one of Debian's voices. */
Audio sound_voice(size_t number);

Audio sound_music(double seconds);
Audio sound_silence(double seconds);

/* Gaussian. */
Audio sound_hiss(double seconds, double rms);

/* Two sines, switched on and off. */
Audio sound_tones(double seconds, double low_hz, double high_hz, double on_seconds,
                  double off_seconds);

Audio sound_part(Audio audio, double start_seconds, double seconds);
Audio sound_join(Audio first, Audio second);
Audio sound_mix(Audio audio, Audio other);

/* Clipped where it overflows. */
Audio sound_scale(Audio audio, double gain, int offset);

double sound_rms(Audio audio);

Span sound_encode(Audio audio, Encoding encoding);
Audio sound_decode(Span bytes, Encoding encoding, uint32_t rate_hz);

/* Through the simulated call that `seed` draws. */
Audio sound_line(Audio audio, uint64_t seed);
