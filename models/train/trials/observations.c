#include "models/train/trials/observations.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"

static bool observe(Observations *observations, Observation observation, Error *error)
{
    Observation *grown = memory_grow(observations->items, &observations->capacity,
                                     observations->count + 1, sizeof *grown, error);
    if (!grown)
        return false;
    observations->items = grown;
    grown[observations->count++] = observation;
    return true;
}

static bool keep_profile(Observations *observations, size_t condition, Profile profile,
                         Error *error)
{
    SeenProfile *grown = memory_grow(observations->profiles, &observations->profile_capacity,
                                     observations->profile_count + 1, sizeof *grown, error);
    if (!grown)
        return false;
    observations->profiles = grown;
    observations->profile_length = profile.shares.size;
    SeenProfile *seen = &grown[observations->profile_count++];
    *seen = (SeenProfile){.condition = condition,
                          .place = observations->condition_profiles[condition]++,
                          .noise = profile.noise,
                          .steadiness = profile.steadiness};
    memcpy(seen->bytes, profile.shares.bytes, profile.shares.size);
    return true;
}

void observations_destroy(Observations *observations)
{
    free(observations->items);
    free(observations->profiles);
}

bool observations_add_enrollment(Observations *observations, size_t condition, Sex sex,
                                 const Enrollment *enrollment, Error *error)
{
    observations->voiceprints[condition][sex] += enrollment->voiceprint != NULL;
    return enrollment->profile.shares.size == 0 ||
           keep_profile(observations, condition, enrollment->profile, error);
}

bool observations_add_trial(Observations *observations, size_t condition, Sex sex, Label label,
                            const Outcome *outcome, Error *error)
{
    if (label == LABEL_UNKNOWN || outcome->look_count == 0)
        return true;
    const bool target = label == LABEL_TARGET;
    ++*(target ? &observations->target_trials : &observations->impostor_trials);
    for (size_t look = 0; look < outcome->look_count; look++) {
        const Observation observation = {
            outcome->looks[look].score, outcome->looks[look].speech_seconds,
            target ? OBSERVED_TARGET : OBSERVED_IMPOSTOR, (uint8_t)condition, (uint8_t)sex};
        if (!observe(observations, observation, error))
            return false;
    }
    return true;
}
