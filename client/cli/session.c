#include "client/cli/session.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "client/cli/output.h"
#include "common/base/memory.h"
#include "common/console/text.h"

#define SYSTEM_TOKEN_FILE "/var/lib/timbre/admin.token"

const Option session_options[] = {
    {"server", "HOST:PORT",
     "The daemon, or unix:PATH; list several with commas to fail over "
     "(default " TIMBRE_DEFAULT_SERVER ")",
     OPTION_TEXT, offsetof(Session, options.servers), .environment = "TIMBRE_SERVER"},
    {"token-file", "FILE", "The file that holds a credential's token", OPTION_TEXT,
     offsetof(Session, options.token_file), .environment = "TIMBRE_TOKEN_FILE"},
    {"json", NULL, "Print JSON", .offset = offsetof(Session, json)},
    {"tls", NULL, "Use TLS on loopback too, as every other TLS option does",
     .offset = offsetof(Session, options.tls)},
    {"tls-ca", "FILE", "Trust these authorities instead of the system's", OPTION_TEXT,
     offsetof(Session, options.tls_ca_file), .environment = "TIMBRE_TLS_CA"},
    {"tls-name", "NAME", "Expect this name in the daemon's certificate instead of its host",
     OPTION_TEXT, offsetof(Session, options.tls_server_name), .environment = "TIMBRE_TLS_NAME"},
    {"tls-cert", "FILE", "Present this client certificate", OPTION_TEXT,
     offsetof(Session, options.tls_certificate_file), .environment = "TIMBRE_TLS_CERT"},
    {"tls-key", "FILE", "Its key, if that is in another file", OPTION_TEXT,
     offsetof(Session, options.tls_key_file), .environment = "TIMBRE_TLS_KEY"},
    {"connect-timeout", "SECONDS", "Give up on reaching a daemon after this long (default 3)",
     OPTION_NUMBER, offsetof(Session, connect_timeout_seconds), .least = 0.01, .most = 86400},
    {"timeout", "SECONDS", "Give up on an answer after this much silence (default 30)",
     OPTION_NUMBER, offsetof(Session, timeout_seconds), .least = 0.01, .most = 86400},
    {0},
};

static bool find_token(TimbreOptions *options, Error *error)
{
    /* Only this machine's daemon is given its admin token unasked. */
    if (!options->token_file && !options->servers && access(SYSTEM_TOKEN_FILE, R_OK) == 0)
        options->token_file = SYSTEM_TOKEN_FILE;
    return options->token_file ||
           error_set(error, "no token: give --token-file FILE or set TIMBRE_TOKEN_FILE. The "
                            "daemon's first start writes admin.token in its state directory");
}

TimbreClient *session_client(Session *session, Error *error)
{
    TimbreOptions *options = &session->options;
    if (session->client || !find_token(options, error))
        return session->client;
    options->connect_timeout_ms = (uint32_t)lround(session->connect_timeout_seconds * 1000);
    options->timeout_ms = (uint32_t)lround(session->timeout_seconds * 1000);
    session->client = timbre_client_new(options, &session->failure);
    if (!session->client)
        session_fail(session, error);
    return session->client;
}

bool session_set_failure(TimbreError *failure, TimbreErrorCode code, const char *message)
{
    *failure = (TimbreError){.code = code};
    snprintf(failure->message, sizeof failure->message, "%s", message);
    return false;
}

static uint8_t *pack(const Request *request, size_t *size, TimbreError *failure)
{
    Error error;
    uint8_t *bytes = memory_new(timbre__v1__client_message__get_packed_size(request), 1, &error);
    if (bytes)
        *size = timbre__v1__client_message__pack(request, bytes);
    else
        session_set_failure(failure, TIMBRE_ERROR_SYSTEM, error.message);
    return bytes;
}

bool session_claim(TimbreCall *call, const Request *purpose, TimbreError *failure)
{
    size_t size = 0;
    uint8_t *bytes = pack(purpose, &size, failure);
    const bool claimed = bytes && timbre_call_request(call, bytes, size, failure);
    free(bytes);
    return claimed;
}

bool session_unpack(Session *session, const TimbreCall *call, Error *error)
{
    const size_t size = timbre_call_reply(call, NULL, 0);
    uint8_t *bytes = memory_new(size, 1, error);
    if (!bytes)
        return false;
    timbre_call_reply(call, bytes, size);
    timbre__v1__server_message__free_unpacked(session->reply, NULL);
    session->reply = timbre__v1__server_message__unpack(NULL, size, bytes);
    free(bytes);
    return session->reply || error_set(error, "out of memory");
}

bool session_wait(Session *session, TimbreCall *call, Error *error)
{
    return timbre_call_wait(call, &session->failure) ? session_unpack(session, call, error)
                                                     : session_fail(session, error);
}

const Reply *session_ask(Session *session, Request *request, ReplyKind expected, Error *error)
{
    if (!session_client(session, error))
        return NULL;
    size_t size = 0;
    uint8_t *bytes = pack(request, &size, &session->failure);
    TimbreCall *call =
        bytes ? timbre_request(session->client, bytes, size, &session->failure) : NULL;
    free(bytes);
    const bool answered = call ? session_wait(session, call, error) : session_fail(session, error);
    timbre_call_free(call);
    if (!answered || session->reply->body_case == expected)
        return answered ? session->reply : NULL;
    session_set_failure(&session->failure, TIMBRE_ERROR_MALFORMED,
                        "the daemon's reply is of the wrong kind");
    session_fail(session, error);
    return NULL;
}

bool session_change(Session *session, Request *request, const char *name, const char *done,
                    Error *error)
{
    if (!session_ask(session, request, REPLY(DONE), error))
        return false;
    if (session->json)
        output_json(json_pack("{s:s, s:b}", "name", name, "done", true));
    else
        printf("%s %s\n", done, TEXT_ESCAPED(name));
    return true;
}

bool session_fail(const Session *session, Error *error)
{
    return error_set(error, "%s", session->failure.message);
}

void session_close(Session *session)
{
    timbre__v1__server_message__free_unpacked(session->reply, NULL);
    timbre_client_free(session->client);
}
