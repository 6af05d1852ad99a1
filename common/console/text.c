#include "common/console/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "common/base/memory.h"

/* The bytes in the first character, or 0 if it is not safe to show. */
static size_t plain_length(const char *text)
{
    static const ucs4_t unsafe[][2] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200e, 0x200f},
        {0x2028, 0x202e}, {0x2066, 0x2069}, {0xfffe, 0xffff},
    };
    ucs4_t code = 0;
    const int length = u8_strmbtouc(&code, (const uint8_t *)text);
    for (size_t i = 0; i < COUNT_OF(unsafe) && code >= unsafe[i][0]; i++)
        if (code <= unsafe[i][1])
            return 0;
    return (size_t)MAX(length, 0);
}

char *text_escape(char *out, size_t size, const char *text)
{
    static const char ellipsis[] = "...";
    const size_t escape_length = strlen("\\x00");
    size_t used = 0;
    size_t cut = 0; /* the last boundary between characters with room for the ellipsis */
    while (*text) {
        const size_t length = plain_length(text);
        const size_t written = length ? length : escape_length;
        if (used + written >= size) {
            memcpy(out + cut, ellipsis, sizeof ellipsis);
            return out;
        }
        if (length)
            memcpy(out + used, text, length);
        else
            snprintf(out + used, size - used, "\\x%02x", (uint8_t)*text);
        text += MAX(length, 1);
        used += written;
        if (used + sizeof ellipsis <= size)
            cut = used;
    }
    out[used] = '\0';
    return out;
}

bool text_is_plain(const char *text)
{
    for (size_t length; (length = plain_length(text));)
        text += length;
    return !*text;
}

bool text_to_number(const char *text, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && !*end && isfinite(*number);
}

bool text_to_count(const char *text, size_t *count)
{
    char *end = NULL;
    errno = 0;
    *count = strtoul(text, &end, 10);
    return isdigit((uint8_t)*text) && !*end && errno == 0;
}
