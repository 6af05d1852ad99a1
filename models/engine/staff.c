#include "models/engine/staff.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/engine/excerpt.h"
#include "models/engine/model_parts.h"
#include "models/speech/caller/diarisation.h"

enum {
    LEAST_BLOCKS = 6, /* that are scored */
    SCORED_BLOCKS = 96,
    MOST_ROUNDS = 4, /* each finds one voice, or more of it */
};

/* Of callers who match some voice of the list, whatever its length. */
static const double FALSE_MATCH_RATE = 0.01;

/* Where a recording plainly has two sources, one of them is likely to be staff. */
static const double PLAIN_SEPARATION = 0.75;
static const double PLAIN_FALSE_MATCH_RATE = 0.05;

typedef struct {
    Staff staff;
    const StaffContext *context;
    bool whole_is_scored; /* the context's state still holds exactly the speech that is left */
    double rate;
} Search;

/* By how much the speech exceeds the threshold of the closest of `count` voices of one model. */
static double excess_over(const Search *search, const StaffVoice *voices, size_t count,
                          const void *state, double seconds)
{
    const Model *model = voices->model;
    const Voiceprint *closest = voices->voiceprint;
    double best = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        const double score = model->scorer->match(state, voiceprint_view(voices[i].voiceprint));
        closest = score > best ? voices[i].voiceprint : closest;
        best = fmax(best, score);
    }
    for (size_t c = 0; model == search->context->model && c < search->context->claim_count; c++)
        if (model->scorer->match(state, search->context->claims[c]) > best)
            return -INFINITY;
    return best - voiceprint_margin(model, closest) -
           calibration_impostor_score(&model->calibration, MAX(seconds, VERIFY_SPEECH_SECONDS),
                                      search->rate / (double)search->staff.count);
}

/* Positive if the blocks are a staff voice. */
static bool find_excess(const Search *search, Blocks blocks, bool whole, double *excess,
                        Error *error)
{
    const StaffContext *context = search->context;
    const StaffVoice *voices = search->staff.voices, *const end = voices + search->staff.count;
    Excerpt excerpt = {0};
    bool scored = true;
    *excess = -INFINITY;
    for (size_t count; scored && blocks.count >= LEAST_BLOCKS && voices < end; voices += count) {
        for (count = 1; voices + count < end && voices[count].model == voices->model;)
            count++;
        if (whole && search->whole_is_scored && voices->model == context->model)
            *excess = fmax(*excess, excess_over(search, voices, count, context->scorer_state,
                                                context->speech_seconds));
        else if ((scored =
                      excerpt_make(&excerpt, voices->model, blocks_first(blocks, SCORED_BLOCKS),
                                   (ExcerptOptions){0}, error)) &&
                 excerpt.state)
            *excess =
                fmax(*excess, excess_over(search, voices, count, excerpt.state, excerpt.seconds));
    }
    excerpt_clear(&excerpt);
    return scored;
}

/* Gives the side that is most like the staff, or else all of the blocks if they are; or none. */
static bool find_staff(const Search *search, Blocks blocks, bool may_split, Split *split,
                       Blocks *found, Error *error)
{
    double excess[2] = {-INFINITY, -INFINITY};
    if (!diarise(search->context->model->plan->gate, blocks, split, error))
        return false;
    Search of_side = *search;
    of_side.rate = split->separation > PLAIN_SEPARATION ? PLAIN_FALSE_MATCH_RATE : search->rate;
    for (size_t side = 0; side < 2; side++)
        if (may_split && split->separation >= DIARISATION_USUAL_SEPARATION &&
            !find_excess(&of_side, split->sides[side], false, &excess[side], error))
            return false;
    *found = split->sides[excess[1] > excess[0]];
    if (fmax(excess[0], excess[1]) > 0)
        return true;
    if (!find_excess(search, blocks, true, &excess[0], error))
        return false;
    *found = excess[0] > 0 ? blocks : (Blocks){0};
    return true;
}

bool staff_leave_out(Staff staff, const StaffContext *context, CallerSpeech *speech, bool *heard,
                     Error *error)
{
    const size_t recordings = caller_speech_recordings(speech);
    Search search = {staff, context, context->scorer_state && recordings == 1, FALSE_MATCH_RATE};
    for (size_t recording = 0; staff.count > 0 && recording < recordings; recording++) {
        for (int round = 1; round <= MOST_ROUNDS; round++) {
            Split split;
            Blocks found;
            if (!find_staff(&search, caller_speech_recording(speech, recording),
                            round < MOST_ROUNDS, &split, &found, error))
                return false;
            if (found.count == 0)
                break;
            caller_speech_leave_out_turns(speech, found);
            search.whole_is_scored = false;
            *heard = true;
        }
    }
    return true;
}
