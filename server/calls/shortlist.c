#include "server/calls/shortlist.h"

bool shortlist_init(Shortlist *shortlist, size_t capacity, Arena *arena, Error *error)
{
    *shortlist = (Shortlist){.capacity = capacity};
    return (shortlist->speakers = arena_take(arena, capacity, sizeof(Shortlisted), error)) &&
           (shortlist->scores = arena_take(arena, capacity, sizeof(float), error));
}

/* Of n entries in random order only about capacity * ln(n / capacity) get here, so a heap would
 * save little. */
static void admit(Shortlist *shortlist, IndexedSpeaker speaker, float score)
{
    const size_t place =
        shortlist->count < shortlist->capacity ? shortlist->count++ : shortlist->lowest;
    Shortlisted *listed = &shortlist->speakers[place];
    snprintf(listed->id.text, sizeof listed->id.text, "%s", speaker.id);
    listed->revision = speaker.revision;
    shortlist->scores[place] = score;
    if (shortlist->count < shortlist->capacity)
        return;
    size_t lowest = place;
    for (size_t i = 0; i < shortlist->count; i++) {
        if (shortlist->scores[i] < score) {
            score = shortlist->scores[i];
            lowest = i;
        }
    }
    shortlist->lowest = lowest;
}

void shortlist_scan(Shortlist *shortlist, const IndexBlock *block, const Call *call)
{
    float scores[INDEX_BLOCK_ENTRIES];
    index_table_score(block->table, call, scores);
    for (size_t i = 0; i < block->count; i++)
        if (shortlist->count < shortlist->capacity ||
            scores[i] > shortlist->scores[shortlist->lowest])
            admit(shortlist, block->speakers[i], scores[i]);
}
