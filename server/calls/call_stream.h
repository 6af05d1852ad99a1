/* A stream that carries audio, its own or that of a media source to which it attaches: its opening,
 * and the client's messages. */
#pragma once

#include "server/calls/call_pump.h"
#include "server/calls/call_steps.h"
#include "server/runtime/footprint.h"

/* NULL if the stream is a request. */
CallStream *call_stream_of(Stream *stream);

/* On the loop. Any of these may close the stream. */

void call_stream_open(Client *client, uint64_t id, const Timbre__V1__Open *open);

/* The purpose's request is the stream's. */
void call_stream_start(CallStream *call, const Purpose *purpose);

/* Takes audio, a next recording, an End or a cancel. If it returns false, it has advanced the
 * request past what it took, and the rest must be offered again once the stream has progressed. */
MUST_CHECK bool call_stream_receive(CallStream *call, Request *request);

/* What the call's next packet will touch. */
Footprint call_stream_footprint(const CallStream *call);
