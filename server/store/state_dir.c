#include "server/store/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/file.h"
#include "server/store/audit.h"
#include "server/store/credentials.h"

#define LOCK_FILE "lock"
#define REQUEST_FILE "admin.token.reset"

enum {
    REQUEST_POLL_US = 20000,
    REQUEST_POLLS = 1500
};

Path state_path(const Config *config, const char *name)
{
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", config->state_dir, name);
    return path;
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

bool state_lock(const Config *config, int *lock_fd, Error *error)
{
    if (!make_directories(config, error))
        return false;
    const Path path = state_path(config, LOCK_FILE);
    *lock_fd = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*lock_fd < 0)
        return error_set(error, "%s: %s", path.text, strerror(errno));
    if (fcntl(*lock_fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0)
        return error_set(error, "another timbred is using the state directory %s",
                         config->state_dir);
    unlink(state_path(config, SNAPSHOT_FILE).text);
    return true;
}

bool admin_token_issue(Db *db, const Config *config, Error *error)
{
    Token token;
    char line[sizeof token.text + 1];
    const bool issued =
        credential_revoke(db, "admin", error) &&
        credential_create(db, "admin", RIGHT_ANY, &token, error) &&
        audit_write(db, &(AuditEntry){.action = "issue_admin_token", .detail = "admin"}, error) &&
        file_replace(state_path(config, "admin.token").text, line,
                     (size_t)snprintf(line, sizeof line, "%s\n", token.text), 0600, error);
    explicit_bzero(&token, sizeof token);
    explicit_bzero(line, sizeof line);
    return issued;
}

static bool find_daemon(const Config *config, struct flock *holder, Error *error)
{
    const int fd = open(state_path(config, LOCK_FILE).text, O_RDONLY | O_CLOEXEC);
    *holder = (struct flock){.l_type = fd >= 0 ? F_WRLCK : F_UNLCK};
    /* A directory that a backup was just restored into has no lock yet. */
    const bool asked = fd >= 0 ? fcntl(fd, F_GETLK, holder) == 0
                               : errno == ENOENT && access(config->state_dir, F_OK) == 0;
    if (!asked)
        error_format(error, "cannot use %s as a state directory: %s", config->state_dir,
                     strerror(errno));
    if (fd >= 0)
        close(fd);
    return asked;
}

bool admin_token_request(const Config *config, bool *running, Error *error)
{
    struct flock holder;
    if (!find_daemon(config, &holder, error) ||
        !file_replace(state_path(config, REQUEST_FILE).text, "", 0, 0600, error))
        return false;
    *running = holder.l_type != F_UNLCK;
    if (!*running)
        return true;
    if (holder.l_pid <= 0 || kill(holder.l_pid, SIGHUP) != 0)
        return error_set(error, "cannot signal the running daemon; reload it to get the new token");
    for (int poll = 0; poll < REQUEST_POLLS && admin_token_is_requested(config); poll++)
        usleep(REQUEST_POLL_US);
    return !admin_token_is_requested(config) ||
           error_set(error, "the running daemon has not made a new token; see its log");
}

bool admin_token_is_requested(const Config *config)
{
    return access(state_path(config, REQUEST_FILE).text, F_OK) == 0;
}

void admin_token_clear_request(const Config *config)
{
    unlink(state_path(config, REQUEST_FILE).text);
}
