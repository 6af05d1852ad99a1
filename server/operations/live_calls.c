/* The calls that this daemon is listening to. */
#include "common/base/memory.h"
#include "server/calls/open_call.h"
#include "server/operations/operations.h"

#define HAS_HAD(kind) (call->event_kinds >> PB(EVENT_KIND__EVENT_KIND_##kind) & 1)

static Timbre__V1__LiveCall describe(CallSummary *call)
{
    return (Timbre__V1__LiveCall){
        MESSAGE(live_call),
        .reference = call->reference,
        .started_ms = (uint64_t)call->started_ms,
        .speech_seconds = call->speech_seconds,
        .id = call->id,
        .decision = call->decision,
        .reason = call->reason,
        .pending = call->pending,
        .accepted = call->accepted,
        .watchlist = HAS_HAD(WATCHLIST),
        .replay = HAS_HAD(REPLAY),
        .speaker_change = HAS_HAD(SPEAKER_CHANGE),
    };
}

bool serve_live_calls(Stream *stream, Db *db, Error *error)
{
    CallSummary *calls = arena_take(&db->sql.arena, OPEN_CALLS_MAX_LISTED, sizeof *calls, error);
    if (!calls)
        return false;
    const size_t count =
        open_calls_list(&stream->service->open_calls, stream->caller.tenant, calls);
    Timbre__V1__LiveCallList list = {MESSAGE(live_call_list),
                                     .n_calls = MIN(count, OPEN_CALLS_MAX_LISTED)};
    list.older = (uint32_t)(count - list.n_calls);
    if (!(list.calls = messages_new(db, list.n_calls, sizeof **list.calls, error)))
        return false;
    for (size_t i = 0; i < list.n_calls; i++)
        *list.calls[i] = describe(&calls[i]);
    return stream_reply(stream, REPLY(LIVE_CALLS, .live_calls = &list), error);
}
