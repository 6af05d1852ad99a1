/* A scorer is the analyser that compares speech with voiceprints, and makes them. A recipe names
 * one. It has three kinds of data: a model's immutable `parameters`, a voiceprint's immutable
 * `view`, and a call's `state`. */
#pragma once

#include <math.h>

#include "common/base/sex.h"
#include "models/evidence/analyser.h"
#include "models/evidence/recipe.h"

enum {
    PROFILE_MAX_BYTES = 1024
};

/* The measures by which an enrollment is judged familiar. Neither depends much on its length. */
typedef struct {
    Span shares;      /* for each Gaussian, the root of its share of the speech; may be empty */
    float noise;      /* their sum of squared errors, from the choice of words */
    float steadiness; /* how alike two halves of the speech sound */
} Profile;

typedef struct Scorer Scorer;

/* The parts of a model that a scorer builds on. They outlive its parameters. */
typedef struct {
    const Recipe *recipe;
    const FrontEndPlan *plan;
    Ubm *const *ubms;
    size_t ubm_count;
    const Scorer *inner; /* for a scorer that wraps another */
    const void *inner_parameters;
} ScorerBase;

typedef struct {
    const void *const *claims; /* views, scored as the frames go by; they outlive the state */
    size_t claim_count;
    bool will_enroll;
    bool will_match;
    bool hears_all; /* otherwise a costly scorer may stop once more speech would add little */
    Sex sex;
    size_t search_width; /* 0 for the recipe's */

    /* May be NULL. A state that outlives this one, and is given each frame before it. A scorer may
     * then reuse its work. */
    const void *leader;
} ScorerOptions;

struct Scorer {
    /* Reads the scorer's section of a model, and returns the parameters. */
    void *(*read)(ScorerBase base, Reader *reader, Error *error);
    void (*free)(void *parameters);

    /* Checks a voiceprint's payload and returns its view: one allocation of `*view_bytes`. That may
     * be moved, and may point into the payload, which outlives it and is followed by 64 readable
     * bytes. */
    void *(*view)(const void *parameters, Reader *payload, size_t *view_bytes, Error *error);

    /* Returns a call's state, which `analyser` feeds and frees. */
    void *(*start)(const void *parameters, const ScorerOptions *options, Error *error);
    Analyser analyser;

    /* These three answer as of the latest look, which had at least one frame. `match` may
     * approximate the normalised score, as may `score` for a view that is not among the claims. */
    Score (*score)(const void *state, const void *view);
    double (*match)(const void *state, const void *view);

    /* Scores one voiceprint against others, symmetrically and on the scale of calls' scores. NULL
     * in a scorer that cannot. */
    void (*compare)(const void *parameters, const void *view, const void *const *others,
                    size_t count, float *scores);

    /* Writes the payload of a voiceprint of the speech, added to the view `previous` if any. */
    bool (*enroll)(const void *state, const void *previous, Writer *payload, Error *error);

    Profile (*profile)(const void *view); /* NULL in a scorer that keeps none */
};

/* In a voiceprint, a call counts for the square root of its seconds, up to a minute: past that its
 * line matters more than its length. The weight of earlier calls is capped, so that a new one is
 * never lost in rounding and the voiceprint follows an ageing voice. */
#define MOST_EARLIER_WEIGHT 60.0F

static inline float scorer_call_weight(double speech_seconds)
{
    return (float)sqrt(fmin(speech_seconds, 60));
}

static inline SearchSettings scorer_search(const Recipe *recipe, size_t width)
{
    SearchSettings search = recipe_search(recipe);
    search.width = width ? width : search.width;
    return search;
}
