/* The signatures with which Twilio and Genesys open a WebSocket. Both cover the URL as the platform
 * knows it, which is http.public_url and the path, or else what the Host header says. */
#pragma once

#include "server/transport/http/http.h"

typedef struct {
    uint8_t bytes[256];
    size_t size; /* 0 if the platform is not set up */
} SigningKey;

/* Reads the one word in a file, unless `path` is empty. */
MUST_CHECK bool signing_key_read(SigningKey *key, const char *path, bool is_base64, Error *error);

/* Their errors quote no secret and no signature. */
MUST_CHECK bool signature_check_twilio(const Http *http, const SigningKey *key, Error *error);
MUST_CHECK bool signature_check_genesys(const Http *http, const SigningKey *key, Error *error);
