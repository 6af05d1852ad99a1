#include <string.h>

#include "server/streams/protocol.h"
#include "tests/unit/unit.h"

static ProtobufCMessage *round_trip(const ProtobufCMessage *message, void **space)
{
    const size_t size = wire_frame_bytes(message) - WIRE_HEADER_BYTES;
    const size_t space_bytes = wire_space_bytes(message->descriptor, size);
    uint8_t *frame = malloc(WIRE_HEADER_BYTES + size);
    wire_write_frame(message, frame);
    assert_int_equal(wire_message_bytes(frame), size);
    *space = malloc(space_bytes);
    ProtobufCMessage *decoded = wire_decode(message->descriptor, frame + WIRE_HEADER_BYTES, size,
                                            *space, space_bytes, &(Error){0});
    free(frame);
    return decoded;
}

static void the_largest_audio_fits_its_space(void **state)
{
    (void)state;
    static uint8_t audio[WIRE_MAX_BYTES - 8];
    const size_t size = sizeof audio;
    Request request = {MESSAGE(client_message), .stream = 1, .body_case = REQUEST(AUDIO),
                       .audio = {size, audio}};
    void *space;
    const Request *decoded = (Request *)round_trip(&request.base, &space);
    require(decoded);
    assert_int_equal(decoded->audio.len, size);
    free(space);
}

static void a_page_of_the_smallest_rows_fits_its_space(void **state)
{
    (void)state;
    Timbre__V1__AuditRow row = {MESSAGE(audit_row), .sequence = 1, .time_ms = 1700000000000,
                                .action = "lock"};
    Timbre__V1__AuditRow *rows[1000];
    for (size_t i = 0; i < 1000; i++)
        rows[i] = &row;
    Timbre__V1__AuditPage page = {MESSAGE(audit_page), .n_rows = 1000, .rows = rows};
    void *space;
    const Reply *decoded = (Reply *)round_trip(&REPLY(AUDIT, .audit = &page)->base, &space);
    require(decoded);
    assert_string_equal(decoded->audit->rows[999]->action, "lock");
    free(space);
}

static void strings_are_checked_at_any_depth(void **state)
{
    (void)state;
    char *names[] = {"fine", "é\xc2\x9b"};
    Timbre__V1__Status status = {MESSAGE(status), .watchlist_outdated = names};
    for (status.n_watchlist_outdated = 1; status.n_watchlist_outdated <= 2;
         status.n_watchlist_outdated++) {
        void *space;
        assert_int_equal(round_trip(&REPLY(STATUS, .status = &status)->base, &space) != NULL,
                         status.n_watchlist_outdated == 1);
        free(space);
    }
    assert_int_equal(wire_text_span("ab\xed\xa0\x80"), 2); /* a surrogate */
    assert_int_equal(wire_text_span("ab\xc0\xaf"), 2);     /* an overlong slash */
    assert_int_equal(wire_text_span("山\xe5\xb1"), 3);
}

static void a_stream_is_read_from_the_start_of_a_message(void **state)
{
    (void)state;
    const uint8_t bytes[] = {0x08, 0xac, 0x02, 0x22};
    assert_int_equal(wire_peek_stream(bytes, sizeof bytes), 300);
    assert_int_equal(wire_peek_stream(bytes, 2), 0);
    assert_int_equal(wire_peek_stream(bytes + 3, 1), 0);
}

static void labels_drop_the_type_name(void **state)
{
    (void)state;
    assert_string_equal(wire_label(&timbre__v1__reason__descriptor, BECAUSE(TOO_NOISY)).text,
                        "too_noisy");
    assert_string_equal(wire_label(&timbre__v1__key_state__descriptor, 1).text, "active");
    assert_string_equal(wire_label(&timbre__v1__decision__descriptor, 99).text, "unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_audio_fits_its_space),
        cmocka_unit_test(a_page_of_the_smallest_rows_fits_its_space),
        cmocka_unit_test(strings_are_checked_at_any_depth),
        cmocka_unit_test(a_stream_is_read_from_the_start_of_a_message),
        cmocka_unit_test(labels_drop_the_type_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
