/* Ranking the enrolled speakers by their likeness to a recording. */
#include "models/decision/decide.h"
#include "server/calls/customer_search.h"
#include "server/operations/operations.h"

enum {
    USUAL_CANDIDATES = 10
};

static bool prepare(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const Timbre__V1__Identify *request = stream->request->identify;
    if (request->limit > PAGE_MAX_ROWS)
        return stream_refuse(stream, INVALID, error, "at most %d speakers can be ranked",
                             PAGE_MAX_ROWS);
    call->reference = request->reference;
    call->speaker = speaker_id(stream->caller.tenant, "");
    return stream_check_name(stream, "the reference", request->reference, false, error) &&
           analysis_add(&call->analysis, db,
                        model_registry_current(stream->service->models, db, error),
                        &(CallOptions){.will_match = true}, error) &&
           analysis_include_all(&call->analysis, stream->service->models, db, error);
}

static bool record(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const CustomerSearch *search = call->search;
    Timbre__V1__Candidate **candidates =
        messages_new(db, search->count, sizeof **candidates, error);
    if (!candidates)
        return false;
    for (size_t i = 0; i < search->count; i++) {
        const Ranked *ranked = &search->ranked[i];
        *candidates[i] =
            (Timbre__V1__Candidate){MESSAGE(candidate), .id = (char *)speaker_name(ranked->id.text),
                                    .score = ranked->score.score, .match = ranked->match};
    }
    Error *note = arena_take(&db->sql.arena, 1, sizeof *note, error);
    if (!note)
        return false;
    error_format(note, "damaged voiceprints, which the audit log names, were left out: %zu",
                 search->damaged);
    call->outcome.note = search->damaged ? note->message : NULL;
    call->outcome.reason = BECAUSE(RANKED);
    call->outcome.candidates = candidates;
    call->outcome.candidate_count = search->count;
    call->outcome.customers_searched = search->customers;
    return call_stream_conclude(stream, db, error);
}

static bool look(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const uint32_t limit = stream->request->identify->limit;
    const SearchOptions search = {SEARCH_ALL, limit ? limit : USUAL_CANDIDATES,
                                  .lane = LANE_BACKGROUND, .then = {LANE_WRITE, .store = record}};
    const Evidence evidence = call_evidence(call->analysis.primary->call, NULL);
    call->outcome = outcome_of(decide(&evidence, (Policy){.question = QUESTION_SEARCH}));
    return call->outcome.decision == DECIDED(ACCEPT)
               ? customer_search_start(call, search, error)
               : stream_continue(stream, LANE_WRITE, call_stream_conclude);
}

const Purpose IDENTIFY_PURPOSE = {
    PURPOSE_IDENTIFY,
    "identify",
    .prepare = prepare,
    .look = look,
};
