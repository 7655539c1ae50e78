/* All that can be asked of an engine. Each operation describes its own arguments. */
#pragma once

#include "engine/call.h"

extern const struct operation health_operation, advance_clock_operation;

extern const struct operation deploy_operation, list_flows_operation, get_flow_operation,
    list_activities_operation, list_triggers_operation, list_steps_operation, get_run_flow_operation;

extern const struct operation list_definitions_operation, get_definition_operation,
    remove_definition_operation, list_releases_operation, get_release_operation, restore_release_operation;

extern const struct operation start_run_operation, get_run_operation, list_runs_operation,
    list_failures_operation, begin_bulk_operation, list_bulks_operation, get_bulk_operation,
    stop_bulk_operation, list_history_operation, list_jobs_operation;

extern const struct operation cancel_run_operation, pause_run_operation, resume_run_operation,
    retry_run_operation, skip_step_operation, jump_run_operation;

extern const struct operation flow_stats_operation, run_stats_operation, list_queues_operation;

extern const struct operation upload_file_operation, download_file_operation;

extern const struct operation fire_signal_operation, list_signals_operation;

extern const struct operation webhook_operation, take_work_operation, complete_work_operation,
    fail_work_operation, renew_lease_operation, report_work_operation;

extern const struct operation send_event_operation, get_variables_operation, patch_variables_operation,
    list_commands_operation;

extern const struct operation list_approvals_operation, decide_approval_operation, get_approval_operation,
    reassign_approval_operation, download_approval_file_operation, show_approval_page_operation,
    submit_approval_page_operation, get_person_operation, patch_person_operation;

extern const struct operation get_record_operation, put_record_operation, patch_record_operation,
    delete_record_operation, list_records_operation, list_tables_operation, list_events_operation;

extern const struct operation list_audit_operation, export_audit_operation;

extern const struct operation explain_run_operation, wake_run_operation, migrate_run_operation,
    erase_run_operation, remove_flow_operation, metrics_operation;

extern const struct operation create_token_operation, list_tokens_operation, revoke_token_operation,
    describe_caller_operation, relay_refusal_operation;
