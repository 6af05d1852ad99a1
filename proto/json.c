#include "proto/json.h"

#include <math.h>
#include <string.h>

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
        return json_string(*(const char *const *)value ? *(const char *const *)value : "");
    case PROTOBUF_C_TYPE_MESSAGE:
        if (field->descriptor == &timbre__v1__event__descriptor &&
            field->label == PROTOBUF_C_LABEL_REPEATED)
            return event_to_json(*(const Timbre__V1__Event *const *)value);
        return message_to_json(*(const ProtobufCMessage *const *)value);
    default:
        return json_null();
    }
}

size_t field_bytes(const ProtobufCFieldDescriptor *field)
{
    const ProtobufCType type = field->type;
    const bool narrow = type == PROTOBUF_C_TYPE_BOOL || type == PROTOBUF_C_TYPE_UINT32 ||
                        type == PROTOBUF_C_TYPE_ENUM;
    return narrow                                                              ? sizeof(uint32_t)
           : type == PROTOBUF_C_TYPE_STRING || type == PROTOBUF_C_TYPE_MESSAGE ? sizeof(void *)
                                                                               : sizeof(uint64_t);
}

bool field_is_flattened(const ProtobufCFieldDescriptor *field)
{
    return field->descriptor == &timbre__v1__score__descriptor && strcmp(field->name, "score") == 0;
}

static json_t *from_repeated(const ProtobufCFieldDescriptor *field, const char *message)
{
    const size_t count = *(const size_t *)(message + field->quantifier_offset);
    const char *members = *(const char *const *)(message + field->offset);
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, from_value(field, members + i * field_bytes(field)));
    return array;
}

static void add_fields(json_t *object, const ProtobufCMessageDescriptor *type, const char *message)
{
    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        if (!message || (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF &&
                         *(const uint32_t *)(message + field->quantifier_offset) != field->id))
            json_object_set_new(object, field->name, json_null());
        else if (field_is_flattened(field))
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

json_t *result_to_json(const Timbre__V1__Result *result, const char *id, const char *reference)
{
    json_t *object = message_to_json(&result->base);
    if (result->decision != PB(DECISION__DECISION_ACCEPT) &&
        result->decision != PB(DECISION__DECISION_REJECT))
        json_object_set_new(object, "decision", json_string("inconclusive"));
    json_object_set_new(object, "id", json_string(id));
    if (reference)
        json_object_set_new(object, "reference", json_string(reference));
    if (result->reason != PB(REASON__REASON_RANKED))
        json_object_del(object, "candidates");
    return object;
}

json_t *event_to_json(const Timbre__V1__Event *event)
{
    json_t *object = json_pack(
        "{s:s}", "event", wire_label(&timbre__v1__event_kind__descriptor, (int)event->kind).text);
    add_fields(object, event->base.descriptor, (const char *)event);
    json_object_del(object, "kind");
    json_object_del(object, "result");
    if (event->result)
        json_object_update_new(object, result_to_json(event->result, event->id, NULL));
    return object;
}

json_t *failure_to_json(const Timbre__V1__Failure *failure)
{
    json_t *object = message_to_json(&failure->base);
    json_object_del(object, "closing");
    return object;
}

char *json_to_line(json_t *value)
{
    const size_t size = json_dumpb(value, NULL, 0, JSON_STYLE);
    char *line = size ? malloc(size + 2) : NULL;
    if (line)
        memcpy(line + json_dumpb(value, line, size, JSON_STYLE), "\n", 2);
    json_decref(value);
    return line;
}
