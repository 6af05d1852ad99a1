#include "models/train/eval/people.h"

#include <string.h>

#include "common/base/memory.h"

/* While people are being joined, of_id is a forest whose roots stand for them. */
static uint32_t find_root(uint32_t *parents, uint32_t id)
{
    while (parents[id] != id)
        id = parents[id] = parents[parents[id]];
    return id;
}

static void join(uint32_t *parents, uint32_t a, uint32_t b)
{
    const uint32_t root_a = find_root(parents, a);
    const uint32_t root_b = find_root(parents, b);
    parents[MAX(root_a, root_b)] = MIN(root_a, root_b);
}

static bool names_both(const ScoreRow *row)
{
    return row->id != NO_NUMBER && row->test != NO_NUMBER;
}

/* Leaves in of_test an id for which each recording is a target. */
static void join_by_targets(const Scores *scores, People *people)
{
    for (const ScoreRow *row = scores->rows; row < scores->rows + scores->count; row++) {
        if (!row->target || !names_both(row))
            continue;
        if (people->of_test[row->test] != NO_NUMBER)
            join(people->of_id, row->id, people->of_test[row->test]);
        people->of_test[row->test] = row->id;
    }
}

/* Gives each id the lowest id with its stem. `firsts` has room for one for each id. */
static bool find_stems(const Names *ids, uint32_t *stems, uint32_t *firsts, Error *error)
{
    Names seen = {0};
    bool found = true;
    for (uint32_t id = 0; found && id < ids->count; id++) {
        const char *text = ids->texts[id];
        size_t length = strlen(text);
        while (length > 0 && !strchr("-_", text[length - 1]))
            length--;
        const size_t known = seen.count;
        size_t stem = 0;
        found = names_add_format(&seen, &stem, error, "%.*s", length ? (int)length : -1, text);
        if (stem == known)
            firsts[stem] = id;
        stems[id] = firsts[stem];
    }
    names_clear(&seen);
    return found;
}

/* Whether some impostor trial could test the stems, and none is between ids with one stem. */
static bool stems_hold(const Scores *scores, const People *people, const uint32_t *stems)
{
    bool tested = false;
    for (const ScoreRow *row = scores->rows; row < scores->rows + scores->count; row++) {
        if (row->target || !names_both(row) || people->of_test[row->test] == NO_NUMBER)
            continue;
        if (stems[row->id] == stems[people->of_test[row->test]])
            return false;
        tested = true;
    }
    return tested;
}

static bool join_by_stems(const Scores *scores, People *people, Error *error)
{
    const size_t count = scores->ids.count;
    uint32_t *stems = memory_new(2 * count, sizeof *stems, error);
    const bool found = stems && find_stems(&scores->ids, stems, stems + count, error);
    if (found && stems_hold(scores, people, stems))
        for (uint32_t id = 0; id < count; id++)
            join(people->of_id, id, stems[id]);
    free(stems);
    return found;
}

/* A parent is always below its child, so it has its number first. */
static void number_people(const Scores *scores, People *people)
{
    uint32_t *of_id = people->of_id;
    for (uint32_t id = 0; id < scores->ids.count; id++)
        of_id[id] = of_id[id] == id ? (uint32_t)people->count++ : of_id[of_id[id]];
    for (uint32_t *test = people->of_test; test < people->of_test + scores->tests.count; test++)
        *test = *test == NO_NUMBER ? (uint32_t)people->count++ : of_id[*test];
}

bool people_find(const Scores *scores, People *people, Error *error)
{
    *people = (People){memory_new(scores->ids.count, sizeof(uint32_t), error),
                       memory_new(scores->tests.count, sizeof(uint32_t), error), 0};
    if (!people->of_id || !people->of_test)
        return false;
    for (uint32_t id = 0; id < scores->ids.count; id++)
        people->of_id[id] = id;
    for (size_t test = 0; test < scores->tests.count; test++)
        people->of_test[test] = NO_NUMBER;
    join_by_targets(scores, people);
    if (!join_by_stems(scores, people, error))
        return false;
    number_people(scores, people);
    return true;
}

void people_clear(People *people)
{
    free(people->of_id);
    free(people->of_test);
    *people = (People){0};
}
