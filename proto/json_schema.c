#include "proto/json_schema.h"

#include "proto/json.h"
#include "proto/wire.h"

static json_t *reference(const char *name)
{
    return json_pack("{s:s+}", "$ref", "#/components/schemas/", name);
}

json_t *schema_or_null(json_t *schema)
{
    if (json_object_get(schema, "$ref"))
        schema = json_pack("{s:[o]}", "allOf", schema);
    json_object_set_new(schema, "nullable", json_true());
    return schema;
}

static json_t *of_enum(const ProtobufCEnumDescriptor *type, json_t *components)
{
    json_t *words = json_array();
    for (unsigned i = 0; i < type->n_values; i++)
        json_array_append_new(words, json_string(wire_label(type, type->values[i].value).text));
    json_object_set_new(components, type->short_name,
                        json_pack("{s:s, s:o}", "type", "string", "enum", words));
    return reference(type->short_name);
}

static json_t *of_request(const ProtobufCMessageDescriptor *type, json_t *components)
{
    json_t *properties = json_object();
    for (unsigned i = 0; i < type->n_fields; i++)
        json_object_set_new(properties, type->fields[i].name,
                            schema_or_null(schema_of_request_field(&type->fields[i], components)));
    return json_pack("{s:s, s:o, s:b}", "type", "object", "properties", properties,
                     "additionalProperties", false);
}

static json_t *of_value(const ProtobufCFieldDescriptor *field, bool in_reply, json_t *components)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        return json_pack("{s:s}", "type", "boolean");
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_UINT64:
        return json_pack("{s:s, s:s, s:i}", "type", "integer", "format", "int64", "minimum", 0);
    case PROTOBUF_C_TYPE_DOUBLE:
        return json_pack("{s:s, s:s}", "type", "number", "format", "double");
    case PROTOBUF_C_TYPE_ENUM:
        return of_enum(field->descriptor, components);
    case PROTOBUF_C_TYPE_MESSAGE:
        return (in_reply ? schema_of_reply : of_request)(field->descriptor, components);
    default:
        return json_pack("{s:s}", "type", "string");
    }
}

static json_t *of_field(const ProtobufCFieldDescriptor *field, bool in_reply, json_t *components)
{
    json_t *value = of_value(field, in_reply, components);
    return field->label == PROTOBUF_C_LABEL_REPEATED
               ? json_pack("{s:s, s:o}", "type", "array", "items", value)
               : value;
}

json_t *schema_of_request_field(const ProtobufCFieldDescriptor *field, json_t *components)
{
    return of_field(field, false, components);
}

static void add_properties(json_t *properties, const ProtobufCMessageDescriptor *type,
                           json_t *components)
{
    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        if (field_is_flattened(field)) {
            add_properties(properties, field->descriptor, components);
            continue;
        }
        json_t *schema = of_field(field, true, components);
        if (field->label != PROTOBUF_C_LABEL_REPEATED &&
            (field->type == PROTOBUF_C_TYPE_DOUBLE || field->type == PROTOBUF_C_TYPE_MESSAGE ||
             field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF || type == &timbre__v1__score__descriptor))
            schema = schema_or_null(schema);
        json_object_set_new(properties, field->name, schema);
    }
}

/* It mirrors result_to_json, event_to_json and failure_to_json. */
json_t *schema_of_reply(const ProtobufCMessageDescriptor *type, json_t *components)
{
    json_t *properties = json_object(), *required = json_array(), *optional = json_object();
    add_properties(properties, type, components);
    if (type == &timbre__v1__result__descriptor) {
        json_object_update_new(properties, json_pack("{s:{s:s}, s:{s:s}}", "id", "type", "string",
                                                     "reference", "type", "string"));
        json_object_set(optional, "candidates", json_object_get(properties, "candidates"));
        json_object_del(properties, "candidates");
    } else if (type == &timbre__v1__event__descriptor) {
        json_object_set(properties, "event", json_object_get(properties, "kind"));
        json_object_del(properties, "kind");
        json_object_del(properties, "result");
        add_properties(optional, &timbre__v1__result__descriptor, components);
        json_object_del(optional, "candidates");
    } else if (type == &timbre__v1__failure__descriptor) {
        json_object_del(properties, "closing");
    }
    for (void *each = json_object_iter(properties); each;
         each = json_object_iter_next(properties, each))
        json_array_append_new(required, json_string(json_object_iter_key(each)));
    json_object_update_missing_new(properties, optional);
    json_object_set_new(components, type->short_name,
                        json_pack("{s:s, s:o, s:o}", "type", "object", "properties", properties,
                                  "required", required));
    return reference(type->short_name);
}
