/* The things of the API. shapes.h has the notation, and docs/api.md the meanings. */
#include "server/openapi/shapes.h"

// clang-format off

#define OUTCOMES "started:int failed:int cancelled:int"
#define DURATIONS "median_ms:int|null p95_ms:int|null"

const struct named_shape named_shapes[] = {
    {"Problem", "{title status:int detail! diagnostics?:[Diagnostic] problems?:[text] field? id? release?:int"
                " conflicts?:[Change]}"},
    {"Wording", "{code arguments:<text|Wording> text?}"},
    {"Paging", "{next|null count?:int is_count_capped?:bool summary!?}"},
    {"Pass", "[int]"},
    {"File", "{id name type size:int sha256}"},

    /* Runs. */
    {"RunStatus", "(running waiting paused completed failed cancelled)"},
    {"Run", "{id flow version:int key|null status:RunStatus parent|null started_at:time ended_at:time|null"
            " revision:int variables?:object error:RunError|null cancelling?:bool executing:[Executing]"
            " traceparent?}"},
    {"RunError", "{task|null message! code? pass?:Pass flow? within?}"},
    {"Executing", "{task type description since:time until:time|null registered_events:[text] pass?:Pass flow?"
                  " undoes? watches?:bool shielded?:bool next_attempt?:int last_error!? deadline?:time|null"
                  " signal? correlation?|null calls!? queue? setback? lapses?:int max_lapses?:int throttle?"
                  " approvers?:[text] subflow? child? lock? limit?:int joins?:[text] empty_flows?:[text]}"},
    {"Explanation", "{+Executing summary wording:{code arguments:<text> templates:<text>} near_misses:[NearMiss]"
                    " signal_has_come?:bool holders?:[{run task status:RunStatus}] holder_count?:int"
                    " place?:int|null deadlock?:[text]}"},
    {"NearMiss", "{id name correlation|null at:time reason summary!}"},
    {"HistoryEntry", "{number:int at:time task|null type|null description event:HistoryEvent result|null"
                     " message!|null variables:object omitted_variables?:[text] by? code? child? flow? pass?:Pass"
                     " until?:time request?:{method url headers:<text> body?|null file?}}"},
    {"HistoryEvent", "(started waiting finished failed retrying cancelled log undoing skipped jumped gap"
                     " run_started run_completed run_failed run_cancelling run_cancelled run_paused run_resumed"
                     " run_retried run_updated run_migrated)"},
    {"Command", "{kind:(timer reply signal event record) at:time task|null name|null broadcast:bool by? data:any}"},
    {"FailureGroup", "{flow task|null cause count:int is_count_capped:bool first_at:time last_at:time run"
                     " message!|null}"},
    {"BulkAction", "{id action:(retry skip cancel pause resume) filter:object state:(running stopped finished) by"
                   " reason|null started_at:time ended_at:time|null total:int done:int failed:int passed_over:int"
                   " refused:int remaining:int refusals:[{run detail!}]}"},

    /* What runs wait for. */
    {"Signal", "{id name correlation|null payload payload_is_cut?:bool broadcast:bool flows?:[text]"
               " state:(stored consumed) at:time expires_at:time consumed_by:{run task|null}|null}"},
    {"Job", "{run flow task|null due:time}"},
    {"Work", "{id run task input:any attempt:int traceparent? tracestate?}"},
    {"WorkDone", "{id output?:any}"},
    {"WorkFailed", "{id message? code? retry?:bool}"},
    {"Queue", "{name depth:int oldest_at:time|null oldest_run|null leases:int asked_at:time|null}"},
    {"Approval", "{id run flow task is_task:bool approver first_approver|null title|null details|null"
                 " form:[Field]|null files:[File]|null on_behalf:bool"
                 " state:(requested approved rejected not_required cancelled completed) may_decide:bool objection!?"
                 " decided_by|null channel|null comment|null fields:object|null requested_at:time due:time|null"
                 " until:time|null closed_at:time|null}"},
    {"Field", "{name type:(text number boolean date object list file) label required:bool description? default?:any"
              " example?:any is_whole?:bool min?:number max?:number min_length?:int max_length?:int"
              " choices?:[{value:text|number|bool label}]}"},
    {"Person", "{name deputy|null from|null until|null language|null timezone|null stands_in_for:[text]}"},
    {"PlatformEvent", "{id name parm1|null parm2!|null state:(ready processed error) at:time source!|null"
                      " message!|null}"},

    /* Definitions. */
    {"DefinitionKind", "(flow activity credential include event rule notification calendar)"},
    {"Definition", "{kind:DefinitionKind name version:int description|null source release?:int missing?:[text]"
                   " inputs?:[Field]}"},
    {"Change", "{kind:DefinitionKind name change:(added changed removed) previous_version:int|null"
               " version:int|null diff?}"},
    {"Release", "{release:int at:time by|null reason? restores?:int changes:[Change]}"},
    {"NewRelease", "{release:int changes:[Change] missing?:[{variable kind:DefinitionKind name}]}"},
    {"Deployment", "{+NewRelease first_flow|null diagnostics:[Diagnostic]"
                   " definitions:[{kind:DefinitionKind name version:int changed:bool}]}"},
    {"Diagnostic", "{severity:(error warning) code file!? line:int column:int message! task?}"},
    {"Parameter", "{name alias? type required:bool named?:bool default? description! choices?:[text]"
                  " attributes?:[Parameter]}"},
    {"ActivityType", "{type alias? description! params:[Parameter] results:[text] outputs:[{name description!}]}"},
    {"TriggerType", "{type description! params:[Parameter] url?}"},
    {"StepKind", "{name description! attributes:[Parameter] holds:(steps thread parameters)|null single?:bool"
                 " parts:[StepKind]}"},

    /* Access and monitoring. */
    {"Role", "(admin operator viewer worker approver deployer)"},
    {"Caller", "{name|null kind:(token session) role:Role flows?:[text]|null grants:[{role:Role flows:[text]|null}]"
               " queues:[text]|null groups:[text]|null expires_at:time|null}"},
    {"Token", "{id +Caller created_at:time}"},
    {"AuditEntry", "{id at:time by action run|null flow|null target|null reason|null details:object}"},
    {"FlowStatistics", "{+Paging flow version:int|null since:time|null until:time|null"
                       " runs:{" OUTCOMES " completed:int " DURATIONS "}"
                       " items:[{task " OUTCOMES " finished:int " DURATIONS " waiting:int failed_runs:int}]}"},
    {"RunStatistics", "{+Paging since:time|null until:time|null period_ms:int timer_lateness_ms:int"
                      " unfinished:{running:int waiting:int paused:int failed:int}"
                      " items:[{at:time " OUTCOMES " completed:int}]}"},
    {0},
};
