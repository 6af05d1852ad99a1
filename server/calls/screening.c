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
    screening->list = voice_set_get(stream->service->voice_sets, db, LIST_WATCHLIST,
                                    stream->caller.tenant, error);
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

/* Models' scores differ in scale, so hits are ranked by their likelihood ratios. */
static void compare(const Call *call, const VoiceEntry *entries, size_t count, double entry_rate,
                    bool last, Screening *screening)
{
    WatchlistHit *hit = &screening->hit;
    const Stage stage = call_evidence(call, NULL).stage;
    Stage spending = stage;
    spending.ended |= last;
    const double rate = entry_rate * policy_share(spending) / policy_share(stage);
    const double least = call_match_threshold(call, rate);
    for (size_t i = 0; i < count; i++) {
        AuditScore found = {call_match(call, entries[i].voiceprint),
                            .false_accept_rate = entry_rate};
        screening->failed |= !isfinite(found.score);
        if (found.score < least)
            continue;
        found.log_likelihood_ratio = call_llr(call, found.score);
        if (*hit->entry && found.log_likelihood_ratio <= hit->score.log_likelihood_ratio)
            continue;
        found.threshold = call_threshold(call, entries[i].voiceprint, rate);
        if (found.score >= found.threshold) {
            hit->score = found;
            memcpy(hit->entry, entries[i].name, sizeof hit->entry);
        }
    }
}

bool screening_compare(Screening *screening, const Service *service, const CallAnalysis *analysis,
                       ScreeningLook look, Error *error)
{
    const VoiceSet *list = screening->list;
    const double rate = service->config->fraud.watchlist_false_alarm_rate;
    for (size_t first = 0, end; first < list->count; first = end) {
        end = run_end(list, first);
        const ModelSession *session =
            analysis_find(analysis, model_hash(list->entries[first].model->model));
        if (!session)
            return error_set(error,
                             "the watchlist gained an entry of another model during the call");
        if (session == analysis->primary || look != SCREEN_PRIMARY)
            compare(session->call, &list->entries[first], end - first, rate / (double)list->count,
                    look == SCREEN_LAST, screening);
    }
    return true;
}

bool screening_is_current(const Screening *screening, const Deployment *deployment)
{
    return deployment->list_versions[LIST_WATCHLIST] == screening->list->version;
}

void screening_note_speaker(Screening *screening, const SpeakerRecord *speaker)
{
    WatchlistHit *hit = &screening->hit;
    if (*hit->entry || !*speaker->listed_as)
        return;
    *hit = (WatchlistHit){.by_id = true};
    snprintf(hit->entry, sizeof hit->entry, "%s", speaker->listed_as);
}

void screening_report(const Screening *screening, Evidence *evidence)
{
    evidence->watchlisted = *screening->hit.entry;
    evidence->screening_failed = screening->failed;
}

void screening_explain(const Screening *screening, Outcome *outcome)
{
    if (*screening->hit.entry)
        outcome->watchlist = &screening->hit;
    else if (screening->failed && outcome->reason == BECAUSE(UNCERTAIN))
        outcome->note = "the audio is not enough for the model of an older watchlist entry";
}

void screening_clear(Screening *screening)
{
    voice_set_release(screening->list);
    *screening = (Screening){0};
}
