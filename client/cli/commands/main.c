#include <stdio.h>

#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/session.h"
#include "common/console/text.h"

static const Command *const COMMANDS[] = {
    &enroll_command,
    &verify_command,
    &listen_command,
    &claim_command,
    &events_command,
    &show_command,
    &export_command,
    &list_command,
    &delete_command,
    &status_command,
    &unlock_command,
    &opt_out_command,
    &audit_command,
    &report_command,
    &mark_command,
    &identify_command,
    &watchlist_add_command,
    &watchlist_list_command,
    &watchlist_remove_command,
    &staff_add_command,
    &staff_list_command,
    &staff_remove_command,
    &flagged_list_command,
    &flagged_watch_command,
    &flagged_remove_command,
    &credential_create_command,
    &credential_list_command,
    &credential_revoke_command,
    &tenant_create_command,
    &tenant_set_command,
    &tenant_list_command,
    &tenant_delete_command,
    &key_rotate_command,
    &key_list_command,
    &key_drop_command,
    &backup_command,
    &models_command,
    &reload_command,
    &bench_command,
    NULL,
};

static const Program PROGRAM = {
    .name = "timbre",
    .summary = "Enroll and verify voices with a Timbre daemon, and administer it",
    .details = "Exit status: 0 accept or success, 1 reject, 2 error, 3 inconclusive or an "
               "enrollment refused for its audio.",
    .options = session_options,
    .commands = COMMANDS,
};

static void report_error(const Session *session, const Error *error)
{
    fprintf(stderr, "timbre: %s\n", TEXT_ESCAPED(error->message));
    if (!session->json || session->printed)
        return;
    const TimbreError *failure = &session->failure;
    const TimbreErrorCode code = *failure->message ? failure->code : TIMBRE_ERROR_INVALID;
    output_json(json_pack("{s:s, s:s, s:b}", "error", timbre_error_name(code), "message",
                          TEXT_ESCAPED(error->message), "retryable", failure->retryable));
}

int main(int argc, char **argv)
{
    Session session = {0};
    Error error;
    int exit_status;
    if (!program_run(&PROGRAM, argc, argv, &session, &exit_status, &error))
        report_error(&session, &error);
    session_close(&session);
    return exit_status;
}
