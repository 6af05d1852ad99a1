/* Changing and listing the watchlist. calls/screening.c compares calls with it. */
#include "server/store/watchlist.h"

#include <string.h>

#include "server/operations/operations.h"
#include "server/store/deployment.h"

typedef struct {
    Voiceprint *voiceprint;
} Addition;

static void clear(void *state)
{
    voiceprint_free(((Addition *)state)->voiceprint);
}

static bool check_allowed(Stream *stream, Db *db, int64_t *listed, Error *error)
{
    const Timbre__V1__WatchlistAdd *request = stream->request->watchlist_add;
    int64_t all;
    if (!stream_check_name(stream, "the name", request->name, true, error) ||
        !watchlist_count(db, request->name, listed, &all, error))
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
    int64_t listed;
    return check_allowed(stream, db, &listed, error) &&
           analysis_add(&((CallStream *)stream)->analysis,
                        model_registry_current(stream->service->models, db, error),
                        &(CallOptions){.will_enroll = true}, error);
}

static bool record(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const Voiceprint *voiceprint = ((Addition *)call->state)->voiceprint;
    const WatchlistRecord entry = {.name = stream->request->watchlist_add->name,
                                   .model = model_hash(call->analysis.primary->model->model),
                                   .speech_seconds = voiceprint_speech_seconds(voiceprint)};
    Span stored;
    stored.bytes = voiceprint_bytes(voiceprint, &stored.size);
    int64_t listed;
    call->outcome.reason = BECAUSE(ENROLLED);
    return check_allowed(stream, db, &listed, error) &&
           (!listed || watchlist_delete(db, entry.name, error)) &&
           watchlist_insert(db, entry, stored, error) && call_stream_conclude(stream, db, error);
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
    WatchlistRecord *entries;
    if (!deployment_read(db, &deployment, error) ||
        !watchlist_read(db, &entries, &list.n_entries, error) ||
        !(list.entries = messages_new(db, list.n_entries, sizeof **list.entries, error)))
        return false;
    for (size_t i = 0; i < list.n_entries; i++)
        *list.entries[i] = (Timbre__V1__WatchlistEntry){
            MESSAGE(watchlist_entry),
            .name = (char *)entries[i].name,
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
    int64_t listed, all;
    if (!stream_check_name(stream, "the name", name, true, error) ||
        !watchlist_count(db, name, &listed, &all, error))
        return false;
    if (!listed)
        return stream_refuse(stream, NOT_FOUND, error, "\"%s\" is not on the watchlist", name);
    return watchlist_delete(db, name, error) &&
           stream_done(stream, db, (AuditEntry){.action = "watchlist_remove", .detail = name},
                       error);
}
