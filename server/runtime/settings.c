#include "server/runtime/settings.h"

#include "common/settings/endpoint.h"

#define FIELD(field, ...) offsetof(Config, field), .rule = {.type = __VA_ARGS__}
#define TEXT(field) offsetof(Config, field), .parse = copy_text

static bool copy_text(void *field, const char *text, Error *error)
{
    return snprintf(field, CONFIG_TEXT_BYTES, "%s", text) < CONFIG_TEXT_BYTES ||
           error_set(error, "it is longer than %d bytes", CONFIG_TEXT_BYTES - 1);
}

/* Without a last slash. */
static bool copy_url(void *field, const char *text, Error *error)
{
    enum {
        URL_BYTES = 255
    };
    int end = 0;
    sscanf(text, "%*[htpsw]://%*[]A-Za-z0-9.:/_~%[-]%n", &end);
    if (text[end] || end > URL_BYTES)
        return error_set(error, "write it as https://HOST[:PORT][/PATH], in up to %d bytes",
                         URL_BYTES);
    snprintf(field, CONFIG_TEXT_BYTES, "%.*s", end - (end && text[end - 1] == '/'), text);
    return true;
}

static bool copy_address(void *field, const char *text, Error *error)
{
    return (!*text || endpoints_parse(text, NULL, &(Endpoint){0}, 1, &(size_t){0}, error)) &&
           copy_text(field, text, error);
}

const Setting SETTINGS[] = {
    {"listen", "127.0.0.1:7410", TEXT(listen),
     .help = "Where to listen: HOST:PORT or unix:PATH, or several with commas between. Any "
             "address but loopback needs TLS."},
    {"state_dir", "", TEXT(state_dir),
     .help = "The directory of the database, the key and the first admin token. If empty: "
             "$STATE_DIRECTORY, or else /var/lib/timbre."},
    {"model", "", TEXT(model), .reloads = true,
     .help = "The model that makes new voiceprints. If empty, the one shipped with Timbre."},
    {"threads", "0", FIELD(threads, VALUE_COUNT, 0, 256),
     .help = "The cores to serve calls on; 0 is all of them."},
    {"log.level", "info", FIELD(log_level, VALUE_CHOICE, .words = "error|warning|info|debug"),
     .reloads = true,
     .help = "error, warning, info or debug. Debug adds a line for each decision and refusal."},

    {"tls.certificate", "", TEXT(tls.certificate), .reloads = true,
     .help = "The server's certificate chain, in PEM. With it, every TCP listener speaks TLS."},
    {"tls.key", "", TEXT(tls.key), .reloads = true,
     .help = "The certificate's private key, in PEM, without a passphrase. This and the other "
             "files of secrets may be written credential:NAME, for one that systemd's "
             "LoadCredential provides."},
    {"tls.client_ca", "", TEXT(tls.client_ca), .reloads = true,
     .help = "If set, clients need a certificate from one of these authorities, besides a token."},

    {"store.url", "", TEXT(store.url),
     .help =
         "A PostgreSQL database that any number of daemons share, as postgresql://USER@HOST/NAME "
         "with any of libpq's parameters. If empty, SQLite in the state directory."},
    {"store.password_file", "", TEXT(store.password_file),
     .help = "A file whose first line is PostgreSQL's password. Each new connection reads it."},
    {"store.key_file", "", TEXT(store.key_file),
     .help = "The keys that encrypt voiceprints. If empty, voiceprint.keys in the state "
             "directory."},
    {"store.cache", "4GiB", FIELD(store.cache_bytes, VALUE_SIZE, 0, 1024 * GIB),
     .help = "The memory for voiceprints of models without a network. Others, and those that "
             "do not fit, are read when needed."},
    {"store.timeout", "5s", FIELD(store.timeout_ms, VALUE_DURATION, 100, 10 * MINUTE),
     .help = "How long a request waits for the store before it fails as unavailable."},

    {"http.listen", "off", TEXT(http.listen),
     .help = "Where to serve the HTTP API and take live audio over WebSockets, such as "
             "127.0.0.1:7413. Any address but loopback needs TLS."},
    {"http.public_url", "", offsetof(Config, http.public_url), .parse = copy_url,
     .help = "That port's URL as Twilio and Genesys know it, such as https://voice.example.com, "
             "since they sign it. If empty, the request's Host header is taken."},

    {"cluster.address", "", offsetof(Config, cluster.address), .parse = copy_address,
     .help = "The HOST:PORT at which backends reach this very node, to which other nodes send them "
             "for its live calls. If empty, the first TCP address of listen, with the machine's "
             "name for a wildcard."},
    {"cluster.url", "", offsetof(Config, cluster.url), .parse = copy_url,
     .help = "Likewise for HTTP, such as https://node2.example:7413. If empty, it comes from "
             "http.listen."},

    {"twilio.auth_token_file", "", TEXT(twilio.auth_token_file),
     .help = "A file with the account's primary auth token, which signs its media streams."},

    {"genesys.secret_file", "", TEXT(genesys.secret_file),
     .help = "A file with the AudioHook integration's client secret, in base64."},

    {"audiosocket.listen", "off", TEXT(audiosocket.listen),
     .help =
         "Where to take calls from Asterisk's AudioSocket, such as 127.0.0.1:7411. It has neither "
         "authentication nor encryption, so any address but loopback needs audiosocket.allow."},
    {"audiosocket.allow", "", TEXT(audiosocket.allow),
     .help = "The only addresses and networks that may connect, such as 10.1.2.3, 10.1.4.0/24. If "
             "empty, loopback."},
    {"audiosocket.wait", "20s", FIELD(audiosocket.wait_ms, VALUE_DURATION, 10, HOUR),
     .help = "How long a backend waits for its call to arrive, over AudioSocket or a WebSocket, "
             "and a call that has hung up waits "
             "for its backend."},
    {"audiosocket.calls", "0", FIELD(audiosocket.calls, VALUE_COUNT, 0, 1000000),
     .help = "AudioSocket and WebSocket calls that are connected or waiting, each with up to 0.5 "
             "MiB of audio; 0 is as many "
             "as limits.calls."},

    {"metrics.listen", "off", TEXT(metrics.listen),
     .help = "Where to serve /metrics, /healthz and /readyz, such as 127.0.0.1:7412. It is plain "
             "HTTP without authentication, and names no speaker."},

    {"policy.false_accept_rate", "0.5%",
     FIELD(policy.false_accept_rate, VALUE_RATE, 0.0001 * PERCENT, 5 * PERCENT),
     .help = "The share of same-sex impostors' calls that may be accepted. It must be within the "
             "model's calibration, and a request may only ask for less."},
    {"policy.require_consent", "off", FIELD(policy.require_consent, VALUE_SWITCH),
     .help = "Refuse to enroll a speaker without a consent reference."},

    {"lockout.attempts", "5", FIELD(lockout.attempts, VALUE_COUNT, 0, 1000),
     .help = "The scored attempts in a row without an accept that lock an identity; 0 never "
             "locks."},
    {"lockout.duration", "15m", FIELD(lockout.first_ms, VALUE_DURATION, 1, 365 * DAY),
     .help = "The length of the first lock. Each further one is twice as long."},
    {"lockout.max_duration", "1d", FIELD(lockout.longest_ms, VALUE_DURATION, 1, 365 * DAY),
     .help = "The length at which locks stop growing."},

    {"fraud.replay", "on", FIELD(fraud.replay, VALUE_SWITCH),
     .help = "Keep fingerprints of enrollments and accepted calls, and reject calls that repeat "
             "them."},
    {"fraud.retry_window", "60s", FIELD(fraud.retry_window_ms, VALUE_DURATION, 0, 60 * SECOND),
     .help = "How long a call sent again under its reference gets the recorded answer."},
    {"fraud.watchlist_false_alarm_rate", "1%",
     FIELD(fraud.watchlist_false_alarm_rate, VALUE_RATE, 0.001 * PERCENT, 20 * PERCENT),
     .help = "The share of unlisted voices that may match the watchlist, however long it is."},
    {"fraud.customers_searched", "10000",
     FIELD(fraud.customers_searched, VALUE_COUNT, 0, 1000000000),
     .help =
         "A new voiceprint is compared with other customers', to find its voice under other "
         "ids. Of a model without a network, only with this many of the newest. 0 compares none."},

    {"retention.voiceprints", "3y", FIELD(retention.voiceprints_ms, VALUE_AGE, 0, 100 * YEAR),
     .help = "Erase a voiceprint this long after its last enrollment or accepted call; 0 never "
             "does. Only time during which a daemon runs counts."},
    {"retention.audit", "7y", FIELD(retention.audit_ms, VALUE_AGE, 0, 100 * YEAR),
     .help = "Delete audit rows of this age, counted likewise; 0 never does."},
    {"retention.failed_voices", "0", FIELD(retention.failed_voices_ms, VALUE_AGE, 0, YEAR),
     .help = "Keep the voiceprints of callers who are not accepted, to flag one who tries several "
             "ids: for at most a day, or if flagged for this long. These people have not enrolled. "
             "0 keeps none."},

    {"limits.connections", "20000", FIELD(limits.connections, VALUE_COUNT, 1, 1000000),
     .help = "Authenticated connections. It is lowered to fit the limit on open files. A "
             "credential below an equal share may go up to a quarter beyond it."},
    {"limits.handshakes", "4096", FIELD(limits.handshakes, VALUE_COUNT, 1, 100000),
     .help = "Connections that have yet to authenticate. Beyond it the oldest is closed."},
    {"limits.streams", "1024", FIELD(limits.streams, VALUE_COUNT, 1, 100000),
     .help = "Calls and requests open on one connection."},
    {"limits.calls", "0", FIELD(limits.calls, VALUE_COUNT, 0, 1000000),
     .help = "Calls open in all; 0 is 2000 for each thread. A credential below an equal share may "
             "go up to a quarter beyond it."},
    {"limits.lag", "20ms", FIELD(limits.lag_ms, VALUE_DURATION, 0, MINUTE),
     .help =
         "While a fifth of claims and looks wait this long, fewer calls are let in, down to 250 "
         "for each thread, or 10 with a network; 0 leaves it to limits.calls."},
    {"limits.backlog", "1MiB", FIELD(limits.backlog_bytes, VALUE_SIZE, 4 * KIB, GIB),
     .help = "Replies that a client has yet to read, beyond which its requests wait."},
    {"limits.handshake_time", "5s", FIELD(limits.handshake_ms, VALUE_DURATION, 10, 10 * MINUTE),
     .help = "The time from connecting to authenticating, TLS included."},
    {"limits.frame_time", "30s", FIELD(limits.frame_ms, VALUE_DURATION, 10, HOUR),
     .help = "The time for a client to finish a frame that it has begun, or to read a backlog."},
    {"limits.idle_time", "1h", FIELD(limits.idle_ms, VALUE_DURATION, 10, 30 * DAY),
     .help = "How long a connection may stay silent with no stream open."},
    {"limits.call_idle_time", "2m", FIELD(limits.call_idle_ms, VALUE_DURATION, 10, DAY),
     .help = "How long a call may go without a message. A PBX's call that has sent any audio may "
             "be on hold for longer."},
    {"limits.call_length", "4h", FIELD(limits.call_ms, VALUE_DURATION, 10, DAY),
     .help = "How long a call may stay open, and how much audio it may hold."},
    {"limits.drain_time", "60s", FIELD(limits.drain_ms, VALUE_DURATION, 0, DAY),
     .help = "How long open calls have to finish once the daemon is told to stop."},
    {0},
};

_Static_assert(sizeof SETTINGS / sizeof *SETTINGS <= SETTINGS_MAX, "raise the limit");
