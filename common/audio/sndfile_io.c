#include "common/audio/sndfile_io.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "common/base/memory.h"

static sf_count_t input_length(void *context)
{
    const SndfileInput *input = context;
    return (sf_count_t)(input->container.header_size + input->container.body_size);
}

static sf_count_t input_tell(void *context)
{
    const SndfileInput *input = context;
    return input->position;
}

static sf_count_t input_seek(sf_count_t offset, int whence, void *context)
{
    SndfileInput *input = context;
    const sf_count_t origin = whence == SEEK_SET   ? 0
                              : whence == SEEK_CUR ? input->position
                                                   : input_length(input);
    sf_count_t position;
    if (__builtin_add_overflow(origin, offset, &position) || position < 0)
        return -1;
    return input->position = position;
}

static sf_count_t input_read(void *bytes, sf_count_t wanted, void *context)
{
    SndfileInput *input = context;
    const Container *container = &input->container;
    if (wanted <= 0 || input->position >= input_length(input))
        return 0;
    const size_t size = (size_t)MIN(wanted, input_length(input) - input->position);
    const size_t position = (size_t)input->position;
    size_t done = 0;
    if (position < container->header_size) {
        done = MIN(size, container->header_size - position);
        memcpy(bytes, container->header + position, done);
    }
    if (done < size)
        done += source_read(&input->source,
                            container->body_offset + position + done - container->header_size,
                            (uint8_t *)bytes + done, size - done);
    input->position += (sf_count_t)done;
    return (sf_count_t)done;
}

SNDFILE *sndfile_open(SndfileInput *input, SF_INFO *info, Error *error)
{
    /* libsndfile keeps the error and the log of an open in globals. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    SF_VIRTUAL_IO io = {
        .get_filelen = input_length, .seek = input_seek, .read = input_read, .tell = input_tell};
    *info = (SF_INFO){
        .format = input->container.raw_format,
        .samplerate = (int)input->container.raw_rate_hz,
        .channels = input->container.raw_format ? 1 : 0,
    };
    pthread_mutex_lock(&lock);
    SNDFILE *file = sf_open_virtual(&io, SFM_READ, info, input);
    if (!file)
        error_format(error, "damaged, or in a codec that cannot be read (%s); " CONVERSION_ADVICE,
                     sf_strerror(NULL));
    pthread_mutex_unlock(&lock);
    return file;
}
