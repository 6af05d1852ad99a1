#include "server/store/crypto.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    NONCE_BYTES = 12,
    TAG_BYTES = CRYPTO_OVERHEAD_BYTES - NONCE_BYTES
};

bool crypto_random(void *bytes, size_t size, Error *error)
{
    return RAND_bytes(bytes, (int)size) == 1 || error_set(error, "no random numbers are to be had");
}

bool crypto_unique(int64_t *number, Error *error)
{
    uint64_t bits;
    if (!crypto_random(&bits, sizeof bits, error))
        return false;
    *number = (int64_t)(bits >> 1 | 1);
    return true;
}

void crypto_hash(Span bytes, uint8_t hash[CRYPTO_HASH_BYTES])
{
    SHA256(bytes.bytes, bytes.size, hash);
}

void crypto_to_hex(const uint8_t *bytes, size_t size, char *hex)
{
    for (size_t i = 0; i < size; i++)
        snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
}

static EVP_CIPHER *gcm; /* fetched once, since that takes longer than decrypting a fingerprint */

static void fetch_gcm(void)
{
    gcm = EVP_CIPHER_fetch(NULL, "AES-256-GCM", NULL);
}

/* Writes the tag when encrypting, and checks it otherwise. */
static bool run_gcm(int encrypt, const uint8_t *key, const uint8_t *nonce, Span context, Span in,
                    uint8_t *out, uint8_t *tag)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fetch_gcm);
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int size;
    const bool done =
        cipher && EVP_CipherInit_ex(cipher, gcm, NULL, key, nonce, encrypt) == 1 &&
        EVP_CipherUpdate(cipher, NULL, &size, context.bytes, (int)context.size) == 1 &&
        EVP_CipherUpdate(cipher, out, &size, in.bytes, (int)in.size) == 1 &&
        (encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_BYTES, tag) == 1) &&
        EVP_CipherFinal_ex(cipher, out + size, &size) == 1 &&
        (!encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, tag) == 1);
    EVP_CIPHER_CTX_free(cipher);
    return done;
}

bool crypto_seal(const uint8_t *key, Span context, Span plain, uint8_t *sealed, Error *error)
{
    uint8_t *body = sealed + NONCE_BYTES;
    return crypto_random(sealed, NONCE_BYTES, error) &&
           (run_gcm(1, key, sealed, context, plain, body, body + plain.size) ||
            error_set(error, "encryption failed"));
}

bool crypto_unseal(const uint8_t *key, Span context, Span sealed, uint8_t *plain)
{
    if (sealed.size < CRYPTO_OVERHEAD_BYTES)
        return false;
    const Span body = {sealed.bytes + NONCE_BYTES, sealed.size - CRYPTO_OVERHEAD_BYTES};
    uint8_t tag[TAG_BYTES];
    memcpy(tag, body.bytes + body.size, sizeof tag);
    return run_gcm(0, key, sealed.bytes, context, body, plain, tag);
}
