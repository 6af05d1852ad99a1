/* Runs an ONNX graph with ONNX Runtime. The library is loaded only when a graph is, so Timbre works
 * without it. TIMBRE_ONNXRUNTIME names its file, if the loader would not find it. */
#pragma once

#include "common/base/bytes.h"

/* A graph's one input has the shape [1, frames, bands], and its free dimension has this name. */
#define RUNTIME_FRAMES_DIMENSION "timbre_frames"

typedef struct Runtime Runtime;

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

/* Keeps no reference to `graph`. Unless `fixed_frames` is 0 it runs on that many frames only, and
 * faster, since all arithmetic on shapes is done once. */
MUST_CHECK Runtime *runtime_new(Span graph, size_t fixed_frames, Error *error);

/* Takes NULL. */
void runtime_free(Runtime *runtime);

/* Works on the calling thread alone. Any number of threads may share a runtime. */
MUST_CHECK bool runtime_run(const Runtime *runtime, RuntimeInput input, RuntimeOutputs outputs,
                            Error *error);
