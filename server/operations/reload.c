#include "server/operations/notices.h"
#include "server/operations/operations.h"

static bool record(Stream *stream, Db *db, Error *error)
{
    Unapplied *unapplied = stream->carried;
    Notices notices;
    if (!notices_read(stream->service, db, &notices, error))
        return false;
    Timbre__V1__Reloaded reloaded = {MESSAGE(reloaded),
                                     .n_needs_restart = unapplied->count,
                                     .needs_restart = (char **)unapplied->keys,
                                     .strictest_false_accept_rate = notices.strictest_rate,
                                     .n_warnings = notices.count,
                                     .warnings = notices.warnings};
    return stream_audit(stream, db, (AuditEntry){.action = "reload"}, error) &&
           stream_reply(stream, REPLY(RELOADED, .reloaded = &reloaded), error);
}

bool serve_reload(Stream *stream, Db *db, Error *error)
{
    (void)db;
    const Service *service = stream->service;
    if (!(stream->carried = arena_take(&stream->arena, 1, sizeof(Unapplied), error)))
        return false;
    stream->code = CODE(INVALID);
    return (!service->reload || service->reload(service->reload_context, stream->carried, error)) &&
           stream_continue(stream, LANE_WRITE, record);
}
