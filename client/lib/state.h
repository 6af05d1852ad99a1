/* The insides of clients and calls, which the library's files share. */
#pragma once

#include "client/lib/connection.h"
#include "client/lib/timbre.h"

#define ANY_REPLY PB(SERVER_MESSAGE__BODY__NOT_SET)

typedef struct QueuedEvent {
    STAILQ_ENTRY(QueuedEvent) link;
    const Timbre__V1__Event *event;
    Received received; /* without its space if that is the call's reply */
} QueuedEvent;

struct TimbreCall {
    TimbreClient *client;
    TAILQ_ENTRY(TimbreCall) link, update_link;
    bool updated; /* it is among the client's updates */
    void *context;
    uint64_t stream;
    ReplyKind expected; /* ANY_REPLY for a message that the program packed */

    Connection *connection; /* NULL once finished */
    Buffer frames;          /* not yet sent, or all of them while they may be sent again */
    bool delivered;         /* the connection has been given the frames so far */
    size_t frames_sent;     /* of `frames`, in bytes */
    bool resendable;
    bool repeatable; /* it does no harm if two daemons act on it */
    bool ended;      /* the request is complete, so an answer is due */
    bool claimed;
    bool from_media_source;
    size_t tries_left;
    bool spare_try_used;
    size_t redirects;
    int64_t deadline_ms; /* 0 for none */

    Timbre__V1__Format format;
    char reference[WIRE_MAX_NAME_BYTES + 1];
    TimbreProgress progress;
    Received reply;    /* the message is NULL unless it succeeded */
    TimbreError error; /* while unfinished, what went wrong on earlier tries */
    WireLabel reason;
    WireLabel raised_by;
    TimbreResult result;
    TimbreSpeaker speaker;
    STAILQ_HEAD(, QueuedEvent) events;
    QueuedEvent *latest_event; /* which `event` shows */
    TimbreEvent event;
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
