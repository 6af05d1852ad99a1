/* Listening to a whole call: what is loaded and compared. listen_record.c has what comes of it. */
#include "common/base/memory.h"
#include "server/calls/failed_voices.h"
#include "server/operations/listening.h"
#include "server/store/call_log.h"
#include "server/store/deployment.h"

static void clear(void *state)
{
    Listening *listening = state;
    claims_clear(&listening->claims);
    screening_clear(&listening->screening);
}

/* A claim may come at any time, for a voiceprint of any stored model. */
static bool prepare(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const Service *service = stream->service;
    const CallOptions options = {.will_match = true,
                                 .open = true,
                                 .watch_speaker = true,
                                 .keeps_voice = failed_voices_are_kept(stream)};
    call->analysis.window_end = FINGERPRINT_WINDOW_SAMPLES;
    call->reference = open_call_reference(open_call_of(call));
    return analysis_add(&call->analysis, db, model_registry_current(service->models, db, error),
                        &options, error) &&
           analysis_include_all(&call->analysis, service->models, db, error) &&
           analysis_start_fingerprint(&call->analysis, service->config->fraud.replay, error) &&
           stream_record(stream, NULL, listening_record_start);
}

static void record_ahead(const Stream *stream, Db *db)
{
    const Listening *listening = ((const CallStream *)stream)->state;
    deployment_read_ahead(db);
    for (const Candidate *candidate = listening->claims.candidates; candidate;
         candidate = candidate->next)
        if (candidate_matters(candidate))
            speaker_read_ahead(db, candidate->id.text);
}

static bool record(Stream *stream, const Claims *claims)
{
    stream_record(stream, NULL, listening_record);
    stream->next.read_ahead = record_ahead;
    for (const Candidate *candidate = claims->candidates; candidate; candidate = candidate->next)
        scope_add_speaker(&stream->next.scope, candidate->id.text);
    return true;
}

static bool compare(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Listening *listening = call->state;
    Claims *claims = &listening->claims;
    if (!listening->scheduled_look && claims_want_look(claims) &&
        !analysis_look(&call->analysis, error))
        return false;
    const bool considers_claim = claims->open && (claims->fresh || listening->scheduled_look);
    bool again;
    if (!claims_test(claims, &call->analysis, listening->scheduled_look, &again, error))
        return false;
    if (again)
        return stream_continue(stream, LANE_URGENT, call->purpose->review);
    listening->scheduled_look = false;
    if (considers_claim)
        listening->judged_samples = call->analysis.samples;
    if (!screening_compare(&listening->screening, stream->service, &call->analysis, SCREEN_ALL,
                           error))
        return false;
    bool has_news = considers_claim || listening->speaker_changed || call->ended ||
                    listening_has_new_hit(listening);
    for (Candidate *candidate = claims->candidates; candidate; candidate = candidate->next)
        has_news |= listening_has_new_replay(candidate);
    analysis_slide(&call->analysis);
    claims->fresh = considers_claim; /* until the writer has seen it */
    return !has_news || record(stream, claims);
}

static bool speaker_has_changed(const CallStream *call)
{
    const Listening *listening = call->state;
    return call_speaker_changes(call->analysis.primary->call).count != listening->speaker_changes;
}

/* The fingerprint of an earlier accept becomes that of another call, unless the new speech is in
 * it. */
static void follow_speaker(CallStream *call)
{
    Listening *listening = call->state;
    const SpeakerChanges changes = call_speaker_changes(call->analysis.primary->call);
    listening->speaker_changes = changes.count;
    listening->speaker_changed = true;
    listening->told_pending = listening->claims.repeated = false;
    claims_restart(&listening->claims);
    for (Candidate *candidate = listening->claims.candidates; candidate;
         candidate = candidate->next)
        if (changes.position * GATE_BLOCK_SAMPLES >= listening->judged_samples)
            candidate->replay.own_slot = 0;
}

static bool load(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Listening *listening = call->state;
    if (speaker_has_changed(call))
        follow_speaker(call);
    return screening_start(&listening->screening, stream, db, &call->analysis, error) &&
           claims_load(&listening->claims, stream->service, db, &call->analysis, error) &&
           stream_compute(stream, LANE_URGENT, compare);
}

static bool look(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Listening *listening = call->state;
    listening->scheduled_look = true;
    return (call->ended || analysis_look_followers(&call->analysis, error)) &&
           stream_continue(stream, LANE_URGENT, load);
}

/* A change of speaker comes before a claim that waits. */
static bool take_claim(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Listening *listening = call->state;
    if (speaker_has_changed(call))
        return load(stream, db, error);
    listening->told_pending = false;
    return claims_add(&listening->claims, open_call_take_claim(open_call_of(call)), &stream->arena,
                      error) &&
           load(stream, db, error);
}

static uint64_t poll(CallStream *call)
{
    call->claim_open = ((const Listening *)call->state)->claims.open;
    open_call_note_speech(open_call_of(call), MAX(call->reported_seconds, 0));
    if (open_call_is_told_to_stop(open_call_of(call)))
        call_stream_end(call);
    return speaker_has_changed(call) ? 0 : open_call_claim_position(open_call_of(call));
}

const Purpose LISTEN_PURPOSE = {
    PURPOSE_LISTEN,     CALL_LOG_ACTION,     .state_bytes = sizeof(Listening),
    .prepare = prepare, .look = look,        .review = load,
    .poll = poll,       .pause = take_claim, .clear = clear,
};
