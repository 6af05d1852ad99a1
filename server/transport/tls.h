#pragma once

#include <openssl/ssl.h>

#include "server/runtime/config.h"

/* `*context` is NULL if the settings name no certificate. */
MUST_CHECK bool tls_context_new(const Config *config, SSL_CTX **context, Error *error);
