#include "server/service/operations.h"

static bool record(Stream *stream, Db *db, Error *error)
{
    return stream_done(stream, db, (AuditEntry){.action = "reload"}, error);
}

bool serve_reload(Stream *stream, Db *db, Error *error)
{
    const Service *service = stream->service;
    stream->code = CODE(INVALID);
    return (!service->reload || service->reload(service->reload_context, db, error)) &&
           stream_continue(stream, LANE_WRITE, record);
}
