#include "models/train/trials/enrollment.h"

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"
#include "models/engine/call_parts.h"

typedef struct {
    const Bench *bench;
    const Corpus *corpus;
    Enrollment *enrollments;
    Progress progress;
} Job;

static Call *start(const Bench *bench, Sex sex, Error *error)
{
    const CallOptions options = {
        .will_enroll = true, .sex = sex, .search_width = bench->search_width};
    return call_new(bench->model, &options, error);
}

static void add_recording(Call *call, Audio audio)
{
    for (size_t used = 0; used < audio.count;)
        used += call_push(call, audio.samples + used, audio.count - used);
}

static bool finish(const Bench *bench, Call *call, Enrollment *enrollment, Error *error)
{
    call_finish(call);
    *enrollment = (Enrollment){.one_voice_score = voices_one_voice_score(call->voices)};
    enrollment->refused = !call_is_usable(call, ENROLL_SPEECH_SECONDS, &enrollment->refusal);
    const double seconds = call->evidence.stage.speech_seconds;
    if (seconds < VERIFY_SPEECH_SECONDS)
        return true;
    enrollment->voiceprint = voiceprint_from_tally(bench->model, call->tally, seconds, NULL, error);
    if (enrollment->voiceprint)
        enrollment->profile = voiceprint_profile(bench->model, enrollment->voiceprint);
    return enrollment->voiceprint != NULL;
}

bool enroll_audio(const Bench *bench, Audio audio, Sex sex, Enrollment *enrollment, Error *error)
{
    Call *call = start(bench, sex, error);
    if (!call)
        return false;
    add_recording(call, audio);
    const bool enrolled = finish(bench, call, enrollment, error);
    call_free(call);
    return enrolled;
}

static bool add_recordings(Call *call, const Recording *recordings, size_t count, Error *error)
{
    for (size_t r = 0; r < count; r++) {
        Audio audio;
        if (!recording_read(&recordings[r], &audio, error))
            return false;
        if (r > 0)
            call_next_recording(call);
        add_recording(call, audio);
        free(audio.samples);
    }
    return true;
}

static bool enroll_speaker(void *context, size_t item, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    const Speaker *speaker = &job->corpus->speakers[item];
    Call *call = start(job->bench, speaker->sex, error);
    const bool enrolled = call &&
                          add_recordings(call, job->corpus->recordings + speaker->first_recording,
                                         speaker->recording_count, error) &&
                          finish(job->bench, call, &job->enrollments[item], error);
    call_free(call);
    progress_advance(&job->progress, 1);
    return enrolled;
}

Enrollment *enroll_corpus(const Bench *bench, const Corpus *corpus, Error *error)
{
    Job job = {.bench = bench, .corpus = corpus};
    job.enrollments = memory_new(corpus->speaker_count, sizeof *job.enrollments, error);
    if (!job.enrollments)
        return NULL;
    progress_start(&job.progress, "Enrolling", corpus->speaker_count);
    const bool enrolled =
        parallel_for(bench->threads, corpus->speaker_count, enroll_speaker, &job, error);
    progress_finish(&job.progress);
    if (enrolled)
        return job.enrollments;
    enrollments_free(job.enrollments, corpus->speaker_count);
    return NULL;
}

void enrollments_free(Enrollment *enrollments, size_t count)
{
    for (size_t i = 0; enrollments && i < count; i++)
        voiceprint_free(enrollments[i].voiceprint);
    free(enrollments);
}
