/* The steps that every call takes, whatever its purpose. */
#pragma once

#include "server/calls/call_state.h"

MUST_CHECK bool step_prepare(Stream *stream, Db *db, Error *error);

/* Redirects the client if another daemon has the call. */
MUST_CHECK bool step_look_elsewhere(Stream *stream, Db *db, Error *error);

/* Takes the batch up to the next look, if one falls in it. */
MUST_CHECK bool step_analyse_batch(Stream *stream, Error *error);

MUST_CHECK bool step_next_recording(Stream *stream, Error *error);
MUST_CHECK bool step_refuse_format(Stream *stream, Db *db, Error *error);

/* A step for the writer: audits the outcome and replies with it. */
MUST_CHECK bool call_stream_conclude(Stream *stream, Db *db, Error *error);

/* Counts the outcome, once that is durable. */
void call_stream_count_result(const CallStream *call);
