#include "models/engine/second_voice.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/engine/excerpt.h"
#include "models/engine/model_parts.h"
#include "models/speech/caller/diarisation.h"
#include "models/speech/caller/level.h"

enum {
    LEAST_BLOCKS = 32,  /* of a recording that is checked */
    SCORED_BLOCKS = 40, /* of each side */
    LEAST_GREETING_BLOCKS = 8,
    LEAST_SWITCHES = 3, /* of side, that show turns */
    MOST_ROUNDS = 4,
};

/* What cannot be the caller. */
static const double BRIEF_SHARE = 1.0 / 6;
static const double GREETING_SHARE = 1.0 / 3;
static const float QUIETER_DB = 9;

/* The log odds of two voices are this weight times the separation above its even point, less the
 * scorer's log likelihood ratio of one. A network's ratio needs little help. */
typedef struct {
    double weight, even;
} SeparationOdds;
static const SeparationOdds GMM_ODDS = {50, 0.73};
static const SeparationOdds NETWORK_ODDS = {10, 0.3};

/* Leaving out a little of the caller by mistake costs far less than refusing them. */
static const double ODDS_TO_LEAVE_OUT = -2;

/* One speaker's clips, or a change of handset, also split well, but do not take turns. */
static const double ODDS_WITHOUT_TURNS = 6; /* to refuse, in place of 0 */

static bool weigh_sides(const Model *model, const Split *split, double *odds, Error *error)
{
    *odds = -INFINITY;
    if (split->separation < DIARISATION_USUAL_SEPARATION)
        return true;
    const SeparationOdds prior = model_has_network(model) ? NETWORK_ODDS : GMM_ODDS;
    Excerpt larger = {0}, smaller = {0};
    const bool scored = excerpt_make(&larger, model, blocks_first(split->sides[0], SCORED_BLOCKS),
                                     (ExcerptOptions){.reference = true}, error) &&
                        excerpt_make(&smaller, model, blocks_first(split->sides[1], SCORED_BLOCKS),
                                     (ExcerptOptions){0}, error);
    if (scored && larger.view && smaller.state)
        *odds = prior.weight * (split->separation - prior.even) -
                calibration_llr(&model->calibration, excerpt_score(&smaller, larger.view),
                                MAX(smaller.seconds, VERIFY_SPEECH_SECONDS));
    excerpt_clear(&larger);
    excerpt_clear(&smaller);
    return scored;
}

/* The blocks that cannot be the caller's; none if either side could be. */
static Blocks find_other(const Split *split, bool may_greet)
{
    const Blocks larger = split->sides[0], smaller = split->sides[1];
    const Blocks opening = blocks_first(smaller, blocks_before(smaller, larger.items[0]->position));
    const double total = (double)(larger.count + smaller.count);
    const float lead_db = level_of_caller(larger) - level_of_caller(smaller);
    if (lead_db > QUIETER_DB || (double)smaller.count < BRIEF_SHARE * total)
        return smaller;
    if (may_greet && opening.count >= LEAST_GREETING_BLOCKS &&
        (double)opening.count < GREETING_SHARE * total)
        return opening;
    return lead_db < -QUIETER_DB ? larger : (Blocks){0};
}

/* A quieter voice is already left out, but not from the blocks in which its turns meet the
 * caller's. Those matter if it is not much quieter, and is heard often. */
static void trim_quiet_turns(CallerSpeech *speech)
{
    const Blocks audible = caller_speech_audible(speech);
    const SpeechBlock *quiet[DIARISATION_MAX_BLOCKS];
    size_t count = 0;
    for (size_t i = 0; i < audible.count; i++)
        if (!audible.items[i]->loud)
            quiet[count++] = audible.items[i];
    if ((double)count > BRIEF_SHARE * (double)audible.count)
        caller_speech_leave_out_turns(speech, (Blocks){quiet, count});
}

static bool check_recording(const Model *model, CallerSpeech *speech, size_t recording,
                            bool *two_voices, Error *error)
{
    bool may_greet = true;
    for (int round = 1; !*two_voices; round++) {
        const Blocks blocks = caller_speech_recording(speech, recording);
        Split split;
        double odds;
        if (blocks.count < LEAST_BLOCKS)
            break;
        if (!diarise(model->plan->gate, blocks, &split, error) ||
            !weigh_sides(model, &split, &odds, error))
            return false;
        if (odds < ODDS_TO_LEAVE_OUT)
            break;
        const Blocks other = round < MOST_ROUNDS ? find_other(&split, may_greet) : (Blocks){0};
        *two_voices =
            other.count == 0 && odds > (split.switches < LEAST_SWITCHES ? ODDS_WITHOUT_TURNS : 0);
        if (other.count == 0)
            break;
        may_greet &= other.items[0] != blocks.items[0];
        caller_speech_leave_out_turns(speech, other);
    }
    return true;
}

bool second_voice_check(const Model *model, CallerSpeech *speech, bool *two_voices, Error *error)
{
    *two_voices = false;
    for (size_t recording = 0; recording < caller_speech_recordings(speech); recording++)
        if (!check_recording(model, speech, recording, two_voices, error))
            return false;
    trim_quiet_turns(speech);
    return true;
}
