#include "server/transport/http/routes.h"

#include <string.h>

const Route ROUTES[] = {
    {HTTP_POST, "/v1/speakers/{id}/verify", "verify", "result",
     "Decide whether the audio is of this speaker", .takes_audio = true},
    {HTTP_POST, "/v1/speakers/{id}/enroll", "enroll", "result",
     "Make, replace or extend a voiceprint", .takes_audio = true},
    {HTTP_POST, "/v1/identify", "identify", "result",
     "Rank the enrolled speakers by their likeness to the audio", .takes_audio = true},

    {HTTP_GET, "/v1/calls", "live_calls", "live_calls",
     .summary = "List the calls that this daemon is listening to"},
    {HTTP_GET, "/v1/calls/{call}/events", "listen", "event",
     "Listen to a live call, and follow its events", true, "call_events"},
    {HTTP_POST, "/v1/calls/{call}/claims", "claim", "done",
     .summary = "Ask whether the caller is one of these speakers; an event answers"},
    {HTTP_GET, "/v1/calls/{call}", "call_state", "call_state",
     .summary = "Show a call's events so far"},
    {HTTP_POST, "/v1/listen", "listen", "event", "Listen to the audio, and follow its events",
     .takes_audio = true},

    {HTTP_GET, "/v1/speakers", "list", "speakers",
     .summary = "List the enrolled speakers, a page at a time"},
    {HTTP_GET, "/v1/speakers/{id}", "show", "speaker", .summary = "Show a speaker"},
    {HTTP_DELETE, "/v1/speakers/{id}", "erase", "done", .summary = "Erase a speaker"},
    {HTTP_POST, "/v1/speakers/{id}/export", "export_speaker", "exported",
     .summary = "Show all that is held about a speaker, beside their audit rows"},
    {HTTP_POST, "/v1/speakers/{id}/unlock", "unlock", "done", .summary = "Lift a speaker's lock"},
    {HTTP_PUT, "/v1/speakers/{id}/opt-out", "opt_out", "done",
     .summary = "Erase a speaker, and block enrolling"},
    {HTTP_DELETE, "/v1/speakers/{id}/opt-out", "lift_opt_out", "done",
     .summary = "Allow enrolling again"},

    {HTTP_GET, "/v1/watchlist", "watchlist_list", "watchlist", .summary = "List the watchlist"},
    {HTTP_POST, "/v1/watchlist/{name}", "watchlist_add", "result", "Put a voice on the watchlist",
     .takes_audio = true},
    {HTTP_DELETE, "/v1/watchlist/{name}", "watchlist_remove", "done",
     .summary = "Take a voice off the watchlist"},
    {HTTP_GET, "/v1/staff", "staff_list", "watchlist", .summary = "List the bank's own voices"},
    {HTTP_POST, "/v1/staff/{name}", "staff_add", "result", "Have a voice left out of every call",
     .takes_audio = true},
    {HTTP_DELETE, "/v1/staff/{name}", "staff_remove", "done", .summary = "Erase a staff voice"},
    {HTTP_GET, "/v1/flagged", "flagged_list", "flagged",
     .summary = "List the voices that failed against several ids"},
    {HTTP_POST, "/v1/flagged/{voice}/watch", "flagged_watch", "result",
     .summary = "Move a flagged voice to the watchlist"},
    {HTTP_DELETE, "/v1/flagged/{name}", "flagged_remove", "done",
     .summary = "Erase a flagged voice"},

    {HTTP_GET, "/v1/ping", "ping", "done", .summary = "Check the token and the store"},
    {HTTP_GET, "/v1/whoami", "whoami", "credential", .summary = "Show the token's name and rights"},
    {HTTP_GET, "/v1/status", "status", "status", .summary = "Show the daemon's state"},
    {HTTP_GET, "/v1/audit", "audit", "audit", .summary = "Read the audit log, a page at a time"},
    {HTTP_POST, "/v1/audit/{sequence}/mark", "mark", "done",
     .summary = "Confirm a past decision or finding as fraud or as genuine"},
    {HTTP_GET, "/v1/report", "report", "report", .summary = "Report on the calls of a period"},
    {HTTP_GET, "/v1/credentials", "credential_list", "credentials",
     .summary = "List the credentials"},
    {HTTP_POST, "/v1/credentials", "credential_create", "credential",
     .summary = "Create a credential, and show its token once"},
    {HTTP_DELETE, "/v1/credentials/{name}", "credential_revoke", "done",
     .summary = "Revoke a credential"},
    {HTTP_GET, "/v1/tenants", "tenant_list", "tenants", .summary = "List the tenants"},
    {HTTP_POST, "/v1/tenants", "tenant_create", "done", .summary = "Create a tenant"},
    {HTTP_POST, "/v1/tenants/{name}", "tenant_set", "done",
     .summary = "Change a tenant's rate or limit on calls"},
    {HTTP_DELETE, "/v1/tenants/{name}", "tenant_delete", "done",
     .summary = "Delete a tenant, and erase its voiceprints"},
    {HTTP_GET, "/v1/keys", "key_list", "keys", .summary = "List the encryption keys"},
    {HTTP_POST, "/v1/keys", "key_rotate", "keys", .summary = "Make a new key the active one"},
    {HTTP_DELETE, "/v1/keys/{id}", "key_drop", "done", .summary = "Drop a retired key"},
    {HTTP_GET, "/v1/backup", "backup", "backup",
     .summary = "Download a snapshot of the SQLite database"},
    {HTTP_POST, "/v1/reload", "reload", "reloaded",
     .summary = "Reload the model and the certificates"},
    {0},
};

const ProtobufCMessageDescriptor *route_request_type(const Route *route)
{
    return protobuf_c_message_descriptor_get_field_by_name(&timbre__v1__client_message__descriptor,
                                                           route->request)
        ->descriptor;
}

const ProtobufCMessageDescriptor *route_reply_type(const Route *route)
{
    return protobuf_c_message_descriptor_get_field_by_name(&timbre__v1__server_message__descriptor,
                                                           route->reply)
        ->descriptor;
}

bool route_streams_events(const Route *route)
{
    return strcmp(route->reply, "event") == 0;
}

bool route_matches(const Route *route, Span path, Span *parameter)
{
    const size_t before = strcspn(route->path, "{");
    const char *after = route->path[before] ? strchr(route->path, '}') + 1 : "";
    if (path.size < before + strlen(after) ||
        memcmp(span_take(&path, before).bytes, route->path, before) != 0)
        return false;
    *parameter = span_take(&path, path.size - strlen(after));
    return memcmp(path.bytes, after, path.size) == 0 && !parameter->size == !route->path[before] &&
           !memchr(parameter->bytes, '/', parameter->size);
}

ParameterName route_parameter(const Route *route)
{
    ParameterName name = {""};
    sscanf(route->path, "%*[^{]{%31[^}]", name.text);
    return name;
}

const ProtobufCFieldDescriptor *route_field(const Route *route, const char *parameter)
{
    const ProtobufCMessageDescriptor *type = route_request_type(route);
    if (type == &timbre__v1__name__descriptor)
        return strcmp(parameter, route_parameter(route).text) == 0 ? type->fields : NULL;
    if (type == &timbre__v1__backup__descriptor)
        return NULL; /* the response has all of its parts */
    return protobuf_c_message_descriptor_get_field_by_name(type, parameter);
}

const ProtobufCFieldDescriptor *route_claim_field(const Route *route, const char *parameter)
{
    return route->method == HTTP_POST && route_streams_events(route) &&
                   strcmp(parameter, "call") != 0
               ? protobuf_c_message_descriptor_get_field_by_name(&timbre__v1__claim__descriptor,
                                                                 parameter)
               : NULL;
}
