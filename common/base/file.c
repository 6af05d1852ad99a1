#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    PIPE_READ_BYTES = 65536
};

static bool read_to_end(int fd, size_t limit_bytes, uint8_t **bytes, size_t *size, Error *error)
{
    struct stat status;
    size_t capacity = 0;
    const size_t expected = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    while (MAX(expected, *size) <= limit_bytes) {
        const size_t wanted = *size <= expected ? expected + 2 : *size + PIPE_READ_BYTES;
        uint8_t *grown = memory_grow(*bytes, &capacity, wanted, 1, error);
        if (!grown)
            return false;
        *bytes = grown;
        const ssize_t got = TEMP_FAILURE_RETRY(read(fd, grown + *size, capacity - *size - 1));
        if (got < 0)
            return error_set(error, "%s", strerror(errno));
        *size += (size_t)got;
        grown[*size] = 0;
        if (got == 0)
            return true;
    }
    return error_set(error, "larger than the limit of %zu bytes", limit_bytes);
}

uint8_t *file_read(const char *path, size_t limit_bytes, size_t *size, Error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_format(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    uint8_t *bytes = NULL;
    *size = 0;
    if (!read_to_end(fd, limit_bytes, &bytes, size, error)) {
        error_add_context(error, "%s", path);
        free(bytes);
        bytes = NULL;
    }
    close(fd);
    return bytes;
}

static bool write_all(int fd, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, bytes + done, size - done));
        if (wrote < 0)
            return false;
        done += (size_t)wrote;
    }
    return true;
}

bool file_sync_parent(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool synced = fsync(fd) == 0;
    close(fd);
    return synced;
}

/* Unlike mkstemp, it leaves the mode to the umask. */
static int create_beside(const char *path, mode_t mode, char *name, size_t name_size)
{
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return -1;
    snprintf(name, name_size, "%s.%016" PRIx64, path, unique);
    return open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

bool file_replace(const char *path, const void *bytes, size_t size, mode_t mode, Error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "%s: not a regular file", path);
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) ? resolved : path;
    char temporary[PATH_MAX + 32];
    const int fd = create_beside(target, mode, temporary, sizeof temporary);
    if (fd < 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    const bool renamed =
        write_all(fd, bytes, size) && fsync(fd) == 0 && rename(temporary, target) == 0;
    const bool durable = renamed && file_sync_parent(target);
    if (!durable)
        error_format(error, "%s: %s", path, strerror(errno));
    if (!renamed)
        unlink(temporary);
    close(fd);
    return durable;
}
