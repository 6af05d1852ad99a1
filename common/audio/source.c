#include "common/audio/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    PIPE_READ_BYTES = 65536,
    PIPE_LIMIT_MIB = 1000
};

bool source_open(Source *source, const char *path, Error *error)
{
    const bool standard_input = strcmp(path, "-") == 0;
    *source = (Source){
        .fd = standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                             : open(path, O_RDONLY | O_CLOEXEC),
    };
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return error_set(error, "%s", strerror(errno));
    if (standard_input && isatty(source->fd))
        return error_set(error, "it is a terminal; pipe the audio in, or name a file");
    source->ended = S_ISREG(status.st_mode);
    source->size = source->ended ? (uint64_t)status.st_size : 0;
    return true;
}

void source_close(Source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    free(source->kept);
}

static bool read_pipe(Source *source, Error *error)
{
    if (source->size > (uint64_t)PIPE_LIMIT_MIB << 20)
        return error_set(error, "more than the limit of %d MiB from a pipe", PIPE_LIMIT_MIB);
    uint8_t *kept =
        memory_grow(source->kept, &source->kept_capacity, source->size + PIPE_READ_BYTES, 1, error);
    if (!kept)
        return false;
    source->kept = kept;
    const ssize_t got = TEMP_FAILURE_RETRY(read(source->fd, kept + source->size, PIPE_READ_BYTES));
    if (got < 0 && errno == EAGAIN) {
        poll(&(struct pollfd){.fd = source->fd, .events = POLLIN}, 1, -1);
        return true;
    }
    if (got < 0)
        return error_set(error, "%s", strerror(errno));
    source->size += (uint64_t)got;
    source->ended = got == 0;
    return true;
}

bool source_fill(Source *source, uint64_t size, Error *error)
{
    while (!source->ended && source->size < size)
        if (!read_pipe(source, error))
            return false;
    return true;
}

size_t source_read(Source *source, uint64_t offset, void *bytes, size_t size)
{
    if (offset >= source->size)
        return 0;
    size = MIN(size, source->size - offset);
    if (source->kept) {
        memcpy(bytes, source->kept + offset, size);
        return size;
    }
    const ssize_t got = TEMP_FAILURE_RETRY(pread(source->fd, bytes, size, (off_t)offset));
    if (got < 0 && !source->read_errno)
        source->read_errno = errno;
    return (size_t)MAX(got, 0);
}

bool source_peek(Source *source, uint64_t offset, void *bytes, size_t size, Error *error)
{
    if (!source_fill(source, offset + size, error))
        return false;
    memset(bytes, 0, size);
    source_read(source, offset, bytes, size);
    return !source->read_errno || error_set(error, "%s", strerror(source->read_errno));
}
