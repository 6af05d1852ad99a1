/* Any message as JSON, by its descriptor. Its keys are the field names of timbre.proto. */
#pragma once

#include <jansson.h>
#include <protobuf-c/protobuf-c.h>

/* Enums become lower-case words; a Score's fields become its parent's, and null if it is absent. */
json_t *message_to_json(const ProtobufCMessage *message);
