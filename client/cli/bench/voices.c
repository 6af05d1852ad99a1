#include "client/cli/bench/voices.h"

#include <endian.h>
#include <poll.h>
#include <stdio.h>

#include "common/base/memory.h"
#include "common/console/progress.h"

enum {
    ENROLL_SAMPLES = 28 * AUDIO_RATE_HZ,
    LEAST_DEFAULT_SPEAKERS = 20,
    BATCH = 16
};

BenchId voices_id(size_t speaker)
{
    BenchId id;
    snprintf(id.text, sizeof id.text, "bench-%zu", speaker + 1);
    return id;
}

bool voices_load(Voices *voices, char *const *paths, size_t count, const BenchPlan *plan,
                 Error *error)
{
    *voices = (Voices){
        .recordings = memory_new(count, sizeof(Audio), error),
        .speakers = plan->speakers ? plan->speakers : MAX(count, LEAST_DEFAULT_SPEAKERS),
        .call_samples = (size_t)(plan->call_seconds * AUDIO_RATE_HZ),
    };
    if (plan->input.far_channel)
        return error_set(error, "a load test sends one leg, so leave out --far-channel");
    AudioOptions options = input_audio_options(&plan->input);
    options.keep_rate = false;
    const size_t needed = ENROLL_SAMPLES + voices->call_samples;
    while (voices->recordings && voices->count < count) {
        const char *path = paths[voices->count];
        Audio *audio = &voices->recordings[voices->count++];
        if (!audio_read(path, &options, audio, error))
            return false;
        if (audio->count < needed)
            return error_set(error, "%s: it lasts %.1f s, and enrolling and then calling need %g s",
                             path, (double)audio->count / AUDIO_RATE_HZ,
                             (double)needed / AUDIO_RATE_HZ);
        for (size_t i = 0; i < audio->count; i++)
            audio->samples[i] = (int16_t)htole16((uint16_t)audio->samples[i]);
    }
    return voices->recordings != NULL;
}

void voices_free(Voices *voices)
{
    for (size_t i = 0; i < voices->count; i++)
        free(voices->recordings[i].samples);
    free(voices->recordings);
}

const int16_t *voices_pick(const Voices *voices, size_t speaker, Rng *rng)
{
    const Audio *audio = &voices->recordings[speaker % voices->count];
    return audio->samples + ENROLL_SAMPLES +
           rng_below(rng, audio->count - ENROLL_SAMPLES - voices->call_samples + 1);
}

CallLengths voices_try_calls(const Voices *voices, TimbreClient *client)
{
    Rng rng = rng_new(0, 0);
    CallLengths lengths;
    bool decided = true; /* the load will meet a failure too, and report it */
    for (size_t trial = 0; trial < TRIAL_CALLS; trial++) {
        const size_t speaker = rng_below(&rng, voices->speakers);
        const BenchId id = voices_id(speaker);
        TimbreError failure;
        TimbreCall *call =
            decided ? timbre_verify(client, &(TimbreVerify){.id = id.text}, &failure) : NULL;
        if (call) {
            timbre_call_send(call, voices_pick(voices, speaker, &rng),
                             voices->call_samples * sizeof(int16_t));
            timbre_call_end(call);
        }
        decided = call && timbre_call_wait(call, &failure);
        lengths.seconds[trial] = decided ? timbre_call_result(call)->audio_seconds
                                         : (double)voices->call_samples / AUDIO_RATE_HZ;
        timbre_call_free(call);
    }
    return lengths;
}

/* Waits for a batch and frees it. `found[i]` is false where the speaker is unknown. */
static bool finish_batch(Session *session, TimbreCall **calls, size_t count, bool *found,
                         Error *error)
{
    bool succeeded = true;
    for (size_t i = 0; i < count; i++) {
        TimbreError failure = session->failure; /* that of a call which could not start */
        found[i] = succeeded && calls[i] && timbre_call_wait(calls[i], &failure);
        const TimbreResult *result = found[i] ? timbre_call_result(calls[i]) : NULL;
        if (result && result->decision != TIMBRE_ACCEPT) {
            succeeded = error_set(error, "a recording cannot be enrolled: %s", result->message);
        } else if (succeeded && !found[i] && failure.code != TIMBRE_ERROR_NOT_FOUND) {
            session->failure = failure;
            succeeded = session_fail(session, error);
        }
        timbre_call_free(calls[i]);
    }
    return succeeded;
}

typedef TimbreCall *(*Operation)(TimbreClient *client, const char *id, TimbreError *error);

static bool ask_batch(Session *session, Operation operation, size_t first, size_t count,
                      bool *found, Error *error)
{
    TimbreCall *calls[BATCH];
    for (size_t i = 0; i < count; i++)
        calls[i] = operation(session->client, voices_id(first + i).text, &session->failure);
    return finish_batch(session, calls, count, found, error);
}

static TimbreCall *start_enrollment(const Voices *voices, Session *session, size_t speaker)
{
    const BenchId id = voices_id(speaker);
    const TimbreEnroll enroll = {id.text, .mode = TIMBRE_ENROLL_REPLACE, .consent = "load test"};
    TimbreCall *call = timbre_enroll(session->client, &enroll, &session->failure);
    if (call) {
        timbre_call_send(call, voices->recordings[speaker % voices->count].samples,
                         ENROLL_SAMPLES * sizeof(int16_t));
        timbre_call_end(call);
    }
    return call;
}

static bool enroll_batch(Voices *voices, Session *session, bool reuse, size_t count, Error *error)
{
    bool found[BATCH] = {false};
    if (reuse && !ask_batch(session, timbre_show, voices->enrolled, count, found, error))
        return false;
    TimbreCall *calls[BATCH];
    size_t started = 0;
    for (size_t i = 0; i < count; i++)
        if (!found[i])
            calls[started++] = start_enrollment(voices, session, voices->enrolled + i);
    voices->enrolled += count;
    return finish_batch(session, calls, started, found, error);
}

bool voices_enroll(Voices *voices, Session *session, bool reuse, int stop_fd, Error *error)
{
    Progress progress;
    progress_start(&progress, "Enrolling", voices->speakers);
    bool going = true;
    while (going && voices->enrolled < voices->speakers) {
        const size_t count = MIN(BATCH, voices->speakers - voices->enrolled);
        going = poll(&(struct pollfd){stop_fd, POLLIN, 0}, 1, 0) == 1
                    ? error_set(error, "interrupted")
                    : enroll_batch(voices, session, reuse, count, error);
        progress_advance(&progress, count);
    }
    progress_finish(&progress);
    return going;
}

bool voices_erase(const Voices *voices, Session *session, Error *error)
{
    Progress progress;
    progress_start(&progress, "Erasing", voices->enrolled);
    bool going = true, found[BATCH];
    for (size_t first = 0; going && first < voices->enrolled; first += BATCH) {
        const size_t count = MIN(BATCH, voices->enrolled - first);
        going = ask_batch(session, timbre_delete, first, count, found, error);
        progress_advance(&progress, count);
    }
    progress_finish(&progress);
    return going || error_wrap(error, "cannot erase the load test's speakers");
}
