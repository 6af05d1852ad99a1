/* AudioSocket's framing, which must give the same events in pieces of the first byte's size as it
 * does whole. */
#include <string.h>

#include "common/base/memory.h"
#include "server/media/pbx_parser.h"
#include "tests/fuzz/fuzz.h"

static void note(Writer *story, const PbxEvent *event)
{
    if (event->kind != PBX_NOTHING && event->kind != PBX_AUDIO)
        write_u32(story, event->kind);
    for (size_t i = 0; event->kind == PBX_AUDIO && i < event->audio.size; i++)
        write_u32(story, (size_t)event->rate_hz << 8 | event->audio.bytes[i]);
}

static Writer tell(Span rest, size_t piece_bytes)
{
    PbxParser parser = {0};
    Writer story = {0};
    write_u32(&story, 0);
    for (PbxEvent event = {0}; rest.size && event.kind < PBX_HANG_UP;) {
        const size_t offered = MIN(rest.size, piece_bytes);
        Span piece = {rest.bytes, offered};
        event = pbx_parse(&parser, &piece);
        insist(piece.size < offered && (event.kind != PBX_AUDIO || parser.named));
        note(&story, &event);
        rest = (Span){piece.bytes, rest.size - (offered - piece.size)};
    }
    return story;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const Span input = {data + 1, size - 1};
    const Writer whole = tell(input, size), pieces = tell(input, data[0] + 1U);
    insist(whole.size == pieces.size && memcmp(whole.bytes, pieces.bytes, whole.size) == 0);
    free(whole.bytes);
    free(pieces.bytes);
    return 0;
}
