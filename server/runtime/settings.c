#include "server/runtime/settings.h"

#include "server/runtime/config.h"

#define SETTING(name, kind, field)                                                                 \
    .key = (name), .type = SETTING_##kind, .offset = offsetof(Config, field)
#define RANGE(low, usual, high) .least = (low), .standard = (usual), .most = (high)

const Setting SETTINGS[] = {
    {SETTING("listen", TEXT, listen), .standard = "127.0.0.1:7410",
     .help = "Where to listen: HOST:PORT or unix:PATH, or several with commas between. Any "
             "address but loopback needs TLS."},
    {SETTING("state_dir", TEXT, state_dir), .standard = "",
     .help = "The directory of the database, the key and the first admin token. If empty: "
             "$STATE_DIRECTORY, or else /var/lib/timbre."},
    {SETTING("model", TEXT, model), .standard = "", .reloads = true,
     .help = "The model that makes new voiceprints. If empty, the one shipped with Timbre."},
    {SETTING("threads", COUNT, threads), RANGE("0", "0", "256"),
     .help = "The cores to serve calls on; 0 is all of them."},
    {SETTING("log.level", LEVEL, log_level), .standard = "info", .reloads = true,
     .help = "error, warning, info or debug. Debug adds a line for each decision and refusal."},

    {SETTING("tls.certificate", TEXT, tls.certificate), .standard = "", .reloads = true,
     .help = "The server's certificate chain, in PEM. With it, every TCP listener speaks TLS."},
    {SETTING("tls.key", TEXT, tls.key), .standard = "", .reloads = true,
     .help = "The certificate's private key, in PEM, without a passphrase. This and the other "
             "files of tls and store may be written credential:NAME, for one that systemd's "
             "LoadCredential provides."},
    {SETTING("tls.client_ca", TEXT, tls.client_ca), .standard = "", .reloads = true,
     .help = "If set, clients need a certificate from one of these authorities, besides a token."},

    {SETTING("store.url", TEXT, store.url), .standard = "",
     .help =
         "A PostgreSQL database that any number of daemons share, as postgresql://USER@HOST/NAME "
         "with any of libpq's parameters. If empty, SQLite in the state directory."},
    {SETTING("store.password_file", TEXT, store.password_file), .standard = "",
     .help = "A file whose first line is PostgreSQL's password. Each new connection reads it."},
    {SETTING("store.key_file", TEXT, store.key_file), .standard = "",
     .help = "The keys that encrypt voiceprints. If empty, voiceprint.keys in the state "
             "directory."},
    {SETTING("store.cache", SIZE, store.cache_bytes), RANGE("0", "4GiB", "1024GiB"),
     .help = "The memory for voiceprints. Those that do not fit are read when claimed."},
    {SETTING("store.timeout", DURATION, store.timeout_ms), RANGE("100ms", "5s", "10m"),
     .help = "How long a request waits for the store before it fails as unavailable."},

    {SETTING("audiosocket.listen", TEXT, audiosocket.listen), .standard = "off",
     .help =
         "Where to take calls from Asterisk's AudioSocket, such as 127.0.0.1:7411. It has neither "
         "authentication nor encryption, so any address but loopback needs audiosocket.allow."},
    {SETTING("audiosocket.allow", TEXT, audiosocket.allow), .standard = "",
     .help = "The only addresses and networks that may connect, such as 10.1.2.3, 10.1.4.0/24. If "
             "empty, loopback."},
    {SETTING("audiosocket.wait", DURATION, audiosocket.wait_ms), RANGE("10ms", "20s", "1h"),
     .help = "How long a backend waits for its call to arrive, and a call that has hung up waits "
             "for its backend."},
    {SETTING("audiosocket.calls", COUNT, audiosocket.calls), RANGE("0", "0", "1000000"),
     .help = "Calls that are connected or waiting, each with up to 0.5 MiB of audio; 0 is as many "
             "as limits.calls."},

    {SETTING("metrics.listen", TEXT, metrics.listen), .standard = "off",
     .help = "Where to serve /metrics, /healthz and /readyz, such as 127.0.0.1:7412. It is plain "
             "HTTP without authentication, and names no speaker."},

    {SETTING("policy.false_accept_rate", RATE, policy.false_accept_rate),
     RANGE("0.0001%", "0.5%", "10%"),
     .help = "The share of same-sex impostors' calls that may be accepted. It must be within the "
             "model's calibration, and a request may only ask for less."},
    {SETTING("policy.require_consent", SWITCH, policy.require_consent), .standard = "off",
     .help = "Refuse to enroll a speaker without a consent reference."},

    {SETTING("lockout.attempts", COUNT, lockout.attempts), RANGE("0", "5", "1000"),
     .help = "The scored attempts in a row without an accept that lock an identity; 0 never "
             "locks."},
    {SETTING("lockout.duration", DURATION, lockout.first_ms), RANGE("1ms", "15m", "365d"),
     .help = "The length of the first lock. Each further one is twice as long."},
    {SETTING("lockout.max_duration", DURATION, lockout.longest_ms), RANGE("1ms", "1d", "365d"),
     .help = "The length at which locks stop growing."},

    {SETTING("fraud.replay", SWITCH, fraud.replay), .standard = "on",
     .help = "Keep fingerprints of enrollments and accepted calls, and reject calls that repeat "
             "them."},
    {SETTING("fraud.retry_window", DURATION, fraud.retry_window_ms), RANGE("0", "60s", "60s"),
     .help = "How long a call sent again under its reference gets the recorded answer."},
    {SETTING("fraud.watchlist_false_alarm_rate", RATE, fraud.watchlist_false_alarm_rate),
     RANGE("0.001%", "1%", "20%"),
     .help = "The share of unlisted voices that may match the watchlist, however long it is."},

    {SETTING("retention.voiceprints", AGE, retention.voiceprints_ms), RANGE("0", "3y", "100y"),
     .help = "Erase a voiceprint this long after its last enrollment or accepted call; 0 never "
             "does. Only time during which a daemon runs counts."},
    {SETTING("retention.audit", AGE, retention.audit_ms), RANGE("0", "7y", "100y"),
     .help = "Delete audit rows of this age, counted likewise; 0 never does."},

    {SETTING("limits.connections", COUNT, limits.connections), RANGE("1", "20000", "1000000"),
     .help = "Authenticated connections. It is lowered to fit the limit on open files."},
    {SETTING("limits.handshakes", COUNT, limits.handshakes), RANGE("1", "4096", "100000"),
     .help = "Connections that have yet to authenticate. Beyond it the oldest is closed."},
    {SETTING("limits.streams", COUNT, limits.streams), RANGE("1", "1024", "100000"),
     .help = "Calls and requests open on one connection."},
    {SETTING("limits.calls", COUNT, limits.calls), RANGE("0", "0", "1000000"),
     .help = "Calls open in all; 0 is 1200 for each thread."},
    {SETTING("limits.lag", DURATION, limits.lag_ms), RANGE("0", "20ms", "1m"),
     .help =
         "While a fifth of claims and looks wait this long, fewer calls are let in, down to 250 "
         "for each thread; 0 leaves it to limits.calls."},
    {SETTING("limits.backlog", SIZE, limits.backlog_bytes), RANGE("4KiB", "1MiB", "1GiB"),
     .help = "Replies that a client has yet to read, beyond which its requests wait."},
    {SETTING("limits.handshake_time", DURATION, limits.handshake_ms), RANGE("10ms", "5s", "10m"),
     .help = "The time from connecting to authenticating, TLS included."},
    {SETTING("limits.frame_time", DURATION, limits.frame_ms), RANGE("10ms", "30s", "1h"),
     .help = "The time for a client to finish a frame that it has begun, or to read a backlog."},
    {SETTING("limits.idle_time", DURATION, limits.idle_ms), RANGE("10ms", "1h", "30d"),
     .help = "How long a connection may stay silent with no stream open."},
    {SETTING("limits.call_idle_time", DURATION, limits.call_idle_ms), RANGE("10ms", "2m", "1d"),
     .help = "How long a call may go without a message."},
    {SETTING("limits.call_length", DURATION, limits.call_ms), RANGE("10ms", "2h", "1d"),
     .help = "How long a call may stay open, and how much audio it may hold."},
    {SETTING("limits.drain_time", DURATION, limits.drain_ms), RANGE("0", "60s", "1d"),
     .help = "How long open calls have to finish once the daemon is told to stop."},
    {0},
};

_Static_assert(sizeof SETTINGS / sizeof *SETTINGS <= CONFIG_MAX_SETTINGS, "raise the limit");
