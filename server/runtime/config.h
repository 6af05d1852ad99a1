/* The daemon's settings. settings.c has their names, defaults, ranges and descriptions. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "common/base/error.h"

enum {
    CONFIG_TEXT_BYTES = 1024,
    CONFIG_MAX_SETTINGS = 128
};

typedef char ConfigText[CONFIG_TEXT_BYTES];

typedef struct {
    int64_t attempts; /* 0 never locks */
    int64_t first_ms;
    int64_t longest_ms;
} LockoutPolicy;

typedef struct {
    ConfigText listen;
    ConfigText state_dir;
    ConfigText model;
    int64_t threads;
    int64_t log_level; /* a Level */
    struct {
        ConfigText certificate;
        ConfigText key;
        ConfigText client_ca;
    } tls;
    struct {
        ConfigText url;
        ConfigText password_file;
        ConfigText key_file;
        int64_t cache_bytes;
        int64_t timeout_ms;
    } store;
    struct {
        ConfigText listen;
        ConfigText allow;
        int64_t wait_ms;
        int64_t calls;
    } audiosocket;
    struct {
        ConfigText listen;
    } metrics;
    struct {
        double false_accept_rate;
        int64_t require_consent;
    } policy;
    LockoutPolicy lockout;
    struct {
        int64_t replay;
        int64_t retry_window_ms;
        double watchlist_false_alarm_rate;
    } fraud;
    struct {
        int64_t voiceprints_ms;
        int64_t audit_ms;
    } retention;
    struct {
        int64_t connections;
        int64_t handshakes;
        int64_t streams;
        int64_t calls;
        int64_t lag_ms;
        int64_t backlog_bytes;
        int64_t handshake_ms;
        int64_t frame_ms;
        int64_t idle_ms;
        int64_t call_idle_ms;
        int64_t call_ms;
        int64_t drain_ms;
    } limits;
} Config;

void config_init(Config *config);

/* Errors name the key, and never repeat a text value, which may hold a password. */
MUST_CHECK bool config_set(Config *config, const char *key, const char *value, Error *error);

/* Judges a value whose syntax belongs to another part of the daemon. */
typedef bool (*ConfigCheck)(const char *key, const char *value, Error *error);

/* Reads an INI file over `config`, which is untouched on failure. Errors name the line. `check` may
 * be NULL. */
MUST_CHECK bool config_read(Config *config, const char *path, ConfigCheck check, Error *error);

/* Checks the settings against each other, and works out those left to the daemon. */
MUST_CHECK bool config_finish(Config *config, Error *error);

/* Writes an annotated configuration file with every setting at its default, commented out. */
void config_print_reference(FILE *out);

/* The next key from `*index` on that differs and that a reload does not apply, or NULL. */
const char *config_next_needing_restart(const Config *running, const Config *read, size_t *index);
