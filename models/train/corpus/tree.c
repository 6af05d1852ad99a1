/* A folder for each speaker, holding audio files at any depth. Files under one subfolder are one
 * session, as in LibriSpeech and VoxCeleb; a file directly in the speaker's folder is its own. */
#include <errno.h>
#include <fts.h>
#include <string.h>
#include <strings.h>

#include "common/base/memory.h"
#include "models/train/corpus/builder.h"

enum {
    SPEAKER_LEVEL = 1,
    SESSION_LEVEL = 2
};

static bool is_audio(const char *name)
{
    static const char *const endings[] = {".wav", ".flac", ".opus", ".ogg", ".oga", ".mp3", ".sph",
                                          ".nist", ".au", ".snd", ".aif", ".aiff", ".gsm",
                                          /* unreadable, but to be named, not passed over: */
                                          ".m4a", ".aac", ".amr", ".wma", ".webm", ".caf", ".w64"};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return true;
    return false;
}

static const char *name_at_level(const FTSENT *node, int level)
{
    while (node->fts_level > level)
        node = node->fts_parent;
    return node->fts_name;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool visit(Builder *builder, FTS *walk, FTSENT *node, Error *error)
{
    if (node->fts_level > FTS_ROOTLEVEL && node->fts_name[0] == '.') {
        fts_set(walk, node, FTS_SKIP);
        return true;
    }
    if (node->fts_info == FTS_DNR || node->fts_info == FTS_ERR || node->fts_info == FTS_NS)
        return error_set(error, "%s: %s", node->fts_path, strerror(node->fts_errno));
    if ((node->fts_info != FTS_F && node->fts_info != FTS_SLNONE) || !is_audio(node->fts_name))
        return true;
    if (node->fts_level == SPEAKER_LEVEL && !builder->needs_no_ids)
        return error_set(error, "%s: not in a speaker's folder; give each speaker one",
                         node->fts_path);
    const bool named = node->fts_level > SPEAKER_LEVEL && !builder->ignores_folders;
    const Entry entry = {named ? name_at_level(node, SPEAKER_LEVEL) : "", "", node->fts_path,
                         .session = name_at_level(node, SESSION_LEVEL)};
    return builder_add(builder, &entry, error);
}

bool builder_add_tree(Builder *builder, const char *folder, Error *error)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, compare_names);
    if (!walk)
        return error_set(error, "%s: %s", folder, strerror(errno));
    bool added = true;
    for (FTSENT *node; added && (node = fts_read(walk));)
        added = visit(builder, walk, node, error);
    fts_close(walk);
    if (added && builder->corpus.recording_count == 0)
        return error_set(error, "%s: holds neither %s files nor Kaldi's wav.scp", folder,
                         builder->needs_no_ids ? "audio" : "SPEAKER/.../AUDIO");
    return added;
}
