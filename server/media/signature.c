#include "server/media/signature.h"

#include <openssl/hmac.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/memory.h"
#include "server/transport/http/base64.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"

enum {
    MOST_AGE_SECONDS = 30 /* either way, for clocks that differ */
};

bool signing_key_read(SigningKey *key, const char *path, bool is_base64, Error *error)
{
    if (!*path)
        return true;
    size_t size;
    uint8_t *file = file_read(path, sizeof key->bytes, &size, error);
    if (!file)
        return false;
    const char *text = (char *)file + strspn((char *)file, BYTE_ORDER_MARK BLANKS);
    const Span word = {(const uint8_t *)text, strcspn(text, BLANKS)};
    const bool alone =
        (uint8_t *)text + word.size + strspn(text + word.size, BLANKS) == file + size;
    memcpy(key->bytes, word.bytes, word.size);
    key->size = is_base64 ? base64_decode(word, key->bytes, sizeof key->bytes).size : word.size;
    memory_wipe_free(file, size);
    return (alone && key->size) || error_set(error, "%s must hold the secret alone%s", path,
                                             is_base64 ? ", in base64" : "");
}

static bool matches(const EVP_MD *hash, const SigningKey *key, Span text, Span signature)
{
    uint8_t expected[EVP_MAX_MD_SIZE], given[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    return HMAC(hash, key->bytes, (int)key->size, text.bytes, text.size, expected, &size) &&
           base64_decode(signature, given, sizeof given).size == size &&
           CRYPTO_memcmp(given, expected, size) == 0;
}

/* HOST[:PORT], and perhaps the path that a proxy removes. */
static Span public_location(const Http *http)
{
    const char *url = strstr(http->connection.config->http.public_url, "://");
    return span_of_text(url ? url + strlen("://") : http_header(http, "Host"));
}

/* HMAC-SHA1 of the URL, to which Twilio may add a slash. */
bool signature_check_twilio(const Http *http, const SigningKey *key, Error *error)
{
    if (!key->size)
        return error_set(error, "twilio.auth_token_file is not set");
    const Span location = public_location(http),
               signature = span_of_text(http_header(http, "X-Twilio-Signature"));
    char url[2 * HTTP_HEAD_BYTES];
    snprintf(url, sizeof url, "wss://%.*s%s/", (int)MIN(location.size, CONFIG_TEXT_BYTES),
             location.bytes, http->head);
    return matches(EVP_sha1(), key, (Span){(uint8_t *)url, strlen(url) - 1}, signature) ||
           matches(EVP_sha1(), key, span_of_text(url), signature) ||
           error_set(error,
                     "X-Twilio-Signature does not fit wss://%.*s%.*s; check http.public_url and "
                     "twilio.auth_token_file",
                     (int)location.size, location.bytes, (int)http_path(http).size, http->head);
}

static void write_text(Writer *writer, const char *text)
{
    write_bytes(writer, text, strlen(text));
}

static void write_component(Writer *base, const Http *http, const char *name)
{
    Span prefix = public_location(http);
    const uint8_t *slash = memchr(prefix.bytes, '/', prefix.size);
    Span authority = span_take(&prefix, slash ? (size_t)(slash - prefix.bytes) : prefix.size);
    if (authority.size > 4 && memcmp(authority.bytes + authority.size - 4, ":443", 4) == 0)
        authority.size -= 4;
    write_text(base, "\"");
    write_text(base, name);
    write_text(base, "\": ");
    if (strcmp(name, "@authority") == 0) {
        write_bytes(base, authority.bytes, authority.size);
    } else if (strcmp(name, "@request-target") == 0) {
        write_bytes(base, prefix.bytes, prefix.size);
        write_text(base, http->head);
    } else {
        write_text(base, http_header(http, name));
    }
    write_text(base, "\n");
}

/* `input` is ("name" "name"...);key=value... It must list the six components, once each. */
static bool write_base(Writer *base, const Http *http, const char *input)
{
    static const char *const REQUIRED[] = {"@request-target",           "@authority",
                                           "audiohook-organization-id", "audiohook-session-id",
                                           "audiohook-correlation-id",  "x-api-key"};
    const char *rest = input + (*input == '(');
    char name[32];
    unsigned covered = 0;
    for (int length = 0; sscanf(rest, " \"%31[^\"]\"%n", name, &length) == 1 && length;
         rest += length, length = 0) {
        size_t i = 0;
        while (i < COUNT_OF(REQUIRED) && strcmp(name, REQUIRED[i]) != 0)
            i++;
        if (i == COUNT_OF(REQUIRED) || covered >> i & 1)
            return false;
        covered |= 1U << i;
        write_component(base, http, name);
    }
    write_text(base, "\"@signature-params\": ");
    write_text(base, input);
    return *rest == ')' && covered == (1U << COUNT_OF(REQUIRED)) - 1 && !base->failed;
}

static const char *after(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    return found ? found + strlen(mark) : "";
}

/* An HTTP message signature (RFC 9421) by HMAC-SHA256. The API key is among what it covers, so only
 * the client secret is needed. */
bool signature_check_genesys(const Http *http, const SigningKey *key, Error *error)
{
    if (!key->size)
        return error_set(error, "genesys.secret_file is not set");
    const char *input = after(http_header(http, "Signature-Input"), "=");
    const char *signature = after(http_header(http, "Signature"), "=:");
    Writer base = {0};
    const bool genuine = write_base(&base, http, input) &&
                         matches(EVP_sha256(), key, writer_span(&base),
                                 (Span){(const uint8_t *)signature, strcspn(signature, ":")});
    memory_wipe_free(base.bytes, base.size);
    if (!genuine)
        return error_set(
            error,
            "its signature is missing or wrong; check http.public_url and genesys.secret_file");
    const long long now = clock_calendar_ms() / 1000,
                    created = strtoll(after(input, ";created="), NULL, 10);
    const char *expires = after(input, ";expires=");
    return (created >= now - MOST_AGE_SECONDS && created <= now + MOST_AGE_SECONDS &&
            (!*expires || strtoll(expires, NULL, 10) >= now)) ||
           error_set(
               error,
               "its signature has expired, or was not made within %d s of this machine's time",
               MOST_AGE_SECONDS);
}
