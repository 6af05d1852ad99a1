/* Short names for the protocol's generated types. */
#pragma once

#include "proto/wire.h"

typedef Timbre__V1__ClientMessage Request;
typedef Timbre__V1__ServerMessage Reply;
typedef Timbre__V1__Code Code;

#define CODE(name) PB(CODE__CODE_##name)
#define REQUEST(name) PB(CLIENT_MESSAGE__BODY_##name)
#define DECIDED(name) PB(DECISION__DECISION_##name)
#define BECAUSE(name) PB(REASON__REASON_##name)

/* The start of a message's initialiser, as in {MESSAGE(name), .name = text}. */
#define MESSAGE(type) .base = PROTOBUF_C_MESSAGE_INIT(&timbre__v1__##type##__descriptor)

/* A pointer to a reply, as in REPLY(STATUS, .status = &status). */
#define REPLY(kind, ...)                                                                           \
    (&(Reply){MESSAGE(server_message), .body_case = PB(SERVER_MESSAGE__BODY_##kind), __VA_ARGS__})

#define EMPTY (&(Timbre__V1__Empty){MESSAGE(empty)})
