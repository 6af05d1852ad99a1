#include "common/audio/wav.h"

#include <string.h>

#include "common/base/memory.h"

enum {
    RIFF_HEADER_BYTES = 12,
    CHUNK_HEADER_BYTES = 8,
    FORMAT_START = RIFF_HEADER_BYTES + CHUNK_HEADER_BYTES,
    FORMAT_MIN_BYTES = 16,
    FORMAT_MAX_BYTES = CONTAINER_HEADER_BYTES - FORMAT_START - CHUNK_HEADER_BYTES,
    MAX_CHUNKS = 1000,
    TAG_EXTENSIBLE = 0xfffe
};

/* Offsets in the format chunk. */
enum {
    FIELD_TAG = 0,
    FIELD_CHANNELS = 2,
    FIELD_BLOCK_BYTES = 12,
    FIELD_SAMPLE_BITS = 14,
    FIELD_BLOCK_FRAMES = 18,
    FIELD_EXTENSIBLE_TAG = 24
};

typedef enum {
    PACKING_UNREADABLE,
    PACKING_FRAMES,
    PACKING_BLOCKS,
    PACKING_WHOLE,
} Packing;

static const struct {
    const char *name;
    uint16_t tag;
    Packing packing;
} CODECS[] = {
    {"PCM", 0x0001, PACKING_FRAMES},
    {"MS ADPCM", 0x0002, PACKING_BLOCKS},
    {"floating point", 0x0003, PACKING_WHOLE},
    {"A-law", 0x0006, PACKING_FRAMES},
    {"mu-law", 0x0007, PACKING_FRAMES},
    {"OKI ADPCM", 0x0010, PACKING_UNREADABLE},
    {"IMA ADPCM", 0x0011, PACKING_BLOCKS},
    {"Dialogic ADPCM", 0x0017, PACKING_UNREADABLE},
    {"TrueSpeech", 0x0022, PACKING_UNREADABLE},
    {"GSM 6.10", 0x0031, PACKING_BLOCKS},
    {"NMS ADPCM", 0x0038, PACKING_UNREADABLE}, /* libsndfile 1.2.0 overruns on a short block */
    {"G.721", 0x0040, PACKING_WHOLE},
    {"G.723.1", 0x0042, PACKING_UNREADABLE},
    {"G.726", 0x0045, PACKING_UNREADABLE},
    {"MP3", 0x0055, PACKING_WHOLE},
    {"G.726", 0x0064, PACKING_UNREADABLE},
    {"G.722", 0x0065, PACKING_UNREADABLE},
    {"G.729", 0x0083, PACKING_UNREADABLE},
    {"G.729", 0x0133, PACKING_UNREADABLE},
    {"G.722", 0x028f, PACKING_UNREADABLE},
};

typedef struct {
    uint8_t format[FORMAT_MAX_BYTES];
    uint32_t format_size;
    uint32_t fact_frames;
    uint64_t data_size;
} Chunks;

typedef struct {
    char name[4];
    uint32_t size;
} ChunkHeader;

static uint32_t format_field(const Chunks *chunks, size_t offset)
{
    return chunks->format[offset] | (uint32_t)chunks->format[offset + 1] << 8;
}

static bool read_chunk(Source *source, uint64_t offset, const ChunkHeader *header, Chunks *chunks,
                       Error *error)
{
    if (memcmp(header->name, "fmt ", 4) == 0) {
        chunks->format_size = MIN(header->size, FORMAT_MAX_BYTES);
        return source_peek(source, offset, chunks->format, chunks->format_size, error);
    }
    if (memcmp(header->name, "fact", 4) == 0)
        return source_peek(source, offset, &chunks->fact_frames, 4, error);
    if (memcmp(header->name, "ds64", 4) == 0) /* RF64 keeps the size of its data here */
        return source_peek(source, offset + 8, &chunks->data_size, 8, error);
    return true;
}

/* Leaves `*offset` at the first byte of audio. */
static bool walk_to_data(Source *source, uint64_t *offset, Chunks *chunks, Error *error)
{
    *offset += RIFF_HEADER_BYTES;
    for (size_t i = 0; i < MAX_CHUNKS; i++) {
        ChunkHeader header;
        if (!source_peek(source, *offset, &header, sizeof header, error))
            return false;
        *offset += sizeof header;
        if (*offset > source->size)
            break;
        if (memcmp(header.name, "data", 4) == 0) {
            if (header.size != UINT32_MAX)
                chunks->data_size = header.size;
            return chunks->format_size >= FORMAT_MIN_BYTES ||
                   error_set(error, "a damaged WAV file: no format comes before its audio");
        }
        if (!read_chunk(source, *offset, &header, chunks, error))
            return false;
        *offset += ROUND_UP((uint64_t)header.size, 2);
    }
    return error_set(error, "a damaged WAV file: it ends before its audio starts");
}

static bool find_packing(const Chunks *chunks, Packing *packing, Error *error)
{
    uint32_t tag = format_field(chunks, FIELD_TAG);
    if (tag == TAG_EXTENSIBLE)
        tag = format_field(chunks, FIELD_EXTENSIBLE_TAG);
    for (size_t i = 0; i < COUNT_OF(CODECS); i++)
        if (CODECS[i].tag == tag) {
            *packing = CODECS[i].packing;
            return *packing != PACKING_UNREADABLE ||
                   error_set(error, "%s in WAV cannot be read; " CONVERSION_ADVICE, CODECS[i].name);
        }
    return error_set(error, "WAV codec 0x%04x cannot be read; " CONVERSION_ADVICE, tag);
}

static bool set_blocks(Container *container, const Chunks *chunks, Error *error)
{
    Packing packing;
    if (!find_packing(chunks, &packing, error))
        return false;
    if (packing == PACKING_WHOLE)
        return true;
    if (packing == PACKING_FRAMES) {
        container->block_bytes = format_field(chunks, FIELD_CHANNELS) *
                                 howmany(format_field(chunks, FIELD_SAMPLE_BITS), 8);
        container->block_frames = 1;
    } else {
        container->block_bytes = format_field(chunks, FIELD_BLOCK_BYTES);
        container->block_frames = format_field(chunks, FIELD_BLOCK_FRAMES);
    }
    if (!container->block_bytes || !container->block_frames)
        return error_set(error, "a damaged WAV file: its blocks have no size");

    /* Streaming writers leave anything in the frame count: trust one that is in the last block. */
    const uint64_t padded = chunks->data_size / container->block_bytes * container->block_frames;
    if (chunks->fact_frames < padded && padded - chunks->fact_frames < container->block_frames)
        container->frame_limit = chunks->fact_frames;
    return true;
}

static uint8_t *put_chunk_header(uint8_t *next, const char *name, uint64_t size)
{
    ChunkHeader header = {.size = (uint32_t)MIN(size, UINT32_MAX)};
    memcpy(header.name, name, sizeof header.name);
    return mempcpy(next, &header, sizeof header);
}

bool wav_describe(Source *source, Container *container, Error *error)
{
    Chunks chunks = {0};
    if (!walk_to_data(source, &container->body_offset, &chunks, error) ||
        !set_blocks(container, &chunks, error) ||
        !container_set_body(container, source, chunks.data_size, error))
        return false;
    const size_t format_size = ROUND_UP(chunks.format_size, 2);
    container->header_size = FORMAT_START + format_size + CHUNK_HEADER_BYTES;
    const uint64_t riff_size = container->header_size - CHUNK_HEADER_BYTES + container->body_size;
    uint8_t *next = mempcpy(put_chunk_header(container->header, "RIFF", riff_size), "WAVE", 4);
    next = mempcpy(put_chunk_header(next, "fmt ", format_size), chunks.format, format_size);
    put_chunk_header(next, "data", container->body_size);
    return true;
}
