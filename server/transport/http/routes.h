/* The HTTP API. A row here serves an operation and describes it in the OpenAPI document. */
#pragma once

#include <http_parser.h>

#include "common/base/bytes.h"
#include "server/streams/protocol.h"

/* The path's {parameter}, the query and a POST's JSON body fill the request's fields. */
typedef struct {
    enum http_method method;
    const char *path;
    const char *request; /* a field of ClientMessage */
    const char *reply;   /* a field of ServerMessage */
    const char *summary;
    bool takes_audio; /* the body, or a live call that the parameter `call` names */
    const char *name; /* the operation's id, if the request's name is taken */
} Route;

/* It ends with {0}. */
extern const Route ROUTES[];

const ProtobufCMessageDescriptor *route_request_type(const Route *route);
const ProtobufCMessageDescriptor *route_reply_type(const Route *route);
bool route_streams_events(const Route *route);

/* Whether `path` fits the route, and the part of it that is the parameter. */
bool route_matches(const Route *route, Span path, Span *parameter);

typedef struct {
    char text[32];
} ParameterName;

/* As the path has it; "" if it has none. */
ParameterName route_parameter(const Route *route);

/* The request's field that a parameter fills, or NULL. The path's parameter fills a Name. */
const ProtobufCFieldDescriptor *route_field(const Route *route, const char *parameter);

/* Likewise for the Claim that may follow a POST's Listen. */
const ProtobufCFieldDescriptor *route_claim_field(const Route *route, const char *parameter);
