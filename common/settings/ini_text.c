#include "common/settings/ini_text.h"

#include <ctype.h>
#include <ini.h>
#include <string.h>
#include <sys/param.h>

typedef struct {
    Span rest;
    Span current; /* the whole of the line whose start inih has */
    int line;
    bool failed;
    IniEntry entry;
    void *context;
    Error *error;
} Parse;

/* With its end, which is LF, CRLF or CR. */
static size_t line_length(Span text)
{
    size_t length = 0;
    while (length < text.size) {
        const uint8_t last = text.bytes[length++];
        if (last == '\n' || (last == '\r' && (length == text.size || text.bytes[length] != '\n')))
            break;
    }
    return length;
}

static char *next_line(char *line, int capacity, void *stream)
{
    Parse *parse = stream;
    if (parse->failed || parse->rest.size == 0)
        return NULL;
    const uint8_t *start = parse->rest.bytes;
    size_t length = line_length(parse->rest);
    parse->rest = (Span){start + length, parse->rest.size - length};
    parse->line++;
    for (; length > 0 && isspace(*start); length--)
        start++;
    while (length > 0 && isspace(start[length - 1]))
        length--;
    if (length > 0 && (*start == '#' || *start == ';'))
        length = 0;

    parse->failed = true;
    if (memchr(start, 0, length))
        error_format(parse->error, "not plain text; save it as UTF-8");
    else if (length > INI_LINE_LIMIT)
        error_format(parse->error, "the line is longer than %d bytes", INI_LINE_LIMIT);
    else
        parse->failed = false;
    if (parse->failed)
        return NULL;
    parse->current = (Span){start, length};
    length = MIN(length, (size_t)capacity - 1);
    line[length] = '\0';
    return memcpy(line, start, length);
}

static const char *value_of(char *line)
{
    char *value = line + strcspn(line, "=:") + 1, *end = value;
    while (*end && !(isblank((uint8_t)end[0]) && (end[1] == '#' || end[1] == ';')))
        end++;
    while (end > value && isblank((uint8_t)end[-1]))
        end--;
    *end = '\0';
    value += strspn(value, " \t");
    if (end - value < 2 || !strchr("\"'", *value) || end[-1] != *value)
        return value;
    end[-1] = '\0';
    return value + 1;
}

static int take_entry(void *user, const char *section, const char *key, const char *cut_value)
{
    (void)cut_value;
    Parse *parse = user;
    char line[INI_LINE_LIMIT + 1];
    snprintf(line, sizeof line, "%.*s", (int)parse->current.size, parse->current.bytes);
    parse->failed = !parse->entry(parse->context, section, key, value_of(line), parse->error);
    explicit_bzero(line, parse->current.size);
    return !parse->failed;
}

bool ini_read(Span text, const char *name, IniEntry entry, void *context, Error *error)
{
    Parse parse = {.rest = text, .entry = entry, .context = context, .error = error};
    const int first_bad_line = ini_parse_stream(next_line, &parse, take_entry, &parse);
    if (first_bad_line != 0 && !(parse.failed && first_bad_line == parse.line))
        return error_set(error, "%s:%d: expected [section] or key = value", name, first_bad_line);
    return !parse.failed || error_wrap(error, "%s:%d", name, parse.line);
}
