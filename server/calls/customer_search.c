#include "server/calls/customer_search.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"

#define FALSE_MATCH_RATE 0.01

enum {
    PAGE_ROWS = 256,
    ANCHOR_RANK = 8,
    LATE_ROWS = 32 /* more than enroll during one search */
};

typedef struct SearchPage {
    SpeakerCursor after;
    int64_t passed; /* customers, up to there */
    bool last;
    size_t count;
    struct {
        const char *id;
        const Call *call;
        Cached *cached;
    } rows[PAGE_ROWS];
} SearchPage;

static SpeakerId copy_id(const char *id)
{
    return speaker_id(speaker_tenant(id), speaker_name(id));
}

/* No threshold falls below the score that one stranger in each search is expected to reach. */
static double lowest_rate(const CustomerSearch *search)
{
    return fmin(1 / (double)MAX(search->customers, 1), FALSE_MATCH_RATE);
}

static void rank(CustomerSearch *search, const char *id, const Call *call,
                 const Voiceprint *voiceprint)
{
    const double rate = FALSE_MATCH_RATE / (double)MAX(search->customers, 1);
    AuditScore score = {.score = call_match(call, voiceprint), .false_accept_rate = rate};
    if (!isfinite(score.score))
        return;
    score.log_likelihood_ratio = call_llr(call, score.score);
    size_t place = search->count;
    while (place > 0 &&
           score.log_likelihood_ratio > search->ranked[place - 1].score.log_likelihood_ratio)
        place--;
    if (place == search->options.most_ranked)
        return;
    const bool close = score.score >= call_match_threshold(call, lowest_rate(search));
    score.threshold =
        close ? call_threshold(call, voiceprint, rate) : call_match_threshold(call, rate);
    search->count = MIN(search->count + 1, search->options.most_ranked);
    Ranked *ranked = &search->ranked[place];
    memmove(ranked + 1, ranked, (search->count - place - 1) * sizeof *ranked);
    *ranked = (Ranked){copy_id(id), score, score.score >= score.threshold, call, close};
}

static bool is_ranked(const CustomerSearch *search, const char *id)
{
    for (size_t i = 0; i < search->count; i++)
        if (strcmp(search->ranked[i].id.text, id) == 0)
            return true;
    return false;
}

static void score_page(CustomerSearch *search, bool again)
{
    SearchPage *page = search->page;
    for (size_t i = 0; i < page->count; i++) {
        if (!again || !is_ranked(search, page->rows[i].id))
            rank(search, page->rows[i].id, page->rows[i].call,
                 cached_voiceprint(page->rows[i].cached));
        cached_release(page->rows[i].cached);
    }
    page->count = 0;
}

/* Passes over a speaker whose voiceprint has just changed, is damaged or is of a newer model. */
static bool read_page(CallStream *call, Db *db, int64_t limit, Error *error)
{
    SearchPage *page = call->search->page;
    const char *except = call->search->options.except;
    SpeakerRecord *speakers;
    size_t count;
    if (!speakers_list_newest(db, call->stream.caller.tenant, &page->after, limit, &speakers,
                              &count, error))
        return false;
    page->passed += (int64_t)count;
    page->last = count < PAGE_ROWS;
    for (const SpeakerRecord *speaker = speakers; speaker < speakers + count; speaker++) {
        const ModelSession *session = analysis_find(&call->analysis, speaker->model);
        Cached *cached = NULL;
        if (!session || (except && strcmp(speaker->id, except) == 0))
            continue;
        if (!cache_get(call->stream.service->cache, db, speaker, session->model, CACHE_SCAN,
                       &cached, error)) {
            score_page(call->search, false); /* which releases it */
            return false;
        }
        page->rows[page->count].id = speaker->id;
        page->rows[page->count].call = session->call;
        page->rows[page->count].cached = cached;
        page->count += cached != NULL;
        call->search->damaged += !cached && db->met_damage;
    }
    return true;
}

static bool load_page(Stream *stream, Db *db, Error *error);

static bool compare_page(Stream *stream, Error *error)
{
    (void)error;
    CustomerSearch *search = ((CallStream *)stream)->search;
    score_page(search, false);
    stream->next = search->page->last ? search->options.then
                                      : (Step){search->options.lane, .store = load_page};
    return true;
}

static bool load_page(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    CustomerSearch *search = call->search;
    const int64_t most = search->options.most_customers, passed = search->page->passed;
    db->sql.slow_queries = most == SEARCH_ALL;
    return (passed ||
            speakers_count_up_to(db, stream->caller.tenant, most, &search->customers, error)) &&
           read_page(call, db, MIN(PAGE_ROWS, most - passed), error) &&
           stream_compute(stream, LANE_BULK, compare_page);
}

bool customer_search_start(CallStream *call, SearchOptions options, Error *error)
{
    Arena *arena = &call->stream.arena;
    CustomerSearch *search = call->search = arena_take(arena, 1, sizeof *search, error);
    if (!search || !(search->page = arena_take(arena, 1, sizeof *search->page, error)) ||
        !(search->ranked = arena_take(arena, options.most_ranked, sizeof *search->ranked, error)))
        return false;
    search->options = options;
    return stream_continue(&call->stream, options.lane, load_page);
}

/* The calibration is of strangers of the caller's sex and language, and most customers are less
 * alike. Where the search's own ANCHOR_RANK-th score lies below the calibration's for that rank,
 * the calibrated tail is moved down to pass through it. What raised a threshold stays on top. */
static void anchor_thresholds(CustomerSearch *search)
{
    const double share = ANCHOR_RANK / (double)MAX(search->customers, 1);
    if (search->count < ANCHOR_RANK || share > LAXEST_FALSE_ACCEPT_RATE)
        return;
    const Ranked *anchor = &search->ranked[ANCHOR_RANK - 1];
    const double shift = fmax(call_match_threshold(anchor->call, share) - anchor->score.score, 0);
    for (Ranked *ranked = search->ranked; ranked < anchor; ranked++) {
        if (ranked->call == anchor->call && ranked->may_lower)
            ranked->score.threshold -= shift;
        ranked->match = ranked->score.score >= ranked->score.threshold;
    }
}

bool customer_search_confirm(CallStream *call, Db *db, Error *error)
{
    CustomerSearch *search = call->search;
    search->page->after = (SpeakerCursor){0};
    if (!read_page(call, db, MIN(LATE_ROWS, search->options.most_customers), error))
        return false;
    score_page(search, true);
    anchor_thresholds(search);
    size_t kept = 0;
    for (size_t i = 0; i < search->count; i++) {
        SpeakerRecord speaker = {0};
        if (search->ranked[i].match &&
            !speaker_read(db, search->ranked[i].id.text, &speaker, error))
            return false;
        search->ranked[kept] = search->ranked[i];
        kept += speaker.revision != 0;
    }
    search->count = kept;
    return true;
}

bool customer_search_report(CallStream *call, Db *db, const char *subject, Error *error)
{
    const CustomerSearch *search = call->search;
    Outcome *outcome = &call->outcome;
    outcome->customers_searched = search->customers;
    outcome->same_voice_count = search->count;
    outcome->same_voice = arena_take(&db->sql.arena, search->count, sizeof(char *), error);
    for (size_t i = 0; outcome->same_voice && i < search->count; i++) {
        const Ranked *ranked = &search->ranked[i];
        const AuditEntry entry = {.action = "same_voice",
                                  .reference = call->reference,
                                  .speaker = ranked->id.text,
                                  .reason = call->purpose->action,
                                  .scored = true,
                                  .score = ranked->score,
                                  .detail = subject};
        outcome->same_voice[i] = (char *)speaker_name(ranked->id.text);
        if (!stream_audit(&call->stream, db, entry, error))
            return false;
    }
    return outcome->same_voice != NULL;
}

bool customer_search_link(const CallStream *call, Db *db, VoiceList list, const char *name,
                          Error *error)
{
    for (size_t i = 0; i < call->search->count; i++)
        if (!links_add(db, (Links){list, name, LINK_ENROLLED}, call->search->ranked[i].id.text,
                       error))
            return false;
    return true;
}
