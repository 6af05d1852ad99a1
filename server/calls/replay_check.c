#include "server/calls/replay_check.h"

bool replay_load(ReplayCheck *check, const CallAnalysis *analysis, Db *db,
                 const SpeakerRecord *speaker, bool all, Error *error)
{
    const int64_t after = all ? 0 : check->last_slot;
    check->last_slot = speaker->last_fingerprint;
    check->count = 0;
    return !analysis->fingerprinter || after == speaker->last_fingerprint ||
           fingerprints_read(db, speaker->id, after, &check->stored, &check->count, error);
}

bool replay_compare(ReplayCheck *check, const CallAnalysis *analysis, Error *error)
{
    const ReplaySearch search = {.whole = check->behind || check->thorough,
                                 .any_speed = check->thorough};
    check->behind = false;
    for (size_t i = 0; i < check->count && !check->found; i++) {
        bool *found = check->stored[i].slot == check->own_slot ? &check->found_own : &check->found;
        if (!*found && !fingerprinter_match(analysis->fingerprinter, check->stored[i].plain, search,
                                            found, error))
            return false;
    }
    return true;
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
