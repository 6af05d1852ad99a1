#include "common/settings/ini_text.h"

#include <ctype.h>
#include <ini.h>
#include <string.h>

typedef struct {
    Span rest;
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
    else if (length > INI_LINE_LIMIT || length >= (size_t)capacity)
        error_format(parse->error, "the line is longer than %d bytes", INI_LINE_LIMIT);
    else
        parse->failed = false;
    if (parse->failed)
        return NULL;
    line[length] = '\0';
    return memcpy(line, start, length);
}

static int take_entry(void *user, const char *section, const char *key, const char *value)
{
    Parse *parse = user;
    parse->failed = !parse->entry(parse->context, section, key, value, parse->error);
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
