/* A session's input. */
#pragma once

#include "server/session/session.h"

/* Whether it takes another message now. If not, the transport is woken when that may change. */
bool session_ready(Session *session);

/* Only while it is ready. It copies what it keeps. The transport has checked that every string is
 * text that the protocol allows. */
void session_receive(Session *session, const Request *request);

/* In place of a message that cannot be delivered. It ends that stream, or the whole session if the
 * client has yet to authenticate. */
void session_refuse(Session *session, uint64_t stream, Code code, const char *message);
