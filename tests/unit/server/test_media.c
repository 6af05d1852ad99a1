#include <string.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "server/media/leg_aligner.h"
#include "server/media/signature.h"
#include "tests/unit/unit.h"

/* The example of the AudioHook specification. Its date is checked only once its HMAC fits. */
static void genesys_example_is_genuine_but_old(void **state)
{
    (void)state;
    static const char HEAD[] =
        "/api/v1/voicebiometrics/ws\0Host\0audiohook.example.com\0"
        "Audiohook-Organization-Id\0d7934305-0972-4844-938e-9060eef73d05\0"
        "Audiohook-Session-Id\0"
        "30b0e395-84d3-4570-ac13-9a62d8f514c0\0"
        "Audiohook-Correlation-Id\0e160e428-53e2-487c-977d-96989bf5c99d\0"
        "X-API-KEY\0SGVsbG8sIEkgYW0gdGhlIEFQSSBrZXkh\0"
        "Signature\0sig1=:NZBwyBHRRyRoeLqy1IzOa9VYBuI8TgMFt2GRDkDuJh4=:\0"
        "Signature-Input\0sig1=(\"@request-target\" \"@authority\" \"audiohook-organization-id\" "
        "\"audiohook-session-id\" \"audiohook-correlation-id\" \"x-api-key\");"
        "keyid=\"SGVsbG8sIEkgYW0gdGhlIEFQSSBrZXkh\";nonce=\"VGhpc0lzQVVuaXF1ZU5vbmNl\";"
        "alg=\"hmac-sha256\";created=1641013200;expires=3282026430";
    static Config config;
    static Http http = {.connection.config = &config, .head_bytes = sizeof HEAD};
    memcpy(http.head, HEAD, sizeof HEAD);
    SigningKey key = {"MySuperSecretKeyTellNo-1!2@3#4$5", 32};
    Error error;
    assert_false(signature_check_genesys(&http, &key, &error));
    assert_non_null(strstr(error.message, "has expired"));
    key.bytes[0]++;
    assert_false(signature_check_genesys(&http, &key, &error));
    assert_non_null(strstr(error.message, "missing or wrong"));
}

static void keep(void *writer, Span pairs)
{
    write_bytes(writer, pairs.bytes, pairs.size);
}

static void no_timestamps_lose_or_reorder_the_callers_samples(void **state)
{
    (void)state;
    static LegAligner legs;
    Writer pairs = {0};
    legs = (LegAligner){.write = keep, .context = &pairs};
    Rng rng = rng_new(1, 0);
    size_t sent = 0;
    for (int packet = 0; packet < 2000; packet++) {
        uint8_t samples[4000];
        const Span span = {samples, rng_below(&rng, packet % 10 ? 200 : sizeof samples)};
        for (size_t i = 0; i < span.size; i++)
            samples[i] = (uint8_t)((sent + i) % 251);
        const int64_t position = legs.near_end - 20000 + (int64_t)rng_below(&rng, 40000);
        const bool near = rng_below(&rng, 2);
        (near ? legs_add_near : legs_add_far)(&legs, position, span);
        sent += near ? span.size : 0;
        assert_in_range(sent - pairs.size / 2, 0, LEG_WAIT_SAMPLES);
    }
    legs_flush(&legs);
    require(pairs.size == 2 * sent);
    for (size_t i = 0; i < sent; i++)
        require(pairs.bytes[2 * i] == i % 251);
    free(pairs.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(genesys_example_is_genuine_but_old),
        cmocka_unit_test(no_timestamps_lose_or_reorder_the_callers_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
