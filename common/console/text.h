/* Users' text: showing it safely, and reading numbers from it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Copies `text`, writing as \xNN every byte of a control character, a line separator, a change of
 * writing direction or invalid UTF-8. What does not fit in `size` (at least 8) ends in "...".
 * Returns `out`. */
char *text_escape(char *out, size_t size, const char *text);

/* text_escape into a buffer that lasts to the end of the enclosing block, for printf. */
#define TEXT_ESCAPED(text) text_escape((char[1024]){0}, 1024, (text))

/* Whether text_escape would leave every character as it is. */
bool text_is_plain(const char *text);

/* Both take the whole of `text`: a finite number, or decimal digits alone. */
bool text_to_number(const char *text, double *number);
bool text_to_count(const char *text, size_t *count);
