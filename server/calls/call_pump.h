/* Moves a call's samples from its buffer to the analysis, a step at a time, and keeps its time
 * limits. All of it runs on the call's loop, and may close the stream. */
#pragma once

#include "server/calls/call_state.h"

/* Whether it has a purpose, and no step under way. */
bool pump_is_waiting(const CallStream *call);

/* Renews the time limits. */
void pump_note_input(CallStream *call);

/* Starts the next step, if one is due. */
void pump_advance(CallStream *call);

/* Ends the audio after what has already arrived. */
void call_stream_end(CallStream *call);

/* Fails the call, once any step under way is over. */
void pump_cancel(CallStream *call);

/* The stream's hooks. */
void pump_resume(Stream *stream);
void pump_expire(Stream *stream);
