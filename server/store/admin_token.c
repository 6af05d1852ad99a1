#include "server/store/admin_token.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "server/store/audit.h"
#include "server/store/credentials.h"
#include "server/store/state_dir.h"

#define REQUEST_FILE "admin.token.reset"

enum {
    REQUEST_POLL_US = 20000,
    REQUEST_POLLS = 1500
};

bool admin_token_issue(Db *db, const Config *config, Error *error)
{
    Token token;
    char line[sizeof token.text + 1];
    const bool issued =
        credential_revoke(db, TENANT_DEFAULT, "admin", error) &&
        credential_create(db, TENANT_DEFAULT, "admin", RIGHT_VERIFY | RIGHT_ENROLL | RIGHT_ADMIN,
                          &token, error) &&
        audit_write(db, &(AuditEntry){.action = "issue_admin_token", .detail = "admin"}, error) &&
        file_replace(state_path(config, TOKEN_FILE).text, line,
                     (size_t)snprintf(line, sizeof line, "%s\n", token.text), 0600, error);
    explicit_bzero(&token, sizeof token);
    explicit_bzero(line, sizeof line);
    return issued;
}

bool admin_token_request(const Config *config, bool *running, Error *error)
{
    pid_t daemon;
    if (!state_find_daemon(config, running, &daemon, error) ||
        !file_replace(state_path(config, REQUEST_FILE).text, "", 0, 0600, error))
        return false;
    if (!*running)
        return true;
    if (daemon <= 0 || kill(daemon, SIGHUP) != 0)
        return error_set(error, "cannot signal the running daemon; reload it to get the new token");
    for (int poll = 0; poll < REQUEST_POLLS && admin_token_is_requested(config); poll++)
        usleep(REQUEST_POLL_US);
    return !admin_token_is_requested(config) ||
           error_set(error, "the running daemon has not made a new token; see its log");
}

bool admin_token_is_requested(const Config *config)
{
    return state_has(config, REQUEST_FILE);
}

void admin_token_clear_request(const Config *config)
{
    unlink(state_path(config, REQUEST_FILE).text);
}
