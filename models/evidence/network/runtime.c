#include "models/evidence/network/runtime.h"

#include <dlfcn.h>

#include "common/base/memory.h"
#include "models/evidence/network/runtime_api.h"

#define HOW_TO_INSTALL "install it with \"timbre-fetch runtime\" (deploy/fetch.sh in the source)"

struct Runtime {
    const OrtApi *api;
    OrtEnv *environment; /* one for the process, which the library counts references to */
    OrtMemoryInfo *memory;
    OrtSession *session;
};

/* The library stays loaded, as its thread-local destructors may run at any later time. */
static const OrtApi *load_api(Error *error)
{
    const char *path = secure_getenv("TIMBRE_ONNXRUNTIME");
    void *library = dlopen(path && *path ? path : "libonnxruntime.so.1", RTLD_NOW);
    const OrtApiBase *(*get_base)(void) = library ? dlsym(library, "OrtGetApiBase") : NULL;
    const OrtApi *api = get_base ? get_base()->GetApi(ORT_API_VERSION) : NULL;
    if (!get_base)
        error_format(error, "a network needs ONNX Runtime (%s); " HOW_TO_INSTALL, dlerror());
    else if (!api)
        error_format(error, "a network needs ONNX Runtime 1.%d or later, not %s; " HOW_TO_INSTALL,
                     ORT_API_VERSION, get_base()->GetVersionString());
    return api;
}

static bool succeeded(const OrtApi *api, OrtStatus *status, Error *error)
{
    if (!status)
        return true;
    error_format(error, "ONNX Runtime: %s", api->GetErrorMessage(status));
    api->ReleaseStatus(status);
    return false;
}

#define CALL(function, ...) succeeded(api, api->function(__VA_ARGS__), error)

static bool open_session(Runtime *runtime, Span graph, Error *error)
{
    const OrtApi *api = runtime->api;
    OrtSessionOptions *options = NULL;
    const bool opened = CALL(CreateSessionOptions, &options) &&
                        CALL(SetIntraOpNumThreads, options, 1) &&
                        /* Otherwise 8-bit products saturate on x86 processors without VNNI. */
                        CALL(AddSessionConfigEntry, options, "session.x64quantprecision", "1") &&
                        CALL(DisableMemPattern, options) && /* it would keep one for each length */
                        CALL(CreateSessionFromArray, runtime->environment, graph.bytes, graph.size,
                             options, &runtime->session);
    api->ReleaseSessionOptions(options);
    return opened;
}

Runtime *runtime_new(Span graph, Error *error)
{
    const OrtApi *api = load_api(error);
    Runtime *runtime = api ? memory_new(1, sizeof *runtime, error) : NULL;
    if (!runtime)
        return NULL;
    runtime->api = api;
    if (CALL(CreateEnv, ORT_LOGGING_LEVEL_FATAL, "timbre", &runtime->environment) &&
        CALL(DisableTelemetryEvents, runtime->environment) &&
        CALL(CreateCpuMemoryInfo, ORT_DEVICE_ALLOCATOR, ORT_MEM_TYPE_DEFAULT, &runtime->memory) &&
        open_session(runtime, graph, error))
        return runtime;
    runtime_free(runtime);
    return NULL;
}

void runtime_free(Runtime *runtime)
{
    if (!runtime)
        return;
    runtime->api->ReleaseSession(runtime->session);
    runtime->api->ReleaseMemoryInfo(runtime->memory);
    if (runtime->environment)
        runtime->api->ReleaseEnv(runtime->environment);
    free(runtime);
}

static bool deliver(const OrtApi *api, OrtValue *tensor, RuntimeOutputs outputs, size_t output,
                    Error *error)
{
    OrtShapeInfo *shape = NULL;
    int type = 0;
    size_t count = 0;
    void *values = NULL;
    const bool delivered = CALL(GetTensorTypeAndShape, tensor, &shape) &&
                           CALL(GetTensorElementType, shape, &type) &&
                           CALL(GetTensorShapeElementCount, shape, &count) &&
                           CALL(GetTensorMutableData, tensor, &values) &&
                           (type == ORT_ELEMENT_FLOAT ||
                            error_set(error, "the network does not give 32-bit floats")) &&
                           outputs.take(outputs.context, output, values, count, error);
    api->ReleaseTensorTypeAndShapeInfo(shape);
    return delivered;
}

bool runtime_run(const Runtime *runtime, RuntimeInput input, RuntimeOutputs outputs, Error *error)
{
    const OrtApi *api = runtime->api;
    const int64_t shape[] = {1, (int64_t)input.frames, (int64_t)input.bands};
    OrtValue *given = NULL;
    OrtValue **results = memory_new(outputs.count, sizeof(OrtValue *), error);
    if (!results)
        return false;
    bool done = CALL(CreateTensorWithDataAsOrtValue, runtime->memory, (void *)input.values,
                     input.frames * input.bands * sizeof(float), shape, COUNT_OF(shape),
                     ORT_ELEMENT_FLOAT, &given) &&
                CALL(Run, runtime->session, NULL, &input.name, (const OrtValue *[]){given}, 1,
                     outputs.names, outputs.count, results);
    for (size_t output = 0; output < outputs.count; output++) {
        done = done && deliver(api, results[output], outputs, output, error);
        api->ReleaseValue(results[output]);
    }
    api->ReleaseValue(given);
    free(results);
    return done;
}
