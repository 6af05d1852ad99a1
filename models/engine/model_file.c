#include "models/engine/model_file.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>

static const char MAGIC[8] = {'T', 'I', 'M', 'B', 'R', 'E', 'M', 'D'};

/* Version 2 adds the network's section. A model without a network is still written as version 1,
 * so that it keeps its hash. */
enum {
    VERSION_WITHOUT_NETWORK = 1,
    VERSION_WITH_NETWORK = 2
};

static bool is_stored(Section section, size_t version)
{
    return section != SECTION_NETWORK || version == VERSION_WITH_NETWORK;
}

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

static bool read_header(Reader *reader, size_t *version, Error *error)
{
    const uint8_t *magic = read_bytes(reader, sizeof MAGIC);
    if (!magic || memcmp(magic, MAGIC, sizeof MAGIC) != 0)
        return error_set(error, "not a Timbre model");
    *version = read_u32(reader, 0, UINT32_MAX);
    if (!reader->failure && *version != VERSION_WITHOUT_NETWORK && *version != VERSION_WITH_NETWORK)
        return error_set(error, "the model is corrupt or needs a newer Timbre: its format is %zu",
                         *version);
    return true;
}

bool model_file_split(Span bytes, ModelFile *file, Error *error)
{
    Reader reader = {.rest = bytes};
    size_t version = 0;
    if (!read_header(&reader, &version, error))
        return false;
    size_t hashed_size = 0;
    for (Section s = 0; s < SECTION_COUNT; s++) {
        hashed_size = bytes.size - reader.rest.size;
        const size_t size = is_stored(s, version) ? read_u32(&reader, 0, MODEL_MAX_BYTES) : 0;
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
    const size_t version =
        file->sections[SECTION_NETWORK].size ? VERSION_WITH_NETWORK : VERSION_WITHOUT_NETWORK;
    write_bytes(writer, MAGIC, sizeof MAGIC);
    write_u32(writer, version);
    size_t hashed_size = 0;
    for (Section s = 0; s < SECTION_COUNT; s++) {
        hashed_size = writer->size;
        if (is_stored(s, version))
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
