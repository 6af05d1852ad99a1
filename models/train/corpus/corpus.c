#include "models/train/corpus/corpus.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/console/cells.h"
#include "common/console/table.h"
#include "models/train/corpus/builder.h"

enum {
    ID,
    PATH,
    SESSION,
    GENDER,
    CHANNEL
};

static const Column columns[] = {
    [ID] = {"id", COLUMN_FILLED, "speaker"}, [PATH] = {"path", COLUMN_FILLED, "file"},
    [SESSION] = {.name = "session"},         [GENDER] = {"gender", COLUMN_OPTIONAL, "sex"},
    [CHANNEL] = {.name = "channel"},
};

typedef struct {
    Builder *builder;
    char folder[PATH_MAX];
} ListReading;

static bool add_row(void *context, const Row *row, Error *error)
{
    ListReading *reading = context;
    Entry entry = {row->cells[ID], reading->folder, row->cells[PATH],
                   .session = row->cells[SESSION]};
    return cell_sex(row->cells[GENDER], &entry.sex, error) &&
           cell_channel(row->cells[CHANNEL], &entry.channel, error) &&
           builder_add(reading->builder, &entry, error);
}

static bool add_list(Builder *builder, const char *path, Error *error)
{
    ListReading reading = {.builder = builder};
    list_folder(path, reading.folder);
    return table_read(path, &(TableReader){columns, COUNT_OF(columns), add_row, &reading}, error);
}

static bool add_folder(Builder *builder, const char *path, Error *error)
{
    char folder[PATH_MAX];
    char index[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
    if (!cell_path(folder, "wav.scp", index, error))
        return false;
    return access(index, F_OK) == 0 ? builder_add_kaldi(builder, folder, error)
                                    : builder_add_tree(builder, folder, error);
}

Corpus *corpus_read(const char *path, Error *error)
{
    struct stat status;
    Builder builder = {0};
    const bool added = stat(path, &status) == 0 && S_ISDIR(status.st_mode)
                           ? add_folder(&builder, path, error)
                           : add_list(&builder, path, error);
    Corpus *corpus = added ? builder_finish(&builder, error) : NULL;
    builder_clear(&builder);
    return corpus;
}

void corpus_free(Corpus *corpus)
{
    if (corpus)
        corpus_clear(corpus);
    free(corpus);
}

static size_t sample_at(double seconds, const Audio *audio)
{
    return seconds < 0 ? audio->count
                       : (size_t)MIN(seconds * AUDIO_RATE_HZ + 0.5, (double)audio->count);
}

/* Keeps, in place, every sample that a segment covers. The segments are in order of their starts.
 */
static bool keep_segments(const Recording *recording, Audio *audio, Error *error)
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

bool recording_read(const Recording *recording, Audio *audio, Error *error)
{
    if (!audio_read(recording->path, &(AudioOptions){.channel = recording->channel}, audio, error))
        return false;
    if (!recording->segment_count || keep_segments(recording, audio, error))
        return true;
    free(audio->samples);
    *audio = (Audio){0};
    return false;
}
