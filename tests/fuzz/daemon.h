/* A real service and store, with one shard whose loop runs on the fuzzer's thread. */
#pragma once

#include "server/store/credentials.h"
#include "server/transport/connection.h"

typedef struct {
    Config config;
    Log quiet;
    Shard shard;
    ConnectionPool pool;
    Token token;
} FuzzDaemon;

void fuzz_daemon_start(FuzzDaemon *daemon, const Protocol *protocol);

/* An input may have revoked it. */
void fuzz_daemon_renew_token(FuzzDaemon *daemon);

/* Sends `out` on a new connection, in pieces of up to that size, and reads until it closes. */
void fuzz_daemon_converse(FuzzDaemon *daemon, Span out, size_t piece_bytes, Writer *in);
