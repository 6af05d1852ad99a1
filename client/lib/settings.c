#include "client/lib/settings.h"

#include <ctype.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DEFAULT_PORT "7410"
#define BLANKS " \t\r\n"

enum {
    DEFAULT_CONNECT_TIMEOUT_MS = 3000,
    DEFAULT_TIMEOUT_MS = 30000
};

static bool set_servers(Settings *settings, const char *list, Error *error)
{
    return endpoints_parse(list, DEFAULT_PORT, settings->servers, SETTINGS_MAX_SERVERS,
                           &settings->server_count, error) ||
           error_wrap(error, "server");
}

/* Its errors never quote the text, which may be some other secret. */
static bool set_token(Settings *settings, const char *text, Error *error)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    text += strspn(text, BLANKS);
    size_t length = 0;
    while (isascii(text[length]) && isgraph(text[length]))
        length++;
    if (!length || length > SETTINGS_MAX_TOKEN_BYTES ||
        text[length + strspn(text + length, BLANKS)])
        return error_set(error, "not a token, which is one word of ASCII");
    memcpy(settings->token, text, length);
    return true;
}

static bool load_token(Settings *settings, const TimbreOptions *options, Error *error)
{
    if (!options->token == !options->token_file)
        return error_set(error, "give either a token or a token file");
    if (options->token)
        return set_token(settings, options->token, error);
    size_t size;
    uint8_t *text = file_read(options->token_file, SETTINGS_MAX_TOKEN_BYTES, &size, error);
    if (!text)
        return error_wrap(error, "cannot read the token");
    const bool set = set_token(settings, (const char *)text, error);
    memory_wipe_free(text, size);
    return set || error_wrap(error, "%s", options->token_file);
}

static bool load_tls(Settings *settings, const TimbreOptions *options, Error *error)
{
    settings->tls_on_loopback = options->tls || options->tls_ca_file || options->tls_server_name ||
                                options->tls_certificate_file || options->tls_key_file;
    for (size_t i = 0; i < settings->server_count; i++)
        if (settings_use_tls(settings, &settings->servers[i])) {
            settings->tls = tls_new(options, error);
            return settings->tls != NULL;
        }
    return true;
}

Settings *settings_new(const TimbreOptions *options, Error *error)
{
    Settings *settings = memory_new(1, sizeof *settings, error);
    if (!settings)
        return NULL;
    atomic_init(&settings->owners, 1);
    settings->connect_timeout_ms =
        options->connect_timeout_ms ? options->connect_timeout_ms : DEFAULT_CONNECT_TIMEOUT_MS;
    settings->timeout_ms = options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS;
    settings->resend = !options->no_resend;
    settings->load_test = options->load_test;
    if (set_servers(settings, options->servers ? options->servers : TIMBRE_DEFAULT_SERVER, error) &&
        load_token(settings, options, error) && load_tls(settings, options, error))
        return settings;
    settings_release(settings);
    return NULL;
}

Settings *settings_share(Settings *settings)
{
    atomic_fetch_add(&settings->owners, 1);
    return settings;
}

void settings_release(Settings *settings)
{
    if (atomic_fetch_sub(&settings->owners, 1) > 1)
        return;
    tls_free(settings->tls);
    memory_wipe_free(settings, sizeof *settings);
}

bool settings_use_tls(const Settings *settings, const Endpoint *server)
{
    return *server->host && (!server->loopback || settings->tls_on_loopback);
}
