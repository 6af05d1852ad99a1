/* Ranking the enrolled speakers by their likeness to a recording. The search goes a page at a time
 * on the background lane, so it holds up neither live calls nor erasures. */
#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/decision/decide.h"
#include "server/operations/operations.h"
#include "server/store/models.h"

#define FALSE_MATCH_RATE 0.01

enum {
    USUAL_CANDIDATES = 10,
    SEARCH_PAGE = 512
};

typedef struct {
    SpeakerId id;
    double score;
    double margin;
    const Call *call; /* that scored it */
} Ranked;

typedef struct {
    Ranked ranked[PAGE_MAX_ROWS]; /* closest first */
    size_t count;
    size_t limit;
    size_t searched;
} Search;

static bool prepare(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const Timbre__V1__Identify *request = stream->request->identify;
    ModelRegistry *registry = stream->service->models;
    ModelRecord *models;
    size_t count;
    if (request->limit > PAGE_MAX_ROWS)
        return stream_refuse(stream, INVALID, error, "at most %d speakers can be ranked",
                             PAGE_MAX_ROWS);
    ((Search *)call->state)->limit = request->limit ? request->limit : USUAL_CANDIDATES;
    call->reference = request->reference;
    call->speaker = speaker_id(stream->caller.realm, "");
    if (!stream_check_name(stream, "the reference", request->reference, false, error) ||
        !analysis_add(&call->analysis, db, model_registry_current(registry, db, error),
                      &(CallOptions){.will_match = true}, error) ||
        !models_list(db, &models, &count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!analysis_include(&call->analysis, registry, db, models[i].hash, error))
            return false;
    return true;
}

static void rank(Search *search, const char *id, const Voiceprint *voiceprint, const Call *call)
{
    const double score = call_match(call, voiceprint);
    search->searched++;
    size_t place = search->count;
    while (place > 0 && score > search->ranked[place - 1].score)
        place--;
    if (place == search->limit || !isfinite(score))
        return;
    search->count = MIN(search->count + 1, search->limit);
    Ranked *ranked = &search->ranked[place];
    memmove(ranked + 1, ranked, (search->count - place - 1) * sizeof *ranked);
    *ranked = (Ranked){speaker_id(REALM_REAL, speaker_name(id)), score,
                       call_margin(call, voiceprint), call};
}

/* A speaker who has been erased or has changed model since the search began is passed over. */
static bool compare(CallStream *call, Db *db, const SpeakerRecord *speaker, Error *error)
{
    const ModelSession *session = analysis_find(&call->analysis, speaker->model);
    Cached *cached = NULL;
    if (session && !cache_get(call->stream.service->cache, db, speaker, session->model, CACHE_SCAN,
                              &cached, error))
        return false;
    if (cached)
        rank(call->state, speaker->id, cached_voiceprint(cached), session->call);
    cached_release(cached);
    return true;
}

static bool record(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Search *search = call->state;
    Timbre__V1__Candidate **candidates =
        messages_new(db, search->count, sizeof **candidates, error);
    if (!candidates)
        return false;
    for (size_t i = 0; i < search->count; i++) {
        Ranked *ranked = &search->ranked[i];
        const double threshold =
            ranked->margin +
            call_match_threshold(ranked->call, FALSE_MATCH_RATE / (double)search->searched);
        *candidates[i] =
            (Timbre__V1__Candidate){MESSAGE(candidate), .id = ranked->id.text,
                                    .score = ranked->score, .match = ranked->score >= threshold};
    }
    call->outcome.reason = BECAUSE(RANKED);
    call->outcome.candidates = candidates;
    call->outcome.candidate_count = search->count;
    return call_stream_conclude(stream, db, error);
}

static bool search_all(Stream *stream, Db *db, Error *error)
{
    SpeakerId after = {""};
    for (size_t count = SEARCH_PAGE; count == SEARCH_PAGE; arena_clear(&db->sql.arena)) {
        SpeakerRecord *speakers;
        if (!speakers_list(db, stream->caller.realm, after.text, SEARCH_PAGE, &speakers, &count,
                           error))
            return false;
        for (size_t i = 0; i < count; i++)
            if (!compare((CallStream *)stream, db, &speakers[i], error))
                return false;
        if (count)
            after = speaker_id(REALM_REAL, speaker_name(speakers[count - 1].id));
    }
    return stream_continue(stream, LANE_WRITE, record);
}

static bool look(Stream *stream, Error *error)
{
    (void)error;
    CallStream *call = (CallStream *)stream;
    const Evidence evidence = call_evidence(call->analysis.primary->call, NULL);
    call->outcome = outcome_of(decide(&evidence, (Policy){.question = QUESTION_SEARCH}));
    return call->outcome.decision == DECIDED(ACCEPT)
               ? stream_continue(stream, LANE_BACKGROUND, search_all)
               : stream_continue(stream, LANE_WRITE, call_stream_conclude);
}

const Purpose IDENTIFY_PURPOSE = {
    PURPOSE_IDENTIFY, "identify",         VERIFY_SPEECH_SECONDS,
    sizeof(Search),   .prepare = prepare, .look = look,
};
