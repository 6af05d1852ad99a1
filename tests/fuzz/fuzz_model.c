/* Model files. The checksum would stop nearly every mutation, so the input's sections are also
 * tried under a good one, as those of a model without a network. A model that loads must then get
 * through a call. */
#include <math.h>

#include "models/engine/call.h"
#include "models/engine/model_file.h"
#include "tests/fuzz/fuzz.h"

enum {
    HEADER_BYTES = 12
};

static Span speech;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    speech = fuzz_read("speech.raw");
    return 0;
}

static void use_voiceprint(const Model *model, const Call *call, const Voiceprint *made)
{
    size_t size;
    const uint8_t *bytes = voiceprint_bytes(made, &size);
    Voiceprint *parsed = voiceprint_parse(model, bytes, size, &(Error){0});
    if (parsed)
        insist(!(call_match(call, parsed) == INFINITY));
    voiceprint_free(parsed);
    insist(!voiceprint_parse(model, bytes, size - 1, &(Error){0}));
}

static void use(const Model *model, bool enrolls)
{
    Error error;
    Call *call = call_new(model, &(CallOptions){.will_enroll = true}, &error);
    const size_t count = enrolls ? 25 * 8000 : 4000;
    insist(call && call_push(call, (const int16_t *)speech.bytes, NULL, count) == count);
    call_finish(call);
    Voiceprint *voiceprint;
    Verdict verdict;
    if (call_enroll(call, NULL, &voiceprint, &verdict, &error) && voiceprint) {
        use_voiceprint(model, call, voiceprint);
        voiceprint_free(voiceprint);
    }
    call_free(call);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    model_free(model_parse(data, size, "input", &error));
    Reader reader = {.rest = {data, size}};
    read_bytes(&reader, HEADER_BYTES);
    ModelFile file;
    for (Section s = 0; s < SECTION_COUNT; s++) {
        const size_t length = s == SECTION_NETWORK ? 0 : read_u32(&reader, 0, size);
        file.sections[s] = (Span){read_bytes(&reader, length), length};
    }
    Writer joined = {0};
    if (!reader.failure && model_file_join(&file, &joined, &error)) {
        Model *model = model_parse(joined.bytes, joined.size, "input", &error);
        if (model)
            use(model, joined.bytes[joined.size - 40] % 16 == 0); /* a byte of the hash */
        model_free(model);
    }
    free(joined.bytes);
    return 0;
}
