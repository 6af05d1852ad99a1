#include "server/media/audiosocket.h"

#include "server/media/media_call.h"
#include "server/media/pbx_parser.h"

typedef struct {
    Connection connection;
    PbxParser parser;
    MediaCall *call; /* NULL once it is over */
} AudioSocket;

static void finish(AudioSocket *socket, PbxCause cause, const char *why)
{
    media_call_end(&socket->call, cause, why);
    if (cause != PBX_CAUSE_HANG_UP)
        connection_send(&socket->connection,
                        (Span){(uint8_t[PBX_HEADER_BYTES]){0}, PBX_HEADER_BYTES});
    connection_close(&socket->connection);
}

static void handle(AudioSocket *socket, PbxEvent event)
{
    Error error;
    switch (event.kind) {
    case PBX_UUID:
        if (media_call_connect(socket->call, call_id_of_uuid(socket->parser.uuid), &error))
            connection_admit(&socket->connection);
        else
            finish(socket, PBX_CAUSE_DUPLICATE, error.message);
        break;
    case PBX_AUDIO:
        if (!media_call_write(socket->call, (MediaFormat){ENCODING_S16LE, event.rate_hz, false},
                              event.audio))
            finish(socket, PBX_CAUSE_MALFORMED, "its sample rate keeps changing");
        break;
    case PBX_HANG_UP:
        finish(socket, PBX_CAUSE_HANG_UP, NULL);
        break;
    case PBX_ERROR:
        finish(socket, PBX_CAUSE_ERROR, "the PBX reported an error");
        break;
    case PBX_MALFORMED:
        finish(socket, PBX_CAUSE_MALFORMED, event.fault);
        break;
    case PBX_NOTHING:
        break;
    }
}

static bool receive(Connection *connection, Span *input)
{
    AudioSocket *socket = (AudioSocket *)connection;
    while (input->size && socket->call)
        handle(socket, pbx_parse(&socket->parser, input));
    return socket->call && media_call_is_ready(socket->call);
}

/* When a caller hangs up, Asterisk closes the socket without a message. */
static void end_input(Connection *connection)
{
    AudioSocket *socket = (AudioSocket *)connection;
    finish(socket, pbx_is_between_messages(&socket->parser) ? PBX_CAUSE_HANG_UP : PBX_CAUSE_ERROR,
           "its connection was cut");
}

static Deadline deadline(Connection *connection)
{
    return media_call_deadline(((AudioSocket *)connection)->call);
}

static void fail(Connection *connection, Code code, const char *why)
{
    finish((AudioSocket *)connection, media_cause(code), why);
}

static void admit_peer(Connection *connection)
{
    AudioSocket *socket = (AudioSocket *)connection;
    Media *media = connection->pool->context;
    if (allow_list_allows(&media->allowed, &connection->peer))
        socket->call = media_call_new(media, connection, &(Error){0});
    else
        media_refuse(media, connection, PBX_CAUSE_FORBIDDEN, "it is not in audiosocket.allow");
}

static bool start(Connection *connection)
{
    AudioSocket *socket = (AudioSocket *)connection;
    if (!socket->call)
        finish(socket, PBX_CAUSE_FORBIDDEN, NULL);
    return socket->call != NULL;
}

static void destroy(Connection *connection)
{
    media_call_end(&((AudioSocket *)connection)->call, PBX_CAUSE_ERROR, "its connection was cut");
}

const Protocol AUDIOSOCKET_PROTOCOL = {sizeof(AudioSocket), false,    admit_peer, start,  receive,
                                       end_input,           deadline, fail,       destroy};
