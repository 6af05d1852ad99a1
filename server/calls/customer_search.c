#include "server/calls/customer_search.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "server/calls/shortlist.h"

#define FALSE_MATCH_RATE 0.01

enum {
    PAGE_ROWS = 256,
    SHORTLIST_PAGE_ROWS = 64, /* fewer, since each must be read and decrypted */
    SHORTLIST_LEAST = 256,    /* and twice as many as are ranked */
    ANCHOR_RANK = 8,
    LATE_ROWS = 64 /* more than enroll during one search */
};

/* The search of one model's customers. */
typedef struct ModelSearch {
    const ModelSession *session;
    int64_t unread;      /* voiceprints that are yet to be scored in full */
    SpeakerCursor after; /* without a network */
    Shortlist shortlist; /* with one, as is the next */
    IndexPage blocks;
    int64_t newest[LATE_ROWS]; /* the revisions of the latest enrolled when it began */
} ModelSearch;

typedef struct SearchPage {
    ModelSearch *model; /* whose turn it is */
    size_t count;
    struct {
        const char *id;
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

static bool is_ranked(const CustomerSearch *search, const char *id)
{
    for (size_t i = 0; i < search->count; i++)
        if (strcmp(search->ranked[i].id.text, id) == 0)
            return true;
    return false;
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
    if (place == search->options.most_ranked || is_ranked(search, id))
        return;
    const bool close = score.score >= call_match_threshold(call, lowest_rate(search));
    score.threshold =
        close ? call_threshold(call, voiceprint, rate) : call_match_threshold(call, rate);
    search->count = MIN(search->count + 1, search->options.most_ranked);
    Ranked *ranked = &search->ranked[place];
    memmove(ranked + 1, ranked, (search->count - place - 1) * sizeof *ranked);
    *ranked = (Ranked){copy_id(id), score, score.score >= score.threshold, call, close};
}

static void score_page(CustomerSearch *search)
{
    SearchPage *page = search->page;
    for (size_t i = 0; i < page->count; i++) {
        rank(search, page->rows[i].id, page->model->session->call,
             cached_voiceprint(page->rows[i].cached));
        cached_release(page->rows[i].cached);
    }
    page->count = 0;
}

/* Passes over a speaker whose voiceprint has just changed or is damaged. */
static bool add_to_page(CallStream *call, Db *db, const SpeakerRecord *speaker, Error *error)
{
    CustomerSearch *search = call->search;
    SearchPage *page = search->page;
    Cached *cached;
    if (search->options.except && strcmp(speaker->id, search->options.except) == 0)
        return true;
    if (!cache_get(call->stream.service->cache, db, speaker, page->model->session->model,
                   CACHE_SCAN, &cached, error)) {
        score_page(search); /* which releases it */
        return false;
    }
    page->rows[page->count].id = speaker->id;
    page->rows[page->count].cached = cached;
    page->count += cached != NULL;
    search->damaged += !cached && db->met_damage;
    return true;
}

static const char *hash_of(const ModelSearch *model)
{
    return model_hash(model->session->model->model);
}

static bool read_newest(CallStream *call, Db *db, ModelSearch *model, Error *error)
{
    size_t count;
    const SpeakerRecord *speakers =
        speakers_list_newest(db, call->stream.caller.tenant, hash_of(model), &model->after,
                             MIN(model->unread, PAGE_ROWS), &count, error);
    bool read = speakers != NULL;
    for (size_t i = 0; read && i < count; i++)
        read = add_to_page(call, db, &speakers[i], error);
    model->unread = read && count == PAGE_ROWS ? model->unread - PAGE_ROWS : 0;
    return read;
}

/* It reads ahead, so its step must have made no query yet. */
static bool read_shortlisted(CallStream *call, Db *db, ModelSearch *model, Error *error)
{
    SpeakerRecord speakers[SHORTLIST_PAGE_ROWS];
    size_t count = 0;
    while (model->unread && count < SHORTLIST_PAGE_ROWS) {
        const Shortlisted *listed = &model->shortlist.speakers[--model->unread];
        speakers[count] =
            (SpeakerRecord){listed->id.text, listed->revision, .model = hash_of(model)};
        if (db->sql.dialect->shared) /* elsewhere it would save no round trip */
            speaker_voiceprint_ahead(db, &speakers[count]);
        count++;
    }
    bool read = true;
    for (size_t i = 0; read && i < count; i++)
        read = add_to_page(call, db, &speakers[i], error);
    return read;
}

static bool load_next(Stream *stream, Db *db, Error *error);

static bool scan_blocks(Stream *stream, Error *error)
{
    (void)error;
    CustomerSearch *search = ((CallStream *)stream)->search;
    ModelSearch *model = search->page->model;
    for (size_t i = 0; i < model->blocks.count; i++) {
        shortlist_scan(&model->shortlist, model->blocks.blocks[i], model->session->call);
        search->damaged += model->blocks.blocks[i]->damaged;
    }
    index_page_release(&model->blocks);
    model->unread = (int64_t)model->shortlist.count;
    return stream_continue(stream, search->options.lane, load_next);
}

static bool compare_page(Stream *stream, Error *error)
{
    (void)error;
    CustomerSearch *search = ((CallStream *)stream)->search;
    SearchPage *page = search->page;
    score_page(search);
    page->model += !page->model->unread;
    stream->next = page->model == search->models + search->model_count
                       ? search->options.then
                       : (Step){search->options.lane, .store = load_next};
    return true;
}

static bool load_next(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    ModelSearch *model = call->search->page->model;
    const bool indexed = model->shortlist.capacity > 0;
    if (indexed && !model->blocks.last)
        return voice_index_read(stream->service->index, db, stream->caller.tenant, hash_of(model),
                                &model->blocks, error) &&
               stream_compute(stream, LANE_BULK, scan_blocks);
    return (indexed ? read_shortlisted : read_newest)(call, db, model, error) &&
           stream_compute(stream, LANE_BULK, compare_page);
}

static SpeakerRecord *list_latest(const CallStream *call, Db *db, const ModelSearch *model,
                                  size_t *count, Error *error)
{
    return speakers_list_newest(db, call->stream.caller.tenant, hash_of(model), &(SpeakerCursor){0},
                                MIN(LATE_ROWS, call->search->options.most_customers), count, error);
}

static bool begin_model(CallStream *call, Db *db, ModelSearch *model, Error *error)
{
    CustomerSearch *search = call->search;
    const SearchOptions *options = &search->options;
    const TenantId tenant = call->stream.caller.tenant;
    size_t count;
    const SpeakerRecord *latest = list_latest(call, db, model, &count, error);
    if (!latest)
        return false;
    for (size_t i = 0; i < count; i++)
        model->newest[i] = latest[i].revision;
    int64_t customers = 0;
    const bool begun =
        model_has_network(model->session->model->model) && options->most_customers
            ? index_entries_count(db, tenant, hash_of(model), &customers, error) &&
                  shortlist_init(&model->shortlist, MAX(SHORTLIST_LEAST, 2 * options->most_ranked),
                                 &call->stream.arena, error)
            : speakers_count(db, tenant, hash_of(model), options->most_customers, &customers,
                             error);
    search->customers += customers;
    model->unread = options->most_customers;
    return begun;
}

static bool begin(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    CustomerSearch *search = call->search;
    ModelSearch *model = search->page->model = search->models;
    for (const ModelSession *session = call->analysis.primary; session; session = session->next) {
        model->session = session;
        if (!begin_model(call, db, model++, error))
            return false;
    }
    return load_next(stream, db, error);
}

bool customer_search_start(CallStream *call, SearchOptions options, Error *error)
{
    Arena *arena = &call->stream.arena;
    CustomerSearch *search = call->search = arena_take(arena, 1, sizeof *search, error);
    if (!search)
        return false;
    search->options = options;
    for (const ModelSession *session = call->analysis.primary; session; session = session->next)
        search->model_count++;
    return (search->models = arena_take(arena, search->model_count, sizeof(ModelSearch), error)) &&
           (search->page = arena_take(arena, 1, sizeof *search->page, error)) &&
           (search->ranked = arena_take(arena, options.most_ranked, sizeof(Ranked), error)) &&
           stream_continue(&call->stream, options.lane, begin);
}

static bool score_latecomers(CallStream *call, Db *db, ModelSearch *model, Error *error)
{
    size_t count;
    const SpeakerRecord *latest = list_latest(call, db, model, &count, error);
    call->search->page->model = model;
    bool read = latest != NULL;
    for (size_t i = 0; read && i < count; i++) {
        size_t place = 0;
        while (place < LATE_ROWS && model->newest[place] != latest[i].revision)
            place++;
        read = place < LATE_ROWS || add_to_page(call, db, &latest[i], error);
    }
    score_page(call->search);
    return read;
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
    for (size_t i = 0; i < search->model_count; i++)
        if (!score_latecomers(call, db, &search->models[i], error))
            return false;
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
