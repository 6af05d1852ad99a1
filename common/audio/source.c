#include "common/audio/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIPE_READ_BYTES = 65536,
    PIPE_LIMIT_MIB = 1000
};

bool source_open(Source *source, int fd, Error *error)
{
    *source = (Source){.fd = fd, .pipe_fd = -1};
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_set(error, "%s", strerror(errno));
    if (isatty(fd))
        return error_set(error, "it is a terminal; pipe the audio in, or name a file");
    *source = S_ISREG(status.st_mode)
                  ? (Source){fd, -1, .ended = true, .size = (uint64_t)status.st_size}
                  : (Source){.fd = memfd_create("audio", MFD_CLOEXEC), .pipe_fd = fd};
    return source->fd >= 0 || error_set(error, "%s", strerror(errno));
}

void source_close(Source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    if (source->pipe_fd >= 0)
        close(source->pipe_fd);
    source->fd = source->pipe_fd = -1;
}

bool source_fill(Source *source, uint64_t size, Error *error)
{
    while (!source->ended && source->size < size) {
        if (source->size - source->discarded > (uint64_t)PIPE_LIMIT_MIB << 20)
            return error_set(error, "more than the limit of %d MiB from a pipe", PIPE_LIMIT_MIB);
        uint8_t bytes[PIPE_READ_BYTES];
        TEMP_FAILURE_RETRY(poll(&(struct pollfd){source->pipe_fd, POLLIN, 0}, 1, -1));
        const ssize_t got = TEMP_FAILURE_RETRY(read(source->pipe_fd, bytes, sizeof bytes));
        if (got < 0 || write(source->fd, bytes, (size_t)got) != got)
            return error_set(error, "%s", strerror(errno));
        source->size += (uint64_t)got;
        source->ended = got == 0;
    }
    return true;
}

size_t source_read(Source *source, uint64_t offset, void *bytes, size_t size)
{
    if (offset >= source->size)
        return 0;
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

void source_discard(Source *source, uint64_t offset)
{
    if (source->pipe_fd >= 0 &&
        fallocate(source->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)offset) == 0)
        source->discarded = MIN(offset, source->size);
}
