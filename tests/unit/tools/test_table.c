#include <stdio.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "common/console/cells.h"
#include "common/console/table.h"
#include "tests/unit/tools/scratch.h"

static const Column COLUMNS[] = {
    {"id", COLUMN_FILLED, "speaker"}, {.name = "path", COLUMN_PRESENT}, {.name = "gender"}};

typedef struct {
    char rows[1024];
    Error error;
} Result;

static bool note_row(void *context, const Row *row, Error *error)
{
    Result *result = context;
    const size_t used = strlen(result->rows);
    snprintf(result->rows + used, sizeof result->rows - used, "[%s|%s|%s]", row->cells[0],
             row->cells[1], row->cells[2]);
    return strcmp(row->cells[0], "bad") != 0 || error_set(error, "refused");
}

static Result parse(const char *bytes, size_t size)
{
    Result result = {0};
    const TableReader reader = {COLUMNS, COUNT_OF(COLUMNS), note_row, &result};
    remove("list"); /* ext4 flushes a file that is truncated and written again */
    FILE *file = fopen("list", "w");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    const bool parsed = table_read("list", &reader, &result.error);
    assert_int_equal(parsed, !*result.error.message);
    return result;
}

static void every_saved_form_reads_alike(void **state)
{
    (void)state;
    const char *forms[] = {
        "id\tpath\tgender\nann\ta b.wav\tf\nbob\tb.wav\t\n",
        "id\tpath\tgender\r\nann\ta b.wav\tf\r\nbob\tb.wav",
        "id,path,gender\rann,a b.wav,f\rbob,b.wav,\r",
        "\xef\xbb\xbf\"id\";\"path\";\"gender\"\n\"ann\";\"a "
        "b.wav\";\"f\"\n\"bob\";\"b.wav\";\"\"\n",
        "By id and path\n\n Gender , PATH ,Speaker,,\n f, a b.wav\xc2\xa0, "
        "ann,,\n,,,,\n,b.wav,bob\n",
        "The \"best\" calls\nid\tpath\tgender\tnote\nann\ta b.wav\tf\t5\" reel\nbob\tb.wav\n",
        "#id\tpath\tgender\nann\ta b.wav\tf\n# later\nid\tpath\tgender\nbob\tb.wav\t\n",
        "speaker,id,note,path,gender\nA,ann,\"x, \"\"y\"\"\nz\",a b.wav,f\nB,bob,,b.wav,\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const Result result = parse(forms[i], strlen(forms[i]));
        assert_string_equal(result.error.message, "");
        assert_string_equal(result.rows, "[ann|a b.wav|f][bob|b.wav|]");
    }
}

static void reads_utf16(void **state)
{
    (void)state;
    const uint16_t text[] = u"\ufeffid\tpath\r\nZoë\t李.wav\r\n";
    const Result result = parse((const char *)text, sizeof text - sizeof *text);
    assert_string_equal(result.rows, "[Zoë|李.wav|]");
}

static void errors_name_the_file_and_line(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"", "list: no header"},
        {"ann\ta.wav\n", "list: no header: the first line must name the columns (id, path)"},
        {"id\twav\nann\ta.wav\n", "list: the header has no column named 'path'"},
        {"id\tpath\tID\nann\ta.wav\tb\n", "list: the header has two columns named 'id'"},
        {"id\tpath\n\n", "list: no rows under the header"},
        {"Title\r\nid,path\r\n\r\nann,a,b.wav\r\n", "list:4: 3 cells, but the header has 2"},
        {"id path\nann a.wav\n", "with tabs, commas or semicolons between them"},
        {"id,path,note\nann,a.wav,\"x\nbob,b.wav,\"y\"\n", "list:2: a cell starts with a quote"},
        {"id,path\nann,\"a\nb\"\n,b.wav\n", "list:4: the column 'id' is empty"},
        {"id,path\nann,\"a.wav\nbob,b.wav\n", "list:2: a cell starts with a quote"},
        {"id,path\nann,a.wav\nbad,b.wav\n", "list:3: refused"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Result result = parse(cases[i][0], strlen(cases[i][0]));
        assert_contains(result.error.message, cases[i][1]);
    }
    const Result binary = parse("RIFF\0\0", 6);
    assert_contains(binary.error.message, "list: not a text file");
}

static void any_text_is_read_or_refused_by_name(void **state)
{
    (void)state;
    const char *pieces[] = {"id", "path", "\t", ",",    " ",    "\"",
                            "\n", "\r",   "#",  "\xc2", "\xa0", "x"};
    Rng rng = rng_new(1, 0);
    for (int round = 0; round < 5000; round++) {
        char text[256];
        int size = sprintf(text, "%s", round % 2 ? "id,path\n" : "");
        for (size_t left = rng_below(&rng, 24); left > 0; left--)
            size += sprintf(text + size, "%s", pieces[rng_below(&rng, COUNT_OF(pieces))]);
        const Result result = parse(text, size);
        assert_true(*result.rows || strncmp(result.error.message, "list:", 5) == 0);
    }
}

static void numbers_take_either_decimal_mark(void **state)
{
    (void)state;
    double number = 0;
    assert_true(cell_number("-1,25", &number) && number == -1.25);
    assert_true(cell_number("1.5E+01", &number) && number == 15);
    assert_false(cell_number("1,234.5", &number));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_saved_form_reads_alike),
        cmocka_unit_test(reads_utf16),
        cmocka_unit_test(errors_name_the_file_and_line),
        cmocka_unit_test(any_text_is_read_or_refused_by_name),
        cmocka_unit_test(numbers_take_either_decimal_mark),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
