#include "server/calls/screening.h"

#include <math.h>
#include <string.h>

/* The end of the run of entries that share a model with entry `first`. */
static size_t run_end(const VoiceSet *list, size_t first)
{
    size_t end = first + 1;
    while (end < list->count && list->entries[end].model == list->entries[first].model)
        end++;
    return end;
}

bool screening_load(Screening *screening, const Stream *stream, Db *db, Error *error)
{
    screening_clear(screening);
    screening->list =
        voice_set_get(stream->service->voice_sets, db, LIST_WATCHLIST, stream->caller.realm, error);
    return screening->list != NULL;
}

bool screening_start(Screening *screening, const Stream *stream, Db *db, CallAnalysis *analysis,
                     Error *error)
{
    if (!screening_load(screening, stream, db, error))
        return false;
    const VoiceSet *list = screening->list;
    for (size_t i = 0; i < list->count; i = run_end(list, i))
        if (!analysis_include(analysis, stream->service->models, db,
                              model_hash(list->entries[i].model->model), error))
            return false;
    return true;
}

static void compare(const Call *call, const VoiceEntry *entries, size_t count, double entry_rate,
                    double *best, Screening *screening)
{
    const double threshold = call_match_threshold(call, entry_rate);
    for (size_t i = 0; i < count; i++) {
        const double score = call_match(call, entries[i].voiceprint);
        screening->failed |= !isfinite(score);
        if (score >= threshold && score > *best &&
            score >= threshold + call_margin(call, entries[i].voiceprint)) {
            *best = score;
            memcpy(screening->entry, entries[i].name, sizeof screening->entry);
        }
    }
}

bool screening_compare(Screening *screening, const Service *service, const CallAnalysis *analysis,
                       const Voiceprint *claimed, bool followers_finished, Error *error)
{
    const VoiceSet *list = screening->list;
    const double rate = service->config->fraud.watchlist_false_alarm_rate;
    double best = claimed && list->count ? call_match(analysis->primary->call, claimed) : -INFINITY;
    for (size_t first = 0, end; first < list->count; first = end) {
        end = run_end(list, first);
        const ModelSession *session =
            analysis_find(analysis, model_hash(list->entries[first].model->model));
        if (!session)
            return error_set(error,
                             "the watchlist gained an entry of another model during the call");
        if (session == analysis->primary || followers_finished)
            compare(session->call, &list->entries[first], end - first, rate / (double)list->count,
                    &best, screening);
    }
    return true;
}

void screening_report(const Screening *screening, Evidence *evidence)
{
    evidence->watchlisted = *screening->entry;
    evidence->screening_failed = screening->failed;
}

void screening_explain(const Screening *screening, Outcome *outcome)
{
    if (outcome->reason == BECAUSE(WATCHLIST))
        outcome->watchlist_entry = screening->entry;
    else if (screening->failed && outcome->reason == BECAUSE(UNCERTAIN))
        outcome->note = "the audio is not enough for the model of an older watchlist entry";
}

void screening_clear(Screening *screening)
{
    voice_set_release(screening->list);
    *screening = (Screening){0};
}
