/* libtimbre: the client of the Timbre speaker verification daemon.
 *
 *     TimbreClient *client = timbre_client_new(&(TimbreOptions){.token_file = path}, &error);
 *     TimbreCall *call = timbre_verify(client, &(TimbreVerify){.id = id, .audio = audio}, &error);
 *     while (more audio && timbre_call_send(call, bytes, size))
 *         timbre_process(client);
 *     timbre_call_end(call);
 *     if (timbre_call_wait(call, &error) && timbre_call_result(call)->decision == TIMBRE_ACCEPT)
 *         ...
 *
 * A client and its calls belong to one thread at a time. Only timbre_call_wait waits, apart from
 * looking up a server's name, which numeric addresses avoid. The library starts no threads and
 * leaves signals alone. In every struct that you fill in, zero is the default. Later versions
 * make new fields of `reserved`, which must be zero, and append to the structs that you only read.
 */
#ifndef TIMBRE_H
#define TIMBRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TIMBRE_DEFAULT_SERVER "127.0.0.1:7410"

typedef struct TimbreClient TimbreClient;
typedef struct TimbreCall TimbreCall;

/* Errors */

/* Those of timbre.proto, and from 100 the library's own. */
typedef enum {
    TIMBRE_ERROR_UNKNOWN = 0,
    TIMBRE_ERROR_MALFORMED = 1,
    TIMBRE_ERROR_TOO_LARGE = 2,
    TIMBRE_ERROR_OUT_OF_ORDER = 3,
    TIMBRE_ERROR_UNSUPPORTED = 4,
    TIMBRE_ERROR_INVALID = 5,
    TIMBRE_ERROR_UNAUTHENTICATED = 6,
    TIMBRE_ERROR_FORBIDDEN = 7,
    TIMBRE_ERROR_NOT_FOUND = 8,
    TIMBRE_ERROR_ALREADY_EXISTS = 9,
    TIMBRE_ERROR_OPTED_OUT = 10,
    TIMBRE_ERROR_CONSENT_REQUIRED = 11,
    TIMBRE_ERROR_CONFLICT = 12,
    TIMBRE_ERROR_BUSY = 13,
    TIMBRE_ERROR_UNAVAILABLE = 14, /* a change may have been made, as after a timeout */
    TIMBRE_ERROR_TIMEOUT = 15,
    TIMBRE_ERROR_CANCELLED = 16,
    TIMBRE_ERROR_ERASED = 17,
    TIMBRE_ERROR_ELSEWHERE = 18, /* another daemon has the call, and the library cannot go there */
    TIMBRE_ERROR_UNREACHABLE = 100,  /* no server took the request */
    TIMBRE_ERROR_DISCONNECTED = 101, /* the connection ended; a change may have been made */
    TIMBRE_ERROR_SYSTEM = 102        /* out of memory or descriptors */
} TimbreErrorCode;

typedef struct {
    TimbreErrorCode code;
    bool retryable; /* the same request may succeed later */
    char message[512];
} TimbreError;

/* The code as a word, such as "not_found". */
const char *timbre_error_name(TimbreErrorCode code);

/* Clients */

typedef struct {
    /* Daemons on one store, in order of preference and separated by commas. Each is HOST,
     * HOST:PORT, [IPV6]:PORT, or unix:PATH. Default: TIMBRE_DEFAULT_SERVER. */
    const char *servers;

    /* One of these. */
    const char *token;
    const char *token_file;

    /* TLS is always used beyond loopback, and on loopback if any of these is set. The server's
     * chain and name are always checked. */
    bool tls;
    const char *tls_ca_file;     /* default: the system's authorities */
    const char *tls_server_name; /* default: the server's host */
    const char *tls_certificate_file;
    const char *tls_key_file; /* default: the certificate's file */

    uint32_t connect_timeout_ms; /* for each address, up to the daemon's welcome; default 3000 */
    uint32_t timeout_ms;         /* of silence from a daemon that owes an answer; default 30000 */

    /* When a daemon fails or refuses a call, the library sends the call again to the next one,
     * with up to 4 MiB of audio, unless that could make a change twice. This turns that off, and
     * with it the copy of the audio that is kept until a call ends. */
    bool no_resend;

    bool load_test; /* see Hello.bench in timbre.proto */
    uint64_t reserved[16];
} TimbreOptions;

const char *timbre_version(void);

/* Copies what it needs of `options`. It connects when the first call starts, and again as needed.
 */
TimbreClient *timbre_client_new(const TimbreOptions *options, TimbreError *error);

/* A client with the same options and its own connection, such as for another thread. */
TimbreClient *timbre_client_clone(const TimbreClient *client, TimbreError *error);

/* Also frees its calls. Takes NULL. */
void timbre_client_free(TimbreClient *client);

/* Event loops: whenever timbre_fd is readable, call timbre_process, and then timbre_next_update
 * until it returns NULL. The descriptor never changes, and also covers writing and timeouts. */

int timbre_fd(const TimbreClient *client);
void timbre_process(TimbreClient *client);

/* A call that has made progress or finished since it was last returned. */
TimbreCall *timbre_next_update(TimbreClient *client);

/* Starting calls. Each returns NULL for a bad argument; any other failure ends the call later. */

typedef enum {
    TIMBRE_S16LE = 1,
    TIMBRE_ULAW = 2,
    TIMBRE_ALAW = 3
} TimbreEncoding;

typedef struct {
    TimbreEncoding encoding; /* of audio without a header; default TIMBRE_S16LE */
    uint32_t rate_hz;        /* default 8000 */
    const char *call_uuid;   /* instead: an AudioSocket call, whose audio the PBX sends */
    const char *call_id;     /* or a call of any media source, by its id; found on any node */
    /* The audio is two interleaved channels: the caller's leg, then the far leg, whose echo is left
     * out. */
    bool far_leg;
    uint64_t reserved[6];
} TimbreAudio;

typedef struct {
    const char *id;
    TimbreAudio audio;
    const char *reference;    /* your name for the call, for the audit log; default: a fresh one */
    double false_accept_rate; /* a fraction, no larger than the daemon's */
    bool decide_at_end;       /* score all of the audio instead of deciding as soon as possible */
    bool migrate;             /* see Verify.migrate in timbre.proto */
    uint64_t reserved[8];
} TimbreVerify;

typedef enum {
    TIMBRE_ENROLL_NEW = 0,
    TIMBRE_ENROLL_REPLACE = 1,
    TIMBRE_ENROLL_ADD = 2
} TimbreEnrollMode;

typedef enum {
    TIMBRE_SEX_UNKNOWN = 0,
    TIMBRE_FEMALE = 1,
    TIMBRE_MALE = 2
} TimbreSex;

typedef struct {
    const char *id;
    TimbreAudio audio;
    const char *reference;
    TimbreEnrollMode mode;
    const char *consent; /* where the customer's consent is on record; NULL keeps the former */
    TimbreSex sex;
    bool unless_erased; /* fail as TIMBRE_ERROR_ERASED if the id's voiceprint has been erased */
    bool allow_staff;   /* leave no staff voice out, so that one can be enrolled */
    uint64_t reserved[8];
} TimbreEnroll;

TimbreCall *timbre_verify(TimbreClient *client, const TimbreVerify *verify, TimbreError *error);
TimbreCall *timbre_enroll(TimbreClient *client, const TimbreEnroll *enroll, TimbreError *error);

/* For audio that starts before the caller has said who they are: open the call, send the audio,
 * and claim it once. A claim's `audio` is not used. */
TimbreCall *timbre_open(TimbreClient *client, const TimbreAudio *audio, TimbreError *error);
bool timbre_call_verify(TimbreCall *call, const TimbreVerify *verify, TimbreError *error);
bool timbre_call_enroll(TimbreCall *call, const TimbreEnroll *enroll, TimbreError *error);

/* Requests about a speaker, as calls without audio. */
TimbreCall *timbre_show(TimbreClient *client, const char *id, TimbreError *error);
TimbreCall *timbre_delete(TimbreClient *client, const char *id, TimbreError *error);
TimbreCall *timbre_opt_out(TimbreClient *client, const char *id, TimbreError *error);

/* During a call */

/* Queues any number of bytes. Returns false once the call wants no more, because it has finished
 * or was ended. A call fails if more than 64 MiB are waiting. */
bool timbre_call_send(TimbreCall *call, const void *bytes, size_t size);

/* Bytes that wait for the network, for a sender that is faster than real time. */
size_t timbre_call_backlog_bytes(const TimbreCall *call);

/* In an enrollment: what follows is another recording, in the same encoding. */
void timbre_call_next_recording(TimbreCall *call);

/* Ends the audio, which asks for a decision on what there is. */
void timbre_call_end(TimbreCall *call);

/* Cancels the call if it has not finished. Takes NULL. */
void timbre_call_free(TimbreCall *call);

void timbre_call_set_context(TimbreCall *call, void *context);
void *timbre_call_context(const TimbreCall *call);

/* Outcomes. What these return lasts until the call is freed. */

typedef struct {
    double speech_seconds; /* net of silence, noise and music */
    double needed_seconds; /* the least that the call needs in all */
} TimbreProgress;

typedef enum {
    TIMBRE_INCONCLUSIVE = 0,
    TIMBRE_ACCEPT = 1, /* for an enrollment: done */
    TIMBRE_REJECT = 2
} TimbreDecision;

typedef struct {
    TimbreDecision decision;
    const char *reason;  /* such as "match", "replay" or "too_little_speech" */
    const char *message; /* the reason as a sentence */
    const char *reference;
    bool scored; /* whether the next four mean anything */
    double score;
    double threshold;
    double log_likelihood_ratio;
    double false_accept_rate;
    double speech_seconds;
    double missing_seconds;
    double audio_seconds; /* how far into the audio the decision was taken */
    const char *model;
    const char *watchlist_entry; /* or "" */
    uint64_t locked_until_ms;    /* since 1970 UTC, or 0 */
    bool retried;                /* the recorded answer to an earlier call with this reference */
    bool outdated;               /* the voiceprint is not of the current model */
    bool migrated;
    double watchlist_score; /* against the entry, and what a hit needed */
    double watchlist_threshold;
    const char *const
        *same_voice; /* of an enrollment: other ids that are enrolled with this voice */
    size_t same_voice_count;
    bool different_voice;  /* than the voiceprint that it replaced */
    double base_threshold; /* the calibration's alone */
    const char
        *threshold_raised_by; /* "nothing", "cohort" and so on: see RaisedBy in timbre.proto */
} TimbreResult;

typedef struct {
    uint64_t opted_out_ms; /* if set, there is no voiceprint */
    const char *model;
    bool outdated;
    double speech_seconds;
    uint32_t recordings;
    const char *consent;
    uint64_t enrolled_ms;
    uint64_t used_ms;
    uint32_t failed_attempts;
    uint64_t locked_until_ms;
    const char *listed_as; /* the watchlist entry that bars this id, or "" */
} TimbreSpeaker;

TimbreProgress timbre_call_progress(const TimbreCall *call);
bool timbre_call_finished(const TimbreCall *call);

/* Runs the client until the call has finished; false if it failed. Unless the call can be decided
 * on the audio so far, or is an AudioSocket call, end it first. */
bool timbre_call_wait(TimbreCall *call, TimbreError *error);

/* Each is NULL unless the call has finished in that way. */
const TimbreError *timbre_call_error(const TimbreCall *call);
const TimbreResult *timbre_call_result(const TimbreCall *call);
const TimbreSpeaker *timbre_call_speaker(const TimbreCall *call);

/* Calls that stay open until their end, and report events: see Listen in timbre.proto. */

typedef struct {
    TimbreAudio audio;
    const char *reference; /* default: a media source's id for the call, or else a fresh one */
    uint32_t after;        /* on joining a media source's call again: the last event that you saw */
    uint64_t reserved[8];
} TimbreListen;

typedef struct {
    const char *const *ids; /* several for a joint account */
    size_t id_count;
    double false_accept_rate; /* a fraction, no larger than the daemon's */
    uint64_t reserved[8];
} TimbreClaim;

typedef enum {
    TIMBRE_EVENT_DECISION = 1,
    TIMBRE_EVENT_WATCHLIST = 2,
    TIMBRE_EVENT_REPLAY = 3,
    TIMBRE_EVENT_SPEAKER_CHANGE = 4,
    TIMBRE_EVENT_END = 5
} TimbreEventKind;

typedef struct {
    TimbreEventKind kind; /* ignore kinds that you do not know, but heed `accepted` */
    uint32_t number;      /* from 1 */
    uint64_t time_ms;
    double audio_seconds;
    const char *message;
    const char *const *accepted; /* the ids whose accept stands after this event */
    size_t accepted_count;
    const char *id;             /* that a decision is about, or whose recording was replayed */
    const TimbreResult *result; /* of a decision; otherwise NULL */
    bool pending;               /* the decision is inconclusive so far, and another will follow */
    const char *watchlist_entry;
    double watchlist_score;
    double watchlist_threshold;
} TimbreEvent;

/* The call finishes with its TIMBRE_EVENT_END. Once it has had an event, it is not sent again. */
TimbreCall *timbre_listen(TimbreClient *client, const TimbreListen *listen, TimbreError *error);
bool timbre_call_listen(TimbreCall *call, const TimbreListen *listen, TimbreError *error);

/* At any time while listening, and again. A decision answers it. */
bool timbre_call_claim(TimbreCall *call, const TimbreClaim *claim, TimbreError *error);

/* Requests about a call that another client listens to, by its id or reference. The second gives
 * its events so far, even after its end. */
TimbreCall *timbre_claim(TimbreClient *client, const char *name, const TimbreClaim *claim,
                         TimbreError *error);
TimbreCall *timbre_events(TimbreClient *client, const char *name, TimbreError *error);

/* The oldest event that it has not yet returned, or NULL. It lasts until the next one. */
const TimbreEvent *timbre_call_next_event(TimbreCall *call);

/* The rest of timbre.proto, such as administration, packed by your own protobuf library. */

/* Sends a ClientMessage: a request, or the purpose of an open call. The library sets its stream. */
TimbreCall *timbre_request(TimbreClient *client, const void *message, size_t size,
                           TimbreError *error);
bool timbre_call_request(TimbreCall *call, const void *message, size_t size, TimbreError *error);

/* The size of the ServerMessage that held the latest event returned, or else of the one that the
 * call succeeded with, or 0. It is written if it fits. */
size_t timbre_call_reply(const TimbreCall *call, void *bytes, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
