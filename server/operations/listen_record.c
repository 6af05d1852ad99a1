/* The events of a call that stays open. These steps run on the writer. */
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/calls/failed_voices.h"
#include "server/operations/listening.h"
#include "server/store/call_log.h"
#include "server/store/deployment.h"

/* A claim that is still in doubt with this much speech is told so. */
#define PATIENCE_SECONDS 24.0

#define KIND(name) PB(EVENT_KIND__EVENT_KIND_##name)
#define EVENT(name, ...) ((Timbre__V1__Event){MESSAGE(event), .kind = KIND(name), __VA_ARGS__})

bool listening_has_new_hit(const Listening *listening)
{
    const char *entry = listening->screening.hit.entry;
    return *entry && strcmp(entry, listening->hit.entry) != 0;
}

bool listening_has_new_replay(const Candidate *candidate)
{
    return candidate->replay.found && !candidate->replay_reported;
}

static bool list_accepted(const Claims *claims, Db *db, Timbre__V1__Event *event, Error *error)
{
    event->accepted =
        arena_take(&db->sql.arena, CALL_MAX_CLAIMS * CLAIM_MAX_IDS, sizeof(char *), error);
    for (const Candidate *candidate = claims->candidates; candidate && event->accepted;
         candidate = candidate->next)
        if (candidate->attempt.accepted.rate > 0)
            event->accepted[event->n_accepted++] = (char *)speaker_name(candidate->id.text);
    return event->accepted != NULL;
}

static bool audit(const CallStream *call, Db *db, AuditEntry entry, Error *error)
{
    entry.action = CALL_LOG_ACTION;
    entry.reference = call->reference;
    entry.call_number = open_call_number(open_call_of(call));
    return stream_audit(&call->stream, db, entry, error);
}

/* Completes the event and its audit row, writes the row, and queues the event. */
static bool emit(CallStream *call, Db *db, Timbre__V1__Event event, AuditEntry entry, Error *error)
{
    Listening *listening = call->state;
    event.number = ++listening->events;
    event.time_ms = (uint64_t)db->now_ms;
    event.audio_seconds = entry.audio_seconds = (double)call->analysis.samples / AUDIO_RATE_HZ;
    entry.message = event.message;
    if (!list_accepted(&listening->claims, db, &event, error) ||
        !message_pack(&event.base, &db->sql.arena, &entry.event, error))
        return false;
    const WireLabel kind = wire_label(&timbre__v1__event_kind__descriptor, (int)event.kind);
    entry.reason = entry.reason ? entry.reason : kind.text;
    listening->kinds_emitted |= 1U << event.kind;
    open_call_note_event(open_call_of(call), &event);
    return audit(call, db, entry, error) &&
           (event.kind == KIND(END) ? stream_reply : stream_emit)(
               &call->stream, REPLY(EVENT, .event = &event), error);
}

static bool record_abandoned(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    claims_withdraw(&((Listening *)call->state)->claims);
    return emit(
        call, db,
        EVENT(END, .abandoned = true, .message = (char *)"listening stopped before the call ended"),
        (AuditEntry){.reason = "abandoned"}, error);
}

static void note_start(Stream *stream)
{
    stream->on_abandon = record_abandoned;
}

bool listening_record_start(Stream *stream, Db *db, Error *error)
{
    stream->on_commit = note_start;
    return audit((CallStream *)stream, db, (AuditEntry){.reason = CALL_LOG_START}, error);
}

static void count_events(Stream *stream)
{
    CallStream *call = (CallStream *)stream;
    Listening *listening = call->state;
    for (unsigned kind = 0; kind < METRICS_MAX_ENUM; kind++)
        stream->service->metrics.call_events[kind] += listening->kinds_emitted >> kind & 1;
    if (listening->kinds_emitted >> KIND(DECISION) & 1)
        call_stream_count_result(call);
    if (listening->kinds_emitted >> KIND(END) & 1)
        stream->on_abandon = NULL;
    listening->kinds_emitted = 0;
}

/* The id that a finding is filed under: the first that is accepted or claimed, if any is. */
static const char *concerned_id(const Claims *claims)
{
    const Candidate *candidate = claims->candidates;
    while (candidate && !candidate_matters(candidate))
        candidate = candidate->next;
    return candidate ? candidate->id.text : NULL;
}

static bool report_speaker_change(CallStream *call, Db *db, Error *error)
{
    Listening *listening = call->state;
    listening->speaker_changed = false;
    failed_voice_forget(call);
    return emit(call, db, EVENT(SPEAKER_CHANGE, .message = (char *)"another person is speaking"),
                (AuditEntry){.speaker = concerned_id(&listening->claims)}, error);
}

static bool report_hit(CallStream *call, Db *db, Error *error)
{
    Listening *listening = call->state;
    WatchlistHit *hit = &listening->hit;
    *hit = listening->screening.hit;
    const AuditEntry entry = watchlist_hit_row(hit, concerned_id(&listening->claims));
    claims_withdraw(&listening->claims);
    Error sentence;
    outcome_explain(&(Outcome){.reason = BECAUSE(WATCHLIST), .watchlist = hit}, &sentence);
    Timbre__V1__Score score = score_message(hit->score);
    return emit(call, db,
                EVENT(WATCHLIST, .message = sentence.message, .watchlist_entry = hit->entry,
                      .score = hit->by_id ? NULL : &score),
                entry, error);
}

static bool report_replay(CallStream *call, Candidate *candidate, Db *db, Error *error)
{
    Listening *listening = call->state;
    listening->replayed = candidate->replay_reported = true;
    claims_withdraw(&listening->claims);
    Error sentence;
    outcome_explain(&(Outcome){.reason = BECAUSE(REPLAY)}, &sentence);
    return emit(
        call, db,
        EVENT(REPLAY, .message = sentence.message, .id = (char *)speaker_name(candidate->id.text)),
        (AuditEntry){.speaker = candidate->id.text}, error);
}

static bool report_decision(CallStream *call, const ClaimAnswer *answer,
                            const Deployment *deployment, Db *db, Error *error)
{
    Listening *listening = call->state;
    const Candidate *candidate = answer->candidate;
    const SpeakerRecord *speaker = &candidate->speaker;
    Outcome *outcome = &call->outcome;
    *outcome = outcome_of(answer->verdict);
    outcome->score.false_accept_rate = answer->rate;
    outcome->passing_rate = answer->passing_rate;
    if (answer->verdict.settled) {
        outcome->impostors = call->analysis.impostors;
        call->analysis.impostors = (ImpostorTrials){0};
    }
    outcome->audio_seconds = (double)call->analysis.samples / AUDIO_RATE_HZ;
    outcome->model = speaker->model;
    outcome->watchlist = *listening->hit.entry ? &listening->hit : NULL;
    outcome->locked_until_ms = speaker->locked_until_ms;
    outcome->outdated = speaker->revision && strcmp(speaker->model, deployment->model) != 0;
    outcome->note = *answer->note.message ? answer->note.message : NULL;
    outcome->detail = answer->verdict.settled ? NULL : "pending";
    AuditEntry entry = {.speaker = candidate->id.text,
                        .credential = listening->claims.latest.credential};
    Timbre__V1__Result *result = outcome_message(outcome, &db->sql.arena, error);
    return result && outcome_row(outcome, &db->sql.arena, &entry, error) &&
           emit(call, db,
                EVENT(DECISION, .message = result->message,
                      .id = (char *)speaker_name(candidate->id.text), .result = result,
                      .pending = !answer->verdict.settled),
                entry, error);
}

static ClaimAnswer answer_claim(const CallStream *call)
{
    const Listening *listening = call->state;
    return claims_answer(&listening->claims,
                         &(Evidence){.stage.ended = call->ended,
                                     .watchlisted = *listening->hit.entry,
                                     .screening_failed = listening->screening.failed,
                                     .replay = listening->replayed});
}

/* A claim in doubt waits in silence for more speech, unless that may take long. */
static bool settle_claim(CallStream *call, const Deployment *deployment, Db *db, Error *error)
{
    Listening *listening = call->state;
    Claims *claims = &listening->claims;
    const ClaimAnswer answer = answer_claim(call);
    const bool tells = answer.verdict.settled ||
                       (!listening->told_pending &&
                        (claims->repeated || answer.verdict.speech_seconds >= PATIENCE_SECONDS));
    listening->told_pending |= tells;
    const bool steps_up = answer.candidate->attempt.accepted.rate > 0;
    return (steps_up || failed_voice_note(call, answer.verdict, claims->latest.ids,
                                          claims->latest.count, error)) &&
           claims_record(claims, &answer, call->stream.service->config, db, error) &&
           (!tells || report_decision(call, &answer, deployment, db, error));
}

/* An accepted call is remembered at once, and again at its end with the speech since. */
static bool remember_call(CallStream *call, Db *db, Error *error)
{
    for (Candidate *candidate = ((Listening *)call->state)->claims.candidates; candidate;
         candidate = candidate->next)
        if (candidate->attempt.accepted.rate > 0 && (!candidate->replay.own_slot || call->ended) &&
            !replay_remember(&candidate->replay, &call->analysis, db, &candidate->speaker, false,
                             error))
            return false;
    return true;
}

/* Reads the speakers again, and compares any fingerprint that a parallel call has just stored. */
static bool confirm_speakers(CallStream *call, Db *db, bool *unchanged, Error *error)
{
    for (Candidate *candidate = ((Listening *)call->state)->claims.candidates;
         candidate && *unchanged; candidate = candidate->next) {
        SpeakerRecord speaker;
        if (!candidate_matters(candidate))
            continue;
        if (!speaker_read(db, candidate->id.text, &speaker, error) ||
            !replay_load_new(&candidate->replay, &call->analysis, db, &speaker, error) ||
            !replay_compare(&candidate->replay, &call->analysis, error))
            return false;
        *unchanged = speaker.revision == candidate->speaker.revision;
        candidate->speaker = *unchanged ? speaker : candidate->speaker;
    }
    return true;
}

bool listening_record(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Listening *listening = call->state;
    Claims *claims = &listening->claims;
    Deployment deployment;
    if (!deployment_read(db, &deployment, error))
        return false;
    bool unchanged = screening_is_current(&listening->screening, &deployment);
    if (!confirm_speakers(call, db, &unchanged, error))
        return false;
    if (!unchanged)
        return stream_continue(stream, LANE_URGENT, call->purpose->review);
    for (Candidate *candidate = claims->candidates; candidate; candidate = candidate->next)
        if (candidate_matters(candidate) && !*listening->hit.entry)
            screening_note_speaker(&listening->screening, &candidate->speaker);
    stream->on_commit = count_events;
    if ((listening->speaker_changed && !report_speaker_change(call, db, error)) ||
        (listening_has_new_hit(listening) && !report_hit(call, db, error)))
        return false;
    for (Candidate *candidate = claims->candidates; candidate; candidate = candidate->next)
        if (listening_has_new_replay(candidate) && !report_replay(call, candidate, db, error))
            return false;
    claims->fresh = false;
    return (!claims->open || settle_claim(call, &deployment, db, error)) &&
           remember_call(call, db, error) &&
           (!call->ended || emit(call, db, EVENT(END, .message = (char *)"the call has ended"),
                                 (AuditEntry){0}, error));
}
