#include "common/base/bytes.h"

#include <string.h>

#include "common/base/memory.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "stored numbers and samples are used as they lie");

static const char OUT_OF_RANGE[] = "a number is out of range";

void write_bytes(Writer *writer, const void *bytes, size_t size)
{
    if (writer->failed || size == 0)
        return;
    Error error;
    uint8_t *grown = memory_grow(writer->bytes, &writer->capacity, writer->size + size, 1, &error);
    writer->failed = !grown;
    if (!grown)
        return;
    memcpy(grown + writer->size, bytes, size);
    writer->bytes = grown;
    writer->size += size;
}

void write_u32(Writer *writer, size_t value)
{
    write_bytes(writer, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

void write_floats(Writer *writer, const float *values, size_t count)
{
    write_bytes(writer, values, count * sizeof *values);
}

Span writer_span(const Writer *writer)
{
    return (Span){writer->bytes, writer->size};
}

bool writer_check(const Writer *writer, Error *error)
{
    return !writer->failed || error_set(error, "out of memory after %zu bytes", writer->size);
}

static bool has(Reader *reader, size_t size)
{
    if (!reader->failure && size > reader->rest.size)
        reader->failure = "it ends too soon";
    return !reader->failure;
}

const uint8_t *read_bytes(Reader *reader, size_t size)
{
    if (!has(reader, size) || !reader->rest.bytes)
        return NULL;
    reader->rest.bytes += size;
    reader->rest.size -= size;
    return reader->rest.bytes - size;
}

Span read_rest(Reader *reader)
{
    const Span rest = reader->rest;
    read_bytes(reader, rest.size);
    return rest;
}

size_t read_u32(Reader *reader, size_t low, size_t high)
{
    uint32_t value = 0;
    const uint8_t *bytes = read_bytes(reader, sizeof value);
    if (!bytes)
        return low;
    memcpy(&value, bytes, sizeof value);
    if (value >= low && value <= high)
        return value;
    reader->failure = OUT_OF_RANGE;
    return low;
}

size_t read_version(Reader *reader, size_t newest)
{
    const size_t version = read_u32(reader, 1, UINT32_MAX);
    if (version > newest)
        reader->failure = "it is corrupt or needs a newer Timbre";
    return version;
}

void read_floats(Reader *reader, float *values, size_t count, float low, float high)
{
    const uint8_t *bytes = read_bytes(reader, count * sizeof *values);
    if (bytes)
        memcpy(values, bytes, count * sizeof *values);
    for (size_t i = 0; i < count && !reader->failure; i++)
        if (!(values[i] >= low && values[i] <= high))
            reader->failure = OUT_OF_RANGE;
    if (reader->failure)
        memset(values, 0, count * sizeof *values);
}

bool reader_has(Reader *reader, size_t size, Error *error)
{
    return has(reader, size) || error_set(error, "%s", reader->failure);
}

bool reader_finish(Reader *reader, Error *error)
{
    if (!reader->failure && reader->rest.size > 0)
        reader->failure = "it has bytes left over";
    return reader_has(reader, 0, error);
}
