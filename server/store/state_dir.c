#include "server/store/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_FILE "lock"

Path state_path(const Config *config, const char *name)
{
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", config->state_dir, name);
    return path;
}

bool state_has(const Config *config, const char *name)
{
    return access(state_path(config, name).text, F_OK) == 0;
}

static bool make_directories(const Config *config, Error *error)
{
    Path path = state_path(config, "");
    for (char *slash = path.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        if (mkdir(path.text, 0700) != 0 && errno != EEXIST)
            return error_set(
                error, "cannot create the state directory %s: %s; choose another with --state-dir",
                config->state_dir, strerror(errno));
    }
    return true;
}

static bool fail_to_open(const Config *config, Error *error)
{
    return error_set(error, "cannot use %s as a state directory: %s", config->state_dir,
                     strerror(errno));
}

/* The lock on the directory itself cannot be deleted. The lock on the file tells its holder's pid,
 * and holds across a network file system. */
bool state_lock(const Config *config, StateLock *lock, Error *error)
{
    *lock = (StateLock){-1, -1};
    if (!make_directories(config, error))
        return false;
    if ((lock->directory_fd = open(config->state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
        (lock->file_fd =
             openat(lock->directory_fd, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return fail_to_open(config, error);
    if ((flock(lock->directory_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        fcntl(lock->file_fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0)
        return error_set(error, "another timbred is using the state directory %s",
                         config->state_dir);
    state_remove_snapshot(config);
    return true;
}

void state_unlock(StateLock *lock)
{
    if (lock->file_fd >= 0)
        close(lock->file_fd);
    if (lock->directory_fd >= 0)
        close(lock->directory_fd);
}

bool state_find_daemon(const Config *config, bool *running, pid_t *pid, Error *error)
{
    StateLock lock = {open(config->state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC), -1};
    if (lock.directory_fd < 0)
        return fail_to_open(config, error);
    struct flock holder = {.l_type = F_WRLCK};
    lock.file_fd = openat(lock.directory_fd, LOCK_FILE, O_RDONLY | O_CLOEXEC);
    const bool held =
        lock.file_fd >= 0 && fcntl(lock.file_fd, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    *pid = held ? holder.l_pid : 0;
    *running = held || (flock(lock.directory_fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK);
    state_unlock(&lock);
    return true;
}

void state_remove_snapshot(const Config *config)
{
    unlink(state_path(config, SNAPSHOT_FILE).text);
    unlink(state_path(config, SNAPSHOT_FILE "-journal").text);
}
