#include "models/engine/takeover.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/decision/verdict.h"
#include "models/engine/model_parts.h"

/* In blocks of a quarter of a second. */
enum {
    WINDOW = 28, /* with less, true callers' scores fall among strangers' too often */
    HOP = 6,
    LEAST_OPENING = 16, /* taken on trust: hardly any decision is made on less */
    LONGEST_OPENING = 60,
    AFTER_CHANGE = 16, /* of the window that shows a change, surely the new speaker's */
};

/* The GMM's word is enough if the score is above all but this share of strangers on other lines. It
 * is strict because a stranger on the same line scores higher. */
static const double SCREEN_RATE = 1e-4;

/* It is another speaker if the score is below all but this share of true callers on other lines.
 * Each rate flags about 1% of two-minute calls whose line keeps changing. */
static const double NETWORK_CHANGE_RATE = 0.04;
static const double GMM_CHANGE_RATE = 0.0005;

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

static bool is_same(const Model *model, Likeness likeness, double false_accept_rate)
{
    return likeness.score >
           calibration_impostor_score(&model->calibration, likeness.seconds, false_accept_rate);
}

static bool is_another(const Model *model, Likeness likeness)
{
    const double rate = model_has_network(model) ? NETWORK_CHANGE_RATE : GMM_CHANGE_RATE;
    return likeness.score < calibration_target_score(&model->calibration, likeness.seconds, rate);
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
        all.count < blocks_before(all, takeover->checked_end) + HOP)
        return true;
    const Blocks opening = blocks_first(all, MIN(trusted, LONGEST_OPENING));
    const Blocks window = blocks_last(all, WINDOW);
    Likeness likeness;
    takeover->checked_end = window.items[WINDOW - 1]->position + 1;
    if (!compare(takeover, model, true, opening, window, &likeness, error) ||
        (!is_same(model, likeness, SCREEN_RATE) && model_has_network(model) &&
         !compare(takeover, model, false, opening, window, &likeness, error)))
        return false;
    if (is_another(model, likeness))
        *change = window.items[WINDOW - AFTER_CHANGE]->position;
    else if (is_same(model, likeness, DEFAULT_FALSE_ACCEPT_RATE))
        takeover->trusted_end = window.items[2 * HOP]->position; /* a new voice may begin later */
    return true;
}
