/* The voices that calls/failed_voices.c has flagged, as an analyst sees them. */
#include <string.h>

#include "common/base/memory.h"
#include "server/operations/operations.h"
#include "server/store/voice_links.h"

enum {
    MAX_IDS_BYTES = 1 << 19 /* of all ids in one reply, which leaves room for the rest */
};

static bool read_ids(Db *db, Links links, char ***ids, size_t *count, size_t *bytes, Error *error)
{
    if (!links_read(db, links, ids, count, error))
        return false;
    for (size_t i = 0; i < *count; i++)
        *bytes += strlen((*ids)[i]) + 4;
    return true;
}

static int compare_newest_first(const void *left, const void *right)
{
    const VoiceRecord *a = left, *b = right;
    return (a->added_ms < b->added_ms) - (a->added_ms > b->added_ms);
}

bool serve_flagged_list(Stream *stream, Db *db, Error *error)
{
    Timbre__V1__FlaggedList list = {MESSAGE(flagged_list)};
    VoiceRecord *voices;
    size_t count;
    if (!voices_read(db, LIST_FLAGGED, stream->caller.tenant, &voices, &count, error) ||
        !(list.voices = messages_new(db, MIN(count, PAGE_MAX_ROWS), sizeof **list.voices, error)))
        return false;
    qsort(voices, count, sizeof *voices, compare_newest_first);
    for (size_t bytes = 0; list.n_voices < MIN(count, PAGE_MAX_ROWS); list.n_voices++) {
        const VoiceRecord *voice = &voices[list.n_voices];
        Timbre__V1__FlaggedVoice *row = list.voices[list.n_voices];
        *row = (Timbre__V1__FlaggedVoice){
            MESSAGE(flagged_voice), .name = (char *)speaker_name(voice->name),
            .reference = (char *)voice->detail, .flagged_ms = (uint64_t)voice->added_ms,
            .speech_seconds = voice->speech_seconds};
        if (!read_ids(db, (Links){LIST_FLAGGED, voice->name, LINK_TRIED}, &row->tried,
                      &row->n_tried, &bytes, error) ||
            !read_ids(db, (Links){LIST_FLAGGED, voice->name, LINK_ENROLLED}, &row->same_voice,
                      &row->n_same_voice, &bytes, error))
            return false;
        if (bytes > MAX_IDS_BYTES)
            break;
    }
    list.older = (uint32_t)(count - list.n_voices);
    return stream_reply(stream, REPLY(FLAGGED, .flagged = &list), error);
}

bool flagged_find(Stream *stream, Db *db, const char *name, VoiceRecord *voice, Error *error)
{
    if (!stream_check_name(stream, "the flagged voice's name", name, true, error) ||
        !voice_find(db, LIST_FLAGGED, speaker_id(stream->caller.tenant, name).text, voice, error))
        return false;
    return voice->revision ||
           stream_refuse(stream, NOT_FOUND, error, "no flagged voice is named \"%s\"", name);
}

bool flagged_erase(Db *db, const VoiceRecord *voice, Error *error)
{
    return voice_delete(db, LIST_FLAGGED, voice->name, error) &&
           voice_delete(db, LIST_FAILED, voice->name, error);
}

bool serve_flagged_remove(Stream *stream, Db *db, Error *error)
{
    const char *name = stream->request->flagged_remove->name;
    VoiceRecord voice;
    return flagged_find(stream, db, name, &voice, error) && flagged_erase(db, &voice, error) &&
           stream_done(
               stream, db,
               (AuditEntry){.action = "flagged_remove", .reference = voice.detail, .detail = name},
               error);
}
