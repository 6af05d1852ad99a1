#include "server/operations/voice_list.h"

#include <string.h>

static bool find(const VoiceListKind *kind, Stream *stream, Db *db, const char *name, bool *listed,
                 Error *error)
{
    VoiceRecord entry;
    if (!stream_check_name(stream, "the name", name, true, error) ||
        !voice_find(db, kind->list, speaker_id(stream->caller.tenant, name).text, &entry, error))
        return false;
    *listed = entry.revision != 0;
    return true;
}

static bool check(const VoiceListKind *kind, Stream *stream, Db *db, const char *name, bool replace,
                  bool *listed, Error *error)
{
    int64_t all;
    if (!find(kind, stream, db, name, listed, error) ||
        !voices_count(db, kind->list, stream->caller.tenant, &all, error))
        return false;
    if (*listed && !replace)
        return stream_refuse(stream, ALREADY_EXISTS, error, "\"%s\" is already on the %s", name,
                             kind->title);
    if (all - *listed >= kind->most_entries)
        return stream_refuse(stream, CONFLICT, error, "the %s is full, at %lld entries",
                             kind->title, (long long)kind->most_entries);
    return true;
}

bool voice_list_check(const VoiceListKind *kind, Stream *stream, Db *db, const char *name,
                      bool replace, Error *error)
{
    return check(kind, stream, db, name, replace, &(bool){false}, error);
}

bool voice_list_insert(const VoiceListKind *kind, Stream *stream, Db *db, VoiceRecord entry,
                       bool replace, Span voiceprint, Error *error)
{
    bool listed;
    return check(kind, stream, db, speaker_name(entry.name), replace, &listed, error) &&
           (!listed || voice_delete(db, kind->list, entry.name, error)) &&
           voice_insert(db, kind->list, entry, voiceprint, error);
}

bool voice_addition_make(CallStream *call, const char *name, bool *made, Error *error)
{
    VoiceAddition *addition = call->state;
    Verdict verdict;
    if (!call_enroll(call->analysis.primary->call, NULL, &addition->voiceprint, &verdict, error))
        return false;
    call->outcome = outcome_of(verdict);
    call->outcome.detail = name;
    call->outcome.note = call_repeats_note(call->analysis.primary->call);
    *made = addition->voiceprint != NULL;
    return true;
}

void voice_addition_clear(void *state)
{
    voiceprint_free(((VoiceAddition *)state)->voiceprint);
}

bool voice_list_insert_call(const VoiceListKind *kind, CallStream *call, Db *db, const char *name,
                            bool replace, Error *error)
{
    const Voiceprint *voiceprint = ((VoiceAddition *)call->state)->voiceprint;
    const SpeakerId id = speaker_id(call->stream.caller.tenant, name);
    const VoiceRecord entry = {.name = id.text,
                               .model = model_hash(call->analysis.primary->model->model),
                               .speech_seconds = voiceprint_speech_seconds(voiceprint)};
    Span stored;
    stored.bytes = voiceprint_bytes(voiceprint, &stored.size);
    call->outcome.reason = BECAUSE(ENROLLED);
    return voice_list_insert(kind, &call->stream, db, entry, replace, stored, error);
}

bool voice_list_show(const VoiceListKind *kind, Stream *stream, Db *db, Error *error)
{
    Timbre__V1__Watchlist list = {MESSAGE(watchlist)};
    Deployment deployment;
    VoiceRecord *entries;
    if (!deployment_read(db, &deployment, error) ||
        !voices_read(db, kind->list, stream->caller.tenant, &entries, &list.n_entries, error) ||
        !(list.entries = messages_new(db, list.n_entries, sizeof **list.entries, error)))
        return false;
    for (size_t i = 0; i < list.n_entries; i++)
        *list.entries[i] = (Timbre__V1__WatchlistEntry){
            MESSAGE(watchlist_entry),
            .name = (char *)speaker_name(entries[i].name),
            .model = (char *)entries[i].model,
            .outdated = strcmp(entries[i].model, deployment.model) != 0,
            .speech_seconds = entries[i].speech_seconds,
            .added_ms = (uint64_t)entries[i].added_ms,
        };
    return stream_reply(stream, REPLY(WATCHLIST, .watchlist = &list), error);
}

bool voice_list_remove(const VoiceListKind *kind, Stream *stream, Db *db, const char *name,
                       Error *error)
{
    bool listed;
    if (!find(kind, stream, db, name, &listed, error))
        return false;
    if (!listed)
        return stream_refuse(stream, NOT_FOUND, error, "\"%s\" is not on the %s", name,
                             kind->title);
    return voice_delete(db, kind->list, speaker_id(stream->caller.tenant, name).text, error) &&
           stream_done(stream, db, (AuditEntry){.action = kind->remove_action, .detail = name},
                       error);
}
