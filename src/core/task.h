/* What an activity's handlers can do. A handler ends its task with task_finish or task_fail, or returns
 * with neither, which leaves the task executing until another of its handlers ends it. */
#pragma once

#include "base/hiding.h"
#include "core/run.h"
#include "model/flow.h"

struct activation;   /* one try of one step */
struct step_methods; /* step.h */

/* Only on_execute is required. */
struct handlers {
    void (*on_execute)(struct activation *task);
    void (*on_timer)(struct activation *task);
    void (*on_reply)(struct activation *task, json_t *reply);
    /* Called once. It withdraws what the task has asked for; its timer goes by itself. */
    void (*on_cancel)(struct activation *task);
    /* Writes members that say what the task waits for. */
    void (*describe)(const struct activation *task, struct buffer *out);
    /* An event that it has registered, or any that is broadcast, such as `update`. `data` may be NULL. */
    void (*on_event)(struct activation *task, const char *name, json_t *data);
    /* The run is retried after task_fail_in_place. It may only make requests that want no answer. */
    void (*on_retry)(struct activation *task);
    /* An operator has set its timer to another time. */
    void (*on_timer_moved)(struct activation *task);
    /* It is to be cut short, but is shielded. Without this handler it is cancelled all the same. With it, it
     * goes on until it ends or calls task_give_way, and gets no further try. */
    void (*on_shield)(struct activation *task);
    /* A retry policy applies only to the failures for which it calls task_allow_retry. */
    bool chooses_retries;
    bool keeps_memory; /* from one try to the next */
    /* Whether its handlers can work with what it is said to remember, which the store may have damaged. */
    bool (*is_sound)(const json_t *memory);
    /* The id of the run that it has started, or NULL, for its entries in the history. */
    const char *(*child_run)(const struct activation *task);
    /* The kind of block into which a handler may turn the task. */
    const struct step_methods *block;
};

const struct step *task_step(const struct activation *task);
struct catalogue *task_catalogue(const struct activation *task); /* of its run's release */
struct arena *task_arena(const struct activation *task);
int64_t task_now_ms(const struct activation *task);

/* Parameters, as evaluated when the task began. An absent one is NULL, 0 or false. */
json_t *task_value(const struct activation *task, size_t param);
const char *task_text(const struct activation *task, size_t param);
int64_t task_integer(const struct activation *task, size_t param);
bool task_flag(const struct activation *task, size_t param);

/* The JSON of a parameter of that size, for a row that goes before the task does. If it is large, this is a
 * hole (see holes.h), and the value is stored once for both. A task can do so with one parameter. */
const char *task_stow(struct activation *task, size_t param, size_t bytes);

/* The functions below that return false have failed the task, and the handler should return. */

/* Evaluates an argument of a deferred parameter against the variables as they are now. */
bool task_evaluate(struct activation *task, size_t param, const struct argument *argument, json_t **value);
bool task_evaluate_with(struct activation *task, size_t param, const struct argument *argument,
                        const struct binding *bindings, json_t **value);

/* If the task fails, what this handler has set is undone, unless task_keep_changes was called after it. */
bool task_set(struct activation *task, const char *variable, json_t *value);
bool task_assign(struct activation *task, size_t param, const struct argument *variable); /* by its name */
bool task_output(struct activation *task, size_t output, json_t *value); /* unless the user named none */
void task_keep_changes(struct activation *task);

/* Declares that the task may wait for long, which is not allowed everywhere. */
bool task_park(struct activation *task);

/* A task has one timer; TIME_NEVER clears it. A parked task's timer shows in the job queue. */
void task_set_timer(struct activation *task, int64_t due_ms);
bool task_set_timer_after(struct activation *task, int64_t duration_ms);
int64_t task_timer_ms(const struct activation *task);

/* With `wants_answer`, nothing else happens in the run until on_reply has had it. */
void task_request(struct activation *task, struct request request);

/* For a task that has parked: text that is the same whenever it runs again in the same foreach pass. */
const char *task_place(const struct activation *task);

int64_t task_attempt(const struct activation *task); /* from 1 */
struct evaluation *task_evaluation_without_variables(const struct activation *task);

/* An object of the activity's own, which is stored with the task and which it may change. */
json_t *task_memory(struct activation *task);
const json_t *task_recall(const struct activation *task, const char *key); /* NULL if it is not there */

/* Values that the tasks of a run share, and that no expression, history or view shows. They count as
 * variables do towards the limit, are taken back like them if the handler fails, and go when the run ends. */
const json_t *task_shared(struct activation *task, const char *name); /* NULL if there is none */
bool task_share(struct activation *task, const char *name, json_t *value);

/* Has an effect performed, at least once. Its outcome comes to on_reply. No view shows its member "hidden".
 */
void task_perform(struct activation *task, const char *kind, const char *lane, json_t *order);

/* The same, but nothing else happens in the run meanwhile. A cancel of the run discards the outcome. */
void task_perform_alone(struct activation *task, const char *kind, const char *lane, json_t *order);
bool task_is_cancelled(const struct activation *task);
const char *task_run_id(const struct activation *task);

json_t *task_variables(struct activation *task); /* all that it can see */
/* Likewise, but a large one that is not wanted is null there, and its name is added to the list `withheld`.
 */
json_t *task_wanted_variables(struct activation *task, bool (*is_wanted)(const char *name, void *context),
                              void *context, json_t *withheld);
json_t *task_variable(struct activation *task, const char *name); /* NULL if there is none */
void task_unset(struct activation *task, const char *variable);

void task_register_event(struct activation *task, const char *name, bool is_wanted);
void task_send_event(struct activation *task, const char *name, json_t *data,
                     bool is_broadcast); /* see event_problem */

/* For what may set off other runs: the length of the chain with this link. */
bool task_extend_chain(struct activation *task, int64_t *chain);

/* How deep in subflows a flow would be that the task begins. */
bool task_find_depth(struct activation *task, int64_t *depth);

/* Starts another run, and has on_reply answered at once. */
bool task_start_run(struct activation *task, const struct flow *flow, json_t *input, bool is_child);

/* Answers the synchronous webhook that has started the run, if it is still owed an answer. */
void task_answer_webhook(struct activation *task, json_t *answer);

/* For file_make and file_read_text. */
struct file_access task_files(const struct activation *task);

/* Whether the value is a file that the run has. `what` names it in the failure, as a parameter's name does.
 */
bool task_check_file(struct activation *task, const char *what, const json_t *value,
                     struct stored_file *file);

void task_log(struct activation *task, const char *message);

/* The settings that may have gone into its parameters. NULL after the first try that has evaluated those. */
const struct hiding *task_settings(const struct activation *task);
void task_show_request(struct activation *task, const char *json); /* with its next entry of the history */
struct trace_context task_trace(const struct activation *task);

/* What this call of the handler adds to the history, its end included, is `by` that person. */
void task_credit(struct activation *task, const char *name);

void task_finish(struct activation *task, const char *result); /* NULL for "done" */
bool task_fail(struct activation *task, const char *format, ...) PRINTF_LIKE(2);
/* After task_fail. The code that a catch can name is the type's name and "_failed", unless this sets another.
 */
void task_set_code(struct activation *task, const char *code); /* NULL and empty text change nothing */
bool task_fail_with(struct activation *task, const struct error *error); /* of an expression or a limit */
void task_forbid_retry(struct activation *task);
void task_allow_retry(struct activation *task, int64_t not_before_ms); /* a span, from now */

/* After task_fail: if this fails the run, the task stays executing, and a retry calls on_retry. */
void task_fail_in_place(struct activation *task);

/* An on_shield for a task whose outcome is always on its way. */
void task_await_outcome(struct activation *task);

bool task_is_sheltered(const struct activation *task); /* it has had its on_shield, and still goes on */

/* For a shielded task that finds nothing begun: on_cancel follows. */
void task_give_way(struct activation *task);
