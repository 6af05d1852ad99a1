/* An analyst's verdict on a past decision or finding. */
#include <inttypes.h>
#include <string.h>

#include "common/base/memory.h"
#include "server/operations/operations.h"
#include "server/store/audit_query.h"
#include "server/store/call_log.h"
#include "server/store/marks.h"

static bool can_be_marked(const AuditEntry *row)
{
    return *row->finding || (*row->decision && (strcmp(row->action, "verify") == 0 ||
                                                strcmp(row->action, CALL_LOG_ACTION) == 0));
}

bool serve_mark(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__Mark *request = stream->request->mark;
    const bool removes = strcmp(request->outcome, NO_MARK) == 0;
    if (!removes && strcmp(request->outcome, MARK_FRAUD) != 0 &&
        strcmp(request->outcome, MARK_GENUINE) != 0)
        return stream_refuse(stream, INVALID, error, "the outcome must be fraud, genuine or none");
    AuditEntry row;
    if (!audit_find(db, stream->caller.tenant, (int64_t)MIN(request->sequence, INT64_MAX), &row,
                    error))
        return false;
    if (!row.sequence)
        return stream_refuse(stream, NOT_FOUND, error, "the audit log has no row %" PRIu64,
                             request->sequence);
    if (!can_be_marked(&row))
        return stream_refuse(stream, CONFLICT, error,
                             "row %" PRId64 " is neither a decision on a caller nor a finding",
                             row.sequence);
    char detail[64];
    snprintf(detail, sizeof detail, "row %" PRId64 ": %s", row.sequence, request->outcome);
    const AuditEntry entry = {
        .action = "mark", .reference = row.reference, .speaker = row.speaker, .detail = detail};
    return mark_set(db, row.sequence, removes ? NULL : request->outcome, error) &&
           stream_done(stream, db, entry, error);
}
