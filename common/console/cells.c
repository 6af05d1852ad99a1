#include "common/console/cells.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "common/console/text.h"

enum {
    MAX_CHANNEL = 1024,
    MAX_NUMBER_BYTES = 64
};

static bool is_one_of(const char *cell, const char *const *words)
{
    while (*words && strcasecmp(cell, *words) != 0)
        words++;
    return *words != NULL;
}

#define IS_ONE_OF(cell, ...) is_one_of(cell, (const char *const[]){__VA_ARGS__, NULL})
#define UNKNOWN_WORDS "", "-", "?", "na", "n/a", "null", "none", "unknown"

bool cell_number(const char *cell, double *number)
{
    const char *comma = strchr(cell, ',');
    char copy[MAX_NUMBER_BYTES];
    if (!comma || snprintf(copy, sizeof copy, "%s", cell) >= (int)sizeof copy)
        return text_to_number(cell, number);
    copy[comma - cell] = '.';
    return text_to_number(copy, number);
}

bool cell_sex(const char *cell, Sex *sex, Error *error)
{
    *sex = IS_ONE_OF(cell, "f", "female", "woman") ? SEX_FEMALE
           : IS_ONE_OF(cell, "m", "male", "man")   ? SEX_MALE
                                                   : SEX_UNKNOWN;
    return *sex != SEX_UNKNOWN || IS_ONE_OF(cell, UNKNOWN_WORDS, "u", "x", "other") ||
           error_set(error, "the gender must be f, m or empty, not '%s'", cell);
}

bool cell_label(const char *cell, Label *label, Error *error)
{
    *label = IS_ONE_OF(cell, "nontarget", "non-target", "impostor", "imposter", "imp", "0", "false")
                 ? LABEL_NONTARGET
             : IS_ONE_OF(cell, "target", "genuine", "tgt", "1", "true") ? LABEL_TARGET
                                                                        : LABEL_UNKNOWN;
    return *label != LABEL_UNKNOWN || IS_ONE_OF(cell, UNKNOWN_WORDS) ||
           error_set(error, "the label must be target, nontarget or empty, not '%s'", cell);
}

static bool cell_channel(const char *name, const char *cell, unsigned *channel, Error *error)
{
    double number = 0;
    if (*cell && (!cell_number(cell, &number) || number < 1 || number > MAX_CHANNEL ||
                  number != floor(number)))
        return error_set(error, "the %s must be a number from 1, or empty, not '%s'", name, cell);
    *channel = (unsigned)number;
    return true;
}

static bool cell_seconds(const char *name, const char *cell, double *seconds, Error *error)
{
    return !*cell ||
           (cell_number(cell, seconds) && *seconds >= 0 && *seconds <= AUDIO_MAX_SECONDS) ||
           error_set(error, "the %s must be 0 to %d seconds into the recording, or empty, not '%s'",
                     name, AUDIO_MAX_SECONDS, cell);
}

bool cells_part(const char *const *cells, AudioPart *part, Error *error)
{
    *part = (AudioPart){0};
    return cell_channel("channel", cells[0], &part->channel, error) &&
           cell_channel("far_channel", cells[1], &part->far_channel, error) &&
           cell_seconds("start", cells[2], &part->start_seconds, error) &&
           cell_seconds("end", cells[3], &part->end_seconds, error) &&
           (!*cells[3] || part->end_seconds > part->start_seconds ||
            error_set(error, "the end must come after the start"));
}

bool cell_check_text(const char *what, const char *cell, Error *error)
{
    return text_is_plain(cell) ||
           error_set(error, "the %s '%s' has a control character, or is not UTF-8", what, cell);
}

void list_folder(const char *list_path, char folder[PATH_MAX])
{
    struct stat status;
    const char *slash = strrchr(list_path, '/');
    const bool piped = strcmp(list_path, "/dev/stdin") == 0 ||
                       (stat(list_path, &status) == 0 && !S_ISREG(status.st_mode));
    snprintf(folder, PATH_MAX, "%.*s", slash && !piped ? (int)(slash + 1 - list_path) : 0,
             list_path);
}

bool cell_path(const char *folder, const char *cell, char path[PATH_MAX], Error *error)
{
    const bool would_be_stdin = !*folder && strcmp(cell, "-") == 0;
    const char *start = *cell == '/' ? "" : would_be_stdin ? "./" : folder;
    return snprintf(path, PATH_MAX, "%s%s", start, cell) < PATH_MAX ||
           error_set(error, "a path is longer than the limit of %d bytes", PATH_MAX);
}
