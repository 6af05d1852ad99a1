#include "models/evidence/recipe_settings.h"

#include <string.h>

#include "models/evidence/gmm/search.h"
#include "models/evidence/gmm/sort_keys.h"
#include "models/simd/analysis.h"
#include "models/simd/offsets.h"

#define FIELD(field, ...) offsetof(Recipe, field), .rule = {.type = __VA_ARGS__}
#define COUNT(field, least, most) FIELD(field, VALUE_COUNT, least, most)
#define REAL(field, least, most) FIELD(field, VALUE_NUMBER, least, most)
#define CHOICE(field, choices) FIELD(field, VALUE_CHOICE, .words = (choices))

static bool parse_name(void *field, const char *text, Error *error)
{
    const size_t length = strlen(text);
    if (length == 0 || length >= RECIPE_NAME_BYTES ||
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") < length)
        return error_set(error, "use 1 to %d letters, digits, dots, dashes and underscores",
                         RECIPE_NAME_BYTES - 1);
    memcpy(field, text, length + 1);
    return true;
}

static bool parse_features(void *field, const char *text, Error *error)
{
    return feature_list_parse(field, text, error);
}

const Setting RECIPE_SETTINGS[] = {
    {"recipe.name", "custom", offsetof(Recipe, name), .parse = parse_name},

    {"front_end.features", "cep1-12 d.cep1-12 dd.cep1-12", offsetof(Recipe, front_end.features),
     .parse = parse_features, .repeats = true},
    {"front_end.frame_ms", "30", COUNT(front_end.frame_ms, 10, FRAME_MAX_MS)},
    {"front_end.hop_ms", "15", COUNT(front_end.hop_ms, 5, 32)},
    {"front_end.pre_emphasis", "0.97", REAL(front_end.pre_emphasis, 0, 1)},
    {"front_end.bands", "24", COUNT(front_end.bands, 2, BANDS_MAX)},
    {"front_end.band_scale", "mel", CHOICE(front_end.band_scale, "mel|linear")},
    {"front_end.low_hz", "200", REAL(front_end.low_hz, 0, 4000)},
    {"front_end.high_hz", "3700", REAL(front_end.high_hz, 0, 4000)},
    {"front_end.lpc_order", "12", COUNT(front_end.lpc_order, 1, LPC_MAX_ORDER)},
    {"front_end.rasta_pole", "0.98", REAL(front_end.rasta_pole, 0, 0.999)},
    {"front_end.delta_frames", "2", COUNT(front_end.delta_frames, 1, DELTA_MAX_FRAMES)},
    {"front_end.normalise", "variance", CHOICE(front_end.normalise, "none|mean|variance")},
    {"front_end.warm_up_ms", "6000", COUNT(front_end.warm_up_ms, 100, 10000)},
    {"front_end.detector", "bi-gaussian", CHOICE(front_end.detector, "bi-gaussian|loudness")},
    {"front_end.loudness_range_db", "30", REAL(front_end.loudness_range_db, 5, 90)},
    {"front_end.noise_margin_db", "0", REAL(front_end.noise_margin_db, 0, 30)},

    {"ubm.gaussians", "1024", COUNT(ubm.gaussians, LANES, GMM_MAX_GAUSSIANS)},
    {"ubm.split", "by-sex", CHOICE(ubm.split, "shared|by-sex|by-treatment")},
    {"ubm.dimensions", "0", COUNT(ubm.dimensions, 0, GMM_MAX_DIMENSIONS)},
    {"ubm.frames", "400000", COUNT(ubm.frames, 1000, 50000000)},
    {"ubm.simulated_share", "0", REAL(ubm.simulated_share, 0, 1)},
    {"ubm.iterations", "100", COUNT(ubm.iterations, 1, 1000)},
    {"ubm.variance_floor", "0.01", REAL(ubm.variance_floor, 1e-4, 1)},

    {"search.keys", "pso", CHOICE(search.keys, "sum|pso|pso-correlation|discriminant")},
    {"search.key_count", "1", COUNT(search.key_count, 1, SORT_KEYS_MAX)},
    {"search.width", "128", COUNT(search.width, 1, GMM_MAX_GAUSSIANS)},
    {"search.top", "5", COUNT(search.top, 1, TOP_MAX)},
    {"search.softening", "0", REAL(search.softening, 0, 1)},
    {"search.refit_iterations", "0", COUNT(search.refit_iterations, 0, 100)},

    {"scorer.method", "likelihood", CHOICE(scorer.method, "likelihood|supervector")},
    {"scorer.relevance", "16", REAL(scorer.relevance, 0.1, 1000)},
    {"scorer.cohort", "86", COUNT(scorer.cohort, 2, 10000)},

    {"supervector.floor_db", "18", REAL(supervector.floor_db, 0, 60)},
    {"supervector.copies", "5", COUNT(supervector.copies, 2, 100)},
    {"supervector.pieces", "30000", COUNT(supervector.pieces, 1000, 1000000)},
    {"supervector.values_per_gaussian", "16",
     COUNT(supervector.values_per_gaussian, 2, FEATURES_MAX)},
    {"supervector.nuisance_directions", "120",
     COUNT(supervector.nuisance_directions, 1, DIRECTIONS_MAX)},
    {"supervector.session_share", "0.15", REAL(supervector.session_share, 0, 10)},
    {"supervector.voice_directions", "192", COUNT(supervector.voice_directions, 1, DIRECTIONS_MAX)},
    {"supervector.sketch_share", "0.08", REAL(supervector.sketch_share, 0.01, 1)},
    {"supervector.neighbours", "100", COUNT(supervector.neighbours, 2, NEIGHBOURS_MAX)},

    {"calibration.held_out_speakers", "120", COUNT(held_out_speakers, 2, HELD_OUT_MAX)},
    {0},
};
