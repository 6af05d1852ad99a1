#include "server/transport/http/openapi.h"

#include <string.h>

#include "proto/json_schema.h"
#include "server/transport/http/audio_parameters.h"
#include "server/transport/http/routes.h"

static const char DESCRIPTION[] =
    "Speaker verification for telephone calls. Fields are those of timbre.proto, which explains "
    "each. Only the decision \"accept\" accepts. Live audio arrives over WebSockets, which OpenAPI "
    "cannot describe: /v1/media/twilio, audiohook, asterisk, jambonz and raw.";

static json_t *content(const char *type, json_t *schema)
{
    return json_pack("{s:{s:o}}", type, "schema", schema);
}

static json_t *binary(void)
{
    return json_pack("{s:s, s:s}", "type", "string", "format", "binary");
}

static json_t *name_schema(void)
{
    return json_pack("{s:s, s:i, s:i}", "type", "string", "minLength", 1, "maxLength",
                     WIRE_MAX_NAME_BYTES);
}

static json_t *audio_schema(const Setting *setting)
{
    const ValueRule *rule = &setting->rule;
    if (setting->parse)
        return name_schema();
    if (rule->type == VALUE_COUNT)
        return json_pack("{s:s, s:i, s:i}", "type", "integer", "minimum", (int)rule->least,
                         "maximum", (int)rule->most);
    if (rule->type == VALUE_NUMBER)
        return json_pack("{s:s, s:f, s:f}", "type", "number", "minimum", rule->least, "maximum",
                         rule->most);
    json_t *words = json_array();
    for (const char *word = rule->words; *word; word += *word == '|') {
        json_array_append_new(words, json_stringn(word, strcspn(word, "|")));
        word += strcspn(word, "|");
    }
    return json_pack("{s:s, s:o}", "type", "string", "enum", words);
}

static void add_query(json_t *parameters, const char *name, json_t *schema, const char *help)
{
    json_array_append_new(parameters, json_pack("{s:s, s:s, s:o, s:s*}", "name", name, "in",
                                                "query", "schema", schema, "description", help));
}

/* A POST's fields are its JSON body, unless the body is audio; all others are in the query. */
static void describe_request(const Route *route, json_t *operation, json_t *schemas)
{
    const ProtobufCMessageDescriptor *type = route_request_type(route),
                                     *claim = &timbre__v1__claim__descriptor;
    const ParameterName in_path = route_parameter(route);
    const bool posts = route->method == HTTP_POST;
    json_t *parameters = json_array(), *properties = json_object(), *body = NULL;
    const ProtobufCFieldDescriptor *filled = route_field(route, in_path.text);
    const bool is_name = !filled || filled->type == PROTOBUF_C_TYPE_STRING;
    if (*in_path.text)
        json_array_append_new(
            parameters,
            json_pack("{s:s, s:s, s:b, s:o}", "name", in_path.text, "in", "path", "required", true,
                      "schema",
                      is_name ? name_schema() : schema_of_request_field(filled, schemas)));
    for (unsigned i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        if (field == filled || field != route_field(route, field->name))
            continue;
        if (posts && !route->takes_audio)
            json_object_set_new(properties, field->name,
                                schema_or_null(schema_of_request_field(field, schemas)));
        else
            add_query(parameters, field->name, schema_of_request_field(field, schemas), NULL);
    }
    for (const ProtobufCFieldDescriptor *field = claim->fields;
         field < claim->fields + claim->n_fields; field++)
        if (route_claim_field(route, field->name))
            add_query(parameters, field->name, schema_of_request_field(field, schemas),
                      "Of the first claim");
    for (const Setting *setting = AUDIO_PARAMETERS; posts && route->takes_audio && setting->key;
         setting++)
        add_query(parameters, setting->key, audio_schema(setting), setting->help);
    if (posts && route->takes_audio)
        body = json_pack("{s:s, s:o}", "description",
                         "WAV, or audio without a header in the given encoding", "content",
                         content("application/octet-stream", binary()));
    else if (json_object_size(properties))
        body = json_pack(
            "{s:o}", "content",
            content("application/json", json_pack("{s:s, s:O, s:b}", "type", "object", "properties",
                                                  properties, "additionalProperties", false)));
    json_decref(properties);
    json_object_update_new(operation,
                           json_pack("{s:o, s:o*}", "parameters", parameters, "requestBody", body));
}

static json_t *describe_success(const Route *route, json_t *schemas)
{
    if (strcmp(route->reply, "done") == 0)
        return json_pack("{s:{s:s}}", "204", "description", "Done");
    const char *description = "The reply";
    json_t *body;
    if (route_streams_events(route)) {
        description =
            "Server-sent events, up to one named end or error, whose data is an Event or a Failure";
        body = content("text/event-stream", json_object());
    } else if (strcmp(route->reply, "backup") == 0) {
        body = content("application/octet-stream", binary());
    } else {
        body = content("application/json", schema_of_reply(route_reply_type(route), schemas));
    }
    return json_pack("{s:{s:s, s:o}}", "200", "description", description, "content", body);
}

/* Client generators want each status by its number. */
static json_t *describe_responses(const Route *route, json_t *schemas)
{
    static const struct {
        const char *status, *meaning;
    } FAILURES[] = {{"307", "Another daemon of the cluster has the call"},
                    {"400", "The request is wrong"},
                    {"401", "The token is missing, unknown or revoked"},
                    {"403", "The credential lacks the right"},
                    {"404", "There is no such speaker, name or call"},
                    {"408", "The request or its call was silent too long"},
                    {"409", "The stored state does not allow it"},
                    {"413", "The request is too large"},
                    {"415", "The audio is of a format that the daemon does not read"},
                    {"429", "The daemon is at a limit; try again"},
                    {"503", "The store failed, or the daemon is stopping; try again"},
                    {NULL, NULL}};
    json_t *responses = describe_success(route, schemas);
    for (size_t i = 0; FAILURES[i].status; i++)
        if ((strcmp(FAILURES[i].status, "307") != 0 || route->takes_audio ||
             strstr(route->path, "{call}")) &&
            (strcmp(FAILURES[i].status, "415") != 0 || route->takes_audio))
            json_object_set_new(
                responses, FAILURES[i].status,
                json_pack("{s:s, s:o}", "description", FAILURES[i].meaning, "content",
                          content("application/json",
                                  schema_of_reply(&timbre__v1__failure__descriptor, schemas))));
    return responses;
}

static void add_route(json_t *paths, const Route *route, json_t *schemas)
{
    static const char *const METHODS[] = {
        [HTTP_DELETE] = "delete", [HTTP_GET] = "get", [HTTP_POST] = "post", [HTTP_PUT] = "put"};
    json_t *operation =
        json_pack("{s:s, s:s}", "operationId", route->name ? route->name : route->request,
                  "summary", route->summary);
    describe_request(route, operation, schemas);
    json_object_set_new(operation, "responses", describe_responses(route, schemas));
    if (!json_object_get(paths, route->path))
        json_object_set_new(paths, route->path, json_object());
    json_object_set_new(json_object_get(paths, route->path), METHODS[route->method], operation);
}

char *openapi_document(Error *error)
{
    json_t *paths = json_object(), *schemas = json_object();
    for (const Route *route = ROUTES; route->path; route++)
        add_route(paths, route, schemas);
    json_t *document =
        json_pack("{s:s, s:{s:s, s:s, s:s}, s:[{s:[]}], s:o, s:{s:o, s:{s:{s:s, s:s}}}}", "openapi",
                  "3.0.3", "info", "title", "Timbre", "version", TIMBRE_VERSION, "description",
                  DESCRIPTION, "security", "token", "paths", paths, "components", "schemas",
                  schemas, "securitySchemes", "token", "type", "http", "scheme", "bearer");
    char *text = json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    json_decref(document);
    if (!text)
        error_format(error, "out of memory");
    return text;
}
