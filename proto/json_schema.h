/* OpenAPI 3.0 schemas of what json.h writes and json_input.h reads. Each function adds the named
 * schemas that its result refers to to the object `components`. */
#pragma once

#include <jansson.h>
#include <protobuf-c/protobuf-c.h>

json_t *schema_of_reply(const ProtobufCMessageDescriptor *type, json_t *components);
json_t *schema_of_request_field(const ProtobufCFieldDescriptor *field, json_t *components);

/* Takes `schema` over. In a request's body, null stands for an absent field. */
json_t *schema_or_null(json_t *schema);
