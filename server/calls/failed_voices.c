#include "server/calls/failed_voices.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/decision/decide.h"
#include "server/calls/customer_search.h"

/* A flag takes two other claims, so a voice that failed once is flagged by chance only when it
 * matches two strangers: about half the square of this many false matches in each search. */
#define FALSE_MATCHES 0.05
#define DAY_MS (INT64_C(24) * 3600 * 1000)

enum {
    CLAIMS_TO_FLAG = 3,
    MAX_IDS = 32,    /* of one call */
    MAX_MATCHES = 64 /* of other calls */
};

typedef struct FailedVoice {
    char reference[NAME_BYTES];
    size_t id_count;
    struct {
        SpeakerId id;
        bool counts; /* a joint claim counts once, by its first id in alphabetical order */
    } ids[MAX_IDS];

    VoiceSet *others; /* from `load` to `compare` */
    size_t match_count;
    SpeakerId matches[MAX_MATCHES];
    SpeakerId name;
    Span voiceprint;
} FailedVoice;

bool failed_voices_are_kept(const Stream *stream)
{
    return stream->service->config->retention.failed_voices_ms &&
           stream->caller.tenant != TENANT_BENCH;
}

static bool insert(const CallStream *call, Db *db, VoiceList list, Error *error)
{
    const FailedVoice *voice = call->failed_voice;
    const VoiceRecord record = {.name = voice->name.text,
                                .model = model_hash(call->analysis.primary->model->model),
                                .speech_seconds = call_speech_seconds(call->analysis.primary->call),
                                .detail = voice->reference};
    if (!voice_insert(db, list, record, voice->voiceprint, error))
        return false;
    for (size_t i = 0; i < voice->id_count; i++)
        if (!links_add(db, (Links){list, record.name, LINK_CLAIMED}, voice->ids[i].id.text,
                       error) ||
            (voice->ids[i].counts &&
             !links_add(db, (Links){list, record.name, LINK_TRIED}, voice->ids[i].id.text, error)))
            return false;
    return true;
}

/* The caller may be the holder of an id that has opted out. */
static bool may_keep(const FailedVoice *voice, Db *db, bool *allowed, Error *error)
{
    int64_t opted_out_ms = 0;
    for (size_t i = 0; !opted_out_ms && i < voice->id_count; i++)
        if (!speaker_opted_out(db, voice->ids[i].id.text, &opted_out_ms, error))
            return false;
    *allowed = !opted_out_ms;
    return true;
}

static bool flag(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const FailedVoice *voice = call->failed_voice;
    const Links tried = {LIST_FLAGGED, voice->name.text, LINK_TRIED};
    VoiceRecord kept;
    if (!voice_find(db, LIST_FAILED, tried.name, &kept, error))
        return false;
    if (!kept.revision) /* it has been erased meanwhile */
        return true;
    if (!insert(call, db, LIST_FLAGGED, error) || !customer_search_confirm(call, db, error) ||
        !customer_search_link(call, db, LIST_FLAGGED, tried.name, error))
        return false;
    for (size_t i = 0; i < voice->match_count; i++)
        if (!links_copy(db, (Links){LIST_FAILED, voice->matches[i].text, LINK_TRIED}, tried, error))
            return false;
    return stream_audit(stream, db,
                        (AuditEntry){.action = "flag",
                                     .reference = voice->reference,
                                     .speaker = voice->ids[0].id.text,
                                     .model = kept.model,
                                     .speech_seconds = kept.speech_seconds,
                                     .detail = speaker_name(tried.name)},
                        error);
}

/* The different claims among this call's and those of the calls that it matches. */
static bool count_claims(const FailedVoice *voice, Db *db, size_t *count, Error *error)
{
    const char *seen[CLAIMS_TO_FLAG];
    *count = 0;
    for (size_t m = 0; m <= voice->match_count && *count < CLAIMS_TO_FLAG; m++) {
        const char *name = m ? voice->matches[m - 1].text : voice->name.text;
        char **ids;
        size_t id_count;
        if (!links_read(db, (Links){LIST_FAILED, name, LINK_TRIED}, &ids, &id_count, error))
            return false;
        for (size_t i = 0; i < id_count && *count < CLAIMS_TO_FLAG; i++) {
            size_t place = 0;
            while (place < *count && strcmp(seen[place], ids[i]) != 0)
                place++;
            seen[place] = ids[i];
            *count += place == *count;
        }
    }
    return true;
}

static bool keep(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    FailedVoice *voice = call->failed_voice;
    bool allowed;
    int64_t unique;
    size_t claims = 0;
    char name[17];
    if (!may_keep(voice, db, &allowed, error) || !crypto_unique(&unique, error))
        return false;
    snprintf(name, sizeof name, "%016" PRIx64, (uint64_t)unique);
    voice->name = speaker_id(stream->caller.tenant, name);
    if (allowed &&
        (!insert(call, db, LIST_FAILED, error) || !count_claims(voice, db, &claims, error)))
        return false;
    const SearchOptions search = {stream->service->config->fraud.customers_searched,
                                  SEARCH_MAX_MATCHES, .lane = LANE_BULK,
                                  .then = {LANE_WRITE, .store = flag}};
    return claims < CLAIMS_TO_FLAG || customer_search_start(call, search, error);
}

static void find_matches(FailedVoice *voice, const ModelSession *session, TenantId tenant)
{
    const VoiceSet *others = voice->others;
    const Call *call = session->call;
    const char *hash = model_hash(session->model->model);
    const double rate = fmin(FALSE_MATCHES / (double)MAX(others->count, 1), 0.01);
    const double least = call_match_threshold(call, rate);
    for (size_t i = 0; i < others->count && voice->match_count < MAX_MATCHES; i++) {
        const VoiceEntry *other = &others->entries[i];
        if (strcmp(model_hash(other->model->model), hash) != 0)
            continue;
        const double score = call_match(call, other->voiceprint);
        if (score >= least && score >= call_threshold(call, other->voiceprint, rate))
            voice->matches[voice->match_count++] = speaker_id(tenant, other->name);
    }
}

static bool compare(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    FailedVoice *voice = call->failed_voice;
    call_finish(call->analysis.primary->call);
    analysis_finish_followers(&call->analysis);
    const Evidence evidence = call_evidence(call->analysis.primary->call, NULL);
    const bool usable = evidence_is_scorable(&evidence);
    if (usable)
        find_matches(voice, call->analysis.primary, stream->caller.tenant);
    voice_set_release(voice->others);
    if (!usable)
        return true;
    Voiceprint *voiceprint = call_voiceprint(call->analysis.primary->call, NULL, error);
    if (!voiceprint)
        return false;
    const uint8_t *bytes = voiceprint_bytes(voiceprint, &voice->voiceprint.size);
    voice->voiceprint.bytes = arena_copy(&stream->arena, bytes, voice->voiceprint.size, error);
    voiceprint_free(voiceprint);
    return voice->voiceprint.bytes && stream_continue(stream, LANE_WRITE, keep);
}

static bool load(Stream *stream, Db *db, Error *error)
{
    FailedVoice *voice = ((CallStream *)stream)->failed_voice;
    voice->others =
        voice_set_get(stream->service->voice_sets, db, LIST_FAILED, stream->caller.tenant, error);
    return voice->others && stream_compute(stream, LANE_BULK, compare);
}

bool failed_voice_note(CallStream *call, Verdict verdict, const SpeakerId *ids, size_t count,
                       Error *error)
{
    if (!failed_voices_are_kept(&call->stream))
        return true;
    /* A replay has its victim's voice, and a listed caller's is known. */
    if (verdict.decision == DECISION_ACCEPT || verdict.retried || verdict.replay ||
        verdict.reason == REASON_WATCHLIST) {
        failed_voice_forget(call);
        return true;
    }
    if (!call->failed_voice &&
        !(call->failed_voice = arena_take(&call->stream.arena, 1, sizeof(FailedVoice), error)))
        return false;
    FailedVoice *voice = call->failed_voice;
    size_t first = 0;
    for (size_t i = 1; i < count; i++)
        first = strcmp(ids[i].text, ids[first].text) < 0 ? i : first;
    for (size_t i = 0; i < count; i++) {
        size_t place = 0;
        while (place < voice->id_count && strcmp(voice->ids[place].id.text, ids[i].text) != 0)
            place++;
        if (place == MAX_IDS || place < voice->id_count)
            continue;
        voice->ids[place].id = ids[i];
        voice->ids[voice->id_count++].counts = i == first;
    }
    snprintf(voice->reference, sizeof voice->reference, "%s", call->reference);
    call->stream.epilogue = (Step){LANE_BULK, .store = load};
    return true;
}

void failed_voice_forget(CallStream *call)
{
    if (call->failed_voice)
        call->failed_voice->id_count = 0;
    call->stream.epilogue = (Step){0};
}

bool failed_voices_expire(Db *db, const Config *config, bool *more, Error *error)
{
    const int64_t retention_ms = config->retention.failed_voices_ms;
    bool more_failed = false, more_flagged = false;
    const bool expired = voices_expire(db, LIST_FAILED, MIN(retention_ms, DAY_MS),
                                       retention_ms ? FAILED_MAX_VOICES : 0, &more_failed, error) &&
                         voices_expire(db, LIST_FLAGGED, retention_ms,
                                       retention_ms ? FLAGGED_MAX_VOICES : 0, &more_flagged, error);
    *more = more_failed || more_flagged;
    return expired;
}
