/* Any message as JSON, by its descriptor. Its keys are the field names of timbre.proto. */
#pragma once

#include <jansson.h>

#include "proto/wire.h"

/* Enums become lower-case words; the fields of `score` become its parent's, null if it is absent.
 */
json_t *message_to_json(const ProtobufCMessage *message);

/* A call's result, with what it was about. `reference` may be NULL. */
json_t *result_to_json(const Timbre__V1__Result *result, const char *id, const char *reference);

/* Its kind is under "event", and a decision has its result's keys. */
json_t *event_to_json(const Timbre__V1__Event *event);
