#include "server/transport/http/console.h"

/* Nothing inline or from another site, no framing, and no way for a string to become markup. */
static const char HEADERS[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Referrer-Policy: no-referrer\r\n";

bool console_respond(Http *http)
{
    const ConsoleFile *file = CONSOLE_FILES;
    while (file->path && !http_path_is(http, file->path))
        file++;
    if (file->path)
        http_respond(http, HTTP_STATUS_OK, file->type, file->contents, HEADERS);
    return file->path != NULL;
}
