#pragma once

#include "common/console/command.h"

extern const Command enroll_command, verify_command, listen_command, claim_command, events_command,
    show_command, list_command, delete_command, status_command, unlock_command, opt_out_command,
    audit_command, report_command, mark_command, identify_command, staff_add_command,
    staff_list_command, staff_remove_command, watchlist_add_command, watchlist_list_command,
    watchlist_remove_command, flagged_list_command, flagged_watch_command, flagged_remove_command,
    credential_create_command, credential_list_command, credential_revoke_command,
    key_rotate_command, key_list_command, key_drop_command, backup_command, models_command,
    reload_command, bench_command, export_command, tenant_create_command, tenant_set_command,
    tenant_list_command, tenant_delete_command;
