#include "server/media/pbx_call.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/calls/switchboard.h"
#include "server/media/pbx_parser.h"
#include "server/transport/deadline.h"

enum {
    READ_BYTES = 8192,
    PAUSE_MS = 5,
    MAX_RATE_CHANGES = 64 /* each costs a new resampler */
};

typedef struct PbxCall {
    Job start;
    Trunk *trunk;
    LIST_ENTRY(PbxCall) link;
    Address peer;
    int fd; /* -1 once the call is over */
    struct event *readable;
    Alarm alarm;
    bool paused;
    bool kept; /* once it is over, for a backend that comes late */
    int64_t opened_ms;
    int64_t heard_ms; /* or when the call was paused, or was over */

    PbxParser parser;
    Tap *tap; /* NULL until the UUID */
    uint32_t rate_hz;
    size_t rate_changes;
} PbxCall;

static Service *service_of(const PbxCall *call)
{
    return call->trunk->shard->service;
}

static void hang_up(int fd)
{
    send(fd, (uint8_t[PBX_HEADER_BYTES]){0}, PBX_HEADER_BYTES, MSG_NOSIGNAL);
    close(fd);
}

void pbx_call_refuse(Trunk *trunk, int fd, const Address *peer, PbxCause cause, const char *why)
{
    Service *service = trunk->shard->service;
    service->metrics.pbx_closed[cause]++;
    if (throttle_pass(&trunk->throttle))
        log_write(service->log, LEVEL_WARNING, "hung up on AudioSocket from %s: %s",
                  address_text(peer).text, why);
    hang_up(fd);
}

static void destroy(PbxCall *call)
{
    LIST_REMOVE(call, link);
    if (call->readable)
        event_free(call->readable);
    alarm_destroy(&call->alarm);
    if (call->fd >= 0)
        hang_up(call->fd);
    if (call->tap)
        tap_disconnect(call->tap);
    service_of(call)->metrics.pbx_calls--;
    free(call);
}

/* Only audio counts as activity. */
static Deadline next_deadline(const PbxCall *call)
{
    const Config *config = service_of(call)->config;
    if (call->fd < 0)
        return (Deadline){call->heard_ms + (call->kept ? config->audiosocket.wait_ms : 0), NULL};
    if (!call->tap)
        return (Deadline){call->opened_ms + config->limits.handshake_ms,
                          "no UUID came in time (limits.handshake_time)"};
    const Deadline length = {call->opened_ms + config->limits.call_ms,
                             "it has been open too long (limits.call_length)"};
    const Deadline idle = call->paused
                              ? (Deadline){call->heard_ms + PAUSE_MS, NULL}
                              : (Deadline){call->heard_ms + config->limits.call_idle_ms,
                                           "no audio came in time (limits.call_idle_time)"};
    return idle.due_ms < length.due_ms ? idle : length;
}

static void arm(PbxCall *call)
{
    alarm_keep(&call->alarm, next_deadline(call));
}

/* The timer frees the call, so it stays valid until the current callback returns. */
static void linger(PbxCall *call, bool kept)
{
    call->kept = kept;
    call->fd = -1;
    call->heard_ms = clock_steady_ms();
    arm(call);
}

/* Once the call has a tap, `fault` must be a constant. */
static void break_off(PbxCall *call, PbxCause cause, const char *fault)
{
    static const Code CODES[PBX_CAUSE_COUNT] = {
        [PBX_CAUSE_ERROR] = CODE(CANCELLED),
        [PBX_CAUSE_MALFORMED] = CODE(MALFORMED),
        [PBX_CAUSE_TIMEOUT] = CODE(TIMEOUT),
        [PBX_CAUSE_BUSY] = CODE(BUSY),
    };
    if (call->tap)
        audio_buffer_break(tap_audio(call->tap), CODES[cause], fault);
    event_del(call->readable);
    pbx_call_refuse(call->trunk, call->fd, &call->peer, cause, fault);
    linger(call, call->tap != NULL);
}

static void finish(PbxCall *call)
{
    if (call->tap) {
        service_of(call)->metrics.pbx_closed[PBX_CAUSE_HANG_UP]++;
        audio_buffer_end(tap_audio(call->tap));
    }
    event_del(call->readable);
    close(call->fd);
    linger(call, call->tap && !audio_buffer_is_spent(tap_audio(call->tap)));
}

static bool change_rate(PbxCall *call, uint32_t rate_hz)
{
    call->rate_hz = rate_hz;
    if (!audio_buffer_set_format(tap_audio(call->tap), ENCODING_S16LE, rate_hz, &(Error){0}))
        break_off(call, PBX_CAUSE_BUSY, "out of memory");
    else if (call->rate_changes++ > MAX_RATE_CHANGES)
        break_off(call, PBX_CAUSE_MALFORMED, "its sample rate keeps changing");
    return call->fd >= 0;
}

static void take_uuid(PbxCall *call)
{
    Error error;
    call->tap =
        tap_connect(service_of(call)->switchboard, call_id_of_uuid(call->parser.uuid).text, &error);
    if (call->tap)
        arm(call);
    else
        break_off(call, PBX_CAUSE_DUPLICATE, error.message);
}

static void handle(PbxCall *call, PbxEvent event)
{
    switch (event.kind) {
    case PBX_UUID:
        take_uuid(call);
        break;
    case PBX_AUDIO:
        call->heard_ms = clock_steady_ms();
        if (event.rate_hz == call->rate_hz || change_rate(call, event.rate_hz))
            audio_buffer_write(tap_audio(call->tap), event.audio);
        break;
    case PBX_HANG_UP:
        finish(call);
        break;
    case PBX_ERROR:
        break_off(call, PBX_CAUSE_ERROR, "the PBX reported an error");
        break;
    case PBX_MALFORMED:
        break_off(call, PBX_CAUSE_MALFORMED, event.fault);
        break;
    case PBX_NOTHING:
        break;
    }
}

/* Only audio sent faster than real time can fill a tap. */
static void pause_reading(PbxCall *call)
{
    call->paused = true;
    call->heard_ms = clock_steady_ms();
    event_del(call->readable);
    arm(call);
}

/* When a caller hangs up, Asterisk closes the socket without a message. */
static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    PbxCall *call = context;
    if (call->tap && audio_buffer_is_full(tap_audio(call->tap))) {
        pause_reading(call);
        return;
    }
    uint8_t bytes[READ_BYTES];
    const ssize_t size = recv(fd, bytes, sizeof bytes, 0);
    if (size > 0) {
        loop_note_read(call->trunk->shard->loop, size == sizeof bytes);
        for (Span input = {bytes, (size_t)size}; input.size && call->fd >= 0;)
            handle(call, pbx_parse(&call->parser, &input));
        explicit_bzero(bytes, (size_t)size);
    } else if (size == 0 && pbx_is_between_messages(&call->parser)) {
        finish(call);
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
        break_off(call, PBX_CAUSE_ERROR, "its connection was cut");
    }
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    PbxCall *call = context;
    const Deadline deadline = next_deadline(call);
    if (!alarm_is_due(&call->alarm, deadline))
        return;
    if (call->fd < 0) {
        destroy(call);
    } else if (deadline.fault) {
        break_off(call, PBX_CAUSE_TIMEOUT, deadline.fault);
    } else {
        call->paused = false;
        event_add(call->readable, NULL);
        arm(call);
    }
}

static void start(Job *job)
{
    PbxCall *call = CONTAINER_OF(job, PbxCall, start);
    Loop *loop = call->trunk->shard->loop;
    LIST_INSERT_HEAD(&call->trunk->calls, call, link);
    call->opened_ms = call->heard_ms = clock_steady_ms();
    call->readable = event_new(loop_base(loop), call->fd, EV_READ | EV_PERSIST, on_readable, call);
    if (call->readable && alarm_init(&call->alarm, loop, on_timer, call) &&
        event_add(call->readable, NULL) == 0)
        arm(call);
    else
        destroy(call);
}

void pbx_call_start(Trunk *trunk, int fd, const Address *peer)
{
    Service *service = trunk->shard->service;
    Error error = {"the daemon has its most AudioSocket calls (audiosocket.calls)"};
    PbxCall *call = service->metrics.pbx_calls < service->config->audiosocket.calls
                        ? memory_new(1, sizeof *call, &error)
                        : NULL;
    if (!call) {
        pbx_call_refuse(trunk, fd, peer, PBX_CAUSE_BUSY, error.message);
        return;
    }
    *call = (PbxCall){.start.run = start, .trunk = trunk, .peer = *peer, .fd = fd};
    service->metrics.pbx_calls++;
    loop_post(trunk->shard->loop, &call->start);
}

void trunk_clear(Trunk *trunk)
{
    for (PbxCall *call = LIST_FIRST(&trunk->calls), *next; call; call = next) {
        next = LIST_NEXT(call, link);
        destroy(call);
    }
}
