/* Serves the console's files, which need no token: all of its data comes from the API. */
#pragma once

#include "server/transport/http/http.h"

typedef struct {
    const char *path;
    const char *type;
    Span contents;
} ConsoleFile;

/* server/web/embed.py writes it. It ends with {0}. */
extern const ConsoleFile CONSOLE_FILES[];

/* False, without a response, if the request's path is not one of theirs. */
bool console_respond(Http *http);
