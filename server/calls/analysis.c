#include "server/calls/analysis.h"

#include <openssl/evp.h>
#include <string.h>

#include "common/base/memory.h"
#include "server/store/models.h"

/* An employee who is also a customer is on the list under their own id. */
static bool load_staff(CallAnalysis *analysis, Db *db, Error *error)
{
    if (analysis->staff_list || analysis->keeps_staff)
        return true;
    const VoiceSet *list = analysis->staff_list =
        voice_set_get(analysis->service->voice_sets, db, LIST_STAFF, analysis->tenant, error);
    if (!list || !(analysis->staff = memory_new(list->count, sizeof(StaffVoice), error)))
        return false;
    for (const VoiceEntry *entry = list->entries; entry < list->entries + list->count; entry++)
        if (!analysis->claimed_id || strcmp(entry->name, analysis->claimed_id) != 0)
            analysis->staff[analysis->staff_count++] =
                (StaffVoice){entry->model->model, entry->voiceprint};
    return true;
}

ModelSession *analysis_add(CallAnalysis *analysis, Db *db, SharedModel *model,
                           const CallOptions *options, Error *error)
{
    ModelSession *session = model ? memory_new(1, sizeof *session, error) : NULL;
    if (!session || !load_staff(analysis, db, error) ||
        !(session->cohort =
              cohort_cache_get(analysis->service->cohorts, db, analysis->tenant, model, error)) ||
        !(session->call = call_new(model->model, options, error))) {
        shared_cohort_release(session ? session->cohort : NULL);
        shared_model_release(model);
        free(session);
        return NULL;
    }
    session->model = model;
    session->start = analysis->samples / GATE_BLOCK_SAMPLES;
    call_set_staff(session->call, (Staff){analysis->staff, analysis->staff_count});
    call_set_cohort(session->call, shared_cohort_customers(session->cohort));
    ModelSession **last = &analysis->primary;
    while (*last)
        last = &(*last)->next;
    return *last = session;
}

bool analysis_include(CallAnalysis *analysis, ModelRegistry *models, Db *db, const char *hash,
                      Error *error)
{
    return analysis_find(analysis, hash) ||
           analysis_add(analysis, db, model_registry_get(models, db, hash, error),
                        &(CallOptions){.will_match = true}, error);
}

bool analysis_include_all(CallAnalysis *analysis, ModelRegistry *models, Db *db, Error *error)
{
    ModelRecord *stored;
    size_t count;
    if (!models_list(db, &stored, &count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!analysis_include(analysis, models, db, stored[i].hash, error))
            return false;
    return true;
}

const ModelSession *analysis_find(const CallAnalysis *analysis, const char *hash)
{
    const ModelSession *session = analysis->primary;
    while (session && strcmp(model_hash(session->model->model), hash) != 0)
        session = session->next;
    return session;
}

bool analysis_start_fingerprint(CallAnalysis *analysis, bool wanted, Error *error)
{
    if (wanted && !(analysis->fingerprinter = fingerprinter_new(error)))
        return false;
    call_set_fingerprinter(analysis->primary->call, analysis->fingerprinter);
    return true;
}

bool analysis_start_hash(CallAnalysis *analysis, const char *seed, Error *error)
{
    analysis->hash = EVP_MD_CTX_new();
    return (analysis->hash && EVP_DigestInit(analysis->hash, EVP_sha256()) == 1 &&
            EVP_DigestUpdate(analysis->hash, seed, strlen(seed) + 1) == 1) ||
           error_set(error, "cannot hash the audio");
}

bool analysis_hash(const CallAnalysis *analysis, uint8_t hash[CRYPTO_HASH_BYTES], Error *error)
{
    EVP_MD_CTX *copy = EVP_MD_CTX_new();
    const bool made = copy && EVP_MD_CTX_copy_ex(copy, analysis->hash) == 1 &&
                      EVP_DigestFinal_ex(copy, hash, NULL) == 1;
    EVP_MD_CTX_free(copy);
    return made || error_set(error, "cannot hash the audio");
}

/* Converts the position of one of the primary session's blocks. */
static size_t position_in(const ModelSession *session, size_t position)
{
    return MAX(position, session->start) - session->start;
}

size_t analysis_push(CallAnalysis *analysis, const int16_t *samples, const int16_t *far,
                     size_t count)
{
    if (analysis->window_end)
        count = MIN(count, analysis->window_end - analysis->samples);
    const size_t changes = call_speaker_changes(analysis->primary->call).count;
    const size_t used = call_push(analysis->primary->call, samples, far, count);
    for (ModelSession *session = analysis->primary->next; session; session = session->next)
        for (size_t done = 0; done < used;)
            done += call_push(session->call, samples + done, far ? far + done : NULL, used - done);
    const SpeakerChanges latest = call_speaker_changes(analysis->primary->call);
    for (ModelSession *session = analysis->primary->next; session && latest.count > changes;
         session = session->next)
        call_change_speaker(session->call, position_in(session, latest.position));
    if (analysis->hash && !far)
        EVP_DigestUpdate(analysis->hash, samples, used * sizeof *samples);
    for (size_t i = 0; analysis->hash && far && i < used; i++) /* in pairs, whatever the chunks */
        EVP_DigestUpdate(analysis->hash, (int16_t[]){samples[i], far[i]}, 2 * sizeof *far);
    analysis->samples += used;
    return used;
}

void analysis_next_recording(CallAnalysis *analysis)
{
    for (ModelSession *session = analysis->primary; session; session = session->next)
        call_next_recording(session->call);
}

static bool look_from(ModelSession *session, Error *error)
{
    for (; session; session = session->next) {
        call_look_now(session->call);
        if (!call_check(session->call, error))
            return false;
    }
    return true;
}

bool analysis_look(CallAnalysis *analysis, Error *error)
{
    return look_from(analysis->primary, error);
}

bool analysis_look_followers(CallAnalysis *analysis, Error *error)
{
    return look_from(analysis->primary->next, error);
}

void analysis_leave_out(CallAnalysis *analysis, size_t first, size_t end)
{
    for (ModelSession *session = analysis->primary; session; session = session->next)
        call_leave_out(session->call, position_in(session, first), position_in(session, end));
}

bool analysis_look_again(CallAnalysis *analysis, Error *error)
{
    for (ModelSession *session = analysis->primary; session; session = session->next) {
        call_look_again(session->call);
        if (!call_check(session->call, error))
            return false;
    }
    return true;
}

void analysis_slide(CallAnalysis *analysis)
{
    if (!analysis->window_end || analysis->samples < analysis->window_end)
        return;
    if (analysis->fingerprinter)
        fingerprinter_slide(analysis->fingerprinter);
    analysis->window_end += FINGERPRINT_WINDOW_SAMPLES;
}

void analysis_count_impostors(CallAnalysis *analysis, const ModelSession *session,
                              const Voiceprint *caller)
{
    Service *service = analysis->service;
    const ImpostorTrials counted =
        call_impostor_trials(session->call, caller, service->config->policy.false_accept_rate);
    if (analysis->tenant == TENANT_BENCH) /* a load test pays for the count, but is not in it */
        return;
    analysis->impostors.trials += counted.trials;
    analysis->impostors.accepted += counted.accepted;
    service->metrics.impostor_trials += counted.trials;
    service->metrics.impostor_accepts += counted.accepted;
}

bool analysis_followers_can_score(const CallAnalysis *analysis)
{
    const ModelSession *session = analysis->primary->next;
    while (session && call_speech_seconds(session->call) >=
                          model_least_speech(session->model->model).verify_seconds)
        session = session->next;
    return !session;
}

void analysis_finish_followers(CallAnalysis *analysis)
{
    for (ModelSession *session = analysis->primary->next; session; session = session->next)
        call_finish(session->call);
}

void analysis_clear(CallAnalysis *analysis)
{
    for (ModelSession *session = analysis->primary, *next; session; session = next) {
        next = session->next;
        call_free(session->call);
        shared_cohort_release(session->cohort);
        shared_model_release(session->model);
        free(session);
    }
    free(analysis->staff);
    voice_set_release(analysis->staff_list);
    fingerprinter_free(analysis->fingerprinter);
    EVP_MD_CTX_free(analysis->hash);
    *analysis = (CallAnalysis){0};
}
