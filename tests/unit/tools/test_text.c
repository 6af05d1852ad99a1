#include "common/base/memory.h"
#include "common/base/rng.h"
#include "common/console/text.h"
#include "tests/unit/tools/scratch.h"

static void escapes_what_could_steer_a_terminal(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"Zoë 李 🙂 a\\b", "Zoë 李 🙂 a\\b"},
        {"a\033[2Jb\r\n", "a\\x1b[2Jb\\x0d\\x0a"},
        {"\xc2\x9b", "\\xc2\\x9b"},          /* a control sequence introducer */
        {"\xe2\x80\x8f", "\\xe2\\x80\\x8f"}, /* a right-to-left mark */
        {"caf\xe9", "caf\\xe9"},
        {"\xc0\xaf", "\\xc0\\xaf"}, /* an overlong slash */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(TEXT_ESCAPED(cases[i][0]), cases[i][1]);
        assert_int_equal(text_is_plain(cases[i][0]), i == 0);
    }
}

static void cuts_between_characters(void **state)
{
    (void)state;
    char out[8];
    assert_string_equal(text_escape(out, sizeof out, "1234567"), "1234567");
    assert_string_equal(text_escape(out, sizeof out, "12345678"), "1234...");
    assert_string_equal(text_escape(out, sizeof out, "123李李"), "123...");
}

static void any_bytes_come_out_plain(void **state)
{
    (void)state;
    Rng rng = rng_new(1, 0);
    for (int round = 0; round < 2000; round++) {
        char text[24] = "";
        char out[64];
        for (size_t i = 0; i + 1 < sizeof text; i++)
            text[i] = (char)rng_next(&rng);
        const size_t size = 8 + rng_below(&rng, sizeof out - 8);
        assert_true(text_is_plain(text_escape(out, size, text)));
        assert_true(strlen(out) < size);
    }
}

static void numbers_take_the_whole_text(void **state)
{
    (void)state;
    const char *bad[] = {"", "1x", "nan", "inf", "1e999", "1 2"};
    double number = 0;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(text_to_number(bad[i], &number) || text_to_count(bad[i], &count));
    assert_false(text_to_count("-1", &count));
    assert_false(text_to_count("99999999999999999999", &count));
    assert_true(text_to_count("010", &count) && count == 10);
    assert_true(text_to_number("-1.5e1", &number) && number == -15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_what_could_steer_a_terminal),
        cmocka_unit_test(cuts_between_characters),
        cmocka_unit_test(any_bytes_come_out_plain),
        cmocka_unit_test(numbers_take_the_whole_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
