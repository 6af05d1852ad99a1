#include "client/cli/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"

bool new_file_open(NewFile *file, const char *path, Error *error)
{
    *file = (NewFile){.path = path};
    if (strcmp(path, "-") == 0)
        return error_set(error, "this cannot go to standard output; name a new file");
    if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return error_set(error, "%s already exists; name a new file", path);
    snprintf(file->partial_path, sizeof file->partial_path, "%s.partial-XXXXXX", path);
    const int fd = mkostemp(file->partial_path, O_CLOEXEC);
    file->stream = fd < 0 ? NULL : fdopen(fd, "w");
    return file->stream || error_set(error, "%s: %s", path, strerror(errno));
}

/* Network file systems refuse the first way, and FAT the second. */
static bool publish(const NewFile *file)
{
    return renameat2(AT_FDCWD, file->partial_path, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && link(file->partial_path, file->path) == 0);
}

bool new_file_commit(NewFile *file, Error *error)
{
    if (ferror(file->stream) || fflush(file->stream) != 0 || fsync(fileno(file->stream)) != 0 ||
        !publish(file) || !file_sync_parent(file->path))
        return error_set(error, "%s: %s", file->path, strerror(errno));
    return true;
}

void new_file_close(NewFile *file)
{
    if (!file->stream)
        return;
    fclose(file->stream);
    unlink(file->partial_path);
}
