/* What the library's files share about clients and calls, and what the CLI uses to send requests
 * that the public header has no function for. */
#pragma once

#include "client/lib/connection.h"
#include "client/lib/timbre.h"

struct TimbreCall {
    TimbreClient *client;
    TAILQ_ENTRY(TimbreCall) link, update_link;
    bool updated; /* it is among the client's updates */
    void *context;
    uint64_t stream;
    ReplyKind expected;

    Connection *connection; /* NULL once finished */
    Buffer frames;          /* not yet sent, or all of them while `resendable` */
    bool delivered;         /* the connection has been given the frames so far */
    size_t frames_sent;     /* of `frames`, in bytes */
    bool resendable;
    bool repeatable; /* it does no harm if two daemons act on it */
    bool ended;      /* all has been said, so an answer is due */
    bool claimed;
    size_t tries_left;
    bool spare_try_used;
    int64_t deadline_ms; /* 0 for none */

    Timbre__V1__Format format;
    char reference[WIRE_MAX_NAME_BYTES + 1];
    TimbreProgress progress;
    Received reply;    /* the message is NULL unless it succeeded */
    TimbreError error; /* while unfinished, what went wrong on earlier tries */
    WireLabel reason;
    TimbreResult result;
    TimbreSpeaker speaker;
};

struct TimbreClient {
    Settings *settings;
    int epoll_fd, timer_fd;
    int64_t timer_ms; /* when the timer fires; 0 if it is off */
    uint64_t last_stream;
    size_t server;       /* the one that a new connection goes to */
    Connection *current; /* takes new calls; the others only finish theirs */
    LIST_HEAD(, Connection) connections;
    TAILQ_HEAD(, TimbreCall) calls, updates;
};

/* Makes timbre_fd readable no later than `time_ms`; 0 asks for nothing. */
void client_wake_at(TimbreClient *client, int64_t time_ms);

/* Starts a request that is complete in one message. */
MUST_CHECK TimbreCall *call_request(TimbreClient *client, Request *request, ReplyKind expected,
                                    TimbreError *error);

/* Gives an open call its purpose. */
MUST_CHECK bool call_claim(TimbreCall *call, Request *purpose, TimbreError *error);
