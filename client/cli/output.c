#include "client/cli/output.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <uniwidth.h>

#include "client/cli/csv.h"
#include "common/console/text.h"

/* Empty where there is no value to show. */
typedef struct {
    char text[1024];
} Cell;

static bool ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

TimeText output_time(uint64_t time_ms)
{
    const time_t seconds = (time_t)(time_ms / 1000);
    TimeText time = {""};
    struct tm utc;
    if (time_ms && gmtime_r(&seconds, &utc))
        strftime(time.text, sizeof time.text, "%Y-%m-%dT%H:%M:%SZ", &utc);
    return time;
}

static void format_integer(Cell *cell, const char *key, json_int_t number)
{
    const time_t seconds = (time_t)(number / 1000);
    if (strcmp(key, "uptime_ms") == 0)
        snprintf(cell->text, sizeof cell->text, "%ld d %02ld:%02ld:%02ld", seconds / 86400,
                 seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    else if (ends_with(key, "_bytes"))
        snprintf(cell->text, sizeof cell->text, "%.1f MiB", (double)number / (1 << 20));
    else if (!ends_with(key, "_ms"))
        snprintf(cell->text, sizeof cell->text, "%lld", number);
    else
        snprintf(cell->text, sizeof cell->text, "%s", output_time((uint64_t)number).text);
}

static void format_real(Cell *cell, const char *key, double number)
{
    if (ends_with(key, "_rate"))
        snprintf(cell->text, sizeof cell->text, "%g%%", 100 * number);
    else if (ends_with(key, "share"))
        snprintf(cell->text, sizeof cell->text, "%.1f%%", 100 * number);
    else if (!ends_with(key, "_seconds"))
        snprintf(cell->text, sizeof cell->text, "%.2f", number);
    else if (number != 0 || strcmp(key, "from_seconds") == 0)
        snprintf(cell->text, sizeof cell->text, "%.1f s", number);
}

/* An array's strings, or the keys of an object's true members. */
static void format_set(Cell *cell, json_t *value)
{
    FILE *stream = fmemopen(cell->text, sizeof cell->text - 1, "w");
    if (!stream)
        return;
    for (size_t i = 0; i < json_array_size(value); i++)
        fprintf(stream, "%s%s", i ? ", " : "",
                TEXT_ESCAPED(json_string_value(json_array_get(value, i))));
    for (void *each = json_object_iter(value); each; each = json_object_iter_next(value, each))
        if (json_is_true(json_object_iter_value(each)))
            fprintf(stream, "%s%s", ftell(stream) ? "," : "", json_object_iter_key(each));
    fclose(stream);
}

static Cell format_cell(const json_t *object, const char *key)
{
    Cell cell = {""};
    json_t *value = json_object_get(object, key);
    if (json_is_string(value))
        text_escape(cell.text, sizeof cell.text, json_string_value(value));
    else if (json_is_integer(value))
        format_integer(&cell, key, json_integer_value(value));
    else if (json_is_real(value))
        format_real(&cell, key, json_real_value(value));
    else if (json_is_true(value))
        cell = (Cell){"yes"};
    else if (json_is_array(value) || json_is_object(value))
        format_set(&cell, value);
    return cell;
}

void output_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_STYLE);
    putchar('\n');
    json_decref(value);
}

static void output_record(const json_t *object, const Field *fields)
{
    size_t width = 0;
    for (const Field *field = fields; field->key; field++)
        if (*format_cell(object, field->key).text)
            width = MAX(width, strlen(field->label));
    for (const Field *field = fields; field->key; field++) {
        const Cell cell = format_cell(object, field->key);
        if (*cell.text)
            printf("%-*s  %s\n", (int)width, field->label, cell.text);
    }
}

void output_message(const ProtobufCMessage *message, bool json, const Field *fields)
{
    json_t *object = message_to_json(message);
    if (json)
        output_json(json_incref(object));
    else
        output_record(object, fields);
    json_decref(object);
}

static size_t screen_width(const char *text)
{
    return (size_t)u8_strwidth((const uint8_t *)text, "UTF-8");
}

/* A NULL row is the heading. */
static void print_row(const Listing *listing, const json_t *row)
{
    size_t padding = 0;
    for (size_t i = 0; listing->columns[i].key; i++) {
        const Cell cell = format_cell(row, listing->columns[i].key);
        const char *text = !row ? listing->columns[i].label : *cell.text ? cell.text : "-";
        printf("%*s%s", (int)padding, "", text);
        padding = listing->widths[i] - screen_width(text) + 2;
    }
    putchar('\n');
}

static void print_table_page(Listing *listing, const json_t *rows)
{
    for (size_t i = 0; listing->columns[i].key; i++) {
        size_t width = MAX(listing->widths[i], strlen(listing->columns[i].label));
        for (size_t r = 0; r < json_array_size(rows); r++) {
            const Cell cell = format_cell(json_array_get(rows, r), listing->columns[i].key);
            const size_t needed = screen_width(cell.text);
            width = MAX(width, needed);
        }
        listing->widths[i] = width;
    }
    for (size_t r = 0; r < json_array_size(rows); r++) {
        if (listing->rows++ == 0)
            print_row(listing, NULL);
        print_row(listing, json_array_get(rows, r));
    }
}

static void print_json_page(Listing *listing, const json_t *rows)
{
    for (size_t r = 0; r < json_array_size(rows); r++) {
        if (listing->rows++ == 0)
            printf("{\"%s\": [\n", listing->key);
        else
            puts(",");
        json_dumpf(json_array_get(rows, r), stdout, JSON_STYLE);
    }
}

static void print_csv_page(Listing *listing, const json_t *rows)
{
    for (size_t r = 0; r < json_array_size(rows); r++) {
        if (listing->rows++ == 0)
            csv_print_header(json_array_get(rows, r));
        csv_print_row(json_array_get(rows, r));
    }
}

void listing_add(Listing *listing, const ProtobufCMessage *page)
{
    json_t *object = message_to_json(page);
    (listing->json  ? print_json_page
     : listing->csv ? print_csv_page
                    : print_table_page)(listing, json_object_get(object, listing->key));
    json_decref(object);
}

void listing_finish(const Listing *listing)
{
    if (listing->json && listing->rows)
        puts("\n]}");
    else if (listing->json)
        printf("{\"%s\": []}\n", listing->key);
    else if (!listing->rows)
        fprintf(stderr, "%s\n", listing->if_empty);
}

void listing_print(Listing *listing, const ProtobufCMessage *page)
{
    listing_add(listing, page);
    listing_finish(listing);
}
