/* Requests from JSON, by their descriptors: the inverse of json.h. */
#pragma once

#include <jansson.h>
#include <protobuf-c/protobuf-c.h>

#include "common/base/error.h"

/* Refuses unknown keys, wrong types and text that the protocol forbids; a null is an absent field.
 * Free the result with protobuf_c_message_free_unpacked. */
MUST_CHECK ProtobufCMessage *message_from_json(const ProtobufCMessageDescriptor *type,
                                               json_t *object, Error *error);

/* Adds a field that is written as bare text, as in a URL, to an object for message_from_json. */
MUST_CHECK bool json_add_text(json_t *object, const ProtobufCFieldDescriptor *field,
                              const char *text, Error *error);
