#include "server/calls/replay_check.h"

#include "common/base/memory.h"

enum {
    SAMPLED_SPEAKERS = 12, /* on each side of the claimed id */
    SEVERAL_SPEAKERS = 2,  /* one other may be the same person, or hold the same account */
    MOST_STRETCHES = 32
};

/* Stretches of the call, by the positions of its blocks. */
typedef struct {
    struct {
        size_t first, end;
    } items[MOST_STRETCHES];
    size_t count;
} Stretches;

static bool load_others(ReplayCheck *check, Db *db, const char *id, Error *error)
{
    Rows ids;
    if (!speakers_beside(db, id, SAMPLED_SPEAKERS, &ids, error) ||
        !(check->others = arena_take(&db->sql.arena, ids.count, sizeof *check->others, error)))
        return false;
    check->other_count = ids.count;
    for (size_t i = 0; i < ids.count; i++) {
        Fingerprints *other = &check->others[i];
        if (fingerprints_read(db, ids.row[i][0].text, 0, &other->items, &other->count, error))
            continue;
        if (!db->met_damage)
            return false;
        db->met_damage = false;
        other->count = 0; /* another speaker's damaged record must not fail this call */
    }
    return true;
}

static bool load_after(ReplayCheck *check, Db *db, const char *id, int64_t slot, Error *error)
{
    if (!fingerprints_read(db, id, slot, &check->stored, &check->count, error))
        return false;
    check->last_slot = slot;
    for (size_t i = 0; i < check->count; i++)
        check->last_slot = MAX(check->last_slot, check->stored[i].slot);
    return true;
}

bool replay_load(ReplayCheck *check, const CallAnalysis *analysis, Db *db, const char *id,
                 Error *error)
{
    check->count = check->other_count = 0;
    return (!check->wants_others || load_others(check, db, id, error)) &&
           (!analysis->fingerprinter || load_after(check, db, id, 0, error));
}

bool replay_load_new(ReplayCheck *check, const CallAnalysis *analysis, Db *db,
                     const SpeakerRecord *speaker, Error *error)
{
    check->count = check->other_count = 0;
    return !analysis->fingerprinter || check->last_slot == speaker->last_fingerprint ||
           load_after(check, db, speaker->id, check->last_slot, error);
}

/* A load test plays the same recordings again and again, and must cost what new calls would. */
bool replay_compare(ReplayCheck *check, const CallAnalysis *analysis, Error *error)
{
    const ReplaySearch search = {.whole = check->behind || check->thorough,
                                 .any_speed = check->thorough,
                                 .dry_run = analysis->tenant == TENANT_BENCH};
    check->behind = false;
    if (check->found || check->count == 0)
        return true;
    Span *others = memory_new(check->count, sizeof *others, error);
    if (!others)
        return false;
    const Span *own = NULL;
    size_t count = 0;
    for (size_t i = 0; i < check->count; i++)
        if (check->stored[i].slot == check->own_slot)
            own = &check->stored[i].plain;
        else
            others[count++] = check->stored[i].plain;
    const Fingerprinter *call = analysis->fingerprinter;
    const bool compared = fingerprinter_match(call, others, count, search, &check->found, error) &&
                          (!own || check->found_own ||
                           fingerprinter_match(call, own, 1, search, &check->found_own, error));
    free(others);
    return compared;
}

/* Joins it to any that it touches. The last takes in all that there is no room for. */
static void add_stretch(void *context, size_t first, size_t end)
{
    Stretches *stretches = context;
    size_t i = 0;
    while (i < MIN(stretches->count, MOST_STRETCHES - 1) &&
           (first > stretches->items[i].end || end < stretches->items[i].first))
        i++;
    const bool joins = i < stretches->count;
    stretches->items[i].first = joins ? MIN(stretches->items[i].first, first) : first;
    stretches->items[i].end = joins ? MAX(stretches->items[i].end, end) : end;
    stretches->count += !joins;
}

static bool find_repeats(const CallAnalysis *analysis, Fingerprints fingerprints, bool any_speed,
                         Stretches *repeats, Error *error)
{
    const ReplaySearch search = {true, any_speed, .on_repeat = add_stretch, .context = repeats};
    for (size_t i = 0; i < fingerprints.count; i++)
        if (!fingerprinter_match(analysis->fingerprinter, &fingerprints.items[i].plain, 1, search,
                                 &(bool){false}, error))
            return false;
    return true;
}

/* Counts, for each of the repeats, the other speakers whose calls hold most of it. */
static bool count_sharers(const ReplayCheck *check, const CallAnalysis *analysis,
                          const Stretches *repeats, size_t *sharers, Error *error)
{
    for (size_t other = 0; other < check->other_count; other++) {
        Stretches shared = {0};
        if (!find_repeats(analysis, check->others[other], false, &shared, error))
            return false;
        for (size_t r = 0; r < repeats->count; r++) {
            const size_t first = repeats->items[r].first, end = repeats->items[r].end;
            size_t blocks = 0;
            for (size_t s = 0; s < shared.count; s++)
                blocks += MAX(MIN(end, shared.items[s].end), MAX(first, shared.items[s].first)) -
                          MAX(first, shared.items[s].first);
            sharers[r] += 2 * blocks > end - first;
        }
    }
    return true;
}

bool replay_explain(ReplayCheck *check, CallAnalysis *analysis, const ModelSession *session,
                    const Voiceprint *claimed, bool *again, Error *error)
{
    Stretches repeats = {0};
    size_t sharers[MOST_STRETCHES] = {0};
    bool explained = false;
    for (size_t i = 0; i < check->count; i++)
        if (check->stored[i].slot != check->own_slot &&
            !find_repeats(analysis, (Fingerprints){&check->stored[i], 1}, false, &repeats, error))
            return false;
    if (!count_sharers(check, analysis, &repeats, sharers, error))
        return false;
    for (size_t r = 0; r < repeats.count; r++) {
        const size_t first = repeats.items[r].first, end = repeats.items[r].end;
        bool another = sharers[r] >= SEVERAL_SPEAKERS;
        if (!another && claimed && session->start == 0 &&
            !call_part_is_another(session->call, first, end, claimed, &another, error))
            return false;
        if (another)
            analysis_leave_out(analysis, first, end);
        explained |= another;
    }
    *again = explained || (repeats.count > 0 && !check->wants_others);
    check->wants_others |= *again && !explained;
    check->behind |= *again;
    check->found &= !*again;
    check->found_own &= !*again;
    return !explained || analysis_look_again(analysis, error);
}

bool replay_leave_out(CallAnalysis *analysis, Fingerprints fingerprints, bool *repeats,
                      Error *error)
{
    Stretches found = {0};
    if (!find_repeats(analysis, fingerprints, true, &found, error))
        return false;
    for (size_t i = 0; i < found.count; i++)
        analysis_leave_out(analysis, found.items[i].first, found.items[i].end);
    *repeats = found.count > 0;
    return !*repeats || analysis_look_again(analysis, error);
}

bool replay_remember(ReplayCheck *check, const CallAnalysis *analysis, Db *db,
                     const SpeakerRecord *speaker, bool enrollment, Error *error)
{
    if (!analysis->fingerprinter)
        return true;
    uint8_t *bytes = arena_take(&db->sql.arena, FINGERPRINT_MAX_BYTES, 1, error);
    const SecretName former = {speaker->id, SECRET_CALL_FINGERPRINT, check->own_slot, ""};
    check->own_slot = speaker->last_fingerprint + 1;
    return bytes && (!former.slot || secret_delete(db, former, error)) &&
           fingerprint_store(db, speaker, enrollment,
                             (Span){bytes, fingerprinter_save(analysis->fingerprinter, bytes)},
                             error);
}
