#include "client/cli/csv.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "common/console/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF" /* by which Excel knows UTF-8 */

static bool is_time(const char *key)
{
    const char *suffix = strrchr(key, '_');
    return suffix && strcmp(suffix, "_ms") == 0;
}

/* A spreadsheet leaves words alone. It may take anything else for a formula, a number or a date,
 * even in quotes, unless an apostrophe comes first. */
static void print_text(const char *text)
{
    const bool is_words = isalpha((unsigned char)*text) && !strpbrk(text, "0123456789") &&
                          strcasecmp(text, "true") != 0 && strcasecmp(text, "false") != 0;
    fputs(is_words || !*text ? "\"" : "\"'", stdout);
    for (const char *letter = TEXT_ESCAPED(text); *letter; letter++)
        printf(*letter == '"' ? "\"%c" : "%c", *letter);
    putchar('"');
}

static void print_time(json_int_t time_ms)
{
    const time_t seconds = (time_t)(time_ms / 1000);
    char text[32];
    struct tm utc;
    if (time_ms && gmtime_r(&seconds, &utc) && strftime(text, sizeof text, "%F %T", &utc))
        fputs(text, stdout);
}

void csv_print_header(json_t *object)
{
    const char *separator = BYTE_ORDER_MARK, *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        const int length = (int)strlen(key) - (is_time(key) ? 3 : 0);
        printf("%s%.*s%s", separator, length, key, is_time(key) ? "_utc" : "");
        separator = ",";
    }
    fputs("\r\n", stdout);
}

void csv_print_row(json_t *object)
{
    const char *separator = "", *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        fputs(separator, stdout);
        separator = ",";
        if (json_is_string(value))
            print_text(json_string_value(value));
        else if (json_is_number(value) && is_time(key))
            print_time(json_integer_value(value));
        else if (json_is_number(value))
            printf("%.15g", json_number_value(value));
        else if (json_is_boolean(value))
            fputs(json_is_true(value) ? "true" : "false", stdout);
    }
    fputs("\r\n", stdout);
}
