/* A client's bytes, after a good Hello, through a real connection, service and store. Mutation does
 * not invent speech, so a four-byte frame header that starts with SPEECH_MARK stands for a message
 * with some: the other bytes are its stream, its start and its length, both in seconds. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "server/store/credentials.h"
#include "server/streams/protocol.h"
#include "server/transport/protobuf.h"
#include "tests/fuzz/fuzz.h"

enum {
    SPEECH_MARK = 0x80,
    BYTES_PER_SECOND = 16000,
    MOST_SPEECH_SECONDS = 60 /* in one input */
};

static Config config;
static Log quiet;
static Shard shard; /* its loop runs on the fuzzer's thread */
static ConnectionPool pool;
static Token token;
static Span speech;

static bool renew_token(void *context, Db *db, Error *error)
{
    Credential credential;
    return credential_find(db, token.text, &credential, error) &&
           (credential.id || (credential_revoke(db, "fuzz", error) &&
                              credential_create(db, "fuzz", RIGHT_ANY, context, error)));
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    Error error;
    speech = fuzz_read("speech.raw");
    config_init(&config);
    const char *const settings[][2] = {{"state_dir", "state"},
                                       {"model", "small.model"},
                                       {"threads", "1"},
                                       {"limits.streams", "8"},
                                       {"lockout.duration", "100ms"},
                                       {"lockout.max_duration", "1s"},
                                       {"store.timeout", "10m"},
                                       {"limits.handshake_time", "10m"},
                                       {"retention.audit", "10s"},
                                       {"retention.voiceprints", "10s"}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        insist(config_set(&config, settings[i][0], settings[i][1], &error));
    insist(config_finish(&config, &error));
    insist((shard.service = service_new(&config, &quiet, &error)) &&
           (shard.loop = loop_new(&error)));
    pool = (ConnectionPool){&PROTOBUF_PROTOCOL,
                            NULL,
                            shard.service,
                            shard.loop,
                            &shard,
                            TAILQ_HEAD_INITIALIZER(pool.admitted),
                            TAILQ_HEAD_INITIALIZER(pool.pending),
                            .pending_limit = 4};
    return 0;
}

static void add_message(Writer *out, Request request)
{
    const size_t size = wire_frame_bytes(&request.base);
    uint8_t *frame = malloc(size);
    wire_write_frame(&request.base, frame);
    write_bytes(out, frame, size);
    free(frame);
}

static void expand(Writer *out, Span in)
{
    for (size_t budget = MOST_SPEECH_SECONDS; in.size >= WIRE_HEADER_BYTES;) {
        size_t used = WIRE_HEADER_BYTES;
        if (in.bytes[0] == SPEECH_MARK) {
            const size_t start = (size_t)in.bytes[2] * BYTES_PER_SECOND % speech.size;
            const size_t seconds = MIN(in.bytes[3], budget);
            budget -= seconds;
            add_message(out,
                        (Request){MESSAGE(client_message), .stream = in.bytes[1],
                                  .body_case = REQUEST(AUDIO),
                                  .audio = {MIN(seconds * BYTES_PER_SECOND, speech.size - start),
                                            (uint8_t *)speech.bytes + start}});
        } else {
            used = MIN(in.size, used + wire_message_bytes(in.bytes));
            write_bytes(out, in.bytes, used);
        }
        in = (Span){in.bytes + used, in.size - used};
    }
}

static void converse(int fd, Span out, Writer *in)
{
    for (bool open = true; open;) {
        const ssize_t sent = send(fd, out.bytes, out.size, MSG_NOSIGNAL);
        if (sent > 0)
            out = (Span){out.bytes + sent, out.size - (size_t)sent};
        if (out.size == 0)
            shutdown(fd, SHUT_WR);
        event_base_loop(loop_base(shard.loop), EVLOOP_ONCE);
        uint8_t bytes[65536];
        ssize_t got;
        while ((got = read(fd, bytes, sizeof bytes)) > 0)
            write_bytes(in, bytes, (size_t)got);
        open = got < 0 && errno == EAGAIN;
    }
}

/* Every reply is one that any protobuf library would read, and accepts only for a reason to. */
static void check_replies(Span in)
{
    const ProtobufCMessageDescriptor *type = &timbre__v1__server_message__descriptor;
    while (in.size) {
        insist(in.size >= WIRE_HEADER_BYTES);
        const size_t size = wire_message_bytes(in.bytes),
                     space_bytes = wire_space_bytes(type, size);
        insist(size <= WIRE_MAX_BYTES && size <= in.size - WIRE_HEADER_BYTES);
        void *space = malloc(space_bytes);
        const Reply *reply = (Reply *)wire_decode(type, in.bytes + WIRE_HEADER_BYTES, size, space,
                                                  space_bytes, &(Error){0});
        insist(reply && reply->body_case);
        if (reply->body_case == PB(SERVER_MESSAGE__BODY_FAILURE))
            insist(reply->failure->code && *reply->failure->message);
        if (reply->body_case == PB(SERVER_MESSAGE__BODY_RESULT)) {
            const Timbre__V1__Result *result = reply->result;
            insist((result->decision == DECIDED(ACCEPT)) == (result->reason <= BECAUSE(RANKED)));
            insist(result->reason != BECAUSE(MATCH) ||
                   result->score->score >= result->score->threshold);
        }
        free(space);
        in = (Span){in.bytes + WIRE_HEADER_BYTES + size, in.size - WIRE_HEADER_BYTES - size};
    }
}

/* The first byte's lowest bits choose whether to send the Hello, and whether as a load test. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    insist(store_run(shard.service->store, LANE_WRITE, renew_token, &token, &(Error){0}));
    Writer out = {0}, in = {0};
    Timbre__V1__Hello hello = {MESSAGE(hello), .version = 1, .token = token.text,
                               .bench = data[0] & 2};
    if (data[0] & 1)
        add_message(
            &out, (Request){MESSAGE(client_message), .body_case = REQUEST(HELLO), .hello = &hello});
    expand(&out, (Span){data + 1, size - 1});
    int ends[2];
    insist(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    connection_start(&pool, ends[1], &(Address){0}, NULL);
    converse(ends[0], writer_span(&out), &in);
    close(ends[0]);
    while (shard.service->occupants)
        event_base_loop(loop_base(shard.loop), EVLOOP_ONCE);
    insist(shard.service->metrics.live_calls == 0 && shard.service->metrics.connections == 0);
    check_replies(writer_span(&in));
    free(out.bytes);
    free(in.bytes);
    return 0;
}
