#include "server/calls/hearing.h"

#include <math.h>
#include <openssl/evp.h>
#include <string.h>

#include "common/base/memory.h"
#include "server/store/attempts.h"

bool hearing_add(Hearing *hearing, SharedModel *model, const CallOptions *options, Error *error)
{
    if (!model)
        return false;
    Ear *ears = memory_grow(hearing->ears, &hearing->ear_capacity, hearing->ear_count + 1,
                            sizeof *ears, error);
    hearing->ears = ears ? ears : hearing->ears;
    Call *call = ears ? call_new(model->model, options, error) : NULL;
    if (!call) {
        shared_model_release(model);
        return false;
    }
    ears[hearing->ear_count++] = (Ear){model, call};
    return true;
}

bool hearing_include(Hearing *hearing, Catalog *catalog, Db *db, const char *hash, Error *error)
{
    return hearing_find(hearing, hash) ||
           hearing_add(hearing, catalog_get(catalog, db, hash, error),
                       &(CallOptions){.will_match = true}, error);
}

const Ear *hearing_find(const Hearing *hearing, const char *hash)
{
    for (size_t i = 0; i < hearing->ear_count; i++)
        if (strcmp(model_hash(hearing->ears[i].model->model), hash) == 0)
            return &hearing->ears[i];
    return NULL;
}

bool hearing_start_fingerprint(Hearing *hearing, const GateModel *gate, Error *error)
{
    hearing->fingerprinter = gate ? fingerprinter_new(gate, error) : NULL;
    if (hearing->fingerprinter)
        fingerprinter_share_gate(hearing->fingerprinter, call_gate(hearing->ears[0].call));
    return !gate || hearing->fingerprinter;
}

bool hearing_start_hash(Hearing *hearing, const char *seed, Error *error)
{
    hearing->hash = EVP_MD_CTX_new();
    return (hearing->hash && EVP_DigestInit(hearing->hash, EVP_sha256()) == 1 &&
            EVP_DigestUpdate(hearing->hash, seed, strlen(seed) + 1) == 1) ||
           error_set(error, "cannot hash the audio");
}

bool hearing_hash(const Hearing *hearing, uint8_t hash[CRYPTO_HASH_BYTES], Error *error)
{
    EVP_MD_CTX *copy = EVP_MD_CTX_new();
    const bool made = copy && EVP_MD_CTX_copy_ex(copy, hearing->hash) == 1 &&
                      EVP_DigestFinal_ex(copy, hash, NULL) == 1;
    EVP_MD_CTX_free(copy);
    return made || error_set(error, "cannot hash the audio");
}

size_t hearing_push(Hearing *hearing, const int16_t *samples, size_t count)
{
    if (hearing->window_end)
        count = MIN(count, hearing->window_end - hearing->samples);
    const size_t used = call_push(hearing->ears[0].call, samples, count);
    for (size_t i = 1; i < hearing->ear_count; i++)
        for (size_t done = 0; done < used;)
            done += call_push(hearing->ears[i].call, samples + done, used - done);
    if (hearing->fingerprinter)
        fingerprinter_push(hearing->fingerprinter, samples, used);
    if (hearing->hash)
        EVP_DigestUpdate(hearing->hash, samples, used * sizeof *samples);
    hearing->samples += used;
    return used;
}

void hearing_next_recording(Hearing *hearing)
{
    for (size_t i = 0; i < hearing->ear_count; i++)
        call_next_recording(hearing->ears[i].call);
    if (hearing->fingerprinter)
        fingerprinter_finish(hearing->fingerprinter);
}

double hearing_others_speech_seconds(const Hearing *hearing)
{
    double least = INFINITY;
    for (size_t i = 1; i < hearing->ear_count; i++)
        least = fmin(least, call_speech_seconds(hearing->ears[i].call));
    return least;
}

void hearing_finish_others(Hearing *hearing)
{
    for (size_t i = 1; i < hearing->ear_count; i++)
        call_finish(hearing->ears[i].call);
    if (hearing->fingerprinter)
        fingerprinter_finish(hearing->fingerprinter);
}

bool hearing_store_fingerprint(const Hearing *hearing, Db *db, const SpeakerRecord *speaker,
                               bool enrollment, Error *error)
{
    if (!hearing->fingerprinter)
        return true;
    uint8_t *bytes = arena_take(&db->sql.arena, FINGERPRINT_MAX_BYTES, 1, error);
    return bytes && fingerprint_store(
                        db, speaker, enrollment,
                        (Span){bytes, fingerprinter_save(hearing->fingerprinter, bytes)}, error);
}

bool hearing_find_replay(const Hearing *hearing, Db *db, const char *id, int64_t after,
                         bool *replay, Error *error)
{
    Span *stored = NULL;
    size_t count = 0;
    if (hearing->fingerprinter && !fingerprints_read(db, id, after, &stored, &count, error))
        return false;
    for (size_t i = 0; i < count && !*replay; i++)
        if (!fingerprinter_match(hearing->fingerprinter, stored[i], replay, error))
            return false;
    return true;
}

void hearing_clear(Hearing *hearing)
{
    for (size_t i = 0; i < hearing->ear_count; i++) {
        call_free(hearing->ears[i].call);
        shared_model_release(hearing->ears[i].model);
    }
    free(hearing->ears);
    fingerprinter_free(hearing->fingerprinter);
    EVP_MD_CTX_free(hearing->hash);
    *hearing = (Hearing){0};
}
