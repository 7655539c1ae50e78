/* One run, for as long as the engine works on it: loaded or started, given commands, made to work, saved.
 * Everything lives in the arena of its world. Functions escape when memory runs out, and with
 * ERROR_DAMAGED when what was stored makes no sense. */
#pragma once

#include "base/stored_file.h"
#include "base/trace_context.h"
#include "core/history.h"
#include "core/request.h"
#include "model/catalogue.h"

/* These numbers are stored. */
enum run_status {
    RUN_RUNNING = 1,
    RUN_WAITING = 2,
    RUN_PAUSED = 3,
    RUN_COMPLETED = 4,
    RUN_FAILED = 5,
    RUN_CANCELLED = 6,
};

extern const struct choice run_status_choices[]; /* in the order above */

/* A piece of a run that is stored beside it: a foreach pass, a large variable, a queued command. */
struct part {
    int64_t number;
    const char *text;
};

struct part_list {
    struct part *items;
    size_t count;
};

/* All that runs can see outside themselves. */
struct world {
    struct arena *arena;
    int64_t now_ms;
    /* The lowest `limit` parts from `first` to `last`, as they were last saved. */
    struct part_list (*load_parts)(void *owner, int64_t run, int64_t first, int64_t last, int64_t limit);
    const char *(*setting)(void *owner, const char *name);
    void *owner;
    /* Optional. Counts a link of a chain that is going round in a circle; false if there are too many of
     * late. */
    bool (*admits_circling)(void *owner);
    const char *(*secret)(void *owner, const char *name); /* optional */
    /* For tests: after each step the run's tree is checked, and the program aborts if it is not sound. */
    bool checks_trees;
    int64_t parts_at_once;            /* the most that a run may load ahead of need, or 0 for its usual */
    const struct file_methods *files; /* optional */
    /* Optional. They may keep the value of a large variable's part from one turn to the next. */
    json_t *(*recall_value)(void *owner, int64_t run, int64_t part);
    void (*remember_value)(void *owner, int64_t run, int64_t part, json_t *value, size_t memory_bytes);
    /* Optional. Hears of each entry of the history that is about a step, and when that try began. */
    void (*count_step)(void *owner, const struct step *step, enum history_event event, int64_t began_ms);
};

/* What is stored about a run apart from its state. */
struct run_facts {
    int64_t number;
    const char *id;
    const char *flow;
    const char *key;
    enum run_status status;
    int64_t ended_ms; /* TIME_NEVER until it has ended */
};

/* How much a run may still do before others get their turn. */
struct budget {
    int64_t steps;
    int64_t bytes; /* of memory, for the values that it reads and makes */
};

struct run;

struct beginning {
    const char *flow;           /* it must exist */
    json_t *input;              /* an object, or NULL */
    int64_t depth;              /* of the subflows around it */
    bool owes_answer;           /* to a synchronous webhook */
    int64_t chain;              /* as of a command */
    const struct flow *outline; /* in place of a flow that cannot be read; the run must then not work */
    const char *remark;         /* for its history, or NULL */
    const char *by;             /* who has started it, or NULL */
    struct trace_context trace;
    const struct step *entry; /* that of its trigger, or NULL */
    json_t *data;             /* what its trigger has received, whose members fill declared inputs; or NULL */
};

/* `facts` gives the number and id. Fails if the input is over the limit, or not as the flow declares. */
struct run *run_start(const struct world *world, struct catalogue *catalogue, struct run_facts facts,
                      struct beginning beginning, struct error *error);
struct run *run_load(const struct world *world, struct catalogue *catalogue, struct run_facts facts,
                     const char *state);

/* For a run whose flow this program cannot read. It takes commands, and queues a cancel, but never works. */
struct run *run_load_sealed(const struct world *world, struct run_facts facts, const char *state,
                            const char *reason);

/* Returns the state, and leaves requests for all other rows. Call it once, and not while an answer is owed.
 * The run can still be viewed afterwards. */
const char *run_save(struct run *run);

const struct run_facts *run_facts(struct run *run);
const char *run_status_name(enum run_status status);
bool run_status_is_final(enum run_status status);

/* Puts a command at the end of the queue. It is stored only if the run is saved before its turn comes. */
void run_deliver(struct run *run, struct command command);

/* Goes on until there is nothing to do, an answer is owed, or the budget is spent. */
void run_work(struct run *run, struct budget *budget);
bool run_has_work(const struct run *run);

/* The requests made since the last call, oldest first. */
struct request *run_take_requests(struct run *run);
void run_answer(struct run *run, json_t *answer); /* `answer` may be NULL */

/* What the history notes from here on is `by` that person, until this is called with NULL. */
void run_set_actor(struct run *run, const char *name);
const char *run_cancelled_by(const struct run *run); /* or NULL */
const char *run_failed_step(const struct run *run);  /* its id, or NULL */

/* These go past the queue. They fail, and change nothing, where the status does not allow them. */
bool run_cancel(struct run *run, struct error *error);
/* A cancel that waits for no shielded task or undo under way. If the run was cleaning up already, the rest of
 * that is given up. */
bool run_force_cancel(struct run *run, struct error *error);
bool run_pause(struct run *run, struct error *error);
bool run_resume(struct run *run, struct error *error);
bool run_retry(struct run *run, struct error *error);

void run_set_record(struct run *run, json_t *record); /* without an `update` */

/* Which step an operator means. Either may be NULL, where that leaves no doubt. */
struct whereabouts {
    const char *task;
    const json_t *pass; /* a list: the indexes of the passes around it, outermost first */
};

/* Reads a pass as people write it: 1, "1", "2,0", "[2, 0]" or a list. NULL, with an error, if it is none. */
json_t *pass_read(struct arena *arena, const json_t *written, struct error *error);

/* Like the above, these change nothing if they fail. Where there is no such step, that is with ERROR_MISSING.
 */

/* The variables as that step sees them. Without whereabouts, these mean the run's own. */
json_t *run_variables_at(struct run *run, struct whereabouts where, struct error *error);
bool run_patch(struct run *run, struct whereabouts where, json_t *patch,
               struct error *error); /* may be ERROR_LIMIT */

/* The number of the one activation that is there. */
bool run_find_activation(struct run *run, struct whereabouts where, int64_t *number, struct error *error);

/* Moves the timers of the executing tasks there. */
bool run_wake(struct run *run, struct whereabouts where, int64_t due_ms, struct error *error);

/* Ends a failed or waiting step as if with this result, which may be NULL. Its undo is not noted. */
bool run_skip(struct run *run, struct whereabouts where, const char *result, struct error *error);

/* Cuts short what is under way in the list of that step, and goes on with it. */
bool run_jump(struct run *run, struct whereabouts to, struct error *error);

/* Puts the run on another release, with its steps renamed by `map`, which may be NULL. Returns what stands in
 * the way as a list of texts, and changes nothing unless that is empty. */
json_t *run_migrate(struct run *run, struct catalogue *catalogue, const json_t *map, bool is_trial);

/* What is wrong with sending a workflow event, or NULL. Broadcasting `cancel` is for the caller to act on. */
const char *event_problem(struct arena *arena, const char *name, bool is_broadcast);
bool event_is_cancel(const char *name);

/* The stored commands have the numbers from `*first` up to `*end`. */
void run_queue_bounds(const struct run *run, int64_t *first, int64_t *end);
void run_emit_command(struct run *run, int64_t number, struct buffer *out);

/* If the run has failed because that task's child did, lets it wait for the child again. */
bool run_revive(struct run *run, struct address task);

const char *run_failure(const struct run *run);      /* NULL unless it has failed */
const char *run_failure_code(const struct run *run); /* likewise, and if it was stored without */
const char *run_failed_task(const struct run *run);  /* likewise */
struct trace_context run_trace(const struct run *run);
json_t *run_variables(struct run *run);
json_t *run_variable_seen_by(struct run *run, struct address task, const char *name); /* or NULL */

/* What a respond task has said to the webhook, or NULL. Only for a run that has been saved or just loaded. */
json_t *run_webhook_answer(struct run *run);

/* These write members of the object that the API shows. */
void run_emit_error(const struct run *run, struct buffer *out);
void run_emit_variables(struct run *run, struct buffer *out);
void run_emit_executing(struct run *run, int room, struct buffer *out);

/* The items of `executing` on which a scope's end depends. Activation 0 stands for the whole run. */
void run_emit_tasks_in(struct run *run, struct address scope, int room, struct buffer *out);

int64_t run_history_length(const struct run *run);
