#include "common/audio/ogg.h"

#include <inttypes.h>
#include <ogg/ogg.h>

enum {
    READ_BYTES = 65536
};

bool ogg_check_pages(Source *source, uint64_t start, Error *error)
{
    ogg_sync_state sync;
    ogg_sync_init(&sync);
    uint64_t read_end = start, sound_end = start;
    bool stream_ended = false;
    for (;;) {
        ogg_page page;
        const long page_bytes = ogg_sync_pageseek(&sync, &page);
        if (page_bytes > 0) {
            sound_end += (uint64_t)page_bytes;
            stream_ended = ogg_page_eos(&page);
            continue;
        }
        char *room = page_bytes == 0 ? ogg_sync_buffer(&sync, READ_BYTES) : NULL;
        const size_t size = room ? source_read(source, read_end, room, READ_BYTES) : 0;
        if (size == 0)
            break;
        ogg_sync_wrote(&sync, (long)size);
        read_end += size;
    }
    ogg_sync_clear(&sync);
    return stream_ended || sound_end == source->size ||
           error_set(error, "it is damaged or cut short after byte %" PRIu64, sound_end);
}
