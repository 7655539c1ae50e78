#pragma once

#include "cli/invocation.h"

extern const struct command_spec stats_command, queues_command;
extern const struct command_spec releases_command, rollback_command, definitions_command, export_command;

extern const struct command_spec run_command, follow_command, start_command, serve_command, validate_command,
    test_command, schema_command, deploy_command, signal_command, runs_command, show_command, history_command,
    jobs_command, cancel_command, pause_command, resume_command, retry_command, event_command, set_command,
    events_command, approvals_command, approve_command, reject_command, copy_command, explain_command,
    skip_command, jump_command, wake_command, migrate_command, erase_command, flows_command, remove_command,
    token_command, backup_command, check_command, upload_command, download_command;

extern const struct command_spec failures_command, bulk_command;

extern const struct command_spec audit_command, records_command, record_command;

extern const struct command_spec approval_command, complete_command, reassign_command, person_command;

/* Prints the answer if --json is given, and else the words. Returns the exit status. */
int command_conclude(struct invocation *invocation, const json_t *answer, const char *words);
