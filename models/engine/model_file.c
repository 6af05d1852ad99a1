#include "models/engine/model_file.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>

static const char MAGIC[8] = {'T', 'I', 'M', 'B', 'R', 'E', 'M', 'D'};
enum {
    FORMAT_VERSION = 1
};

/* The first digest covers all that comes before the calibration, and names the model. The second
 * covers the calibration. The file ends with both. */
typedef uint8_t Digests[2][SHA256_DIGEST_LENGTH];

static bool digest(const uint8_t *bytes, size_t hashed_size, size_t size, Digests digests,
                   Error *error)
{
    return (EVP_Digest(bytes, hashed_size, digests[0], NULL, EVP_sha256(), NULL) &&
            EVP_Digest(bytes + hashed_size, size - hashed_size, digests[1], NULL, EVP_sha256(),
                       NULL)) ||
           error_set(error, "SHA-256 is not available");
}

static bool read_header(Reader *reader, Error *error)
{
    const uint8_t *magic = read_bytes(reader, sizeof MAGIC);
    if (!magic || memcmp(magic, MAGIC, sizeof MAGIC) != 0)
        return error_set(error, "not a Timbre model");
    const size_t version = read_u32(reader, 0, UINT32_MAX);
    if (!reader->failure && version != FORMAT_VERSION)
        return error_set(error, "the model is corrupt or needs a newer Timbre: its format is %zu",
                         version);
    return true;
}

bool model_file_split(Span bytes, ModelFile *file, Error *error)
{
    Reader reader = {.rest = bytes};
    if (!read_header(&reader, error))
        return false;
    size_t hashed_size = 0;
    for (Section s = 0; s < SECTION_COUNT; s++) {
        hashed_size = bytes.size - reader.rest.size;
        const size_t size = read_u32(&reader, 0, MODEL_MAX_BYTES);
        file->sections[s] = (Span){read_bytes(&reader, size), size};
    }
    Digests digests;
    const uint8_t *stored = read_bytes(&reader, sizeof digests);
    if (!reader_finish(&reader, error))
        return error_wrap(error, "the model is truncated or corrupt");
    if (!digest(bytes.bytes, hashed_size, bytes.size - sizeof digests, digests, error))
        return false;
    if (memcmp(stored, digests, sizeof digests) != 0)
        return error_set(error, "the model is corrupt: its checksum does not match");
    for (size_t i = 0; i < MODEL_HASH_CHARS / 2; i++)
        sprintf(file->hash + 2 * i, "%02x", digests[0][i]);
    return true;
}

bool model_file_join(const ModelFile *file, Writer *writer, Error *error)
{
    write_bytes(writer, MAGIC, sizeof MAGIC);
    write_u32(writer, FORMAT_VERSION);
    size_t hashed_size = 0;
    for (Section s = 0; s < SECTION_COUNT; s++) {
        hashed_size = writer->size;
        write_u32(writer, file->sections[s].size);
        write_bytes(writer, file->sections[s].bytes, file->sections[s].size);
    }
    Digests digests;
    if (!writer_check(writer, error) ||
        !digest(writer->bytes, hashed_size, writer->size, digests, error))
        return false;
    write_bytes(writer, digests, sizeof digests);
    if (writer->size > MODEL_MAX_BYTES)
        return error_set(error, "the model is larger than the limit of %d bytes", MODEL_MAX_BYTES);
    return writer_check(writer, error);
}
