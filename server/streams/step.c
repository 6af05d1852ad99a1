#include "server/streams/step.h"

#include <string.h>

#include "common/base/percent.h"

bool stream_audit(const Stream *stream, Db *db, AuditEntry entry, Error *error)
{
    const SpeakerId nobody = speaker_id(stream->caller.tenant, ""); /* marks the row's tenant */
    if (!entry.speaker || !*entry.speaker)
        entry.speaker = nobody.text;
    entry.credential = entry.credential ? entry.credential : stream->caller.credential.name;
    return audit_write(db, &entry, error);
}

bool stream_done(Stream *stream, Db *db, AuditEntry entry, Error *error)
{
    return stream_audit(stream, db, entry, error) &&
           stream_reply(stream, REPLY(DONE, .done = EMPTY), error);
}

bool stream_check_name(Stream *stream, const char *what, const char *name, bool required,
                       Error *error)
{
    const size_t length = strlen(name);
    if (length == 0)
        return !required || stream_refuse(stream, INVALID, error, "%s is empty", what);
    if (length > WIRE_MAX_NAME_BYTES)
        return stream_refuse(stream, INVALID, error, "%s is longer than %d bytes", what,
                             WIRE_MAX_NAME_BYTES);
    if (name[0] == ' ' || name[length - 1] == ' ')
        return stream_refuse(stream, INVALID, error, "%s starts or ends with a space", what);
    return true;
}

void stream_wake_upkeep(Stream *stream)
{
    sem_post(&stream->service->upkeep_due);
}

double policy_rate(const Config *config, TenantPolicy policy)
{
    const double rate = config->policy.false_accept_rate;
    return policy.false_accept_rate > 0 && policy.false_accept_rate < rate
               ? policy.false_accept_rate
               : rate;
}

bool choose_rate(const Config *config, TenantPolicy policy, const double *asked, double *rate,
                 Error *error)
{
    const double laxest = policy_rate(config, policy);
    *rate = asked ? *asked : laxest;
    return (*rate > 0 && *rate <= laxest) ||
           error_set(error, "the false-accept rate must be above 0 and at most the %s's %g%%",
                     laxest < config->policy.false_accept_rate ? "tenant" : "daemon", 100 * laxest);
}

bool check_rate(const Model *model, double rate, Error *error)
{
    return rate >= model_strictest_rate(model) ||
           error_set(error,
                     "the model's calibration cannot hold a false-accept rate of %g%%; its "
                     "strictest is %g%%",
                     100 * rate, percent_at_least(model_strictest_rate(model)));
}

bool stream_read_speaker(Stream *stream, Db *db, const char *name, SpeakerRecord *speaker,
                         Error *error)
{
    if (!stream_check_name(stream, "the id", name, true, error))
        return false;
    const SpeakerId id = speaker_id(stream->caller.tenant, name);
    const char *kept = arena_copy(&db->sql.arena, id.text, strlen(id.text), error);
    return kept && speaker_read(db, kept, speaker, error);
}

bool stream_check_enrolled(Stream *stream, Db *db, const SpeakerRecord *speaker, Error *error)
{
    if (speaker->revision)
        return true;
    cache_forget(stream->service->cache, speaker->id); /* another daemon may have erased it */
    int64_t opted_out_ms;
    if (!speaker_opted_out(db, speaker->id, &opted_out_ms, error))
        return false;
    return stream_refuse(stream, NOT_FOUND, error, "\"%s\" is not enrolled%s",
                         speaker_name(speaker->id), opted_out_ms ? ", having opted out" : "");
}
