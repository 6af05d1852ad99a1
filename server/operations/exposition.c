#include "server/operations/exposition.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/streams/protocol.h"

#define PREFIX "timbre_"

static const char *const PURPOSES[PURPOSE_COUNT] = {
    [PURPOSE_VERIFY] = "verify",     [PURPOSE_ENROLL] = "enroll",
    [PURPOSE_IDENTIFY] = "identify", [PURPOSE_WATCHLIST_ADD] = "watchlist_add",
    [PURPOSE_LISTEN] = "listen",     [PURPOSE_STAFF_ADD] = "staff_add",
};

static const char *const CAUSES[PBX_CAUSE_COUNT] = {
    [PBX_CAUSE_HANG_UP] = "hang_up",     [PBX_CAUSE_ERROR] = "error",
    [PBX_CAUSE_MALFORMED] = "malformed", [PBX_CAUSE_TIMEOUT] = "timeout",
    [PBX_CAUSE_DUPLICATE] = "duplicate", [PBX_CAUSE_FORBIDDEN] = "forbidden",
    [PBX_CAUSE_BUSY] = "busy",
};

static void describe(struct evbuffer *out, const char *name, const char *type, const char *help)
{
    evbuffer_add_printf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name,
                        type);
}

static void write_scalars(const Service *service, bool ready, struct evbuffer *out)
{
    const Metrics *metrics = &service->metrics;
    const Config *config = service->config;
    const int64_t started_ms = clock_calendar_ms() - (clock_steady_ms() - service->started_ms);
    const struct {
        const char *name;
        const char *type;
        int64_t value;
        const char *help;
    } scalars[] = {
        {"ready", "gauge", ready, "Whether the daemon should be sent calls."},
        {"start_time_seconds", "gauge", started_ms / 1000, "When the daemon started."},
        {"certificate_expiry_time_seconds", "gauge", metrics->certificate_expiry_seconds,
         "When the TLS certificate chain expires; 0 without TLS."},
        {"connections", "gauge", metrics->connections, "Authenticated connections."},
        {"live_calls", "gauge", metrics->live_calls, "Open calls."},
        {"live_calls_limit", "gauge", config->limits.calls, "The most calls that may be open."},
        {"audiosocket_calls", "gauge", metrics->pbx_calls,
         "Calls over AudioSocket or WebSocket, connected or lately hung up."},
        {"cache_voiceprints", "gauge", metrics->cached_voiceprints, "Voiceprints in memory."},
        {"cache_bytes", "gauge", metrics->cache_bytes, "The memory that they take."},
        {"cache_limit_bytes", "gauge", config->store.cache_bytes, "The most that they may take."},
        {"cache_hits_total", "counter", (int64_t)metrics->cache_hits,
         "Claimed voiceprints that were in memory."},
        {"cache_misses_total", "counter", (int64_t)metrics->cache_misses,
         "Claimed voiceprints that were read from the store."},
        {"index_voiceprints", "gauge", metrics->indexed_voiceprints,
         "Voiceprints whose index entries are in memory."},
        {"impostor_trials_total", "counter", (int64_t)metrics->impostor_trials,
         "Comparisons of accepted calls with other customers' voiceprints."},
        {"impostor_accepts_total", "counter", (int64_t)metrics->impostor_accepts,
         "Those that would have been accepted."},
        {"damaged_records_total", "counter", (int64_t)metrics->damaged_records,
         "Stored records that were found unreadable."},
    };
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        describe(out, scalars[i].name, scalars[i].type, scalars[i].help);
        evbuffer_add_printf(out, PREFIX "%s %lld\n", scalars[i].name, (long long)scalars[i].value);
    }
    describe(out, "false_accept_rate", "gauge", "As promised, and as measured since the start.");
    evbuffer_add_printf(out,
                        PREFIX "false_accept_rate{source=\"promised\"} %g\n" PREFIX
                               "false_accept_rate{source=\"measured\"} %g\n",
                        config->policy.false_accept_rate, metrics_false_accept_rate(metrics));
    describe(out, "build_info", "gauge", "The release and the kind of store.");
    evbuffer_add_printf(out, PREFIX "build_info{version=\"%s\",store=\"%s\"} 1\n", TIMBRE_VERSION,
                        store_dialect(service->store)->name);
}

/* The protocol lists the reasons by decision. */
static const char *decision_of(int reason)
{
    return reason <= BECAUSE(RANKED)     ? "accept"
           : reason <= BECAUSE(MISMATCH) ? "reject"
                                         : "inconclusive";
}

/* Series are there from the start, since a rate misses the first count of one that is not. */
static void write_results(const Metrics *metrics, struct evbuffer *out)
{
    const ProtobufCEnumDescriptor *reasons = &timbre__v1__reason__descriptor;
    describe(out, "results_total", "counter", "Calls that came to a result.");
    for (size_t purpose = 0; purpose < PURPOSE_COUNT; purpose++)
        for (int reason = 1; reason < (int)reasons->n_values; reason++)
            evbuffer_add_printf(
                out, PREFIX "results_total{purpose=\"%s\",decision=\"%s\",reason=\"%s\"} %llu\n",
                PURPOSES[purpose], decision_of(reason), wire_label(reasons, reason).text,
                (unsigned long long)metrics->results[purpose][reason]);
    const ProtobufCEnumDescriptor *kinds = &timbre__v1__event_kind__descriptor;
    describe(out, "call_events_total", "counter", "Events of calls that stay open.");
    for (int kind = 1; kind < (int)kinds->n_values; kind++)
        evbuffer_add_printf(out, PREFIX "call_events_total{event=\"%s\"} %llu\n",
                            wire_label(kinds, kind).text,
                            (unsigned long long)metrics->call_events[kind]);
}

static void write_refusals(const Metrics *metrics, struct evbuffer *out)
{
    const ProtobufCEnumDescriptor *codes = &timbre__v1__code__descriptor;
    describe(out, "refusals_total", "counter", "Requests, calls and connections that failed.");
    for (int code = 1; code < (int)codes->n_values; code++)
        evbuffer_add_printf(out, PREFIX "refusals_total{code=\"%s\"} %llu\n",
                            wire_label(codes, code).text,
                            (unsigned long long)metrics->failures[code]);
    describe(out, "audiosocket_closed_total", "counter",
             "AudioSocket and WebSocket calls that ended.");
    for (size_t cause = 0; cause < PBX_CAUSE_COUNT; cause++)
        evbuffer_add_printf(out, PREFIX "audiosocket_closed_total{cause=\"%s\"} %llu\n",
                            CAUSES[cause], (unsigned long long)metrics->pbx_closed[cause]);
}

static void write_histogram(struct evbuffer *out, const char *name, PurposeKind purpose,
                            const Histogram *histogram, const double *bounds)
{
    const char *label = PURPOSES[purpose];
    unsigned long long count = 0;
    for (size_t i = 0; i <= HISTOGRAM_BOUNDS; i++) {
        char bound[32] = "+Inf";
        if (i < HISTOGRAM_BOUNDS)
            snprintf(bound, sizeof bound, "%g", bounds[i]);
        count += histogram->counts[i];
        evbuffer_add_printf(out, PREFIX "%s_bucket{purpose=\"%s\",le=\"%s\"} %llu\n", name, label,
                            bound, count);
    }
    evbuffer_add_printf(
        out, PREFIX "%s_sum{purpose=\"%s\"} %.6f\n" PREFIX "%s_count{purpose=\"%s\"} %llu\n", name,
        label, (double)histogram->sum_millionths / 1e6, name, label, count);
}

void exposition_write(const Service *service, bool ready, struct evbuffer *out)
{
    const Metrics *metrics = &service->metrics;
    write_scalars(service, ready, out);
    write_results(metrics, out);
    write_refusals(metrics, out);
    describe(out, "score", "histogram", "Normalised scores of verifications.");
    write_histogram(out, "score", PURPOSE_VERIFY, &metrics->scores, SCORE_BOUNDS);
    describe(out, "result_latency_seconds", "histogram",
             "From the last audio that a result rests on to the result, once it is durable.");
    for (PurposeKind purpose = 0; purpose < PURPOSE_COUNT; purpose++)
        write_histogram(out, "result_latency_seconds", purpose, &metrics->latencies[purpose],
                        LATENCY_BOUNDS_SECONDS);
}
