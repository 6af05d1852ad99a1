/* Little-endian stored formats. After a first failure both kinds do nothing, and reads give zeros,
 * so that one check at the end will do. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Span;

/* Removes up to `most` bytes from the front of `*span`, and returns them. */
static inline Span span_take(Span *span, size_t most)
{
    const Span taken = {span->bytes, span->size < most ? span->size : most};
    if (taken.size)
        *span = (Span){span->bytes + taken.size, span->size - taken.size};
    return taken;
}

static inline Span span_of_text(const char *text)
{
    return (Span){(const uint8_t *)text, __builtin_strlen(text)};
}

/* Start it zeroed, and free `bytes` whatever happens. */
typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    bool failed;
} Writer;

void write_bytes(Writer *writer, const void *bytes, size_t size);
void write_u32(Writer *writer, size_t value);
void write_floats(Writer *writer, const float *values, size_t count);
Span writer_span(const Writer *writer);
MUST_CHECK bool writer_check(const Writer *writer, Error *error);

typedef struct {
    Span rest;
    const char *failure; /* NULL while all is well */
} Reader;

/* Points into the reader's bytes; NULL on failure. */
const uint8_t *read_bytes(Reader *reader, size_t size);

Span read_rest(Reader *reader);

/* Fails on a number outside `low` to `high`, and gives `low`. */
size_t read_u32(Reader *reader, size_t low, size_t high);

/* Fails on a format version other than 1 to `newest`, with a message that says so. */
size_t read_version(Reader *reader, size_t newest);

/* Fails on a number outside `low` to `high`, NaN included. */
void read_floats(Reader *reader, float *values, size_t count, float low, float high);

/* Whether `size` more bytes are there. Ask before allocating for a count that was read. */
MUST_CHECK bool reader_has(Reader *reader, size_t size, Error *error);

/* Whether all went well and nothing is left over. */
MUST_CHECK bool reader_finish(Reader *reader, Error *error);
