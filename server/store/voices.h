/* Lists of named voiceprints that are not customers'. A call cannot be decided without its lists,
 * so each voiceprint is stored twice, and one damaged copy stops nothing. */
#pragma once

#include "server/store/deployment.h"

enum {
    WATCHLIST_MAX_ENTRIES = 4000
};

typedef struct {
    const char *name; /* as speaker_id() gives it */
    const char *model;
    double speech_seconds;
    const char *detail; /* stored in the clear; may be NULL when inserting */
    int64_t added_ms;   /* these two are set by the store */
    int64_t revision;   /* 0 if there is no such voice */
} VoiceRecord;

/* In order of name. */
MUST_CHECK bool voices_read(Db *db, VoiceList list, TenantId tenant, VoiceRecord **voices,
                            size_t *count, Error *error);
MUST_CHECK bool voices_count(Db *db, VoiceList list, TenantId tenant, int64_t *count, Error *error);
MUST_CHECK bool voice_find(Db *db, VoiceList list, const char *name, VoiceRecord *voice,
                           Error *error);

/* `voiceprint->bytes` is NULL if the voice has been deleted or replaced since being read. */
MUST_CHECK bool voice_voiceprint(Db *db, VoiceList list, const VoiceRecord *voice, Span *voiceprint,
                                 Error *error);

/* Each of these changes the list's version. An inserted name must be free. */
MUST_CHECK bool voice_insert(Db *db, VoiceList list, VoiceRecord voice, Span voiceprint,
                             Error *error);
MUST_CHECK bool voice_delete(Db *db, VoiceList list, const char *name, Error *error);

/* Deletes a batch of the voices that were added over `retention_ms` ago, or are not among the
 * newest `most`, and says whether there may be more. */
MUST_CHECK bool voices_expire(Db *db, VoiceList list, int64_t retention_ms, int64_t most,
                              bool *more, Error *error);

/* Where voices_repair has got to. Start it zeroed. */
typedef struct {
    int64_t list;
    SpeakerId name;
} VoiceCursor;

/* Checks the next batch of voices, and rewrites each bad copy from the good one. After the last
 * batch it zeroes the cursor. */
MUST_CHECK bool voices_repair(Db *db, VoiceCursor *cursor, Error *error);
