#include "models/engine/customer_cohort.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/decision/decide.h"
#include "models/engine/model_parts.h"

/* A shared sound widens a GMM's spread, and its tail faster still. A network's spread mostly
 * follows how much of the voice the members happen to explain. */
static const CohortTail GMM_TAIL = {1.44, 1.2};
static const CohortTail NETWORK_TAIL = {1, 0.7};

struct CustomerCohort {
    const Model *model;
    const Voiceprint *voiceprints[COHORT_MAX];
    const void *views[COHORT_MAX];
    double margins[COHORT_MAX];
    CohortMatrix matrix;
};

/* COHORT_MAX if it is not there. */
static size_t place_of(const CustomerCohort *cohort, const Voiceprint *voiceprint)
{
    for (size_t i = 0; cohort && i < cohort->matrix.count; i++)
        if (cohort->voiceprints[i] == voiceprint)
            return i;
    return COHORT_MAX;
}

static bool are_equal(const Voiceprint *a, const Voiceprint *b)
{
    Span one, other;
    one.bytes = voiceprint_bytes(a, &one.size);
    other.bytes = voiceprint_bytes(b, &other.size);
    return one.size == other.size && memcmp(one.bytes, other.bytes, one.size) == 0;
}

/* Under a scorer that cannot compare voiceprints, all are taken to be equally unlike. */
static void compare_some(const CustomerCohort *cohort, const Voiceprint *voiceprint, size_t first,
                         size_t end, float *likeness)
{
    const Model *model = cohort->model;
    if (model->scorer->compare)
        model->scorer->compare(model->scorer_parameters, voiceprint_view(voiceprint),
                               cohort->views + first, end - first, likeness + first);
    for (size_t i = first; !model->scorer->compare && i < end; i++)
        likeness[i] = are_equal(voiceprint, cohort->voiceprints[i]);
}

static void compare(const CustomerCohort *cohort, const Voiceprint *voiceprint, float *likeness)
{
    compare_some(cohort, voiceprint, 0, cohort->matrix.count, likeness);
}

CustomerCohort *customer_cohort_new(const Model *model, const Voiceprint *const *voiceprints,
                                    size_t count, const CustomerCohort *previous, Error *error)
{
    CustomerCohort *cohort = memory_new(1, sizeof *cohort, error);
    if (!cohort)
        return NULL;
    CohortMatrix *matrix = &cohort->matrix;
    size_t before[COHORT_MAX];
    cohort->model = model;
    matrix->unit = calibration_impostor_deviation(&model->calibration);
    matrix->tail = model_has_network(model) ? NETWORK_TAIL : GMM_TAIL;
    matrix->count = count;
    for (size_t i = 0; i < count; i++) {
        cohort->voiceprints[i] = voiceprints[i];
        cohort->views[i] = voiceprint_view(voiceprints[i]);
        before[i] = place_of(previous, voiceprints[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const bool known = previous && before[i] < COHORT_MAX;
        cohort->margins[i] =
            known ? previous->margins[before[i]] : voiceprint_margin(model, voiceprints[i]);
        if (!known)
            compare(cohort, voiceprints[i], matrix->likeness[i]);
        for (size_t j = 0; j < count; j++) {
            if (!known)
                matrix->likeness[j][i] = matrix->likeness[i][j];
            else if (before[j] < COHORT_MAX)
                matrix->likeness[i][j] = previous->matrix.likeness[before[i]][before[j]];
        }
    }
    cohort_prepare(matrix);
    return cohort;
}

void customer_cohort_free(CustomerCohort *cohort)
{
    memory_wipe_free(cohort, sizeof *cohort);
}

size_t customer_cohort_size(const CustomerCohort *cohort)
{
    return cohort->matrix.size;
}

/* Reading the voiceprints takes longer than scoring them, so each group is compared with the
 * claimed one while it is still in the cache. */
void customer_cohort_score(CohortScores *scores, const void *scorer_state)
{
    enum {
        GROUP = 16
    };
    const CustomerCohort *cohort = scores->cohort;
    if (!cohort)
        return;
    const CohortMatrix *matrix = &cohort->matrix;
    const bool compares = scores->claimed && scores->compared_with != cohort &&
                          place_of(cohort, scores->claimed) == COHORT_MAX;
    const size_t *member = matrix->members;
    for (size_t first = 0; first < matrix->count; first += GROUP) {
        const size_t end = MIN(first + GROUP, matrix->count);
        for (; member < matrix->members + matrix->size && *member < end; member++)
            scores->scores[*member] =
                (float)cohort->model->scorer->match(scorer_state, cohort->views[*member]);
        if (compares)
            compare_some(cohort, scores->claimed, first, end, scores->likeness);
    }
    if (compares)
        scores->compared_with = cohort;
}

/* Returns the voiceprint's scores against the cohort, using `room` unless they are known. */
static const float *likeness_of(const CohortScores *scores, const Voiceprint *voiceprint,
                                float room[COHORT_MAX])
{
    const CustomerCohort *cohort = scores->cohort;
    if (voiceprint == scores->claimed && scores->compared_with == cohort)
        return scores->likeness;
    const size_t place = place_of(cohort, voiceprint);
    if (place < COHORT_MAX)
        return cohort->matrix.likeness[place];
    compare(cohort, voiceprint, room);
    return room;
}

CohortFit customer_cohort_fit(const CohortScores *scores, const Voiceprint *claimed)
{
    float room[COHORT_MAX];
    if (!scores->cohort)
        return (CohortFit){0};
    return cohort_fit(&scores->cohort->matrix, scores->scores, likeness_of(scores, claimed, room));
}

/* Whether member `i` would accept what has these scores against the cohort. */
static bool accepts(const CustomerCohort *cohort, size_t i, const float *scores,
                    double speech_seconds, double false_accept_rate)
{
    const Policy policy = {QUESTION_VERIFY, &cohort->model->calibration, false_accept_rate};
    Evidence evidence = {.stage = {.speech_seconds = speech_seconds,
                                   .ended = true,
                                   .by_network = model_has_network(cohort->model)},
                         .score.normalised = scores[i],
                         .margin = cohort->margins[i]};
    if (decide(&evidence, policy).decision != DECISION_ACCEPT)
        return false;
    evidence.cohort = cohort_fit(&cohort->matrix, scores, cohort->matrix.likeness[i]);
    evidence.cohort.rival = -INFINITY; /* a real impostor has no voiceprint here */
    return decide(&evidence, policy).decision == DECISION_ACCEPT;
}

/* A member who would accept the caller's very voiceprint, at a rate that strangers seldom reach, is
 * the caller under another id. */
ImpostorTrials customer_cohort_trials(const CohortScores *scores, const Voiceprint *caller,
                                      double speech_seconds, double false_accept_rate)
{
    static const double SAME_PERSON_RATE = 0.001;
    const CustomerCohort *cohort = scores->cohort;
    ImpostorTrials count = {0};
    float room[COHORT_MAX];
    const float *likeness = cohort ? likeness_of(scores, caller, room) : NULL;
    for (size_t j = 0; cohort && j < cohort->matrix.size; j++) {
        const size_t i = cohort->matrix.members[j];
        const bool accepted = accepts(cohort, i, scores->scores, speech_seconds, false_accept_rate);
        if (cohort_is_copy(&cohort->matrix, i, likeness[i]) ||
            (accepted && accepts(cohort, i, likeness, ENROLL_SPEECH_SECONDS, SAME_PERSON_RATE)))
            continue;
        count.trials++;
        count.accepted += accepted;
    }
    return count;
}
