#include "proto/json_input.h"

#include <string.h>

#include "common/base/memory.h"
#include "proto/json.h"
#include "proto/wire.h"

static bool read_enum(const ProtobufCFieldDescriptor *field, json_t *json, int *value, Error *error)
{
    const ProtobufCEnumDescriptor *type = field->descriptor;
    char words[256] = "";
    for (unsigned i = 0; i < type->n_values; i++) {
        *value = type->values[i].value;
        const WireLabel label = wire_label(type, *value);
        if (json_is_string(json) && strcmp(json_string_value(json), label.text) == 0)
            return true;
        snprintf(words + strlen(words), sizeof words - strlen(words), i ? ", %s" : "%s",
                 label.text);
    }
    return error_set(error, "%s must be one of %s", field->name, words);
}

static bool read_string(const ProtobufCFieldDescriptor *field, json_t *json, char **value,
                        Error *error)
{
    const char *text = json_string_value(json);
    if (!text || wire_text_span(text) != json_string_length(json))
        return error_set(error, "%s must be UTF-8 text without control characters", field->name);
    char *copy = strdup(text);
    if (copy)
        *value = copy;
    return copy || error_set(error, "out of memory");
}

static bool read_value(const ProtobufCFieldDescriptor *field, json_t *json, void *value,
                       Error *error)
{
    const json_int_t integer = json_is_integer(json) ? json_integer_value(json) : -1;
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)value = json_is_true(json);
        return json_is_boolean(json) || error_set(error, "%s must be true or false", field->name);
    case PROTOBUF_C_TYPE_UINT32:
        *(uint32_t *)value = (uint32_t)integer;
        return (integer >= 0 && integer <= UINT32_MAX) ||
               error_set(error, "%s must be a whole number up to %u", field->name, UINT32_MAX);
    case PROTOBUF_C_TYPE_UINT64:
        *(uint64_t *)value = (uint64_t)integer;
        return integer >= 0 || error_set(error, "%s must be a whole number", field->name);
    case PROTOBUF_C_TYPE_DOUBLE:
        *(double *)value = json_number_value(json);
        return json_is_number(json) || error_set(error, "%s must be a number", field->name);
    case PROTOBUF_C_TYPE_ENUM:
        return read_enum(field, json, value, error);
    case PROTOBUF_C_TYPE_STRING:
        return read_string(field, json, value, error);
    case PROTOBUF_C_TYPE_MESSAGE:
        return (*(ProtobufCMessage **)value = message_from_json(field->descriptor, json, error)) ||
               error_wrap(error, "%s", field->name);
    default:
        return error_set(error, "%s cannot be given in JSON", field->name);
    }
}

static bool read_field(const ProtobufCFieldDescriptor *field, json_t *json, char *message,
                       Error *error)
{
    void *value = message + field->offset, *quantifier = message + field->quantifier_offset;
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        if (*(uint32_t *)quantifier)
            return error_set(error, "%s excludes another field that is given", field->name);
        *(uint32_t *)quantifier = field->id;
    }
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return read_value(field, json, value, error);
    if (!json_is_array(json))
        return error_set(error, "%s must be an array", field->name);
    char *members = *(char **)value =
        memory_new(json_array_size(json) + 1, field_bytes(field), error);
    for (size_t *count = quantifier; members && *count < json_array_size(json); ++*count)
        if (!read_value(field, json_array_get(json, *count), members + *count * field_bytes(field),
                        error))
            return false;
    return members != NULL;
}

ProtobufCMessage *message_from_json(const ProtobufCMessageDescriptor *type, json_t *object,
                                    Error *error)
{
    if (!json_is_object(object)) {
        error_format(error, "expected a JSON object");
        return NULL;
    }
    ProtobufCMessage *message = memory_new(1, type->sizeof_message, error);
    if (!message)
        return NULL;
    protobuf_c_message_init(type, message);
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field_by_name(type, key);
        if (field ? json_is_null(value) || read_field(field, value, (char *)message, error)
                  : error_set(error, "there is no field \"%s\"", key))
            continue;
        protobuf_c_message_free_unpacked(message, NULL);
        return NULL;
    }
    return message;
}

/* Text that is no JSON of the field's type stays a string, for read_value to refuse by name. */
bool json_add_text(json_t *object, const ProtobufCFieldDescriptor *field, const char *text,
                   Error *error)
{
    const bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
    json_t *earlier = json_object_get(object, field->name);
    if (earlier && !repeated)
        return error_set(error, "%s is given twice", field->name);
    json_t *value =
        field->type == PROTOBUF_C_TYPE_STRING ? NULL : json_loads(text, JSON_DECODE_ANY, NULL);
    if (!json_is_number(value) && !json_is_boolean(value)) {
        json_decref(value);
        value = json_string(text);
    }
    return (earlier ? json_array_append_new(earlier, value)
                    : json_object_set_new(object, field->name,
                                          repeated ? json_pack("[o]", value) : value)) == 0 ||
           error_set(error, "out of memory");
}
