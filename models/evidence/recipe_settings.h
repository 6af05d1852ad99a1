/* Everything that decides how a model is built and run. docs/recipes.md describes each setting. */
#pragma once

#include "common/settings/setting.h"
#include "models/speech/features/config.h"

enum {
    RECIPE_NAME_BYTES = 64,
    RECIPE_MAX_BYTES = 65536,
    HELD_OUT_MAX = 1000,
    UBMS_MAX = 2,
    VIEW_DIMENSIONS = 20, /* what each UBM of a split by treatment sees */
    DIRECTIONS_MAX = 512,
    NEIGHBOURS_MAX = 1000,
    TOTALS_MAX_VALUES = 65536,     /* one UBM's Gaussians times the stride of a frame */
    SUPERVECTOR_MAX_VALUES = 32768 /* with its sketch */
};

enum {
    UBMS_SHARED,
    UBMS_BY_SEX,
    UBMS_BY_TREATMENT
};
enum {
    KEYS_SUM,
    KEYS_PSO,
    KEYS_PSO_CORRELATION,
    KEYS_DISCRIMINANT
};
enum {
    SCORER_LIKELIHOOD,
    SCORER_SUPERVECTOR
};

typedef struct {
    char name[RECIPE_NAME_BYTES];
    FrontEndConfig front_end;
    struct {
        size_t gaussians;
        unsigned split;
        size_t dimensions; /* the leading features that it sees; 0 for all */
        size_t frames;
        double simulated_share;
        size_t iterations;
        double variance_floor;
    } ubm;
    struct {
        unsigned keys;
        size_t key_count;
        size_t width;
        size_t top;
        double softening;
        size_t refit_iterations;
    } search;
    struct {
        unsigned method;
        double relevance;
        size_t cohort;
    } scorer;
    struct {
        double floor_db;
        size_t copies;
        size_t pieces;
        size_t values_per_gaussian;
        size_t nuisance_directions;
        double session_share;
        size_t voice_directions;
        double sketch_share;
        size_t neighbours;
    } supervector;
    size_t held_out_speakers;
} Recipe;

/* A stored model that predates a setting takes its default, so defaults never change. */
extern const Setting RECIPE_SETTINGS[];
