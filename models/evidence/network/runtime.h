/* Runs an ONNX graph with ONNX Runtime. The library is loaded only when a graph is, so Timbre works
 * without it. TIMBRE_ONNXRUNTIME names its file, if the loader would not find it. */
#pragma once

#include "common/base/bytes.h"

typedef struct Runtime Runtime;

/* A graph has one input, of the shape [1, frames, bands]. */
typedef struct {
    const char *name;
    const float *values;
    size_t frames;
    size_t bands;
} RuntimeInput;

typedef struct {
    const char *const *names;
    size_t count;
    /* Called with each output in turn. `values` last until it returns. */
    bool (*take)(void *context, size_t output, const float *values, size_t count, Error *error);
    void *context;
} RuntimeOutputs;

/* Keeps no reference to `graph`. */
MUST_CHECK Runtime *runtime_new(Span graph, Error *error);

/* Takes NULL. */
void runtime_free(Runtime *runtime);

/* Works on the calling thread alone. Any number of threads may share a runtime. */
MUST_CHECK bool runtime_run(const Runtime *runtime, RuntimeInput input, RuntimeOutputs outputs,
                            Error *error);
