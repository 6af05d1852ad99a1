#include "models/train/trials/enrollment.h"

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"

typedef struct {
    const TrialSettings *settings;
    const Corpus *corpus;
    Enrollment *enrollments;
    Progress progress;
} Job;

static Call *start(const TrialSettings *settings, Sex sex, Error *error)
{
    const CallOptions options = {
        .will_enroll = true, .sex = sex, .search_width = settings->search_width};
    return call_new(settings->model, &options, error);
}

static void add_recording(Call *call, Legs audio)
{
    for (size_t used = 0; used < audio.count;)
        used += call_push(call, audio.samples + used, audio.far ? audio.far + used : NULL,
                          audio.count - used);
}

static bool finish(const TrialSettings *settings, Call *call, Enrollment *enrollment, Error *error)
{
    call_finish(call);
    const Evidence evidence = call_evidence(call, NULL);
    const LeastSpeech least = model_least_speech(settings->model);
    *enrollment = (Enrollment){.refused = evidence.audio_problem || evidence.two_voices ||
                                          evidence.stage.speech_seconds < least.enroll_seconds,
                               .two_voices = evidence.two_voices,
                               .speech_seconds = evidence.stage.speech_seconds};
    if (enrollment->speech_seconds < least.verify_seconds)
        return true;
    enrollment->voiceprint = call_voiceprint(call, NULL, error);
    if (enrollment->voiceprint)
        enrollment->profile = voiceprint_profile(settings->model, enrollment->voiceprint);
    return enrollment->voiceprint != NULL;
}

bool enroll_audio(const TrialSettings *settings, Audio audio, Sex sex, Enrollment *enrollment,
                  Error *error)
{
    Call *call = start(settings, sex, error);
    if (!call)
        return false;
    add_recording(call, (Legs){audio.samples, NULL, audio.count});
    const bool enrolled = finish(settings, call, enrollment, error);
    call_free(call);
    return enrolled;
}

static bool add_recordings(Call *call, const Recording *recordings, size_t count, Error *error)
{
    for (size_t r = 0; r < count; r++) {
        Legs audio;
        if (!recording_read_legs(&recordings[r], &audio, error))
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
    Call *call = start(job->settings, speaker->sex, error);
    const bool enrolled = call &&
                          add_recordings(call, job->corpus->recordings + speaker->first_recording,
                                         speaker->recording_count, error) &&
                          finish(job->settings, call, &job->enrollments[item], error);
    call_free(call);
    progress_advance(&job->progress, 1);
    return enrolled;
}

Enrollment *enroll_corpus(const TrialSettings *settings, const Corpus *corpus, Error *error)
{
    Job job = {.settings = settings, .corpus = corpus};
    job.enrollments = memory_new(corpus->speaker_count, sizeof *job.enrollments, error);
    if (!job.enrollments)
        return NULL;
    progress_start(&job.progress, "Enrolling", corpus->speaker_count);
    const bool enrolled =
        parallel_for(settings->threads, corpus->speaker_count, enroll_speaker, &job, error);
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
