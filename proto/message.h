/* Short ways to write the protocol's messages. Fields that are left out are zero or NULL. */
#pragma once

#include "proto/wire.h"

typedef Timbre__V1__ClientMessage Request;
typedef Timbre__V1__ServerMessage Reply;
typedef Timbre__V1__ServerMessage__BodyCase ReplyKind;

/* MESSAGE(Page, page, .limit = 5) points to a Timbre__V1__Page that lasts to the end of the
 * enclosing block. */
#define MESSAGE_BASE(type) .base = PROTOBUF_C_MESSAGE_INIT(&timbre__v1__##type##__descriptor)
#define MESSAGE(Type, type, ...) (&(Timbre__V1__##Type){MESSAGE_BASE(type), __VA_ARGS__})
#define EMPTY (&(Timbre__V1__Empty){MESSAGE_BASE(empty)})
#define NAME(text) MESSAGE(Name, name, .name = (char *)(text))

/* REQUEST(SHOW, .show = NAME(id)) */
#define REQUEST(KIND, ...)                                                                         \
    MESSAGE(ClientMessage, client_message, .body_case = PB(CLIENT_MESSAGE__BODY_##KIND),           \
            __VA_ARGS__)
#define REPLY(KIND) PB(SERVER_MESSAGE__BODY_##KIND)
