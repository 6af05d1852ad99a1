#include "models/train/corpus/builder.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"

static bool add_speaker(Builder *builder, const Entry *entry, size_t *number, Error *error)
{
    Corpus *corpus = &builder->corpus;
    Speaker *speakers = memory_grow(corpus->speakers, &builder->speaker_capacity,
                                    corpus->speaker_count + 1, sizeof *speakers, error);
    if (!speakers)
        return false;
    corpus->speakers = speakers;
    if (!cell_check_text("id", entry->id, error) ||
        !(*entry->id
              ? names_add(&builder->ids, entry->id, number, error)
              : names_add_format(&builder->ids, number, error, "\n%zu", builder->unlabelled++)))
        return false;
    Speaker *speaker = &speakers[*number];
    if (*number == corpus->speaker_count)
        speakers[corpus->speaker_count++] = (Speaker){.id = name_copy(entry->id, error)};
    if (speaker->sex == SEX_UNKNOWN)
        speaker->sex = entry->sex;
    if (entry->sex != SEX_UNKNOWN && entry->sex != speaker->sex)
        return error_set(error, "'%s' is listed as both f and m", entry->id);
    return speaker->id != NULL;
}

static bool add_recording(Builder *builder, const Entry *entry, size_t speaker, const char *path,
                          Error *error)
{
    Corpus *corpus = &builder->corpus;
    Recording *recordings = memory_grow(corpus->recordings, &builder->recording_capacity,
                                        corpus->recording_count + 1, sizeof *recordings, error);
    if (!recordings)
        return false;
    corpus->recordings = recordings;
    Recording *recording = &recordings[corpus->recording_count++];
    *recording =
        (Recording){.speaker = speaker, .path = name_copy(path, error), .part = entry->part};
    corpus->speakers[speaker].recording_count++;
    return recording->path &&
           names_add_format(&builder->sessions, &recording->session, error, "%zu %s\n%s", speaker,
                            entry->session, *entry->session ? "" : path);
}

static bool add_segment(Recording *recording, Segment segment, Error *error)
{
    Segment *segments =
        reallocarray(recording->segments, recording->segment_count + 1, sizeof *segments);
    if (!segments)
        return error_set(error, "out of memory");
    recording->segments = segments;
    size_t place = recording->segment_count++;
    for (; place > 0 && segments[place - 1].start_seconds > segment.start_seconds; place--)
        segments[place] = segments[place - 1];
    segments[place] = segment;
    return true;
}

bool recording_path(const char *folder, const char *cell, char path[PATH_MAX], Error *error)
{
    struct stat status;
    if (!cell_path(folder, cell, path, error))
        return false;
    if (access(path, R_OK) != 0 || stat(path, &status) != 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    return !S_ISDIR(status.st_mode) || error_set(error, "%s: a folder, not an audio file", path);
}

bool builder_add(Builder *builder, const Entry *entry, Error *error)
{
    char path[PATH_MAX];
    size_t speaker = 0;
    size_t file = 0;
    if (!add_speaker(builder, entry, &speaker, error) ||
        !recording_path(entry->folder, entry->path, path, error) ||
        !names_add_format(&builder->files, &file, error, "%zu %u %a %a %s", speaker,
                          entry->part.channel, entry->part.start_seconds, entry->part.end_seconds,
                          path))
        return false;
    if (file == builder->corpus.recording_count &&
        !add_recording(builder, entry, speaker, path, error))
        return false;
    return !entry->segment ||
           add_segment(&builder->corpus.recordings[file], *entry->segment, error);
}

static void group_by_speaker(Corpus *corpus, Recording *grouped)
{
    size_t first = 0;
    for (size_t i = 0; i < corpus->speaker_count; i++) {
        corpus->speakers[i].first_recording = first;
        first += corpus->speakers[i].recording_count;
        corpus->speakers[i].recording_count = 0;
    }
    for (size_t i = 0; i < corpus->recording_count; i++) {
        Speaker *speaker = &corpus->speakers[corpus->recordings[i].speaker];
        grouped[speaker->first_recording + speaker->recording_count++] = corpus->recordings[i];
    }
    free(corpus->recordings);
    corpus->recordings = grouped;
}

/* Sessions were numbered through the whole corpus. `ranks` has a zero for each. */
static void renumber_sessions(Corpus *corpus, size_t *ranks)
{
    size_t sessions = 0;
    for (size_t i = 0; i < corpus->recording_count; i++) {
        Recording *recording = &corpus->recordings[i];
        if (i == corpus->speakers[recording->speaker].first_recording)
            sessions = 0;
        if (!ranks[recording->session])
            ranks[recording->session] = ++sessions;
        recording->session = ranks[recording->session] - 1;
    }
}

Corpus *builder_finish(Builder *builder, Error *error)
{
    Corpus *corpus = memory_new(1, sizeof *corpus, error);
    Recording *grouped = memory_new(builder->corpus.recording_count, sizeof *grouped, error);
    size_t *ranks = memory_new(builder->sessions.count, sizeof *ranks, error);
    if (corpus && grouped && ranks) {
        *corpus = builder->corpus;
        builder->corpus = (Corpus){0};
        group_by_speaker(corpus, grouped);
        renumber_sessions(corpus, ranks);
    } else {
        free(grouped);
        free(corpus);
        corpus = NULL;
    }
    free(ranks);
    return corpus;
}

void builder_clear(Builder *builder)
{
    corpus_clear(&builder->corpus);
    names_clear(&builder->ids);
    names_clear(&builder->files);
    names_clear(&builder->sessions);
}
