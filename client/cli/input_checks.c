#include "client/cli/input_checks.h"

#include <search.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/memory.h"

typedef struct {
    uint64_t device, inode, channel, start_ms;
} FileKey;

bool input_check_id(const char *what, const char *id, const AudioOptions *options, Error *error)
{
    struct stat status;
    if (stat(id, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    AudioReader *reader = audio_reader_open(id, options, &(Error){""});
    const bool is_audio = reader != NULL;
    audio_reader_close(reader);
    return !is_audio ||
           error_set(error, "'%s' is an audio file; the %s comes first, then the files", id, what);
}

static int compare_keys(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(FileKey));
}

bool input_check_file(SeenFiles *seen, const char *path, const AudioPart *part, Error *error)
{
    struct stat status;
    if (stat(strcmp(path, "-") == 0 ? "/dev/stdin" : path, &status) != 0)
        return true; /* reading it will say why */
    FileKey *key = memory_new(1, sizeof *key, error);
    if (!key)
        return false;
    *key = (FileKey){status.st_dev, status.st_ino, MAX(part->channel, 1),
                     (uint64_t)(part->start_seconds * 1000)};
    FileKey *const *found = tsearch(key, &seen->tree, compare_keys);
    if (found && *found == key)
        return true;
    free(key);
    return found
               ? error_set(error,
                           "%s: this file is given twice; a voiceprint needs different recordings",
                           path)
               : error_set(error, "out of memory");
}

void seen_files_free(SeenFiles *seen)
{
    tdestroy(seen->tree, free);
}
