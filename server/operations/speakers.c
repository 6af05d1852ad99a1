/* Requests about enrolled speakers. */
#include <string.h>

#include "common/base/memory.h"
#include "server/operations/operations.h"
#include "server/store/attempts.h"
#include "server/store/deployment.h"
#include "server/store/holdings.h"
#include "server/store/voice_links.h"

static Timbre__V1__Speaker describe(const SpeakerRecord *speaker, const Deployment *deployment)
{
    return (Timbre__V1__Speaker){
        MESSAGE(speaker),
        .id = (char *)speaker_name(speaker->id),
        .model = (char *)speaker->model,
        .outdated = speaker->revision && strcmp(speaker->model, deployment->model) != 0,
        .speech_seconds = speaker->speech_seconds,
        .recordings = (uint32_t)speaker->recordings,
        .sex = (Timbre__V1__Sex)speaker->sex,
        .consent = (char *)speaker->consent,
        .enrolled_ms = (uint64_t)speaker->enrolled_ms,
        .updated_ms = (uint64_t)speaker->updated_ms,
        .used_ms = (uint64_t)speaker->used_ms,
        .failed_attempts = (uint32_t)speaker->failures,
        .locked_until_ms = (uint64_t)speaker->locked_until_ms,
        .listed_as = (char *)speaker->listed_as,
    };
}

bool serve_show(Stream *stream, Db *db, Error *error)
{
    SpeakerRecord speaker;
    Deployment deployment;
    int64_t opted_out_ms;
    if (!stream_read_speaker(stream, db, stream->request->show->name, &speaker, error) ||
        !speaker_opted_out(db, speaker.id, &opted_out_ms, error) ||
        (!opted_out_ms && !stream_check_enrolled(stream, db, &speaker, error)) ||
        !deployment_read(db, &deployment, error))
        return false;
    Timbre__V1__Speaker message = describe(&speaker, &deployment);
    message.opted_out_ms = (uint64_t)opted_out_ms;
    return stream_reply(stream, REPLY(SPEAKER, .speaker = &message), error);
}

bool serve_export(Stream *stream, Db *db, Error *error)
{
    SpeakerRecord speaker;
    Deployment deployment;
    int64_t opted_out_ms;
    if (!stream_read_speaker(stream, db, stream->request->export_speaker->name, &speaker, error) ||
        !speaker_opted_out(db, speaker.id, &opted_out_ms, error) ||
        !deployment_read(db, &deployment, error))
        return false;
    Timbre__V1__Speaker described = describe(&speaker, &deployment);
    described.opted_out_ms = (uint64_t)opted_out_ms;
    Timbre__V1__Export export = {MESSAGE(export), .speaker = &described};
    const Holding *holdings = holdings_read(db, speaker.id, &export.n_holdings, error);
    if (!holdings ||
        !(export.holdings = messages_new(db, export.n_holdings, sizeof **export.holdings, error)))
        return false;
    for (size_t i = 0; i < export.n_holdings; i++)
        *export.holdings[i] = (Timbre__V1__Holding){
            MESSAGE(holding), .kind = (char *)holdings[i].kind, .name = (char *)holdings[i].name,
            .count = (uint64_t)holdings[i].count, .size_bytes = (uint64_t)holdings[i].bytes};
    return stream_audit(stream, db, (AuditEntry){.action = "export", .speaker = speaker.id},
                        error) &&
           stream_reply(stream, REPLY(EXPORTED, .exported = &export), error);
}

bool serve_list(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__Page *page = stream->request->list;
    const size_t limit = page->limit ? MIN(page->limit, PAGE_MAX_ROWS) : PAGE_USUAL_ROWS;
    Deployment deployment;
    SpeakerRecord *speakers;
    size_t count;
    if (!stream_check_name(stream, "the id to list after", page->after, false, error) ||
        !deployment_read(db, &deployment, error) ||
        !speakers_list(db, stream->caller.tenant, page->after, limit + 1, &speakers, &count, error))
        return false;
    Timbre__V1__SpeakerList list = {MESSAGE(speaker_list), .n_speakers = MIN(count, limit)};
    if (!(list.speakers = messages_new(db, list.n_speakers, sizeof **list.speakers, error)))
        return false;
    for (size_t i = 0; i < list.n_speakers; i++)
        *list.speakers[i] = describe(&speakers[i], &deployment);
    list.next = count > limit ? (char *)speaker_name(speakers[limit - 1].id) : NULL;
    return stream_reply(stream, REPLY(SPEAKERS, .speakers = &list), error);
}

bool serve_erase(Stream *stream, Db *db, Error *error)
{
    SpeakerRecord speaker;
    if (!stream_read_speaker(stream, db, stream->request->erase->name, &speaker, error) ||
        !stream_check_enrolled(stream, db, &speaker, error))
        return false;
    cache_forget(stream->service->cache, speaker.id);
    return speaker_erase(db, speaker.id, error) &&
           stream_done(
               stream, db,
               (AuditEntry){.action = "delete", .speaker = speaker.id, .model = speaker.model},
               error);
}

bool serve_opt_out(Stream *stream, Db *db, Error *error)
{
    SpeakerRecord speaker;
    if (!stream_read_speaker(stream, db, stream->request->opt_out->name, &speaker, error))
        return false;
    cache_forget(stream->service->cache, speaker.id);
    return speaker_set_opt_out(db, speaker.id, true, error) &&
           stream_done(
               stream, db,
               (AuditEntry){.action = "opt_out", .speaker = speaker.id, .model = speaker.model},
               error);
}

bool serve_lift_opt_out(Stream *stream, Db *db, Error *error)
{
    SpeakerRecord speaker;
    int64_t opted_out_ms;
    if (!stream_read_speaker(stream, db, stream->request->lift_opt_out->name, &speaker, error) ||
        !speaker_opted_out(db, speaker.id, &opted_out_ms, error))
        return false;
    if (!opted_out_ms)
        return stream_refuse(stream, NOT_FOUND, error, "\"%s\" has not opted out",
                             speaker_name(speaker.id));
    return speaker_set_opt_out(db, speaker.id, false, error) &&
           stream_done(stream, db, (AuditEntry){.action = "lift_opt_out", .speaker = speaker.id},
                       error);
}

bool serve_unlock(Stream *stream, Db *db, Error *error)
{
    SpeakerRecord speaker;
    return stream_read_speaker(stream, db, stream->request->unlock->name, &speaker, error) &&
           stream_check_enrolled(stream, db, &speaker, error) &&
           attempts_unlock(db, speaker.id, error) && speaker_unlink(db, speaker.id, error) &&
           stream_done(stream, db, (AuditEntry){.action = "unlock", .speaker = speaker.id}, error);
}
