#include "server/calls/attachment.h"

#include <string.h>

#include "common/audio/format.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/calls/switchboard.h"

enum {
    BATCH_BYTES = (INTAKE_QUEUED_SAMPLES - CALL_MOST_WANTED_SAMPLES) * sizeof(int16_t),
    PROBED_BLOCKS = 1000,
    LEAST_WRONG_BLOCKS = 32
};

/* The engine names a wrong format at a look or at the end, and a live call that holds no speech
 * reaches neither. So the first blocks that sound are judged here, to end such a call early. */
typedef struct {
    int16_t block[FORMAT_SAMPLES];
    size_t filled_bytes;
    size_t sounding;
    size_t wrong;
} Probe;

struct Attachment {
    Bell bell;
    CallStream *call; /* NULL once released, until the bell's last job frees it */
    Tap *tap;         /* NULL once detached */
    bool bell_due;    /* after detaching */
    struct event *wait;
    bool stopping;
    size_t left_bytes; /* once stopping */
    Probe probe;
};

static bool probe_finds_wrong_format(Probe *probe, Span audio)
{
    while (audio.size && probe->sounding < PROBED_BLOCKS) {
        const size_t size = MIN(audio.size, sizeof probe->block - probe->filled_bytes);
        memcpy((uint8_t *)probe->block + probe->filled_bytes, audio.bytes, size);
        audio = (Span){audio.bytes + size, audio.size - size};
        probe->filled_bytes = (probe->filled_bytes + size) % sizeof probe->block;
        const Format format = probe->filled_bytes ? FORMAT_SILENT : format_judge(probe->block);
        probe->sounding += format != FORMAT_SILENT;
        probe->wrong += format == FORMAT_WRONG;
    }
    return probe->wrong >= LEAST_WRONG_BLOCKS && probe->wrong > probe->sounding / 2;
}

static void detach(Attachment *attachment)
{
    if (attachment->tap)
        attachment->bell_due = tap_detach(attachment->tap);
    attachment->tap = NULL;
}

static void feed(Attachment *attachment, size_t available_bytes)
{
    uint8_t bytes[BATCH_BYTES];
    const size_t size = tap_read(attachment->tap, bytes, MIN(available_bytes, sizeof bytes));
    Span audio = {bytes, size};
    if (attachment->stopping)
        attachment->left_bytes -= size;
    if (probe_finds_wrong_format(&attachment->probe, audio)) {
        attachment->stopping = true;
        attachment->left_bytes = 0;
    }
    call_stream_feed(attachment->call, &audio);
    explicit_bzero(bytes, size);
}

/* False if there is nothing to do for now. */
static bool pump_once(Attachment *attachment)
{
    CallStream *call = attachment->call;
    if (!call->stream.session || call->ended) {
        detach(attachment);
        return false;
    }
    if (call->stream.busy || !(call->purpose || attachment->stopping))
        return false;
    const TapStatus status = tap_status(attachment->tap);
    const size_t available_bytes =
        attachment->stopping ? MIN(status.held_bytes, attachment->left_bytes) : status.held_bytes;
    if (status.state == TAP_BROKEN)
        stream_fail(&call->stream, status.code, "the AudioSocket call broke off: %s", status.fault);
    else if (available_bytes)
        feed(attachment, available_bytes);
    else if (attachment->stopping || status.state == TAP_HUNG_UP)
        call_stream_end(call);
    else
        return false;
    return true;
}

void attachment_pump(Attachment *attachment)
{
    while (attachment->tap && pump_once(attachment))
        continue;
    const CallStream *call = attachment->call;
    if (attachment->tap && call->wanted_samples > call->intake.count)
        tap_want(attachment->tap, call->wanted_samples - call->intake.count);
}

static void on_bell(Job *job)
{
    Attachment *attachment = CONTAINER_OF(job, Attachment, bell.job);
    CallStream *call = attachment->call;
    attachment->bell_due = false;
    if (!call) {
        memory_wipe_free(attachment, sizeof *attachment);
    } else if (attachment->tap) {
        tap_answer(attachment->tap);
        if (!call->purpose)
            call_stream_feed(call, &(Span){0}); /* it is not idle */
        attachment_pump(attachment);
    }
}

static void on_waited(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    const Attachment *attachment = context;
    Stream *stream = &attachment->call->stream;
    if (attachment->tap && tap_status(attachment->tap).state == TAP_AWAITED)
        stream_fail(stream, CODE(NOT_FOUND),
                    "no AudioSocket call with that UUID reached this daemon within %g s "
                    "(audiosocket.wait)",
                    (double)stream->service->config->audiosocket.wait_ms / 1000);
}

static bool create(CallStream *call, Error *error)
{
    Loop *loop = call->stream.task.loop;
    Attachment *attachment = call->attachment = memory_new(1, sizeof *attachment, error);
    if (!attachment)
        return false;
    attachment->bell = (Bell){.job.run = on_bell, .loop = loop};
    attachment->call = call;
    attachment->wait = evtimer_new(loop_base(loop), on_waited, attachment);
    if (!attachment->wait)
        return error_set(error, "out of memory");
    timer_set(attachment->wait,
              clock_steady_ms() + call->stream.service->config->audiosocket.wait_ms);
    return intake_start(&call->intake, ENCODING_S16LE, AUDIO_RATE_HZ, error);
}

void attachment_open(CallStream *call, Span uuid)
{
    Stream *stream = &call->stream;
    Switchboard *board = stream->service->switchboard;
    Error error;
    if (!board)
        stream_fail(stream, CODE(UNSUPPORTED),
                    "the daemon does not listen for AudioSocket calls; set audiosocket.listen");
    else if (uuid.size != WIRE_UUID_BYTES)
        stream_fail(stream, CODE(INVALID), "a call's UUID has %d bytes", WIRE_UUID_BYTES);
    else if (!create(call, &error))
        stream_fail(stream, CODE(BUSY), "%s", error.message);
    else if (!(call->attachment->tap =
                   tap_attach(board, uuid.bytes, &call->attachment->bell, &error)))
        stream_fail(stream, CODE(CONFLICT), "%s", error.message);
}

void attachment_claim(Attachment *attachment)
{
    if (attachment->tap)
        tap_keep_all(attachment->tap);
}

void attachment_stop(Attachment *attachment)
{
    if (!attachment->tap || attachment->stopping)
        return;
    attachment->stopping = true;
    attachment->left_bytes = tap_status(attachment->tap).held_bytes;
    attachment_pump(attachment);
}

void attachment_release(Attachment *attachment)
{
    if (!attachment)
        return;
    detach(attachment);
    if (attachment->wait)
        event_free(attachment->wait);
    attachment->call = NULL;
    if (!attachment->bell_due)
        memory_wipe_free(attachment, sizeof *attachment);
}
