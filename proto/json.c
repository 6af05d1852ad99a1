#include "proto/json.h"

#include <math.h>

#include "proto/wire.h"

static json_t *from_value(const ProtobufCFieldDescriptor *field, const void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(*(const protobuf_c_boolean *)value);
    case PROTOBUF_C_TYPE_UINT32:
        return json_integer(*(const uint32_t *)value);
    case PROTOBUF_C_TYPE_UINT64:
        return json_integer((json_int_t) * (const uint64_t *)value);
    case PROTOBUF_C_TYPE_DOUBLE:
        return isfinite(*(const double *)value) ? json_real(*(const double *)value) : json_null();
    case PROTOBUF_C_TYPE_ENUM:
        return json_string(wire_label(field->descriptor, *(const int *)value).text);
    case PROTOBUF_C_TYPE_STRING:
        return json_string(*(const char *const *)value);
    case PROTOBUF_C_TYPE_MESSAGE:
        return message_to_json(*(const ProtobufCMessage *const *)value);
    default:
        return json_null();
    }
}

/* Replies repeat only strings and messages, so the members are pointers. */
static json_t *from_repeated(const ProtobufCFieldDescriptor *field, const char *message)
{
    const size_t count = *(const size_t *)(message + field->quantifier_offset);
    const void *const *members = *(const void *const *const *)(message + field->offset);
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, from_value(field, &members[i]));
    return array;
}

static void add_fields(json_t *object, const ProtobufCMessageDescriptor *type, const char *message)
{
    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        if (!message)
            json_object_set_new(object, field->name, json_null());
        else if (field->descriptor == &timbre__v1__score__descriptor)
            add_fields(object, field->descriptor, *(const char *const *)(message + field->offset));
        else if (field->label == PROTOBUF_C_LABEL_REPEATED)
            json_object_set_new(object, field->name, from_repeated(field, message));
        else
            json_object_set_new(object, field->name, from_value(field, message + field->offset));
    }
}

json_t *message_to_json(const ProtobufCMessage *message)
{
    if (!message)
        return json_null();
    json_t *object = json_object();
    add_fields(object, message->descriptor, (const char *)message);
    return object;
}
