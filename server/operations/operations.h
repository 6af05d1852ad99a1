/* The first step of each request, and the purposes of calls. dispatch.c has the table that says
 * which right and which lane each one takes. */
#pragma once

#include "server/calls/call_stream.h"

enum {
    PAGE_USUAL_ROWS = 100,
    PAGE_MAX_ROWS = 1000
};

bool serve_hello(Stream *stream, Db *db, Error *error);
bool serve_ping(Stream *stream, Db *db, Error *error);
bool serve_whoami(Stream *stream, Db *db, Error *error);
bool serve_status(Stream *stream, Db *db, Error *error);
bool serve_reload(Stream *stream, Db *db, Error *error);

bool serve_show(Stream *stream, Db *db, Error *error);
bool serve_export(Stream *stream, Db *db, Error *error);
bool serve_list(Stream *stream, Db *db, Error *error);
bool serve_erase(Stream *stream, Db *db, Error *error);
bool serve_opt_out(Stream *stream, Db *db, Error *error);
bool serve_lift_opt_out(Stream *stream, Db *db, Error *error);
bool serve_unlock(Stream *stream, Db *db, Error *error);

bool serve_audit(Stream *stream, Db *db, Error *error);
bool serve_mark(Stream *stream, Db *db, Error *error);
bool serve_report(Stream *stream, Db *db, Error *error);
bool serve_live_calls(Stream *stream, Db *db, Error *error);
bool serve_backup(Stream *stream, Db *db, Error *error);

/* Shares the session's snapshot with a backup request. On failure the client is told. */
MUST_CHECK bool backup_join(Stream *stream);

/* Takes NULL. */
typedef struct Snapshot Snapshot;
void snapshot_release(Snapshot *snapshot);

bool serve_credential_create(Stream *stream, Db *db, Error *error);
bool serve_credential_list(Stream *stream, Db *db, Error *error);
bool serve_credential_revoke(Stream *stream, Db *db, Error *error);

bool serve_key_rotate(Stream *stream, Db *db, Error *error);
bool serve_key_list(Stream *stream, Db *db, Error *error);
bool serve_key_drop(Stream *stream, Db *db, Error *error);

bool serve_flagged_list(Stream *stream, Db *db, Error *error);
bool serve_flagged_watch(Stream *stream, Db *db, Error *error);
bool serve_flagged_remove(Stream *stream, Db *db, Error *error);

/* Finding one refuses a name that is not flagged. */
MUST_CHECK bool flagged_find(Stream *stream, Db *db, const char *name, VoiceRecord *voice,
                             Error *error);
MUST_CHECK bool flagged_erase(Db *db, const VoiceRecord *voice, Error *error);

bool serve_watchlist_list(Stream *stream, Db *db, Error *error);
bool serve_watchlist_remove(Stream *stream, Db *db, Error *error);
bool serve_staff_list(Stream *stream, Db *db, Error *error);
bool serve_staff_remove(Stream *stream, Db *db, Error *error);

bool serve_claim(Stream *stream, Db *db, Error *error);
bool serve_call_state(Stream *stream, Db *db, Error *error);

/* On the loop, in place of call_stream_start. */
void listen_start(CallStream *call);

/* On the loop: takes a claim, or any message for a stream that follows a call. False for others. */
bool listen_receive(Stream *stream, const Request *request);

extern const Purpose VERIFY_PURPOSE, LISTEN_PURPOSE, ENROLL_PURPOSE, IDENTIFY_PURPOSE,
    WATCHLIST_ADD_PURPOSE, STAFF_ADD_PURPOSE;
