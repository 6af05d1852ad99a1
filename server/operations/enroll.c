/* Enrollment. What may refuse it is checked when it starts, to spare the caller, and again in the
 * transaction that stores it. */
#include <math.h>
#include <string.h>

#include "models/decision/decide.h"
#include "server/calls/customer_search.h"
#include "server/calls/replay_check.h"
#include "server/calls/screening.h"
#include "server/operations/operations.h"
#include "server/store/deployment.h"
#include "server/store/erasures.h"

#define MODE(name) PB(ENROLL_MODE__ENROLL_MODE_##name)

/* A replacement is of another voice if it would not pass as a verification at this rate. */
#define REPLACE_FALSE_ACCEPT_RATE 0.05

typedef struct {
    Cached *previous; /* that the audio is added to */
    Cached *replaced; /* NULL if there is none, or it is damaged */
    const ModelSession *replaced_session;
    int64_t revision;
    Voiceprint *voiceprint;
    Screening screening;
    Fingerprints enrolled; /* of that voiceprint's speech */
    bool repeats;
    bool different_voice;
    char detail[2 * NAME_BYTES];
} Enrollment;

static bool load_watchlist(Stream *stream, Db *db, Error *error);

static void clear(void *state)
{
    Enrollment *enrollment = state;
    cached_release(enrollment->previous);
    cached_release(enrollment->replaced);
    voiceprint_free(enrollment->voiceprint);
    screening_clear(&enrollment->screening);
}

static const Voiceprint *previous_voiceprint(const Enrollment *enrollment)
{
    return enrollment->previous ? cached_voiceprint(enrollment->previous) : NULL;
}

static bool check_allowed(Stream *stream, Db *db, SpeakerRecord *speaker, Error *error)
{
    const Timbre__V1__Enroll *request = stream->request->enroll;
    int64_t opted_out_ms;
    if (!stream_read_speaker(stream, db, request->id, speaker, error) ||
        !speaker_opted_out(db, speaker->id, &opted_out_ms, error))
        return false;
    if (opted_out_ms)
        return stream_refuse(stream, OPTED_OUT, error,
                             "\"%s\" has opted out, and cannot enroll until an admin lifts that",
                             request->id);
    bool erased = false;
    if (request->unless_erased && !speaker->revision &&
        !erasures_include(db, speaker->id, &erased, error))
        return false;
    if (erased)
        return stream_refuse(stream, ERASED, error, "the voiceprint of \"%s\" has been erased",
                             request->id);
    if (request->mode == MODE(NEW) && speaker->revision)
        return stream_refuse(stream, ALREADY_EXISTS, error, "\"%s\" is already enrolled",
                             request->id);
    if (request->mode == MODE(ADD) && !stream_check_enrolled(stream, db, speaker, error))
        return false;
    speaker->sex = request->sex ? (Sex)request->sex : speaker->sex;
    if (*request->consent || !speaker->revision)
        speaker->consent = request->consent;
    if (stream->service->config->policy.require_consent && !*speaker->consent &&
        stream->caller.tenant != TENANT_BENCH)
        return stream_refuse(stream, CONSENT_REQUIRED, error,
                             "this daemon enrolls only with a consent reference");
    return true;
}

static bool check_request(Stream *stream, Error *error)
{
    const Timbre__V1__Enroll *request = stream->request->enroll;
    if ((unsigned)request->mode > MODE(ADD) || (unsigned)request->sex > PB(SEX__SEX_MALE))
        return stream_refuse(stream, INVALID, error,
                             "the enrollment's mode or sex is not one that the protocol lists");
    return stream_check_name(stream, "the reference", request->reference, false, error) &&
           stream_check_name(stream, "the consent reference", request->consent, false, error);
}

static bool refuse_changed(Stream *stream, Error *error)
{
    return stream_refuse(stream, CONFLICT, error,
                         "the voiceprint changed while audio was being added to it");
}

/* A load test's speakers share their recordings, and added audio is checked against its id. */
static bool searches_customers(const Stream *stream)
{
    return stream->request->enroll->mode != MODE(ADD) && stream->caller.tenant != TENANT_BENCH;
}

static bool prepare_comparisons(CallStream *call, Db *db, const SpeakerRecord *speaker,
                                Error *error)
{
    Enrollment *enrollment = call->state;
    const Service *service = call->stream.service;
    if (!analysis_include_all(&call->analysis, service->models, db, error))
        return false;
    enrollment->replaced_session = analysis_find(&call->analysis, speaker->model);
    return !enrollment->replaced_session ||
           cache_get(service->cache, db, speaker, enrollment->replaced_session->model, CACHE_SCAN,
                     &enrollment->replaced, error);
}

static bool prepare(Stream *stream, Db *db, Error *error)
{
    static const Sex SEXES[] = {SEX_UNKNOWN, SEX_FEMALE, SEX_MALE};
    CallStream *call = (CallStream *)stream;
    Enrollment *enrollment = call->state;
    Service *service = stream->service;
    const Timbre__V1__Enroll *request = stream->request->enroll;
    SpeakerRecord speaker;
    if (!check_request(stream, error) || !check_allowed(stream, db, &speaker, error))
        return false;
    call->speaker = speaker_id(stream->caller.tenant, request->id);
    call->reference = request->reference;
    call->analysis.claimed_id = request->id;
    call->analysis.keeps_staff = request->allow_staff;
    enrollment->revision = speaker.revision;
    const bool adds = request->mode == MODE(ADD);
    SharedModel *model = adds ? model_registry_get(service->models, db, speaker.model, error)
                              : model_registry_current(service->models, db, error);
    const CallOptions options = {
        .will_enroll = true, .will_match = true, .sex = SEXES[request->sex]};
    if (!analysis_add(&call->analysis, db, model, &options, error) ||
        (adds && !cache_get(service->cache, db, &speaker, model, CACHE_CLAIM, &enrollment->previous,
                            error)))
        return false;
    if (adds && !enrollment->previous)
        return refuse_changed(stream, error);
    return (!searches_customers(stream) || prepare_comparisons(call, db, &speaker, error)) &&
           analysis_start_fingerprint(&call->analysis, service->config->fraud.replay, error) &&
           screening_start(&enrollment->screening, stream, db, &call->analysis, error);
}

static bool has_other_voice(const Enrollment *enrollment)
{
    if (!enrollment->replaced)
        return false;
    const Call *call = enrollment->replaced_session->call;
    const Voiceprint *replaced = cached_voiceprint(enrollment->replaced);
    const double score = call_match(call, replaced);
    return isfinite(score) && score < call_threshold(call, replaced, REPLACE_FALSE_ACCEPT_RATE);
}

static bool save(CallStream *call, Db *db, SpeakerRecord *speaker, Error *error)
{
    Enrollment *enrollment = call->state;
    SharedModel *model = call->analysis.primary->model;
    const bool adds = enrollment->previous != NULL, replaces = speaker->revision && !adds;
    call->outcome.different_voice = replaces && enrollment->different_voice;
    snprintf(enrollment->detail, sizeof enrollment->detail, "%s%s%s%s",
             adds       ? "add"
             : replaces ? "replace"
                        : "new",
             call->outcome.different_voice ? ", different voice" : "",
             *speaker->consent ? ", consent " : "", speaker->consent);
    call->outcome.reason = BECAUSE(ENROLLED);
    call->outcome.detail = enrollment->detail;
    db->sql.must_scrub = replaces;
    speaker->recordings = (adds ? speaker->recordings : 0) + (int64_t)call->recordings;
    speaker->enrolled_ms = adds ? speaker->enrolled_ms : db->now_ms;
    Cached *cached = NULL; /* read back, which proves the record and leaves it in memory */
    const bool saved =
        (!call->search || (customer_search_confirm(call, db, error) &&
                           customer_search_report(call, db, speaker_name(speaker->id), error))) &&
        (!replaces || speaker_unlink(db, speaker->id, error)) &&
        voice_index_save(db, speaker, model->model, enrollment->voiceprint, error) &&
        replay_remember(&(ReplayCheck){0}, &call->analysis, db, speaker, true, error) &&
        cache_get(call->stream.service->cache, db, speaker, model, CACHE_SCAN, &cached, error);
    cached_release(cached);
    return saved;
}

static bool record(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Enrollment *enrollment = call->state;
    SpeakerRecord speaker;
    Deployment deployment;
    if (!check_allowed(stream, db, &speaker, error) || !deployment_read(db, &deployment, error))
        return false;
    if (enrollment->previous && speaker.revision != enrollment->revision)
        return refuse_changed(stream, error);
    if (!screening_is_current(&enrollment->screening, &deployment))
        return stream_continue(stream, LANE_URGENT, load_watchlist);
    if (call->outcome.decision == DECIDED(ACCEPT) && !save(call, db, &speaker, error))
        return false;
    call->outcome.outdated = speaker.revision && strcmp(speaker.model, deployment.model) != 0;
    return call_stream_conclude(stream, db, error);
}

static bool screen(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Enrollment *enrollment = call->state;
    if (!screening_compare(&enrollment->screening, stream->service, &call->analysis, SCREEN_LAST,
                           error))
        return false;
    Evidence evidence = call_evidence(call->analysis.primary->call, NULL);
    screening_report(&enrollment->screening, &evidence);
    const Policy policy = {.question = enrollment->previous ? QUESTION_ADD : QUESTION_ENROLL};
    call->outcome = outcome_of(decide(&evidence, policy));
    call->outcome.note = enrollment->repeats
                             ? "speech that is already in the voiceprint does not count"
                             : call_repeats_note(call->analysis.primary->call);
    screening_explain(&enrollment->screening, &call->outcome);
    /* A tenant's enrollments share a lock, so that each sees whether the others have its voice. */
    stream_record(stream, call->speaker.text, record);
    scope_add_speaker(&stream->next.scope, speaker_id(stream->caller.tenant, "").text);
    return true;
}

static bool load_watchlist(Stream *stream, Db *db, Error *error)
{
    Enrollment *enrollment = ((CallStream *)stream)->state;
    return screening_load(&enrollment->screening, stream, db, error) &&
           stream_compute(stream, LANE_URGENT, screen);
}

static bool make_voiceprint(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Enrollment *enrollment = call->state;
    if (!call_enroll(call->analysis.primary->call, previous_voiceprint(enrollment),
                     &enrollment->voiceprint, &(Verdict){0}, error))
        return false;
    enrollment->different_voice = has_other_voice(enrollment);
    const SearchOptions search = {stream->service->config->fraud.customers_searched,
                                  SEARCH_MAX_MATCHES, .except = call->speaker.text,
                                  .lane = LANE_BULK,
                                  .then = {LANE_URGENT, .store = load_watchlist}};
    return enrollment->voiceprint && searches_customers(stream)
               ? customer_search_start(call, search, error)
               : stream_continue(stream, LANE_URGENT, load_watchlist);
}

static bool leave_out_repeats(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Enrollment *enrollment = call->state;
    return replay_leave_out(&call->analysis, enrollment->enrolled, &enrollment->repeats, error) &&
           make_voiceprint(stream, error);
}

static bool load_fingerprints(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Fingerprints *enrolled = &((Enrollment *)call->state)->enrolled;
    return enrollment_fingerprints_read(db, call->speaker.text, &enrolled->items, &enrolled->count,
                                        error) &&
           stream_compute(stream, LANE_BULK, leave_out_repeats);
}

/* Speech that the voiceprint already has adds nothing to it. */
static bool look(Stream *stream, Error *error)
{
    const CallStream *call = (CallStream *)stream;
    return ((Enrollment *)call->state)->previous && call->analysis.fingerprinter
               ? stream_continue(stream, LANE_BULK, load_fingerprints)
               : make_voiceprint(stream, error);
}

const Purpose ENROLL_PURPOSE = {
    PURPOSE_ENROLL,     "enroll",     .enrolls = true, .state_bytes = sizeof(Enrollment),
    .prepare = prepare, .look = look, .clear = clear,
};
