/* Changing and listing the watchlist. calls/screening.c compares calls with it. */
#include <string.h>

#include "server/operations/operations.h"
#include "server/store/voices.h"

typedef struct {
    Voiceprint *voiceprint;
} Addition;

static void clear(void *state)
{
    voiceprint_free(((Addition *)state)->voiceprint);
}

static bool find(Stream *stream, Db *db, const char *name, bool *listed, Error *error)
{
    VoiceRecord entry;
    if (!stream_check_name(stream, "the name", name, true, error) ||
        !voice_find(db, LIST_WATCHLIST, speaker_id(stream->caller.realm, name).text, &entry, error))
        return false;
    *listed = entry.revision != 0;
    return true;
}

static bool check_allowed(Stream *stream, Db *db, bool *listed, Error *error)
{
    const Timbre__V1__WatchlistAdd *request = stream->request->watchlist_add;
    int64_t all;
    if (!find(stream, db, request->name, listed, error) ||
        !voices_count(db, LIST_WATCHLIST, stream->caller.realm, &all, error))
        return false;
    if (*listed && !request->replace)
        return stream_refuse(stream, ALREADY_EXISTS, error, "\"%s\" is already on the watchlist",
                             request->name);
    if (all - *listed >= WATCHLIST_MAX_ENTRIES)
        return stream_refuse(stream, CONFLICT, error, "the watchlist is full, at %d entries",
                             WATCHLIST_MAX_ENTRIES);
    return true;
}

static bool prepare(Stream *stream, Db *db, Error *error)
{
    bool listed;
    return check_allowed(stream, db, &listed, error) &&
           analysis_add(&((CallStream *)stream)->analysis, db,
                        model_registry_current(stream->service->models, db, error),
                        &(CallOptions){.will_enroll = true}, error);
}

static bool record(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const Voiceprint *voiceprint = ((Addition *)call->state)->voiceprint;
    const SpeakerId name = speaker_id(stream->caller.realm, stream->request->watchlist_add->name);
    const VoiceRecord entry = {.name = name.text,
                               .model = model_hash(call->analysis.primary->model->model),
                               .speech_seconds = voiceprint_speech_seconds(voiceprint)};
    Span stored;
    stored.bytes = voiceprint_bytes(voiceprint, &stored.size);
    bool listed;
    call->outcome.reason = BECAUSE(ENROLLED);
    return check_allowed(stream, db, &listed, error) &&
           (!listed || voice_delete(db, LIST_WATCHLIST, entry.name, error)) &&
           voice_insert(db, LIST_WATCHLIST, entry, stored, error) &&
           call_stream_conclude(stream, db, error);
}

static bool look(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Addition *addition = call->state;
    Verdict verdict;
    if (!call_enroll(call->analysis.primary->call, NULL, &addition->voiceprint, &verdict, error))
        return false;
    call->outcome = outcome_of(verdict);
    call->outcome.detail = stream->request->watchlist_add->name;
    return stream_continue(stream, LANE_WRITE,
                           addition->voiceprint ? record : call_stream_conclude);
}

const Purpose WATCHLIST_ADD_PURPOSE = {
    PURPOSE_WATCHLIST_ADD, "watchlist_add", ENROLL_SPEECH_SECONDS, sizeof(Addition),
    .prepare = prepare,    .look = look,    .clear = clear,
};

bool serve_watchlist_list(Stream *stream, Db *db, Error *error)
{
    Timbre__V1__Watchlist list = {MESSAGE(watchlist)};
    Deployment deployment;
    VoiceRecord *entries;
    if (!deployment_read(db, &deployment, error) ||
        !voices_read(db, LIST_WATCHLIST, stream->caller.realm, &entries, &list.n_entries, error) ||
        !(list.entries = messages_new(db, list.n_entries, sizeof **list.entries, error)))
        return false;
    for (size_t i = 0; i < list.n_entries; i++)
        *list.entries[i] = (Timbre__V1__WatchlistEntry){
            MESSAGE(watchlist_entry),
            .name = (char *)speaker_name(entries[i].name),
            .model = (char *)entries[i].model,
            .outdated = strcmp(entries[i].model, deployment.model) != 0,
            .speech_seconds = entries[i].speech_seconds,
            .added_ms = (uint64_t)entries[i].added_ms,
        };
    return stream_reply(stream, REPLY(WATCHLIST, .watchlist = &list), error);
}

bool serve_watchlist_remove(Stream *stream, Db *db, Error *error)
{
    const char *name = stream->request->watchlist_remove->name;
    bool listed;
    if (!find(stream, db, name, &listed, error))
        return false;
    if (!listed)
        return stream_refuse(stream, NOT_FOUND, error, "\"%s\" is not on the watchlist", name);
    return voice_delete(db, LIST_WATCHLIST, speaker_id(stream->caller.realm, name).text, error) &&
           stream_done(stream, db, (AuditEntry){.action = "watchlist_remove", .detail = name},
                       error);
}
