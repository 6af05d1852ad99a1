/* A verification that repeats the reference and the audio of one that was just answered. With the
 * same terms it is a retry. With others, such as a stricter rate, after an accept, it is a second
 * question about the same call. Neither is a replay of the first, nor another attempt. */
#include <string.h>

#include "common/base/memory.h"
#include "server/operations/verification.h"
#include "server/store/audit_query.h"

static AnswerKey answer_key(const Stream *stream, const char *id)
{
    return (AnswerKey){id, stream->caller.credential.id, stream->request->verify->reference};
}

void resend_find_ahead(const Stream *stream, Db *db, const char *id)
{
    if (*stream->request->verify->reference)
        answer_find_ahead(db, answer_key(stream, id));
}

bool resend_find(const CallStream *call, Db *db, Answer *answer, Error *error)
{
    *answer = (Answer){0};
    return !*call->reference ||
           answer_find(db, answer_key(&call->stream, call->speaker.text),
                       call->stream.service->config->fraud.retry_window_ms, answer, error);
}

bool resend_note_look(CallStream *call, Error *error)
{
    Writer *hashes = &((Verification *)call->state)->audio_hashes;
    uint8_t hash[CRYPTO_HASH_BYTES];
    if (!call->analysis.hash)
        return true;
    if (!analysis_hash(&call->analysis, hash, error))
        return false;
    write_bytes(hashes, hash, sizeof hash);
    return !hashes->failed || error_set(error, "out of memory");
}

bool resend_recognise(CallStream *call, Db *db, Error *error)
{
    Verification *verification = call->state;
    Answer answer;
    if (!resend_find(call, db, &answer, error))
        return false;
    const Span ours = writer_span(&verification->audio_hashes), theirs = answer.audio_hashes;
    const bool same_audio =
        theirs.size && memcmp(theirs.bytes, ours.bytes, MIN(ours.size, theirs.size)) == 0;
    const bool accepted = answer.kind == ANSWER_ACCEPT || answer.kind == ANSWER_MIGRATED;
    verification->repeats_migration =
        same_audio && answer.kind == ANSWER_MIGRATED && call->stream.request->verify->migrate;
    const bool retry =
        verification->repeats_migration ||
        (same_audio && theirs.size >= ours.size && strcmp(answer.terms, verification->terms) == 0);
    verification->follows_accept = same_audio && accepted && !retry;
    verification->evidence.resend = !retry     ? RESEND_NONE
                                    : accepted ? RESEND_OF_ACCEPT
                                    : answer.kind == ANSWER_REPLAY && theirs.size == ours.size
                                        ? RESEND_OF_REPLAY
                                        : RESEND_OF_OTHER;
    return true;
}

bool resend_record(const CallStream *call, Db *db, bool replay, Error *error)
{
    const Verification *verification = call->state;
    const Answer answer = {writer_span(&verification->audio_hashes),
                           call->outcome.migrated                      ? ANSWER_MIGRATED
                           : call->outcome.decision == DECIDED(ACCEPT) ? ANSWER_ACCEPT
                           : replay                                    ? ANSWER_REPLAY
                                                                       : ANSWER_OTHER,
                           verification->terms, verification->replay.own_slot};
    return !*call->reference ||
           answer_record(db, answer_key(&call->stream, call->speaker.text), answer, error);
}

/* The old voiceprint is gone, so the score cannot be computed again. The audit log has it. */
bool resend_restore_migration(CallStream *call, Db *db, Error *error)
{
    const AuditFilter filter = {.speaker = call->speaker.text,
                                .reference = call->reference,
                                .kind.actions = {call->purpose->action},
                                .period.tenant = call->stream.caller.tenant,
                                .newest_first = true,
                                .limit = 1};
    AuditEntry *rows;
    size_t count;
    if (!audit_read(db, &filter, &rows, &count, error))
        return false;
    if (count) {
        call->outcome.score = rows->score;
        call->outcome.model = rows->model;
    }
    call->outcome.migrated = true;
    call->outcome.note = MIGRATED_NOTE;
    return true;
}
