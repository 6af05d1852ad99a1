#include "tests/unit/engine/speech.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "common/base/memory.h"
#include "tests/unit/unit.h"

Audio speech_of(const char *voice, double start_seconds, double seconds)
{
    char pattern[256];
    glob_t paths;
    snprintf(pattern, sizeof pattern, "/usr/share/asterisk/sounds/%s/*.wav", voice);
    require(glob(pattern, 0, NULL, &paths) == 0);
    size_t skip = (size_t)(start_seconds * AUDIO_RATE_HZ);
    const size_t wanted = (size_t)(seconds * AUDIO_RATE_HZ);
    Audio speech = {calloc(wanted + 1, sizeof(int16_t)), 0};
    require(speech.samples);
    for (size_t i = 0; i < paths.gl_pathc && speech.count < wanted; i++) {
        Audio prompt;
        Error error;
        require(audio_read(paths.gl_pathv[i], NULL, &prompt, &error));
        if (prompt.count >= (size_t)3 * AUDIO_RATE_HZ) {
            const size_t first = MIN(skip, prompt.count);
            const size_t count = MIN(prompt.count - first, wanted - speech.count);
            memcpy(speech.samples + speech.count, prompt.samples + first, count * sizeof(int16_t));
            speech.count += count;
            skip -= first;
        }
        free(prompt.samples);
    }
    globfree(&paths);
    require(speech.count == wanted);
    return speech;
}
