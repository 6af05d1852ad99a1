#include "models/train/trials/evidence.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"

static bool observe(Evidence *evidence, Observation observation, Error *error)
{
    Observation *grown = memory_grow(evidence->observations, &evidence->capacity,
                                     evidence->count + 1, sizeof *grown, error);
    if (!grown)
        return false;
    evidence->observations = grown;
    grown[evidence->count++] = observation;
    return true;
}

static bool keep_profile(Evidence *evidence, size_t condition, Profile profile, Error *error)
{
    SeenProfile *grown = memory_grow(evidence->profiles, &evidence->profile_capacity,
                                     evidence->profile_count + 1, sizeof *grown, error);
    if (!grown)
        return false;
    evidence->profiles = grown;
    evidence->profile_length = profile.shares.size;
    SeenProfile *seen = &grown[evidence->profile_count++];
    *seen = (SeenProfile){.condition = condition,
                          .place = evidence->condition_profiles[condition]++,
                          .noise = profile.noise,
                          .steadiness = profile.steadiness};
    memcpy(seen->bytes, profile.shares.bytes, profile.shares.size);
    return true;
}

void evidence_destroy(Evidence *evidence)
{
    free(evidence->observations);
    free(evidence->profiles);
}

bool evidence_add_enrollment(Evidence *evidence, size_t condition, Sex sex,
                             const Enrollment *enrollment, Error *error)
{
    evidence->voiceprints[condition][sex] += enrollment->voiceprint != NULL;
    if (enrollment->profile.shares.size > 0 &&
        !keep_profile(evidence, condition, enrollment->profile, error))
        return false;
    const Observation observation = {(float)enrollment->one_voice_score,
                                     (float)ENROLL_SPEECH_SECONDS, OBSERVED_ONE_VOICE,
                                     (uint8_t)condition, (uint8_t)sex};
    return isinf(enrollment->one_voice_score) || observe(evidence, observation, error);
}

bool evidence_add_trial(Evidence *evidence, size_t condition, Sex sex, Label label,
                        const Outcome *outcome, Error *error)
{
    if (label == LABEL_UNKNOWN || outcome->look_count == 0)
        return true;
    const bool target = label == LABEL_TARGET;
    ++*(target ? &evidence->target_trials : &evidence->impostor_trials);
    for (size_t look = 0; look < outcome->look_count; look++) {
        const Observation observation = {
            outcome->looks[look].score, outcome->looks[look].speech_seconds,
            target ? OBSERVED_TARGET : OBSERVED_IMPOSTOR, (uint8_t)condition, (uint8_t)sex};
        if (!observe(evidence, observation, error))
            return false;
    }
    return true;
}
