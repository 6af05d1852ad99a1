#include "models/engine/takeover.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/decision/verdict.h"
#include "models/engine/model_parts.h"

/* In blocks of a quarter of a second. */
enum {
    WINDOW = TAKEOVER_WINDOW_BLOCKS,
    HOP = 6,
    LEAST_OPENING = 16, /* taken on trust: hardly any decision is made on less */
    LONGEST_OPENING = 60,
    AFTER_CHANGE = 16, /* of the window that shows a change, surely the new speaker's */
};

/* GMM scores, in deviations of the cohort. Few strangers reach the first, even on the same line, so
 * it needs no second opinion. A speaker on a steady line seldom falls below the second. */
static const double SURE_SCORE = 3;
static const double STEADY_SCORE = 2.5;

/* It is another speaker if the score is below all but this share of true callers on other lines. A
 * call gets one window's length at the laxer rate, from when it first turns unsteady. If the
 * speaker is still the same after that, the line is one that changes, and there will be more such
 * tests. */
typedef struct {
    double first, later;
} Rates;
static const Rates NETWORK_CHANGE_RATES = {0.08, 0.007};
static const Rates GMM_CHANGE_RATES = {0.001, 0.0002};

typedef struct {
    double score;   /* NAN if either side has no frames */
    double seconds; /* of the shorter side */
} Likeness;

void takeover_clear(Takeover *takeover)
{
    for (size_t i = 0; i < COUNT_OF(takeover->openings); i++)
        excerpt_clear(&takeover->openings[i].excerpt);
    *takeover = (Takeover){0};
}

/* The opening's voiceprint is made again each time that it has grown by half. */
static bool compare(Takeover *takeover, const Model *model, bool gmm_only, Blocks opening,
                    Blocks window, Likeness *likeness, Error *error)
{
    Excerpt *reference = &takeover->openings[!gmm_only].excerpt, latest = {0};
    size_t *made_of = &takeover->openings[!gmm_only].blocks;
    if (opening.count > *made_of && opening.count >= MIN(*made_of * 3 / 2, LONGEST_OPENING)) {
        *made_of = opening.count;
        if (!excerpt_make(reference, model, opening, (ExcerptOptions){true, gmm_only}, error))
            return false;
    }
    const bool made =
        excerpt_make(&latest, model, window, (ExcerptOptions){false, gmm_only}, error);
    likeness->score =
        made && latest.state && reference->view ? excerpt_score(&latest, reference->view) : NAN;
    likeness->seconds = MAX(MIN(latest.seconds, reference->seconds), VERIFY_SPEECH_SECONDS);
    excerpt_clear(&latest);
    return made;
}

static bool is_same(const Model *model, Likeness likeness)
{
    return likeness.score > calibration_impostor_score(&model->calibration, likeness.seconds,
                                                       DEFAULT_FALSE_ACCEPT_RATE);
}

static bool is_another(const Model *model, Likeness likeness, bool first)
{
    const Rates rates = model_has_network(model) ? NETWORK_CHANGE_RATES : GMM_CHANGE_RATES;
    return likeness.score < calibration_target_score(&model->calibration, likeness.seconds,
                                                     first ? rates.first : rates.later);
}

/* With no opening left, a far louder voice has come since it was taken. */
static size_t take_opening(Takeover *takeover, const CallerSpeech *speech, Blocks all)
{
    const size_t change =
        takeover->opened_loud ? blocks_last(all, LEAST_OPENING).items[0]->position : 0;
    takeover_clear(takeover);
    if (!change && all.count >= LEAST_OPENING) {
        takeover->trusted_end = all.items[LEAST_OPENING - 1]->position + 1;
        takeover->opened_loud = !caller_speech_is_faint(speech);
    }
    return change;
}

bool takeover_check(Takeover *takeover, const Model *model, CallerSpeech *speech, size_t *change,
                    Error *error)
{
    const Blocks all = caller_speech_audible(speech);
    const size_t trusted = blocks_before(all, takeover->trusted_end);
    *change = trusted < LEAST_OPENING / 2 && all.count ? take_opening(takeover, speech, all) : 0;
    if (trusted < LEAST_OPENING / 2 || all.count < trusted + WINDOW ||
        all.count <
            blocks_before(all, takeover->checked_end) + (takeover->confirmed ? 2U : 1U) * HOP)
        return true;
    const Blocks opening = blocks_first(all, MIN(trusted, LONGEST_OPENING));
    const Blocks window = blocks_last(all, WINDOW);
    Likeness likeness;
    takeover->checked_end = window.items[WINDOW - 1]->position + 1;
    if (!compare(takeover, model, true, opening, window, &likeness, error))
        return false;
    if (!takeover->unsteady_end && likeness.score < STEADY_SCORE)
        takeover->unsteady_end = takeover->checked_end;
    const bool sure = likeness.score > SURE_SCORE;
    const bool confirms = !sure && model_has_network(model);
    if (confirms && !compare(takeover, model, false, opening, window, &likeness, error))
        return false;
    const bool same = sure || is_same(model, likeness);
    const bool first =
        !takeover->unsteady_end || window.items[0]->position <= takeover->unsteady_end;
    takeover->confirmed = confirms && same;
    if (same)
        takeover->trusted_end = window.items[2 * HOP]->position; /* a new voice may begin later */
    else if (is_another(model, likeness, first))
        *change = window.items[WINDOW - AFTER_CHANGE]->position;
    return true;
}
