/* The features of a frame, in order, and their names: "cep1-12 d.cep1-12 dd.cep3 energy pitch". */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

enum {
    FEATURES_MAX = 128,
    CEPSTRA_MAX = 64,
    FEATURE_TEXT_BYTES = 12 * FEATURES_MAX
};

typedef enum {
    SOURCE_CEPSTRUM, /* "cep0" up: the cosine transform of the log bands */
    SOURCE_LPCC,     /* "lpcc1" up: the cepstrum of the linear predictor */
    SOURCE_ENERGY,   /* "energy": the frame's log power */
    SOURCE_PITCH,    /* "pitch": the log fundamental frequency */
    SOURCE_VOICING,  /* "voicing": how periodic the frame is */
    SOURCE_KINDS,
} SourceKind;

typedef struct {
    SourceKind kind;
    unsigned number;
    unsigned derivative; /* 1 is the delta, "d.", and 2 the double delta, "dd." */
} Feature;

typedef struct {
    Feature items[FEATURES_MAX];
    size_t count;
} FeatureList;

/* Pitch and voicing belong to the speaker and not to the line, so they are never normalised. */
static inline bool feature_is_spectral(Feature feature)
{
    return feature.kind < SOURCE_PITCH;
}

/* Appends the features that `text` names, apart by spaces or commas. */
MUST_CHECK bool feature_list_parse(FeatureList *list, const char *text, Error *error);

/* Names the features, apart by spaces, with runs as ranges. */
void feature_list_format(const FeatureList *list, char text[FEATURE_TEXT_BYTES]);
