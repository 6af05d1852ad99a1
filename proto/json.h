/* Any message as JSON, by its descriptor. Its keys are the field names of timbre.proto. */
#pragma once

#include <jansson.h>

#include "proto/wire.h"

#define JSON_STYLE (JSON_REAL_PRECISION(9) | JSON_ENSURE_ASCII)

/* Enums become lower-case words; the fields of `score` become its parent's, null if it is absent.
 */
json_t *message_to_json(const ProtobufCMessage *message);

/* A call's result, with what it was about. `reference` may be NULL. */
json_t *result_to_json(const Timbre__V1__Result *result, const char *id, const char *reference);

/* Its kind is under "event", and a decision has its result's keys. */
json_t *event_to_json(const Timbre__V1__Event *event);

/* Without `closing`, which concerns the protobuf connection. */
json_t *failure_to_json(const Timbre__V1__Failure *failure);

/* Takes `value` over. The caller frees the line, which is NULL for want of memory. */
char *json_to_line(json_t *value);

/* The size of one value of the field, in a message's struct. */
size_t field_bytes(const ProtobufCFieldDescriptor *field);

/* Whether its own fields stand in its place. */
bool field_is_flattened(const ProtobufCFieldDescriptor *field);
