/* A Kaldi data directory: wav.scp and utt2spk, and spk2gender and segments if it has them. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/console/cells.h"
#include "common/console/table.h"
#include "common/console/text.h"
#include "models/train/corpus/builder.h"

#define BLANKS " \t\r"

typedef struct {
    char *value;
    size_t line;
} Item;

/* One file, whose lines are each a key and then its value. */
typedef struct {
    char path[PATH_MAX];
    char *text; /* NULL if the file is absent */
    Names keys;
    Item *items;
    size_t capacity;
} Map;

typedef struct {
    const char *folder;
    Map files, speakers, sexes, segments;
} Directory;

static bool add_line(Map *map, char *text, size_t line, Error *error)
{
    const char *key = strtok_r(text, BLANKS, &text);
    if (!key)
        return true;
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    if (!*text)
        return error_set(error, "nothing follows '%s'", key);
    if (names_find(&map->keys, key) != NAME_ABSENT)
        return error_set(error, "'%s' is listed twice", key);
    size_t number = map->keys.count;
    Item *items = memory_grow(map->items, &map->capacity, number + 1, sizeof *items, error);
    if (!items)
        return false;
    map->items = items;
    items[number] = (Item){text, line};
    return names_add(&map->keys, key, &number, error);
}

static bool map_read(Map *map, const char *folder, const char *name, bool needed, Error *error)
{
    size_t size = 0;
    if (!cell_path(folder, name, map->path, error))
        return false;
    if (!needed && access(map->path, F_OK) != 0)
        return true;
    char *rest = map->text = (char *)file_read(map->path, TABLE_MAX_BYTES, &size, error);
    if (!rest)
        return false;
    if (strlen(rest) != size)
        return error_set(error, "%s: not UTF-8 text", map->path);
    rest += strncmp(rest, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (size_t line = 1; rest; line++)
        if (!add_line(map, strsep(&rest, "\n"), line, error))
            return error_wrap(error, "%s:%zu", map->path, line);
    return map->keys.count > 0 || error_set(error, "%s: empty", map->path);
}

static const Item *map_find(const Map *map, const char *key, Error *error)
{
    const size_t number = names_find(&map->keys, key);
    if (number != NAME_ABSENT)
        return &map->items[number];
    error_format(error, "%s: has no line for '%s'", map->path, key);
    return NULL;
}

static void map_clear(Map *map)
{
    free(map->text);
    free(map->items);
    names_clear(&map->keys);
}

static bool blame(const Map *map, const Item *item, Error *error)
{
    return error_wrap(error, "%s:%zu", map->path, item->line);
}

/* Reads "RECORDING START END [CHANNEL]", where Kaldi counts channels from 0. */
static bool read_segment(const Map *segments, const char *utterance, Entry *entry, Segment *segment,
                         Error *error)
{
    const Item *item = map_find(segments, utterance, error);
    if (!item)
        return false;
    char *rest = item->value;
    entry->session = strtok_r(rest, BLANKS, &rest);
    entry->segment = segment;
    const char *start = strtok_r(rest, BLANKS, &rest);
    const char *end = strtok_r(rest, BLANKS, &rest);
    size_t channel = 0;
    if (!start || !end || !text_to_number(start, &segment->start_seconds) ||
        !text_to_number(end, &segment->end_seconds) || segment->start_seconds < 0 ||
        (segment->end_seconds >= 0 && segment->end_seconds <= segment->start_seconds) ||
        (*rest && (!text_to_count(rest + strspn(rest, BLANKS), &channel) || channel > UINT8_MAX)))
        return error_set(error, "%s:%zu: expected a recording, a start and a later end in seconds",
                         segments->path, item->line);
    entry->part.channel = *rest ? (unsigned)channel + 1 : 0;
    return true;
}

static bool add_file(Builder *builder, const char *folder, const char *path, Entry *entry,
                     Error *error)
{
    if (path[strlen(path) - 1] == '|')
        return error_set(error,
                         "commands are never run; save this one's audio to a file, and "
                         "list that: %s",
                         path);
    /* Kaldi reads from the current folder; a directory that was moved holds its own audio. */
    entry->folder = access(path, F_OK) == 0 ? "" : folder;
    entry->path = path;
    return builder_add(builder, entry, error);
}

static bool add_utterance(Builder *builder, const Directory *directory, size_t number, Error *error)
{
    const char *utterance = directory->speakers.keys.texts[number];
    Segment segment;
    Entry entry = {.id = directory->speakers.items[number].value, .session = utterance};
    const Item *sex = map_find(&directory->sexes, entry.id, &(Error){""});
    if (sex && !cell_sex(sex->value, &entry.sex, error))
        return blame(&directory->sexes, sex, error);
    if (directory->segments.text &&
        !read_segment(&directory->segments, utterance, &entry, &segment, error))
        return false;
    const Item *file = map_find(&directory->files, entry.session, error);
    return file && (add_file(builder, directory->folder, file->value, &entry, error) ||
                    blame(&directory->files, file, error));
}

bool builder_add_kaldi(Builder *builder, const char *folder, Error *error)
{
    Directory directory = {.folder = folder};
    bool added = map_read(&directory.files, folder, "wav.scp", true, error) &&
                 map_read(&directory.speakers, folder, "utt2spk", true, error) &&
                 map_read(&directory.sexes, folder, "spk2gender", false, error) &&
                 map_read(&directory.segments, folder, "segments", false, error);
    for (size_t i = 0; added && i < directory.speakers.keys.count; i++)
        added = add_utterance(builder, &directory, i, error);
    map_clear(&directory.files);
    map_clear(&directory.speakers);
    map_clear(&directory.sexes);
    map_clear(&directory.segments);
    return added;
}
