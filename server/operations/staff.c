/* Changing and listing the bank's own voices. The engine leaves them out of every other call. */
#include "server/operations/voice_list.h"

static const VoiceListKind STAFF = {LIST_STAFF, "staff list", 4000, "staff_remove"};

static bool prepare(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__StaffAdd *request = stream->request->staff_add;
    CallAnalysis *analysis = &((CallStream *)stream)->analysis;
    analysis->keeps_staff = true;
    return voice_list_check(&STAFF, stream, db, request->name, request->replace, error) &&
           analysis_add(analysis, db, model_registry_current(stream->service->models, db, error),
                        &(CallOptions){.will_enroll = true}, error);
}

static bool record(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const Timbre__V1__StaffAdd *request = stream->request->staff_add;
    return voice_list_insert_call(&STAFF, call, db, request->name, request->replace, error) &&
           call_stream_conclude(stream, db, error);
}

static bool look(Stream *stream, Error *error)
{
    bool made;
    return voice_addition_make((CallStream *)stream, stream->request->staff_add->name, &made,
                               error) &&
           stream_continue(stream, LANE_WRITE, made ? record : call_stream_conclude);
}

const Purpose STAFF_ADD_PURPOSE = {
    PURPOSE_STAFF_ADD,
    "staff_add",
    .enrolls = true,
    .state_bytes = sizeof(VoiceAddition),
    .prepare = prepare,
    .look = look,
    .clear = voice_addition_clear,
};

bool serve_staff_list(Stream *stream, Db *db, Error *error)
{
    return voice_list_show(&STAFF, stream, db, error);
}

bool serve_staff_remove(Stream *stream, Db *db, Error *error)
{
    return voice_list_remove(&STAFF, stream, db, stream->request->staff_remove->name, error);
}
