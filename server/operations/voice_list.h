/* The requests that the watchlist and the staff list have in common. */
#pragma once

#include "server/operations/operations.h"
#include "server/store/voices.h"

typedef struct {
    VoiceList list;
    const char *title; /* as in "on the watchlist" */
    int64_t most_entries;
    const char *remove_action; /* in the audit log */
} VoiceListKind;

/* Refuses a name that is invalid or, unless it is to be replaced, taken; and a list that is full.
 */
MUST_CHECK bool voice_list_check(const VoiceListKind *kind, Stream *stream, Db *db,
                                 const char *name, bool replace, Error *error);

/* Checks again, and stores the voice. */
MUST_CHECK bool voice_list_insert(const VoiceListKind *kind, Stream *stream, Db *db,
                                  VoiceRecord entry, bool replace, Span voiceprint, Error *error);

/* The state of a call that adds a voice to a list. */
typedef struct {
    Voiceprint *voiceprint;
} VoiceAddition;

/* In its last look: sets the outcome, and makes the voiceprint if the audio will do. */
MUST_CHECK bool voice_addition_make(CallStream *call, const char *name, bool *made, Error *error);
void voice_addition_clear(void *state);

/* voice_list_insert for the voiceprint that such a call has made. */
MUST_CHECK bool voice_list_insert_call(const VoiceListKind *kind, CallStream *call, Db *db,
                                       const char *name, bool replace, Error *error);

/* These two reply. */
MUST_CHECK bool voice_list_show(const VoiceListKind *kind, Stream *stream, Db *db, Error *error);
MUST_CHECK bool voice_list_remove(const VoiceListKind *kind, Stream *stream, Db *db,
                                  const char *name, Error *error);
