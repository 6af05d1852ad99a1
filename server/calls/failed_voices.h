/* Finds a voice that fails against several ids within a day. Once a call has closed without an
 * accept, its voice is compared with those kept from the day's other failed calls, and is kept in
 * turn. If they add up to enough ids, the call is flagged for an analyst. No caller waits for this.
 */
#pragma once

#include "server/calls/call_stream.h"

enum {
    FAILED_MAX_VOICES = 2000, /* of one day, which are held in memory */
    FLAGGED_MAX_VOICES = 4000
};

/* Whether the stream's primary session must be able to make a voiceprint, for this. */
bool failed_voices_are_kept(const Stream *stream);

/* In a step: notes the verdict on one claim's ids. An accept forgets the earlier ones. */
MUST_CHECK bool failed_voice_note(CallStream *call, Verdict verdict, const SpeakerId *ids,
                                  size_t count, Error *error);

/* When another person takes over the call. */
void failed_voice_forget(CallStream *call);

/* Deletes a batch of the voices that are too old or too many, and says whether there may be more.
 */
MUST_CHECK bool failed_voices_expire(Db *db, const Config *config, bool *more, Error *error);
