#include "server/calls/call_steps.h"

#include <string.h>

#include "common/base/clock.h"
#include "models/decision/decide.h"
#include "server/calls/redirect.h"

void call_stream_count_result(const CallStream *call)
{
    const Stream *stream = &call->stream;
    const Outcome *outcome = &call->outcome;
    const ResultEvent event = {call->purpose->kind, (int)outcome->decision, (int)outcome->reason,
                               outcome->scored ? &outcome->score.score : NULL,
                               clock_steady_us() - call->batch_us};
    metrics_count_result(&stream->service->metrics, &event);
    log_write(stream->service->log, LEVEL_DEBUG, "%s by %s: %s after %.1f s of speech",
              call->purpose->action, stream->caller.credential.name, outcome_reason(outcome).text,
              outcome->speech_seconds);
}

static void note_conclusion(Stream *stream)
{
    call_stream_count_result((CallStream *)stream);
    stream->on_abandon = NULL;
}

/* A hit has a row of its own for its score. A filter on the reason finds one row for each hit. */
static bool audit_hit(const CallStream *call, Db *db, Error *error)
{
    AuditEntry entry = watchlist_hit_row(call->outcome.watchlist, call->speaker.text);
    entry.reference = call->reference;
    entry.audio_seconds = call->outcome.audio_seconds;
    entry.reason = call->outcome.reason == BECAUSE(WATCHLIST) ? NULL : entry.reason;
    return stream_audit(&call->stream, db, entry, error);
}

bool call_stream_conclude(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const ModelSession *primary = call->analysis.primary;
    Outcome *outcome = &call->outcome;
    if (primary && !outcome->model)
        outcome->model = model_hash(primary->model->model);
    outcome->audio_seconds = (double)call->analysis.samples / AUDIO_RATE_HZ;
    outcome->impostors = call->analysis.impostors;
    if (call->tap && outcome->reason == BECAUSE(WRONG_FORMAT))
        outcome->note = "Asterisk's Dial(AudioSocket/...) sends G.711 labelled as linear unless "
                        "it is given /c(slin)";
    AuditEntry entry = {.action = call->purpose->action,
                        .reference = call->reference,
                        .speaker = call->speaker.text};
    Timbre__V1__Result *result = outcome_message(outcome, &db->sql.arena, error);
    stream->on_commit = note_conclusion;
    return result && (!outcome->watchlist || audit_hit(call, db, error)) &&
           outcome_row(outcome, &db->sql.arena, &entry, error) &&
           stream_audit(stream, db, entry, error) &&
           stream_reply(stream, REPLY(RESULT, .result = result), error);
}

static double needed_seconds(const CallStream *call)
{
    const LeastSpeech least = model_least_speech(call->analysis.primary->model->model);
    return call->purpose->enrolls ? least.enroll_seconds : least.verify_seconds;
}

/* Each batch costs a trip between threads, so audio is gathered until it could bring a look. While
 * that is far off it is taken in parts, each of which leaves a block's time before the next. */
static void plan_batch(CallStream *call)
{
    enum {
        PART_SAMPLES = 3 * GATE_BLOCK_SAMPLES
    };
    call->look_samples = call_samples_to_look(call->analysis.primary->call);
    call->wanted_samples =
        call->look_samples < PART_SAMPLES + GATE_BLOCK_SAMPLES ? call->look_samples : PART_SAMPLES;
}

/* Reports each further second of speech. */
static bool report_progress(CallStream *call, Error *error)
{
    plan_batch(call);
    const double seconds = call_speech_seconds(call->analysis.primary->call);
    const bool restarted = seconds + 1 < call->reported_seconds; /* as for a new speaker */
    if ((int)seconds <= call->reported_seconds && !restarted)
        return true;
    call->reported_seconds = (int)seconds;
    Timbre__V1__Progress progress = {MESSAGE(progress), .speech_seconds = seconds,
                                     .needed_seconds = needed_seconds(call)};
    return stream_emit(&call->stream, REPLY(PROGRESS, .progress = &progress), error);
}

bool step_look_elsewhere(Stream *stream, Db *db, Error *error)
{
    return redirect_send(stream, db, ((CallStream *)stream)->media_id.text, &(bool){0}, error);
}

bool step_prepare(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    bool redirected = false;
    if (call_may_be_elsewhere(call) &&
        !redirect_send(stream, db, call->media_id.text, &redirected, error))
        return false;
    return redirected || (call->purpose->prepare(stream, db, error) &&
                          (stream->next.store || report_progress(call, error)));
}

bool step_analyse_batch(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Call *primary = call->analysis.primary->call;
    int16_t samples[BATCH_SAMPLES], far[BATCH_SAMPLES];
    const bool has_far =
        audio_buffer_peek(call->audio, call_samples_left(call), samples, far, call->batch_samples);
    const size_t used =
        analysis_push(&call->analysis, samples, has_far ? far : NULL, call->batch_samples);
    if (!call->leaves_audio)
        audio_buffer_drop(call->audio, used);
    explicit_bzero(samples, call->batch_samples * sizeof *samples);
    explicit_bzero(far, has_far ? call->batch_samples * sizeof *far : 0);
    const bool look_due = call_look_due(primary);
    call->ended = !look_due && call->last_batch && used == call->batch_samples;
    if (!report_progress(call, error))
        return false;
    if (look_due) {
        call_look(primary);
    } else if (call->ended) {
        call_finish(primary);
        analysis_finish_followers(&call->analysis);
    } else {
        return true;
    }
    return call_check(primary, error) && call->purpose->look(stream, error);
}

bool step_next_recording(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    analysis_next_recording(&call->analysis);
    call->recordings++;
    return report_progress(call, error);
}

bool step_refuse_format(Stream *stream, Db *db, Error *error)
{
    const Evidence evidence = {.audio_problem = REASON_WRONG_FORMAT};
    ((CallStream *)stream)->outcome = outcome_of(decide(&evidence, (Policy){0}));
    return call_stream_conclude(stream, db, error);
}
