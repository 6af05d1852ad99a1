/* A way from frames of speech to scores and voiceprints. A recipe names one. */
#pragma once

#include "common/base/bytes.h"
#include "models/decision/familiarity.h"
#include "models/engine/call.h"
#include "models/speech/features/front_end.h"

/* A scorer's own running totals for one call. */
typedef struct Tally Tally;

typedef struct {
    /* Reads its section into a state that becomes `model->scorer_state`. The front end and the
     * UBMs are in place. */
    void *(*read)(const Model *model, Reader *reader, Error *error);
    void (*free)(void *state);

    /* Checks a voiceprint's payload and gives its `view`: one allocation of `*view_bytes`. That may
     * point into the payload, which outlives it and is followed by 64 readable bytes. */
    void *(*view)(const Model *model, Reader *payload, size_t *view_bytes, Error *error);

    /* `options->claims` outlives the tally. */
    Tally *(*tally_new)(const Model *model, const CallOptions *options, Error *error);
    void (*tally_free)(Tally *tally);

    /* Takes 1 to LANES frames, and allocates nothing. */
    void (*add)(Tally *tally, Frames frames);

    /* Sums up the frames so far, of which there is at least one, for the next two. */
    void (*look)(Tally *tally);
    Score (*score)(const Tally *tally, const Voiceprint *voiceprint);
    double (*match)(const Tally *tally, const Voiceprint *voiceprint);

    /* After a look, writes the payload of a voiceprint of the frames, added to `previous` unless
     * that is NULL. The tally was made to enroll. */
    bool (*enroll)(const Tally *tally, const Voiceprint *previous, Writer *payload, Error *error);

    /* NULL in a scorer that keeps none. */
    Profile (*profile)(const Voiceprint *voiceprint);
} Scorer;

/* What the scorer's `view` made of the voiceprint. */
const void *voiceprint_view(const Voiceprint *voiceprint);

/* Empty where the scorer keeps none. */
Profile voiceprint_profile(const Model *model, const Voiceprint *voiceprint);

/* The model's familiarity_margin for it. */
double voiceprint_margin(const Model *model, const Voiceprint *voiceprint);

/* Makes the voiceprint of a tally that has had its look, and holds `speech_seconds`. */
MUST_CHECK Voiceprint *voiceprint_from_tally(const Model *model, const Tally *tally,
                                             double speech_seconds, const Voiceprint *previous,
                                             Error *error);
