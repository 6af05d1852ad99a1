/* The part of ONNX Runtime's C API that Timbre calls. The API is a table of functions to which
 * releases only append, so each keeps the place that onnxruntime_c_api.h gives it. Declaring them
 * here lets Timbre build where that header is not packaged, and still run networks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    ORT_API_VERSION = 17, /* release 1.17 */
    ORT_LOGGING_LEVEL_FATAL = 4,
    ORT_DEVICE_ALLOCATOR = 0,
    ORT_MEM_TYPE_DEFAULT = 0,
    ORT_ELEMENT_FLOAT = 1
};

typedef struct OrtEnv OrtEnv;
typedef struct OrtMemoryInfo OrtMemoryInfo;
typedef struct OrtSession OrtSession;
typedef struct OrtSessionOptions OrtSessionOptions;
typedef struct OrtShapeInfo OrtShapeInfo;
typedef struct OrtStatus OrtStatus; /* NULL for success */
typedef struct OrtValue OrtValue;

#define ORT_FUNCTION(place, result, name, ...)                                                     \
    struct {                                                                                       \
        void (*before_##name[place])(void);                                                        \
        result (*name)(__VA_ARGS__);                                                               \
    }

typedef union {
    ORT_FUNCTION(2, const char *, GetErrorMessage, const OrtStatus *);
    ORT_FUNCTION(3, OrtStatus *, CreateEnv, int log_level, const char *log_id, OrtEnv **);
    ORT_FUNCTION(6, OrtStatus *, DisableTelemetryEvents, const OrtEnv *);
    ORT_FUNCTION(8, OrtStatus *, CreateSessionFromArray, const OrtEnv *, const void *model,
                 size_t size, const OrtSessionOptions *, OrtSession **);
    ORT_FUNCTION(9, OrtStatus *, Run, OrtSession *, const void *run_options,
                 const char *const *input_names, const OrtValue *const *inputs, size_t input_count,
                 const char *const *output_names, size_t output_count, OrtValue **outputs);
    ORT_FUNCTION(10, OrtStatus *, CreateSessionOptions, OrtSessionOptions **);
    ORT_FUNCTION(17, OrtStatus *, DisableMemPattern, OrtSessionOptions *);
    ORT_FUNCTION(24, OrtStatus *, SetIntraOpNumThreads, OrtSessionOptions *, int);
    ORT_FUNCTION(49, OrtStatus *, CreateTensorWithDataAsOrtValue, const OrtMemoryInfo *, void *data,
                 size_t size, const int64_t *shape, size_t rank, int element_type, OrtValue **);
    ORT_FUNCTION(51, OrtStatus *, GetTensorMutableData, OrtValue *, void **);
    ORT_FUNCTION(60, OrtStatus *, GetTensorElementType, const OrtShapeInfo *, int *);
    ORT_FUNCTION(64, OrtStatus *, GetTensorShapeElementCount, const OrtShapeInfo *, size_t *);
    ORT_FUNCTION(65, OrtStatus *, GetTensorTypeAndShape, const OrtValue *, OrtShapeInfo **);
    ORT_FUNCTION(69, OrtStatus *, CreateCpuMemoryInfo, int allocator_type, int memory_type,
                 OrtMemoryInfo **);
    ORT_FUNCTION(92, void, ReleaseEnv, OrtEnv *);
    ORT_FUNCTION(93, void, ReleaseStatus, OrtStatus *);
    ORT_FUNCTION(94, void, ReleaseMemoryInfo, OrtMemoryInfo *);
    ORT_FUNCTION(95, void, ReleaseSession, OrtSession *);
    ORT_FUNCTION(96, void, ReleaseValue, OrtValue *);
    ORT_FUNCTION(99, void, ReleaseTensorTypeAndShapeInfo, OrtShapeInfo *);
    ORT_FUNCTION(100, void, ReleaseSessionOptions, OrtSessionOptions *);
    ORT_FUNCTION(130, OrtStatus *, AddSessionConfigEntry, OrtSessionOptions *, const char *key,
                 const char *value);
} OrtApi;

/* What the library's one entry point, OrtGetApiBase, returns. */
typedef struct {
    const OrtApi *(*GetApi)(uint32_t version); /* NULL if the library is too old */
    const char *(*GetVersionString)(void);
} OrtApiBase;
