/* The inside of a run, shared by the files of the core.
 *
 * A run is a tree. A *thread* goes through a list of steps; the step that it has begun is its *activation*;
 * the activation of a *block*, such as a parallel, has threads as its children. One thread at a time,
 * the *cursor*, goes on until it waits or ends, and then hands over to its parent. When the cursor has left
 * the root, the next command is taken. All of this is stored, so work can stop between any two steps. */
#pragma once

#include "base/timestamp.h"
#include "core/history.h"
#include "core/run.h"
#include "core/task.h"

/* Of a run's state and of each pass. One without a version has the first. */
enum { STATE_VERSION = 2 };

/* A larger variable or parameter has a part of its own, so that only those who read it pay for it. */
#define INLINE_VALUE_MAX_BYTES ((size_t)4096)

/* Values take up to 80 times their JSON, so the limit on that is no bound on memory. This one goes through
 * memory_limit, and a larger machine may have stored more. */
#define VALUE_MEMORY_PER_BYTE_MAX ((size_t)128)
#define VARIABLES_MAX_MEMORY_BYTES ((size_t)256 << 20)

/* Parts with fixed numbers, far above all others. */
#define UNDO_PARTS (INT64_C(1) << 58)
#define KEPT_PARTS (UNDO_PARTS + UNDO_PARTS / 2) /* large values that undos need */
#define ANSWER_PART (INT64_C(1) << 59)
#define COMMAND_PARTS (INT64_C(1) << 60)

struct variable {
    const char *name;
    json_t *value; /* NULL until variable_value has put a large one together, and once it has been cleared */
    size_t bytes;
    size_t memory_bytes;    /* that a large one takes once it has been loaded; 0 for others */
    int64_t part;           /* where this value is stored, if it is large */
    int64_t kept_part;      /* where a copy of it lies for undos, or 0 */
    bool is_cleared;        /* by a foreach pass, for which it still counts as existing outside */
    int64_t borrower_count; /* of its part: see loans.c */
    /* A large list: see large_values.c. */
    int64_t length;                   /* 0 for any other value, and if it was stored without */
    int64_t pieces, piece_count;      /* the parts that follow `part` begin at that number */
    const struct addition *additions; /* the newest of what is in no part yet */
    json_t *before_additions;         /* NULL until it is needed */
};

struct frame {
    struct map variables;
    struct frame *outer;
    bool is_overlay; /* it only holds some variables as they once were; new ones go to the outer frame */
};

/* The newest of some noted undos, which leads to the others. See undos.c. */
struct undo_link {
    int64_t number; /* 0 for none */
    int64_t rank;
};

struct failure {
    const char *message; /* NULL for none */
    const char *code;
};

/* Why a thread's activation is being taken down, and so what follows. These numbers are stored. */
enum fate {
    FATE_NONE = 0,
    FATE_DISCARD = 1, /* the thread goes too */
    FATE_END = 2,     /* the thread has come to its end */
    FATE_CATCH = 3,   /* the step's catch runs */
    FATE_JOIN = 4,    /* the step is through */
    FATE_CANCEL = 5,  /* the flow's on-cancel runs */
    FATE_RETRY = 6,   /* the subflow task gets another try */
    FATE_RESUME = 7,  /* only the block's children go, and it goes on */
    FATE_JUMP = 8,    /* the thread goes on at its destination */
};

struct thread {
    struct run *run;
    struct activation *parent;      /* NULL for the root */
    struct thread *previous, *next; /* the siblings that are loaded */
    int64_t index;                  /* of its branch or item */
    int64_t part;                   /* in which it is stored; 0 is the run's own state */
    const char *stored_text;        /* of a pass: its part as it was loaded */
    const struct flow *flow;
    const struct step *step; /* the one that it is at; NULL at its end */
    struct activation *activation;
    struct frame *frame; /* its parent's, unless its block has given it one of its own */
    bool is_flow_root;   /* of the run, an inline subflow or an undo: no step around it is its concern */
    bool is_in_pass;
    json_t *undone_passes; /* of an undo: the indexes of the passes in which its step ran */
    bool is_armed;         /* its parent is to be told when it leaves its step */
    enum fate fate;
    bool is_stalled; /* it is being discarded, and waits for something sheltered */
    /* Where it goes once it has met its fate, or its block is over. At its end: where a goto has left it for.
     * At the start of a run: its trigger's entry. */
    const struct step *destination;
    int64_t steps_since_wait;
    int64_t chain;  /* of what set it going, since it last parked */
    int64_t origin; /* of a step that has failed, for when the run is retried */
};

/* The children of a block that are stored apart, each in the part `base` + its index. See passes.c. */
struct passes {
    int64_t base;
    /* These are not stored. */
    bool is_stored;
    int64_t unloaded_count;
    int64_t loaded_below;   /* the passes before this index are loaded or over */
    int64_t searched_below; /* likewise, but only from where that event has got to */
    const struct delivery *searched_for;
};

/* When a run or a step is overdue. See warnings.c. */
struct warning {
    bool is_set, is_stored; /* the second: it has its timer */
    int64_t due_ms;
};

enum outcome { OUTCOME_NONE, OUTCOME_FINISHED, OUTCOME_FAILED };

struct activation {
    int64_t number;
    int64_t origin; /* the number of the first try */
    int64_t attempt;
    struct thread *thread;
    const struct step *step;
    const struct step_methods *methods; /* those of its kind, unless it has turned into another */
    void *state;                        /* which only they know */
    const char *description;
    struct failure failure; /* on the way to a catch, or during the delay before another try */
    bool shelters;          /* it goes on, with its children, though it is being taken down */
    int64_t began_ms;
    struct warning warning;
    /* A task. */
    json_t **config;
    int64_t *config_parts; /* where its large parameters are stored, or NULL; those are loaded when read */
    json_t *borrowed;      /* the parts that one of those has holes for, or NULL */
    json_t *memory;
    json_t *events; /* those that it has registered, as the keys of an object */
    int64_t until_ms, stored_until_ms;
    bool is_parked;
    bool is_just_configured; /* not stored: so the settings that went into `config` are known */
    bool is_busy;            /* counted in the run's busy_count */
    bool has_waited;         /* the history says so already */
    bool is_delayed;         /* it has failed, and its timer begins the next try */
    bool is_cancelled;       /* and at its last handler */
    bool gives_way;          /* its shield is down */
    /* What its last handler decided. */
    enum outcome outcome;
    const char *result;
    bool may_retry, forbids_retry, survives_failure;
    int64_t retry_after_ms;
    /* A block. */
    struct thread *first_child, *last_child; /* those that are loaded */
    int64_t spawned_count, live_count;       /* all that have begun, and those that have not ended */
    struct passes *passes;                   /* NULL unless its children are stored apart */
    int64_t stalled_count;
    struct thread *last_stalled; /* not stored: up to this child all are stalled, if it is set */
    struct undo_link undos;      /* noted inside it, if it keeps them */
    bool is_caught;              /* its catch is running inside it */
};

struct queued_command {
    struct command command;
    struct queued_command *next;
};

/* The stored commands are the parts from `head` up to `tail`; the arrivals come after them. */
struct queue {
    int64_t head, tail;
    int64_t stored_head;
    int64_t review_place;    /* of the review of conditions, counted from 1; or 0 */
    struct part_list loaded; /* from `head` on */
    struct queued_command *arrivals, *last_arrival;
};

/* An event on its way through the tasks that were executing when its turn came. */
struct delivery {
    struct command command;
    int64_t newest; /* activation */
    json_t *place;  /* the last task reached: for each foreach around it its number and the pass, then its own
                       number */
};

/* A variable as it was before the current handler changed it. */
struct change {
    struct frame *frame;
    const char *name;
    struct variable *before;
    bool is_extension; /* so its parts are still in use */
    struct change *older;
};

struct run {
    struct arena *arena;
    const struct world *world;
    struct catalogue *catalogue;
    struct run_facts facts;
    struct frame frame;
    struct frame hidden; /* see task_share */
    struct thread *root; /* NULL once it is through */
    struct thread *cursor;
    struct activation *holder; /* it is owed an answer */
    bool is_held_by_effect;    /* and not by the store, so the hold outlasts the commit */
    json_t *held_reply;        /* the outcome of that effect, until the run gets to it */
    struct delivery *delivery;
    int64_t last_number; /* of activations and parts */
    int64_t busy_count;  /* executing tasks that are not parked */
    int64_t variable_bytes, variable_memory_bytes;
    json_t *loans; /* see loans.c */
    int64_t depth;
    const char *cancelled_by; /* or NULL */
    bool is_cancelling;
    bool is_forced;    /* nothing shelters, until the root has met its fate */
    bool has_clean_up; /* an undo is noted or may yet be, or an inline on-cancel has begun */
    bool has_locks;    /* it has asked for one at some time */
    /* See locks.c. */
    json_t *missing_locks;      /* the activations that let go of theirs when it failed */
    int64_t awaited_lock_count; /* those of them that have asked again */
    bool has_locks_to_ask;
    struct undo_link undos;
    int64_t undo_count; /* of all that were ever noted */
    bool owes_answer;
    bool has_waited;
    bool has_receipts;
    bool has_continuation; /* a timer that brings it back for more work */
    struct failure failure;
    const char *failed_task;
    const char *failed_pass; /* JSON, or NULL */
    struct warning warning;
    struct trace_context trace;
    int64_t failed_ms; /* 0 if it was stored without */
    struct queue queue;
    struct history history;
    struct map unloaded_places; /* see places.c */
    /* These are not stored. */
    struct map activations; /* by number: those that are loaded and outlived their first handler */
    struct map stored_places;
    json_t *sealed; /* the members of its state that cannot be read: see sealed.c */
    const char *seal_reason;
    struct map loaded_undos; /* by number */
    struct map passes_seen;  /* by part: loaded at some time, though maybe over by now */
    bool is_told_to_cancel;  /* by the step at work */
    struct hiding settings;  /* the values of those that it has read */
    struct change *changes;
    struct request *requests, *last_request;
    size_t work_bytes;
};

/* run.c */
struct run *run_new(const struct world *world, struct catalogue *catalogue, struct run_facts facts);
void run_request(struct run *run, struct request request);
void run_put_part(struct run *run, int64_t number, const char *text);
void run_drop_parts(struct run *run, int64_t first, int64_t last);
struct part_list run_load_parts(struct run *run, int64_t first, int64_t last, int64_t limit);
json_t *run_load_value(struct run *run, int64_t part, const char *if_missing);
int64_t run_parts_at_once(const struct run *run, int64_t usual);
json_t *run_parse_stored(struct run *run, const char *text);
_Noreturn void run_damaged(const char *what);

/* tree.c */
struct thread *thread_new(struct run *run, struct activation *parent, int64_t index);
void thread_remove(struct thread *thread); /* if it has the cursor, that goes to its parent */
bool thread_is_pass(const struct thread *thread);
struct thread *thread_parent(const struct thread *thread);
struct thread *thread_flow_root(struct thread *thread); /* the root, or the thread of the subflow around it */
const struct activation *thread_caller(struct thread *thread); /* the inline subflow around it, or NULL */
const char *
thread_passes(const struct thread *thread); /* its indexes as JSON, outermost first; NULL for none */
const char *thread_inner_flow(struct thread *thread); /* its flow's name, unless that is the run's own */
void thread_overlay(struct thread *thread);           /* gives it an overlay on its parent's frame */
struct threads {
    struct thread **items; /* parents first */
    size_t count;
};
struct threads threads_load_all(struct run *run);
struct activation *activation_new(struct thread *thread);
void activation_become(struct activation *activation, const struct step_methods *methods);
void activation_remove(struct activation *activation);
void activation_set_busy(struct activation *activation, bool is_busy);
struct address activation_address(const struct activation *activation);
bool thread_is_watching(const struct thread *thread); /* it is an armed watch, or within one */
struct activation *activation_find(struct run *run, struct address address);

/* variables.c */
struct frame *frame_new(struct run *run, struct frame *outer);
void frame_drop(struct run *run, struct frame *frame);
void frame_pin(struct run *run, struct frame *frame, struct variable variable); /* whatever the limits */
struct variable *frame_find(const struct frame *frame, const char *name);       /* as it sees it, or NULL */
void frame_forget_cleared(struct frame *frame);
struct map frame_visible(struct run *run,
                         const struct frame *frame); /* each variable that it sees, by name */
json_t *frame_values(struct run *run, struct frame *frame);
json_t *frame_value(struct run *run, const struct frame *frame, const char *name); /* or NULL */
bool variable_set(struct run *run, struct frame *frame, const char *name, json_t *value, struct error *error);
bool variable_define(struct run *run, struct frame *frame, const char *name, json_t *value,
                     struct error *error); /* in this very frame */
/* As variable_set of its list with these items added. False, and nothing changes, unless it is a large list
 * with room for them. */
bool variable_extend(struct run *run, struct frame *frame, const char *name, json_t *items);
void variable_clear(struct run *run, struct frame *frame, const char *name);
void variables_keep(struct run *run);
void variables_revert(struct run *run);

/* Evaluates expressions as a thread sees them. It must not move; end it with evaluator_close. */
struct evaluator {
    struct environment environment;
    struct evaluation evaluation;
};

struct evaluation *evaluator_open(struct evaluator *evaluator, struct thread *thread);
void evaluator_close(struct evaluator *evaluator);

/* large_values.c */
json_t *variable_value(struct run *run, struct variable *variable);
struct variable *variable_longer(struct run *run, const struct variable *list, json_t *items, size_t bytes);
void variable_store(struct run *run, struct variable *variable); /* as far as it belongs in parts */
void variable_drop(struct run *run, const struct variable *variable);
json_t *variable_inline_value(struct run *run, const struct variable *variable); /* what is in no part */
void variable_emit_place(const struct variable *variable, struct buffer *out);
void variable_read_place(struct run *run, struct variable *variable, const json_t *place, json_t *added);

/* loans.c */
const char *loans_emit(struct activation *task, json_t *value); /* its JSON, with holes for what it borrows */
void loans_end(struct activation *task);
void loan_outlives_variable(struct run *run, const struct variable *variable);

/* control.c */
void control_advance(struct run *run);
bool step_describe(struct activation *activation, struct error *error);
void step_leave(struct activation *activation, const struct step_list *through); /* `through` may be NULL */
void thread_go_to(struct thread *thread,
                  const struct step *step);            /* which may lie outside it; NULL for its end */
struct activation *block_begin(struct thread *thread); /* NULL if it has failed already */
struct thread *block_spawn(struct activation *block, const struct step *first); /* the cursor goes there */
void block_finish(struct activation *block);

/* dispatch.c */
void task_handle(struct activation *task, const struct command *command);
void task_delay_next_try(struct activation *failed);
int64_t thread_steps_since_wait(const struct thread *thread); /* the most of it and those around it */
const char *task_output_name(const struct activation *task, size_t output);

/* failure.c */
void step_fail(struct thread *thread, struct failure failure);           /* the step that it has begun */
struct failure failure_of(struct run *run, const struct error *error);   /* of an expression or a limit */
struct thread *failure_catcher(struct thread *thread, const char *code); /* NULL if it would fail the run */
void catch_enter(struct activation *activation);

/* unwind.c */
void thread_doom(struct thread *thread, enum fate fate); /* by the step at work */
/* By an operator, while the cursor is in the thread or nowhere. */
void thread_doom_from_outside(struct thread *thread, enum fate fate);
void thread_unwind(struct thread *thread);
void thread_yield(struct thread *thread); /* it waits, so the cursor goes outwards */
bool thread_is_doomed(const struct thread *thread);
bool thread_is_protected(const struct thread *thread); /* by its own parent, from all that is further out */

/* undos.c */
void undo_note(const struct activation *finished); /* if its step has one */
struct undo_link *
undos_around(struct thread *thread); /* those of the nearest block that keeps them, or the run's */
void undos_hand_outward(struct activation *block);
void undo_begin(struct activation *block, struct undo_link *from); /* spawns the newest, which must exist */
void undos_discard(struct run *run, struct undo_link *link);
void undo_link_emit(struct undo_link link, const char *key, struct buffer *out);
struct undo_link undo_link_at(const json_t *stored, const char *key, int64_t below);
void undos_save(struct run *run);

struct undo {
    int64_t number;
    struct undo_link left, right;
    const char *flow, *step;
    int64_t caller; /* the inline subflow in which the step ran, or 0 */
    json_t *passes;
    struct frame pinned;
    bool is_stored, is_changed, is_taken;
};
void undos_load_all(struct run *run); /* into `loaded_undos` */
const struct undo *undo_newest(struct run *run, struct undo_link link);
void undo_move_newest(struct run *run, struct undo_link *from, struct undo_link *to); /* NULL discards it */
void undos_move(struct run *run, struct undo_link *from, struct undo_link *to);

/* locks.c */
void locks_suspend(struct run *run);
void locks_resume(struct run *run);
void locks_ask(struct run *run);
void locks_forget(struct run *run); /* it will not need those that it lacks */
bool locks_take_grant(struct run *run, const struct command *command); /* true if that was all it was for */
bool lock_is_missing(const struct activation *block);

/* warnings.c. A NULL step stands for the run. */
struct warning warning_after(const struct run *run, int64_t duration_ms); /* none for 0 */
void warning_drop(struct run *run, struct activation *step);              /* its timer */
void warning_save(struct run *run, struct activation *step, struct buffer *out);
struct warning warning_load(const json_t *stored);
bool warning_take_timer(struct run *run, const struct command *command); /* false if it is no warning's */

/* steer.c */
bool run_refuse(struct run *run, const char *rule, struct error *error);
bool run_is_stopped(const struct run *run);
void run_recover(struct run *run);   /* a failed one goes on */
void run_try_again(struct run *run); /* what has failed at the cursor */
void run_let_go(struct run *run);    /* of its holder */

/* save.c */
void frame_save(struct run *run, const struct frame *frame, struct buffer *out);

/* passes.c */
void passes_begin(struct activation *block, int64_t base);
void passes_load(struct activation *block, int64_t base); /* for a block's `load`; it loads none yet */
void pass_load(struct run *run, int64_t part);
bool block_load_more(struct activation *block); /* false if all its children are loaded */
struct thread *block_pass_from(struct activation *block, int64_t index); /* the first that is live, or NULL */

/* places.c */
void places_load(struct run *run, json_t *stored); /* before any pass */
void places_take_pass(struct thread *pass);        /* which has just been loaded */
void places_save(struct run *run, struct buffer *out);

/* queue.c */
bool queue_is_empty(const struct queue *queue);
/* True if no review of conditions is queued. The next command to arrive must then be one. */
bool queue_claim_review(struct queue *queue);
struct command queue_take(struct run *run);
void queue_save(struct run *run);
void command_encode(const struct command *command, const char *key, struct buffer *out);
struct command command_decode(const json_t *stored);

/* events.c */
void event_begin(struct run *run, struct command command);
void event_advance(struct run *run);

/* load.c */
void frame_load(struct run *run, struct frame *frame, json_t *stored);
void stored_check_version(const json_t *stored);
json_t *stored_indexes(const json_t *stored, const char *key); /* a list of counts, or NULL */
void pass_decode(struct run *run, struct part part);
void stored_expect(bool holds, const char *otherwise);
int64_t stored_count(const json_t *stored, const char *key); /* 0 if it is absent */

/* task_state.c */
void task_save(struct activation *task, struct buffer *out);
void task_load(struct activation *task, json_t *stored);
void task_load_parameter(const struct activation *task, size_t param);
void task_drop(struct activation *task);
const char *task_migrate(struct activation *task, const struct step *to, bool is_trial);

/* view.c */
void task_describe(const struct activation *task, struct buffer *out);

/* check.c */
void run_check(struct run *run);

/* sealed.c */
bool sealed_take_reply(struct run *run, const struct command *command); /* false unless it holds the run */
void sealed_save(struct run *run, struct buffer *out);

/* notes.c */
void note_step(const struct activation *activation, struct history_entry entry);
void note_count(const struct activation *activation, enum history_event event); /* in statistics alone */
void note_run(struct run *run, enum history_event event, const char *message);
void note_change(struct run *run, const char *name, const json_t *value, size_t bytes);
void notes_forget_changes(struct run *run);
void notes_save(struct run *run);
