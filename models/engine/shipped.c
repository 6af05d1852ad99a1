#include "models/engine/shipped.h"

#include <libgen.h>
#include <stdio.h>

#include "common/base/memory.h"

/* From bin/ or sbin/, from the daemon's build directory, and from timbre-model's. */
static const char *const PLACES[] = {"../share/timbre", "../models/default", "../../default"};

const char *shipped_model_path(char path[PATH_MAX])
{
    char program[PATH_MAX];
    const char *directory = realpath("/proc/self/exe", program) ? dirname(program) : NULL;
    for (size_t i = 0; directory && i < COUNT_OF(PLACES); i++) {
        char candidate[2 * PATH_MAX];
        snprintf(candidate, sizeof candidate, "%s/%s/timbre.model", directory, PLACES[i]);
        if (realpath(candidate, path))
            return path;
    }
    snprintf(path, PATH_MAX, "%s/timbre.model", TIMBRE_MODEL_DIR);
    return path;
}
