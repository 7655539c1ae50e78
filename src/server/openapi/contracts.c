/* A row for each route. shapes.h has the notation. */
#include "server/openapi/shapes.h"

#include "engine/operations.h"

#define PAGE(item) "{items:[" item "] +Paging}"
#define PASS "{pass:int|Pass|text}"
#define HANDED_BACK "complete:[WorkDone] fail:[WorkFailed]"
#define THERE_ALREADY "It was there already."
#define ANY_TYPE "*/*"

static const struct contract contracts[] = {
    {&start_run_operation, "startRun", "Run", .otherwise = THERE_ALREADY},
    {&list_runs_operation, "listRuns", PAGE("Run")},
    {&get_run_operation, "getRun", "Run"},
    {&erase_run_operation, "eraseRun", "{}"},
    {&list_history_operation, "listHistory", PAGE("HistoryEntry")},
    {&get_run_flow_operation, "getRunFlow", "Definition"},
    {&list_commands_operation, "listCommands", PAGE("Command")},
    {&explain_run_operation, "explainRun", PAGE("Explanation")},
    {&send_event_operation, "sendEvent", "{}"},
    {&get_variables_operation, "getVariables", "object", .arguments = PASS},
    {&patch_variables_operation, "patchVariables", "Run", .arguments = PASS, .document = "object"},
    {&cancel_run_operation, "cancelRun", "Run"},
    {&pause_run_operation, "pauseRun", "Run"},
    {&resume_run_operation, "resumeRun", "Run"},
    {&retry_run_operation, "retryRun", "Run"},
    {&skip_step_operation, "skipStep", "Run", .arguments = PASS},
    {&jump_run_operation, "jumpRun", "Run", .arguments = PASS},
    {&wake_run_operation, "wakeRun", "Run", .arguments = PASS},
    {&migrate_run_operation, "migrateRun", "Run", .arguments = "{map:<text>}"},
    {&list_failures_operation, "listFailures", PAGE("FailureGroup")},
    {&begin_bulk_operation, "beginBulkAction", "BulkAction", .otherwise = "A dry run.", "{total:int}",
     "{ids:[text]}"},
    {&list_bulks_operation, "listBulkActions", PAGE("BulkAction")},
    {&get_bulk_operation, "getBulkAction", "BulkAction"},
    {&stop_bulk_operation, "stopBulkAction", "BulkAction"},
    {&fire_signal_operation, "sendSignal", "{id woken:int started?:[text]}", .otherwise = THERE_ALREADY},
    {&list_signals_operation, "listSignals", PAGE("Signal")},
    {&take_work_operation, "takeWork", "{items:[Work] next:null refused?:[text]}",
     .arguments = "{" HANDED_BACK "}"},
    {&report_work_operation, "reportWork", "{refused:[text]}",
     .arguments = "{" HANDED_BACK " renew:[text] release:[text]}"},
    {&complete_work_operation, "completeWork", "{}"},
    {&fail_work_operation, "failWork", "{}"},
    {&renew_lease_operation, "renewLease", "{until:time}"},
    {&list_queues_operation, "listQueues", PAGE("Queue")},
    {&upload_file_operation, "uploadFile", "File", .document = "bytes", "application/octet-stream"},
    {&download_file_operation, "downloadFile", "bytes", ANY_TYPE},
    {&webhook_operation, "callWebhook", "{id}", .otherwise = "What the flow answers.", "any",
     .document = "any", ANY_TYPE, .has_other_answers = true},
    {&list_jobs_operation, "listJobs", PAGE("Job")},
    {&list_approvals_operation, "listApprovals", PAGE("Approval")},
    {&get_approval_operation, "getApproval", "Approval"},
    {&decide_approval_operation, "decideApproval", "Approval"},
    {&reassign_approval_operation, "reassignApproval", "Approval"},
    {&download_approval_file_operation, "downloadApprovalFile", "bytes", ANY_TYPE},
    {&get_person_operation, "getPerson", "Person"},
    {&patch_person_operation, "patchPerson", "Person"},
    {&show_approval_page_operation, "showApprovalPage", "text", "text/html", .has_other_answers = true},
    {&submit_approval_page_operation, "submitApprovalPage", "text", "text/html", .document = "<text>",
     "application/x-www-form-urlencoded", .has_other_answers = true},
    {&list_tables_operation, "listTables", PAGE("{table}")},
    {&list_records_operation, "listRecords", PAGE("{id record:object}")},
    {&get_record_operation, "getRecord", "object"},
    {&put_record_operation, "putRecord", "object", .otherwise = THERE_ALREADY, .document = "object"},
    {&patch_record_operation, "patchRecord", "object", .otherwise = THERE_ALREADY, .document = "object"},
    {&delete_record_operation, "deleteRecord", "object"},
    {&list_audit_operation, "listAudit", PAGE("AuditEntry")},
    {&export_audit_operation, "exportAudit", "text", "text/csv"},
    {&list_events_operation, "listEvents", PAGE("PlatformEvent")},
    {&deploy_operation, "deploy", "Deployment",
     .document = "{files?:[{name? source}] remove?:[{kind:DefinitionKind name}]}"},
    {&list_definitions_operation, "listDefinitions", PAGE("Definition")},
    {&get_definition_operation, "getDefinition", "Definition"},
    {&remove_definition_operation, "removeDefinition", "NewRelease"},
    {&list_releases_operation, "listReleases", PAGE("Release")},
    {&get_release_operation, "getRelease", "Release"},
    {&restore_release_operation, "restoreRelease", "NewRelease"},
    {&list_flows_operation, "listFlows", PAGE("Definition")},
    {&get_flow_operation, "getFlow", "Definition"},
    {&remove_flow_operation, "removeFlow", "NewRelease"},
    {&flow_stats_operation, "getFlowStatistics", "FlowStatistics"},
    {&run_stats_operation, "getRunStatistics", "RunStatistics"},
    {&list_activities_operation, "listActivityTypes", PAGE("ActivityType")},
    {&list_triggers_operation, "listTriggerTypes", PAGE("TriggerType")},
    {&list_steps_operation, "listStepKinds", PAGE("StepKind")},
    {&create_token_operation, "createToken", "{+Token token}",
     .arguments = "{flows:[text]|text queues:[text]|text}"},
    {&list_tokens_operation, "listTokens", PAGE("Token")},
    {&revoke_token_operation, "revokeToken", "Token"},
    {&describe_caller_operation, "getCaller", "Caller"},
    {&advance_clock_operation, "advanceClock", "{now:time}"},
    {&metrics_operation, "getMetrics", "text", "text/plain"},
    {&health_operation, "getHealth", "{status:(ready) now:time}"},
    {&openapi_operation, "getDescription", "object"},
};

const struct contract *contract_of(const struct operation *operation) {
    for (size_t i = 0; i < COUNT_OF(contracts); i++)
        if (contracts[i].operation == operation)
            return &contracts[i];
    return NULL;
}
