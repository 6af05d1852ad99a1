/* Compares a finished call with the enrolled customers, one model after another. With a network it
 * scans the voice index and scores a shortlist in full. Without one it scores voiceprints in full,
 * newest first. Store steps read a page and compute steps score it, so a search holds up neither
 * live calls nor erasures. */
#pragma once

#include "server/calls/call_stream.h"
#include "server/store/voice_links.h"

enum {
    SEARCH_MAX_MATCHES = 100 /* that are reported of one voice */
};

#define SEARCH_ALL INT64_MAX

typedef struct {
    int64_t most_customers; /* of each model without a network; 0 searches nobody at all */
    size_t most_ranked;
    const char *except; /* a stored id; may be NULL */
    Lane lane;          /* of its store steps */
    Step then;
} SearchOptions;

typedef struct {
    SpeakerId id;
    AuditScore score; /* its log likelihood ratio ranks the scores of different models */
    bool match;       /* a stranger matches any of those searched once in a hundred searches */
    const Call *call; /* that scored it */
    bool may_lower;   /* the score is near the threshold, which allows for the cohort */
} Ranked;

typedef struct CustomerSearch {
    SearchOptions options;
    int64_t customers; /* that are searched */
    size_t damaged;    /* of those, the ones whose voiceprints could not be read */
    size_t count;
    Ranked *ranked; /* closest first */
    size_t model_count;
    struct ModelSearch *models;
    struct SearchPage *page;
} CustomerSearch;

/* Names the search as the stream's next steps. Its findings are in `call->search`. It covers the
 * models that the analysis has. */
MUST_CHECK bool customer_search_start(CallStream *call, SearchOptions options, Error *error);

/* On the writer: adds those who enrolled during the search, and keeps only the matches that are
 * still enrolled. */
MUST_CHECK bool customer_search_confirm(CallStream *call, Db *db, Error *error);

/* After that: puts the matches in the outcome, and audits each as of the same voice as `subject`.
 */
MUST_CHECK bool customer_search_report(CallStream *call, Db *db, const char *subject, Error *error);

/* Or stores them as the links of a voice. */
MUST_CHECK bool customer_search_link(const CallStream *call, Db *db, VoiceList list,
                                     const char *name, Error *error);
