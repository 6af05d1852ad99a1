#include "models/train/model/split.h"

#include "common/base/memory.h"

enum {
    LEAST_SPEAKERS = 4,
    HELD_OUT_PART = 5
};

/* Moves up to `wanted` speakers of one sex from the end of the training set into the held-out one,
 * which grows backwards to meet it. */
static void hold_out(Training *training, Sex sex, size_t wanted)
{
    Speakers *kept = &training->speakers;
    for (size_t place = kept->count; wanted > 0 && place-- > 0;) {
        if (training_speaker(training, place)->sex != sex)
            continue;
        const size_t number = kept->numbers[place];
        kept->numbers[place] = kept->numbers[--kept->count];
        kept->numbers[kept->count] = number;
        training->held_out = (Speakers){kept->numbers + kept->count, training->held_out.count + 1};
        wanted--;
    }
}

bool split_speakers(Training *training, Error *error)
{
    const size_t count = training->corpus->speaker_count;
    if (count < LEAST_SPEAKERS)
        return error_set(error, "training needs at least %d speakers, and there are %zu",
                         LEAST_SPEAKERS, count);
    training->speakers = (Speakers){memory_new(count, sizeof(size_t), error), count};
    if (!training->speakers.numbers)
        return false;
    Rng rng = training_rng(training, DRAW_SPEAKERS, 0);
    rng_permutation(&rng, training->speakers.numbers, count);

    size_t by_sex[SEX_MALE + 1] = {0};
    for (size_t s = 0; s < count; s++)
        by_sex[training->corpus->speakers[s].sex]++;
    /* Impostors must share a sex, so those of known sex come first, and never one alone. */
    const size_t wanted = MAX(MIN(training->recipe->held_out_speakers, count / HELD_OUT_PART), 2);
    for (Sex sex = SEX_FEMALE; sex <= SEX_MALE; sex++) {
        const size_t share = MIN(wanted / 2, by_sex[sex] / 3);
        hold_out(training, sex, share >= 2 ? share : 0);
    }
    if (training->held_out.count + 2 <= wanted && by_sex[SEX_UNKNOWN] >= LEAST_SPEAKERS)
        hold_out(training, SEX_UNKNOWN,
                 MIN(wanted - training->held_out.count, by_sex[SEX_UNKNOWN] / 2));
    for (Sex sex = SEX_UNKNOWN; sex <= SEX_MALE && training->held_out.count == 0; sex++)
        hold_out(training, sex, by_sex[sex] >= 2 ? 2 : 0);
    return true;
}
