/* Changing and listing the watchlist. calls/screening.c compares calls with it. */
#include "server/calls/customer_search.h"
#include "server/operations/voice_list.h"

static const VoiceListKind WATCHLIST = {LIST_WATCHLIST, "watchlist", WATCHLIST_MAX_ENTRIES,
                                        "watchlist_remove"};

static bool prepare(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__WatchlistAdd *request = stream->request->watchlist_add;
    return voice_list_check(&WATCHLIST, stream, db, request->name, request->replace, error) &&
           analysis_add(&((CallStream *)stream)->analysis, db,
                        model_registry_current(stream->service->models, db, error),
                        &(CallOptions){.will_enroll = true, .will_match = true}, error) &&
           analysis_include_all(&((CallStream *)stream)->analysis, stream->service->models, db,
                                error);
}

static bool record(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const Timbre__V1__WatchlistAdd *request = stream->request->watchlist_add;
    const SpeakerId name = speaker_id(stream->caller.tenant, request->name);
    return voice_list_insert_call(&WATCHLIST, call, db, request->name, request->replace, error) &&
           customer_search_confirm(call, db, error) &&
           customer_search_link(call, db, LIST_WATCHLIST, name.text, error) &&
           customer_search_report(call, db, call->outcome.detail, error) &&
           call_stream_conclude(stream, db, error);
}

static bool look(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const SearchOptions search = {SEARCH_ALL, SEARCH_MAX_MATCHES, .lane = LANE_BACKGROUND,
                                  .then = {LANE_WRITE, .store = record}};
    bool made;
    return voice_addition_make(call, stream->request->watchlist_add->name, &made, error) &&
           (made ? customer_search_start(call, search, error)
                 : stream_continue(stream, LANE_WRITE, call_stream_conclude));
}

const Purpose WATCHLIST_ADD_PURPOSE = {
    PURPOSE_WATCHLIST_ADD,
    "watchlist_add",
    .enrolls = true,
    .state_bytes = sizeof(VoiceAddition),
    .prepare = prepare,
    .look = look,
    .clear = voice_addition_clear,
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
    const SpeakerId name = speaker_id(stream->caller.tenant, request->name);
    const VoiceRecord entry = {
        .name = name.text, .model = voice.model, .speech_seconds = voice.speech_seconds};
    const Links links = {LIST_WATCHLIST, name.text, LINK_ENROLLED};
    Outcome outcome = {.decision = DECIDED(ACCEPT),
                       .reason = BECAUSE(ENROLLED),
                       .speech_seconds = voice.speech_seconds,
                       .model = voice.model,
                       .detail = request->name};
    if (!voice_list_insert(&WATCHLIST, stream, db, entry, request->replace, stored, error) ||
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
    return voice_list_show(&WATCHLIST, stream, db, error);
}

bool serve_watchlist_remove(Stream *stream, Db *db, Error *error)
{
    return voice_list_remove(&WATCHLIST, stream, db, stream->request->watchlist_remove->name,
                             error);
}
