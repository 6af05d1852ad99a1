/* A client's bytes, after a good Hello, through a real connection, service and store. Mutation does
 * not invent speech, so a four-byte frame header that starts with SPEECH_MARK stands for a message
 * with some: the other bytes are its stream, its start and its length, both in seconds. */
#include "common/base/memory.h"
#include "server/streams/protocol.h"
#include "server/transport/protobuf.h"
#include "tests/fuzz/daemon.h"
#include "tests/fuzz/fuzz.h"

enum {
    SPEECH_MARK = 0x80,
    BYTES_PER_SECOND = 16000,
    MOST_SPEECH_SECONDS = 60 /* in one input */
};

static FuzzDaemon server;
static Span speech;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    speech = fuzz_read("speech.raw");
    fuzz_daemon_start(&server, &PROTOBUF_PROTOCOL);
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
    fuzz_daemon_renew_token(&server);
    Writer out = {0}, in = {0};
    Timbre__V1__Hello hello = {MESSAGE(hello), .version = 1, .token = server.token.text,
                               .bench = data[0] & 2};
    if (data[0] & 1)
        add_message(
            &out, (Request){MESSAGE(client_message), .body_case = REQUEST(HELLO), .hello = &hello});
    expand(&out, (Span){data + 1, size - 1});
    fuzz_daemon_converse(&server, writer_span(&out), SIZE_MAX, &in);
    check_replies(writer_span(&in));
    free(out.bytes);
    free(in.bytes);
    return 0;
}
