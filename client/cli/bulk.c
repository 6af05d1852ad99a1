#include "client/cli/bulk.h"

#include <stdatomic.h>
#include <unistd.h>

#include "client/cli/audio_input.h"
#include "client/cli/enroll_list.h"
#include "client/cli/input_checks.h"
#include "client/cli/output.h"
#include "client/cli/verdict.h"
#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"
#include "common/console/text.h"

enum {
    TRIES = 5,
    FIRST_PAUSE_MS = 50
};

typedef struct {
    const BulkPlan *plan;
    Session *session;
    EnrollList list;
    TimbreClient *clients[PARALLEL_MAX_THREADS];
    Progress progress;
    atomic_size_t enrolled, skipped;

    pthread_mutex_t lock; /* over the rest */
    json_t *failures, *flagged, *erased;
    int exit_status;
} Bulk;

typedef struct {
    const Recording *recordings;
    size_t count;
} Speaker;

static void note_failure(Bulk *bulk, Speaker speaker, const char *reason, const char *message,
                         int exit_status)
{
    const Recording *first = speaker.recordings;
    progress_note(&bulk->progress, "%s (line %zu): %s", first->id, first->line, message);
    pthread_mutex_lock(&bulk->lock);
    json_array_append_new(bulk->failures,
                          json_pack("{s:s, s:I, s:s, s:s}", "id", TEXT_ESCAPED(first->id), "line",
                                    (json_int_t)first->line, "reason", reason, "message",
                                    TEXT_ESCAPED(message)));
    if (bulk->exit_status != EXIT_ERROR)
        bulk->exit_status = exit_status;
    pthread_mutex_unlock(&bulk->lock);
}

static void note_enrolled(Bulk *bulk, Speaker speaker, const TimbreResult *result)
{
    const Recording *first = speaker.recordings;
    bulk->enrolled++;
    if (!result->same_voice_count && !result->different_voice)
        return;
    progress_note(&bulk->progress, "%s (line %zu): %s", first->id, first->line, result->message);
    json_t *ids = json_array();
    for (size_t i = 0; i < result->same_voice_count; i++)
        json_array_append_new(ids, json_string(result->same_voice[i]));
    pthread_mutex_lock(&bulk->lock);
    json_array_append_new(bulk->flagged, json_pack("{s:s, s:I, s:o, s:b}", "id", first->id, "line",
                                                   (json_int_t)first->line, "same_voice", ids,
                                                   "different_voice", result->different_voice));
    pthread_mutex_unlock(&bulk->lock);
}

static void note_erased(Bulk *bulk, const Recording *first)
{
    progress_note(&bulk->progress,
                  "%s (line %zu): skipped, since its voiceprint has been erased; --include-erased "
                  "enrolls it again",
                  first->id, first->line);
    pthread_mutex_lock(&bulk->lock);
    json_array_append_new(bulk->erased, json_string(first->id));
    pthread_mutex_unlock(&bulk->lock);
}

static AudioOptions options_for(const BulkPlan *plan, const Recording *recording)
{
    AudioOptions options = plan->audio;
    const AudioPart *own = &recording->part;
    if (own->channel)
        options.part.channel = own->channel;
    if (own->far_channel)
        options.part.far_channel = own->far_channel;
    if (own->start_seconds != 0)
        options.part.start_seconds = own->start_seconds;
    if (own->end_seconds != 0)
        options.part.end_seconds = own->end_seconds;
    return options;
}

static TimbreEnroll describe(const BulkPlan *plan, Speaker speaker)
{
    TimbreEnroll enroll = plan->enroll;
    enroll.id = speaker.recordings->id;
    enroll.audio = input_audio_format(&plan->audio);
    for (size_t i = speaker.count; i-- > 0;) {
        if (*speaker.recordings[i].consent)
            enroll.consent = speaker.recordings[i].consent;
        enroll.audio.far_leg |= speaker.recordings[i].part.far_channel != 0;
        if (speaker.recordings[i].sex)
            enroll.sex = speaker.recordings[i].sex;
    }
    return enroll;
}

static bool send_recordings(const BulkPlan *plan, Speaker speaker, TimbreClient *client,
                            TimbreCall *call, TimbreError *failure)
{
    const TimbreAudio format = describe(plan, speaker).audio;
    SeenFiles seen = {0};
    Error error;
    bool sent = true;
    for (size_t i = 0; sent && i < speaker.count; i++) {
        const Recording *recording = &speaker.recordings[i];
        const AudioOptions audio = options_for(plan, recording);
        sent = input_check_file(&seen, recording->path, &audio.part, &error) &&
               input_send(client, call, &format, i, recording->path, &audio, &error);
    }
    seen_files_free(&seen);
    if (!sent)
        return session_set_failure(failure, TIMBRE_ERROR_INVALID, error.message);
    timbre_call_end(call);
    return timbre_call_wait(call, failure);
}

/* Asking first spares a resumed run from decoding audio that the daemon would not take. */
static bool check_new(TimbreClient *client, const char *id, TimbreError *failure)
{
    TimbreCall *call = timbre_show(client, id, failure);
    const bool known = call && timbre_call_wait(call, failure);
    const bool enrolled = known && !timbre_call_speaker(call)->opted_out_ms;
    timbre_call_free(call);
    if (enrolled)
        return session_set_failure(failure, TIMBRE_ERROR_ALREADY_EXISTS, "already enrolled");
    return known || failure->code == TIMBRE_ERROR_NOT_FOUND;
}

/* True if the daemon gave a verdict, which has then been counted. */
static bool try_speaker(Bulk *bulk, TimbreClient *client, Speaker speaker, TimbreError *failure)
{
    const TimbreEnroll enroll = describe(bulk->plan, speaker);
    if (enroll.mode == TIMBRE_ENROLL_NEW && !check_new(client, enroll.id, failure))
        return false;
    TimbreCall *call = timbre_enroll(client, &enroll, failure);
    const bool decided = call && send_recordings(bulk->plan, speaker, client, call, failure);
    const TimbreResult *result = decided ? timbre_call_result(call) : NULL;
    if (result && result->decision == TIMBRE_ACCEPT)
        note_enrolled(bulk, speaker, result);
    else if (result)
        note_failure(bulk, speaker, result->reason, result->message,
                     verdict_exit_status(result->decision));
    timbre_call_free(call);
    return decided;
}

static bool settle_failure(Bulk *bulk, Speaker speaker, const TimbreError *failure, Error *error)
{
    switch (failure->code) {
    case TIMBRE_ERROR_ALREADY_EXISTS:
        bulk->skipped++;
        return true;
    case TIMBRE_ERROR_ERASED:
        note_erased(bulk, speaker.recordings);
        return true;
    case TIMBRE_ERROR_UNREACHABLE:
    case TIMBRE_ERROR_UNAVAILABLE:
    case TIMBRE_ERROR_UNAUTHENTICATED:
    case TIMBRE_ERROR_FORBIDDEN:
        pthread_mutex_lock(&bulk->lock);
        bulk->session->failure = *failure;
        pthread_mutex_unlock(&bulk->lock);
        return error_set(error, "%s", failure->message);
    default:
        note_failure(bulk, speaker, timbre_error_name(failure->code), failure->message, EXIT_ERROR);
        return true;
    }
}

static bool enroll_speaker(void *context, size_t item, size_t worker, Error *error)
{
    Bulk *bulk = context;
    const size_t *starts = &bulk->list.starts[item];
    const Speaker speaker = {bulk->list.recordings + starts[0], starts[1] - starts[0]};
    TimbreError failure;
    bool decided = try_speaker(bulk, bulk->clients[worker], speaker, &failure);
    for (unsigned tries = 1; !decided && failure.retryable && tries < TRIES; tries++) {
        usleep((FIRST_PAUSE_MS * 1000U) << tries);
        decided = try_speaker(bulk, bulk->clients[worker], speaker, &failure);
    }
    progress_advance(&bulk->progress, 1);
    return decided || settle_failure(bulk, speaker, &failure, error);
}

static void summarise(const Bulk *bulk)
{
    const size_t enrolled = bulk->enrolled, skipped = bulk->skipped;
    if (bulk->session->json)
        output_json(json_pack("{s:I, s:I, s:O, s:O, s:O}", "enrolled", (json_int_t)enrolled,
                              "skipped", (json_int_t)skipped, "failures", bulk->failures, "flagged",
                              bulk->flagged, "erased", bulk->erased));
    else if (json_array_size(bulk->erased))
        printf("%zu enrolled, %zu already enrolled, %zu skipped as erased, %zu failed\n", enrolled,
               skipped, json_array_size(bulk->erased), json_array_size(bulk->failures));
    else
        printf("%zu enrolled, %zu already enrolled, %zu failed\n", enrolled, skipped,
               json_array_size(bulk->failures));
}

static bool run_jobs(Bulk *bulk, Error *error)
{
    Session *session = bulk->session;
    const size_t count = bulk->list.speaker_count, jobs = MIN(bulk->plan->jobs, count);
    for (size_t i = 0; i < jobs; i++) {
        bulk->clients[i] = timbre_client_clone(session->client, &session->failure);
        if (!bulk->clients[i])
            return session_fail(session, error);
    }
    progress_start(&bulk->progress, "Enrolling", count);
    const bool finished = parallel_for(jobs, count, enroll_speaker, bulk, error);
    progress_finish(&bulk->progress);
    if (!finished)
        return error_wrap(error, "stopped after enrolling %zu; run it again to resume",
                          (size_t)bulk->enrolled);
    summarise(bulk);
    return true;
}

bool bulk_enroll(Invocation *invocation, const BulkPlan *plan, Error *error)
{
    Bulk bulk = {plan,
                 invocation->globals,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .failures = json_array(),
                 .flagged = json_array(),
                 .erased = json_array()};
    const bool finished = enroll_list_read(plan->list, &bulk.list, error) &&
                          session_client(bulk.session, error) && run_jobs(&bulk, error);
    invocation->exit_status = bulk.exit_status;
    for (size_t i = 0; i < COUNT_OF(bulk.clients); i++)
        timbre_client_free(bulk.clients[i]);
    enroll_list_free(&bulk.list);
    json_decref(bulk.failures);
    json_decref(bulk.flagged);
    json_decref(bulk.erased);
    return finished;
}
