/* What the files of this folder share. Operations refuse as all do, and routes.c translates that. */
#pragma once

#include "base/duration.h"
#include "engine/call.h"

extern const struct operation fetch_and_lock_operation, complete_task_operation, report_failure_operation,
    report_error_operation, extend_lock_operation, lock_task_operation, unlock_task_operation,
    download_variable_operation;

extern const struct operation correlate_message_operation, broadcast_signal_operation;
extern const struct operation start_by_key_operation, start_by_id_operation, evaluate_conditions_operation;

#define WORKER_PARAM                                                                                         \
    { "workerId", PARAM_KEY, .is_required = true }
#define LEASE_PARAM(name)                                                                                    \
    { name, PARAM_COUNT, .maximum = DURATION_MAX_MS, .is_required = true }
#define NOT_PLAIN "only plain values can be compared, and %s is %s"
#define TENANT_PARAM                                                                                         \
    { "tenantId", PARAM_TEXT }
#define NO_TENANTS "there are no tenants here; leave the tenant out"

/* variables.c */

/* Typed variables, which may be NULL, as an object of plain values. Those whose type the value does not tell
 * are noted in its member VARIABLE_TYPES. A file becomes an upload of the caller. NULL if it has refused the
 * call. */
json_t *variables_read(struct turn *turn, struct call *call, json_t *typed);

/* Likewise for values that are to be compared: without notes, and none that is not plain. */
json_t *variables_read_keys(struct turn *turn, struct call *call, json_t *typed);

struct selection {
    const json_t *names; /* a list, or NULL for all */
    bool deserializes;   /* JSON is given as itself, and not as text */
};

void variables_emit(struct arena *arena, json_t *variables, struct selection selection, struct buffer *out);

/* As Java reads it: 2030-01-01T00:00:00.000+0000 */
void emit_java_time(struct buffer *out, const char *key, int64_t time_ms);

/* instances.c */

struct live;

/* The members of a process instance. */
void instance_emit(struct turn *turn, struct live *live, struct buffer *out);
void instance_emit_variables(struct turn *turn, struct live *live, struct buffer *out);

/* Camunda answers when an instance has got to a wait. `try_to_answer` asks instance_has_settled. */
void instance_await(struct turn *turn, struct call *call, int64_t run, bool waits,
                    bool (*try_to_answer)(struct turn *turn, struct live *live, struct call *call));
bool instance_has_settled(const struct live *live, const struct call *call);

/* external_tasks.c */

/* From the id of a task, or of an instance, which leaves `*activation` 0. 0 if there is no such run. */
int64_t execution_find(struct turn *turn, const char *id, int64_t *activation);

/* deployments.c: to and from deploy_operation */
bool deployment_prepare(struct call *call, const char *content_type, const char *body, size_t length);
void deployment_emit(struct call *call, json_t *answer, struct buffer *out);
void deployment_emit_refusal(struct call *call, json_t *problem,
                             struct buffer *out); /* `message` and `details` */
