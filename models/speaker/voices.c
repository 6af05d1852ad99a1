#include "models/speaker/voices.h"

#include <math.h>

#include "models/base/memory.h"
#include "models/speaker/model_parts.h"

/* Few enough pieces that every way to part them can be tried. */
enum {
    PIECES = 14,
    LEAST_SIDE = 3,
    ALL_PIECES = (1 << PIECES) - 1
};

/* Some pieces, both as a call and as a voiceprint. */
typedef struct {
    Tally *tally;
    Voiceprint *voiceprint;
} Voice;

static void add_piece(const Model *model, const Excerpt *excerpt, size_t piece, Tally *tally)
{
    const size_t end = excerpt_frames(excerpt) * (piece + 1) / PIECES;
    for (size_t first = excerpt_frames(excerpt) * piece / PIECES; first < end; first += LANES) {
        float rows[LANES * FEATURES_MAX];
        const Frames frames = {rows, MIN(LANES, end - first)};
        excerpt_read(excerpt, first, frames.count, rows);
        model->scorer->add(tally, frames);
    }
}

/* `pieces` has a bit for each. */
static bool voice_init(Voice *voice, const Model *model, const Excerpt *excerpt, unsigned pieces,
                       Error *error)
{
    const CallOptions options = {.will_enroll = true, .will_match = true};
    voice->tally = model->scorer->tally_new(model, &options, error);
    if (!voice->tally)
        return false;
    for (size_t piece = 0; piece < PIECES; piece++)
        if (pieces >> piece & 1)
            add_piece(model, excerpt, piece, voice->tally);
    model->scorer->look(voice->tally);
    voice->voiceprint = voiceprint_from_tally(model, voice->tally, 0, NULL, error);
    return voice->voiceprint != NULL;
}

static double likeness(const Model *model, const Voice *a, const Voice *b)
{
    return (model->scorer->match(a->tally, b->voiceprint) +
            model->scorer->match(b->tally, a->voiceprint)) /
           2;
}

static double sum_across(double scores[PIECES][PIECES], unsigned side)
{
    double sum = 0;
    for (unsigned in = side; in; in &= in - 1)
        for (unsigned out = ALL_PIECES & ~side; out; out &= out - 1)
            sum += scores[__builtin_ctz(in)][__builtin_ctz(out)];
    return sum;
}

/* The side whose scores against the other fall furthest below the mean, in standard errors. */
static unsigned least_alike_side(const Model *model, const Voice *pieces)
{
    double scores[PIECES][PIECES] = {0};
    double mean = 0;
    for (size_t i = 0; i < PIECES; i++) {
        for (size_t j = 0; j < i; j++) {
            scores[i][j] = scores[j][i] = likeness(model, &pieces[i], &pieces[j]);
            mean += 2 * scores[i][j] / (PIECES * (PIECES - 1));
        }
    }
    unsigned best = ALL_PIECES >> PIECES / 2;
    double lowest = INFINITY;
    for (unsigned side = 1; side <= ALL_PIECES / 2; side++) {
        const int size = __builtin_popcount(side);
        if (MIN(size, PIECES - size) < LEAST_SIDE)
            continue;
        const double pairs = size * (PIECES - size);
        const double shortfall = (sum_across(scores, side) - pairs * mean) / sqrt(pairs);
        if (shortfall < lowest) {
            lowest = shortfall;
            best = side;
        }
    }
    return best;
}

static bool score_sides(const Model *model, const Excerpt *excerpt, Voice *voices, double *score,
                        Error *error)
{
    for (size_t piece = 0; piece < PIECES; piece++)
        if (!voice_init(&voices[piece], model, excerpt, 1U << piece, error))
            return false;
    const unsigned side = least_alike_side(model, voices);
    if (!voice_init(&voices[PIECES], model, excerpt, side, error) ||
        !voice_init(&voices[PIECES + 1], model, excerpt, ALL_PIECES & ~side, error))
        return false;
    *score = likeness(model, &voices[PIECES], &voices[PIECES + 1]);
    return true;
}

bool voices_score(const Model *model, const Excerpt *excerpt, double *score, Error *error)
{
    Voice voices[PIECES + 2] = {0};
    const bool scored = score_sides(model, excerpt, voices, score, error);
    for (size_t i = 0; i < COUNT_OF(voices); i++) {
        voiceprint_free(voices[i].voiceprint);
        if (voices[i].tally)
            model->scorer->tally_free(voices[i].tally);
    }
    return scored;
}
