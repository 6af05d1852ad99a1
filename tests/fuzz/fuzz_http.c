/* A client's bytes through the real HTTP port: requests, queries, JSON, WAV headers, signatures,
 * WebSocket frames and the dialects. Each TOKEN stands for a good one, and the first byte says in
 * what pieces the rest arrives. */
#include <http_parser.h>
#include <string.h>

#include "server/media/dialects.h"
#include "server/media/media_call.h"
#include "tests/fuzz/daemon.h"
#include "tests/fuzz/fuzz.h"

static FuzzDaemon server;
static ApiSite site = {"{}", MEDIA_ROUTES, NULL};

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    fuzz_daemon_start(&server, &API_PROTOCOL);
    Media *media = site.socket_context = media_new(&server.config, &(Error){0});
    media->twilio_token = media->genesys_secret = (SigningKey){"key", 3};
    server.pool.context = &site;
    server.shard.service->switchboard = switchboard_new(&(Error){0});
    return 0;
}

static int stop_at_upgrade(http_parser *parser)
{
    return parser->status_code == HTTP_STATUS_SWITCHING_PROTOCOLS ? 2 : 0;
}

/* A response to HEAD cannot be told from one that is cut short. */
static void check_responses(Span requests, Span responses)
{
    if (!responses.size || memmem(requests.bytes, requests.size, "HEAD", 4))
        return;
    http_parser parser;
    http_parser_init(&parser, HTTP_RESPONSE);
    http_parser_execute(&parser, &(http_parser_settings){.on_headers_complete = stop_at_upgrade},
                        (const char *)responses.bytes, responses.size);
    insist(HTTP_PARSER_ERRNO(&parser) == HPE_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    fuzz_daemon_renew_token(&server);
    Writer out = {0}, in = {0};
    Span rest = {data + 1, size - 1};
    for (const uint8_t *mark; (mark = memmem(rest.bytes, rest.size, "TOKEN", 5));
         span_take(&rest, 5)) {
        const Span before = span_take(&rest, (size_t)(mark - rest.bytes));
        write_bytes(&out, before.bytes, before.size);
        write_bytes(&out, server.token.text, strlen(server.token.text));
    }
    write_bytes(&out, rest.bytes, rest.size);
    fuzz_daemon_converse(&server, writer_span(&out), data[0] ? data[0] : SIZE_MAX, &in);
    media_clear(site.socket_context, &server.shard);
    insist(server.shard.service->metrics.pbx_calls == 0);
    check_responses(writer_span(&out), writer_span(&in));
    free(out.bytes);
    free(in.bytes);
    return 0;
}
