/* A pretrained speaker network: a segment of mel bands in, an embedding out. It is immutable, and
 * shared by any number of threads. */
#pragma once

#include "common/base/bytes.h"

enum {
    NETWORK_BANDS = 80,
    SEGMENT_FRAMES = 300, /* so that a live call's looks fall at the ends of segments */
    SEGMENT_VALUES = SEGMENT_FRAMES * NETWORK_BANDS,
    SEGMENT_LEAST_FRAMES = 40,
    EMBEDDING_MAX = 512
};

/* Values past the network's dimensions are 0. */
typedef struct {
    _Alignas(64) float values[EMBEDDING_MAX];
} Embedding;

typedef struct Network Network;

/* The stored form is an ONNX graph, as runtime.h describes, and the names of its two ends. */
void network_write(Span graph, const char *input, const char *output, Writer *writer);

/* Runs the graph, to check it. Keeps no reference to the reader's bytes. */
MUST_CHECK Network *network_read(Reader *reader, Error *error);

/* Takes NULL. */
void network_free(Network *network);

size_t network_dimensions(const Network *network);

/* Makes the graph's input, NETWORK_BANDS a frame, from up to SEGMENT_FRAMES rows of mel bands. */
void network_input(const Network *network, const float *mel, size_t frames, float *input);

/* Takes SEGMENT_LEAST_FRAMES to SEGMENT_FRAMES rows. The result depends on those alone. */
MUST_CHECK bool network_embed(const Network *network, const float *mel, size_t frames,
                              Embedding *embedding, Error *error);

void embedding_add(Embedding *sum, float weight, const Embedding *term);
float embedding_dot(const Embedding *a, const Embedding *b);

/* Zeros stay zeros. */
Embedding embedding_unit(const Embedding *embedding);
