#include "client/lib/outcome.h"

#include <stdlib.h>

static TimbreDecision decision_of(Timbre__V1__Decision decision)
{
    if (decision == PB(DECISION__DECISION_ACCEPT))
        return TIMBRE_ACCEPT;
    return decision == PB(DECISION__DECISION_REJECT) ? TIMBRE_REJECT : TIMBRE_INCONCLUSIVE;
}

static Timbre__V1__Score score_of(const Timbre__V1__Score *score)
{
    return score ? *score : (Timbre__V1__Score){0};
}

static void publish_result(TimbreCall *call, const Timbre__V1__Result *result)
{
    const Timbre__V1__Score score = score_of(result->score);
    call->reason = wire_label(&timbre__v1__reason__descriptor, (int)result->reason);
    call->raised_by =
        wire_label(&timbre__v1__raised_by__descriptor, (int)result->threshold_raised_by);
    call->result = (TimbreResult){
        .decision = decision_of(result->decision),
        .reason = call->reason.text,
        .message = result->message,
        .reference = call->reference,
        .scored = result->score != NULL,
        .score = score.score,
        .threshold = score.threshold,
        .log_likelihood_ratio = score.log_likelihood_ratio,
        .false_accept_rate = score.false_accept_rate,
        .speech_seconds = result->speech_seconds,
        .missing_seconds = result->missing_seconds,
        .audio_seconds = result->audio_seconds,
        .model = result->model,
        .watchlist_entry = result->watchlist_entry,
        .locked_until_ms = result->locked_until_ms,
        .retried = result->retried,
        .outdated = result->outdated,
        .migrated = result->migrated,
        .watchlist_score = score_of(result->watchlist_score).score,
        .watchlist_threshold = score_of(result->watchlist_score).threshold,
        .same_voice = (const char *const *)result->same_voice,
        .same_voice_count = result->n_same_voice,
        .different_voice = result->different_voice,
        .base_threshold = result->base_threshold,
        .threshold_raised_by = call->raised_by.text,
    };
}

static void publish_speaker(TimbreCall *call, const Timbre__V1__Speaker *speaker)
{
    call->speaker = (TimbreSpeaker){
        .opted_out_ms = speaker->opted_out_ms,
        .model = speaker->model,
        .outdated = speaker->outdated,
        .speech_seconds = speaker->speech_seconds,
        .recordings = speaker->recordings,
        .consent = speaker->consent,
        .enrolled_ms = speaker->enrolled_ms,
        .used_ms = speaker->used_ms,
        .failed_attempts = speaker->failed_attempts,
        .locked_until_ms = speaker->locked_until_ms,
        .listed_as = speaker->listed_as,
    };
}

void outcome_publish(TimbreCall *call)
{
    if (call->expected == REPLY(RESULT))
        publish_result(call, call->reply.message->result);
    if (call->expected == REPLY(SPEAKER))
        publish_speaker(call, call->reply.message->speaker);
}

bool outcome_queue_event(TimbreCall *call, const Timbre__V1__Event *event, Received received)
{
    QueuedEvent *queued = malloc(sizeof *queued);
    if (queued) {
        *queued = (QueuedEvent){.event = event, .received = received};
        STAILQ_INSERT_TAIL(&call->events, queued, link);
    }
    return queued != NULL;
}

static void free_event(QueuedEvent *queued)
{
    if (queued)
        free(queued->received.space);
    free(queued);
}

const TimbreEvent *timbre_call_next_event(TimbreCall *call)
{
    QueuedEvent *next = STAILQ_FIRST(&call->events);
    if (!next)
        return NULL;
    STAILQ_REMOVE_HEAD(&call->events, link);
    free_event(call->latest_event);
    call->latest_event = next;
    const Timbre__V1__Event *event = next->event;
    if (event->result)
        publish_result(call, event->result);
    call->event = (TimbreEvent){
        .kind = (TimbreEventKind)event->kind,
        .number = event->number,
        .time_ms = event->time_ms,
        .audio_seconds = event->audio_seconds,
        .message = event->message,
        .accepted = (const char *const *)event->accepted,
        .accepted_count = event->n_accepted,
        .id = event->id,
        .result = event->result ? &call->result : NULL,
        .pending = event->pending,
        .watchlist_entry = event->watchlist_entry,
        .watchlist_score = score_of(event->score).score,
        .watchlist_threshold = score_of(event->score).threshold,
    };
    return &call->event;
}

void outcome_clear(TimbreCall *call)
{
    while (timbre_call_next_event(call))
        continue;
    free_event(call->latest_event);
    free(call->reply.space);
}

TimbreProgress timbre_call_progress(const TimbreCall *call)
{
    return call->progress;
}

bool timbre_call_finished(const TimbreCall *call)
{
    return !call->connection;
}

const TimbreError *timbre_call_error(const TimbreCall *call)
{
    return timbre_call_finished(call) && !call->reply.message ? &call->error : NULL;
}

const TimbreResult *timbre_call_result(const TimbreCall *call)
{
    return call->reply.message && call->expected == REPLY(RESULT) ? &call->result : NULL;
}

const TimbreSpeaker *timbre_call_speaker(const TimbreCall *call)
{
    return call->reply.message && call->expected == REPLY(SPEAKER) ? &call->speaker : NULL;
}

size_t timbre_call_reply(const TimbreCall *call, void *bytes, size_t capacity)
{
    const Reply *reply = (call->latest_event ? call->latest_event->received : call->reply).message;
    const size_t size = reply ? protobuf_c_message_get_packed_size(&reply->base) : 0;
    if (reply && size <= capacity)
        protobuf_c_message_pack(&reply->base, bytes);
    return size;
}
