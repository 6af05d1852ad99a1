/* The daemon's settings: a field here, and a row in settings.c with its default, range and help. */
#pragma once

#include <stdint.h>

#include "common/settings/setting.h"

enum {
    CONFIG_TEXT_BYTES = 3072,
    CONFIG_MAX_SETTINGS = SETTINGS_MAX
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
    int log_level; /* a Level */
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
        ConfigText public_url;
    } http;
    struct {
        ConfigText address;
        ConfigText url;
    } cluster;
    struct {
        ConfigText auth_token_file;
    } twilio;
    struct {
        ConfigText secret_file;
    } genesys;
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
        int64_t customers_searched;
    } fraud;
    struct {
        int64_t voiceprints_ms;
        int64_t audit_ms;
        int64_t failed_voices_ms;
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

extern const Setting SETTINGS[];
