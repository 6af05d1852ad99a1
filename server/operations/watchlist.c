/* Changing and listing the watchlist. calls/screening.c compares calls with it. */
#include <string.h>

#include "server/calls/customer_search.h"
#include "server/operations/operations.h"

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

static bool check_allowed(Stream *stream, Db *db, const char *name, bool replace, bool *listed,
                          Error *error)
{
    int64_t all;
    if (!find(stream, db, name, listed, error) ||
        !voices_count(db, LIST_WATCHLIST, stream->caller.realm, &all, error))
        return false;
    if (*listed && !replace)
        return stream_refuse(stream, ALREADY_EXISTS, error, "\"%s\" is already on the watchlist",
                             name);
    if (all - *listed >= WATCHLIST_MAX_ENTRIES)
        return stream_refuse(stream, CONFLICT, error, "the watchlist is full, at %d entries",
                             WATCHLIST_MAX_ENTRIES);
    return true;
}

static bool prepare(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__WatchlistAdd *request = stream->request->watchlist_add;
    bool listed;
    return check_allowed(stream, db, request->name, request->replace, &listed, error) &&
           analysis_add(&((CallStream *)stream)->analysis, db,
                        model_registry_current(stream->service->models, db, error),
                        &(CallOptions){.will_enroll = true, .will_match = true}, error) &&
           analysis_include_all(&((CallStream *)stream)->analysis, stream->service->models, db,
                                error);
}

static bool insert(Stream *stream, Db *db, VoiceRecord entry, bool replace, Span voiceprint,
                   Error *error)
{
    bool listed;
    return check_allowed(stream, db, speaker_name(entry.name), replace, &listed, error) &&
           (!listed || voice_delete(db, LIST_WATCHLIST, entry.name, error)) &&
           voice_insert(db, LIST_WATCHLIST, entry, voiceprint, error);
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
    call->outcome.reason = BECAUSE(ENROLLED);
    return insert(stream, db, entry, stream->request->watchlist_add->replace, stored, error) &&
           customer_search_confirm(call, db, error) &&
           customer_search_link(call, db, LIST_WATCHLIST, name.text, error) &&
           customer_search_report(call, db, call->outcome.detail, error) &&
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
    const SearchOptions search = {SEARCH_ALL, SEARCH_MAX_MATCHES, .matches_only = true,
                                  .lane = LANE_BACKGROUND, .then = {LANE_WRITE, .store = record}};
    return addition->voiceprint ? customer_search_start(call, search, error)
                                : stream_continue(stream, LANE_WRITE, call_stream_conclude);
}

const Purpose WATCHLIST_ADD_PURPOSE = {
    PURPOSE_WATCHLIST_ADD, "watchlist_add", ENROLL_SPEECH_SECONDS, sizeof(Addition),
    .prepare = prepare,    .look = look,    .clear = clear,
};

/* The ids that it matches are those that were found when it was flagged. */
bool serve_flagged_watch(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__FlaggedWatch *request = stream->request->flagged_watch;
    VoiceRecord voice;
    Span stored;
    if (!stream_check_name(stream, "the name", request->name, true, error) ||
        !flagged_find(stream, db, request->voice, &voice, error) ||
        !voice_voiceprint(db, LIST_FLAGGED, &voice, &stored, error))
        return false;
    const SpeakerId name = speaker_id(stream->caller.realm, request->name);
    const VoiceRecord entry = {
        .name = name.text, .model = voice.model, .speech_seconds = voice.speech_seconds};
    const Links links = {LIST_WATCHLIST, name.text, LINK_ENROLLED};
    Outcome outcome = {.decision = DECIDED(ACCEPT),
                       .reason = BECAUSE(ENROLLED),
                       .speech_seconds = voice.speech_seconds,
                       .model = voice.model,
                       .detail = request->name};
    if (!insert(stream, db, entry, request->replace, stored, error) ||
        !links_copy(db, (Links){LIST_FLAGGED, voice.name, LINK_ENROLLED}, links, error) ||
        !links_read(db, links, &outcome.same_voice, &outcome.same_voice_count, error) ||
        !flagged_erase(db, &voice, error))
        return false;
    Timbre__V1__Result *result = outcome_message(&outcome, &db->sql.arena, error);
    AuditEntry row = {.action = "watchlist_add", .reference = voice.detail};
    return result && outcome_row(&outcome, &db->sql.arena, &row, error) &&
           stream_audit(stream, db, row, error) &&
           stream_reply(stream, REPLY(RESULT, .result = result), error);
}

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
