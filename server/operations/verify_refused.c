/* A verification of an id that is locked or not enrolled. Its answer is known, but while there is a
 * watchlist, or failed voices are kept, the caller is heard first. A live call waits only so long
 * for that, and a media source's audio is left for the request that corrects the id. */
#include "common/base/clock.h"
#include "models/decision/decide.h"
#include "server/calls/failed_voices.h"
#include "server/operations/verification.h"

#define ENOUGH_SPEECH_SECONDS 12.0

enum {
    LONGEST_WAIT_MS = 10000
};

static bool record(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    Evidence evidence = {.locked = verification->locked_until_ms,
                         .unknown_id = !verification->revision};
    screening_report(&verification->screening, &evidence);
    call->outcome = outcome_of(decide(&evidence, (Policy){0}));
    if (call->analysis.primary)
        call->outcome.speech_seconds = call_speech_seconds(call->analysis.primary->call);
    call->outcome.locked_until_ms = verification->locked_until_ms;
    screening_explain(&verification->screening, &call->outcome);
    return call_stream_conclude(stream, db, error);
}

static bool answer(Stream *stream, Db *db, Error *error)
{
    const CallStream *call = (CallStream *)stream;
    const Verification *verification = call->state;
    if (verification->revision || *verification->screening.hit.entry)
        return stream_record(stream, NULL, record);
    return stream_check_enrolled(stream, db, &(SpeakerRecord){.id = call->speaker.text}, error);
}

bool refused_prepare(CallStream *call, Db *db, Error *error)
{
    Stream *stream = &call->stream;
    Screening *screening = &((Verification *)call->state)->screening;
    const CallOptions options = {.will_match = true,
                                 .live = verification_is_live(call),
                                 .keeps_voice = failed_voices_are_kept(stream)};
    if (!screening_load(screening, stream, db, error))
        return false;
    if (screening->list->count == 0 && !options.keeps_voice)
        return answer(stream, db, error);
    call->deadline_ms = options.live || call->tap ? clock_steady_ms() + LONGEST_WAIT_MS : 0;
    call->leaves_audio = call->tap != NULL;
    SharedModel *model = options.keeps_voice
                             ? model_registry_current(stream->service->models, db, error)
                             : shared_model_keep(screening->list->entries[0].model);
    return analysis_add(&call->analysis, db, model, &options, error) &&
           screening_start(screening, stream, db, &call->analysis, error);
}

bool refused_look(CallStream *call, Error *error)
{
    Screening *screening = &((Verification *)call->state)->screening;
    const bool last =
        call->ended || call_speech_seconds(call->analysis.primary->call) >= ENOUGH_SPEECH_SECONDS;
    if (last)
        analysis_finish_followers(&call->analysis);
    if (!screening_compare(screening, call->stream.service, &call->analysis,
                           last ? SCREEN_LAST : SCREEN_PRIMARY, error))
        return false;
    const Verdict verdict = {.reason = *screening->hit.entry ? REASON_WATCHLIST : REASON_LOCKED};
    if (!failed_voice_note(call, verdict, &call->speaker, 1, error))
        return false;
    return !(last || *screening->hit.entry) || stream_continue(&call->stream, LANE_URGENT, answer);
}
