/* The container of a model: a version, sized sections in a fixed order, and a checksum. */
#pragma once

#include "common/base/bytes.h"

enum {
    MODEL_HASH_CHARS = 32,
    MODEL_MAX_BYTES = 512 << 20
};

typedef enum {
    SECTION_RECIPE,
    SECTION_GATE,
    SECTION_UBMS,
    SECTION_SCORER,
    SECTION_NETWORK,     /* empty in a model without one */
    SECTION_CALIBRATION, /* outside the hash; empty in a model that has none */
    SECTION_COUNT,
} Section;

typedef struct {
    Span sections[SECTION_COUNT];
    char hash[MODEL_HASH_CHARS + 1];
} ModelFile;

/* The sections point into `bytes`. */
MUST_CHECK bool model_file_split(Span bytes, ModelFile *file, Error *error);

/* Writes the sections, and ignores `file->hash`. */
MUST_CHECK bool model_file_join(const ModelFile *file, Writer *writer, Error *error);
