/* Random numbers, hashes and authenticated encryption, from OpenSSL. */
#pragma once

#include "common/base/bytes.h"

enum {
    CRYPTO_KEY_BYTES = 32,
    CRYPTO_HASH_BYTES = 32,
    CRYPTO_OVERHEAD_BYTES = 12 + 16 /* a nonce before the ciphertext, and a tag after it */
};

MUST_CHECK bool crypto_random(void *bytes, size_t size, Error *error);

/* A random positive 63-bit id. */
MUST_CHECK bool crypto_unique(int64_t *number, Error *error);

/* SHA-256. */
void crypto_hash(Span bytes, uint8_t hash[CRYPTO_HASH_BYTES]);

/* Writes 2 * size digits and a NUL. */
void crypto_to_hex(const uint8_t *bytes, size_t size, char *hex);

/* AES-256-GCM, binding `context`. `sealed` is CRYPTO_OVERHEAD_BYTES longer than `plain`. */
MUST_CHECK bool crypto_seal(const uint8_t *key, Span context, Span plain, uint8_t *sealed,
                            Error *error);

/* False if the record or its context has been altered. */
MUST_CHECK bool crypto_unseal(const uint8_t *key, Span context, Span sealed, uint8_t *plain);
