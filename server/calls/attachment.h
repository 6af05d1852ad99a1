/* A call stream whose audio is an AudioSocket call's. It takes samples only once its purpose is
 * under way, so a request that is refused leaves them for the next. All of it runs on the stream's
 * loop, and may close the stream. */
#pragma once

#include "server/calls/call_stream.h"

/* Sets `call->attachment`. */
void attachment_open(CallStream *call, Span uuid);

/* The call has got its purpose, so no more of its audio may be dropped. */
void attachment_claim(Attachment *attachment);

/* Gives the call as much as it can take now, and then its end if that has come. */
void attachment_pump(Attachment *attachment);

/* Ends the audio after what has already arrived. */
void attachment_stop(Attachment *attachment);

/* Takes NULL. */
void attachment_release(Attachment *attachment);
