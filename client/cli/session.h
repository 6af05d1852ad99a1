/* The options of every command, and the connection that they describe. */
#pragma once

#include "client/lib/timbre.h"
#include "common/console/command.h"
#include "proto/message.h"

enum {
    EXIT_REJECT = 1,
    EXIT_INCONCLUSIVE = 3,
    PAGE_ROWS = 1000
};

typedef struct {
    TimbreOptions options;
    double connect_timeout_seconds;
    double timeout_seconds;
    bool json;

    TimbreClient *client; /* made on first use */
    Reply *reply;         /* the latest */
    TimbreError failure;  /* the library's last; its message is empty if there was none */
    bool printed;         /* standard output has begun */
} Session;

extern const Option session_options[];

MUST_CHECK TimbreClient *session_client(Session *session, Error *error);

/* Sends a request and waits. The reply lasts until the next one. */
MUST_CHECK const Reply *session_ask(Session *session, Request *request, ReplyKind expected,
                                    Error *error);

/* Gives an open call its purpose. */
MUST_CHECK bool session_claim(TimbreCall *call, const Request *purpose, TimbreError *failure);

/* Keeps the message of a call's latest event as `session->reply`. */
MUST_CHECK bool session_unpack(Session *session, const TimbreCall *call, Error *error);

/* Waits for a call's reply, and keeps it as `session->reply`. */
MUST_CHECK bool session_wait(Session *session, TimbreCall *call, Error *error);

/* session_ask for a change to something named, which it reports as "`done` `name`". */
MUST_CHECK bool session_change(Session *session, Request *request, const char *name,
                               const char *done, Error *error);

/* Sets a failure that the CLI itself has found; yields false. */
bool session_set_failure(TimbreError *failure, TimbreErrorCode code, const char *message);

/* Turns `session->failure` into the command's error; yields false. */
bool session_fail(const Session *session, Error *error);

void session_close(Session *session);
