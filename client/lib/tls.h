/* The client's side of TLS. */
#pragma once

#include <openssl/types.h>

#include "client/lib/timbre.h"
#include "common/base/error.h"

typedef struct Tls Tls;

MUST_CHECK Tls *tls_new(const TimbreOptions *options, Error *error);

/* Takes NULL. */
void tls_free(Tls *tls);

/* A session that accepts only a certificate for `host`, or for the name in the options, and never
 * raises SIGPIPE. `*fd` must outlive it. */
MUST_CHECK SSL *tls_session_new(const Tls *tls, int *fd, const char *host, Error *error);

/* Says why an operation on `session` has just failed; yields false. */
bool tls_explain(const SSL *session, Error *error);
