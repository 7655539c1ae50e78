/* A scope has one *main* thread at a time: its body, or what takes the body's place after an interrupt or a
 * failure. Beside the body, each watch has a thread, which is *armed* while it is at the watch's first step.
 */
#include "steps/registry.h"

#include "base/emit.h"
#include "base/text.h"
#include "core/step.h"

enum { ID, DESCRIPTION, LOCK, LIMIT, RELEASE_ON_FAILURE };
enum { INTERRUPT, REPEAT };
enum { WATCHES_MAX = 100, HANDLERS_MAX = 1000, HOLDERS_MAX = 1000000 };

static const struct param_spec attributes[] = {
    [ID] = ID_ATTRIBUTE,
    [DESCRIPTION] = DESCRIPTION_ATTRIBUTE,
    [LOCK] = {"lock", PARAM_KEY, "A key. Scopes with the same one take turns, across all runs.",
              .is_deferred = true},
    [LIMIT] = {"limit", PARAM_COUNT, "How many may hold the lock at once.", .fallback = "1",
               .maximum = HOLDERS_MAX},
    [RELEASE_ON_FAILURE] = {"release_on_failure", PARAM_BOOLEAN,
                            "Others may have the lock while the run is failed.", .fallback = "false"},
    WARN_ATTRIBUTE,
};

static const struct param_spec watch_attributes[] = {
    [INTERRUPT] = {"interrupt", PARAM_BOOLEAN, "Whether the scope's steps are cancelled, or go on beside it.",
                   .fallback = "true"},
    [REPEAT] = {"repeat", PARAM_BOOLEAN, "Whether it is armed again each time.", .fallback = "false"},
    DESCRIPTION_ATTRIBUTE,
};

/* These numbers are stored. */
enum phase {
    PHASE_ARMING = 0,
    PHASE_LOCKING = 1,
    PHASE_RUNNING = 2,     /* its body */
    PHASE_ENDING = 3,      /* the body is over, but watches may still be at work */
    PHASE_INTERRUPTED = 4, /* its threads are being discarded */
    PHASE_REPLACED = 5,    /* the rest of a watch is running, or a catch */
};

struct scope {
    enum phase phase;
    int64_t armed_count; /* of its watches, for the first time */
    int64_t main_index;
    const char *key; /* of the lock that it has or wants */
    int64_t ticket;  /* of its latest request for that */
};

/* Its lists are the body and then the watches. */
static const struct step_list *first_watch(const struct step *step) {
    return step->lists->next;
}

static bool watch_flag(const struct step_list *watch, size_t attribute) {
    return json_is_true(watch->attributes[attribute].value);
}

static void open_scope(struct reading *r, const struct element *element) {
    const struct xml_attribute *lock = xml_attribute(element->xml, "lock");
    if (lock && !*text_trim(r->arena, lock->value))
        report_error(r->found, lock->position, "bad-value", "lock is empty; give it a key, or remove it");
    for (size_t i = LIMIT; i <= RELEASE_ON_FAILURE && !lock; i++)
        if (xml_attribute(element->xml, attributes[i].name))
            report_error(r->found, xml_attribute(element->xml, attributes[i].name)->position, "missing-param",
                         "%s is for a lock; add lock=\"a key\"", attributes[i].name);
    element_add_list(r, element);
}

static void open_watch(struct reading *r, const struct element *watch) {
    watch->list->is_fenced = !watch_flag(watch->list, INTERRUPT);
    if (watch_flag(watch->list, REPEAT) && watch_flag(watch->list, INTERRUPT))
        report_error(r->found, watch->xml->position, "bad-watch",
                     "a watch that interrupts ends its scope, so it cannot repeat; add interrupt=\"false\"");
    if (watch->step->list_count > WATCHES_MAX)
        report_error(r->found, watch->xml->position, "limit", "a scope has at most %d watches", WATCHES_MAX);
    element_add_list(r, watch);
}

static bool may_wait(const struct step *step) {
    return step->is_flawed ||
           (step->type && step->type->handlers && (step->type->parks || step->type->handlers->on_timer));
}

static void close_watch(struct reading *r, const struct element *watch) {
    const struct step *first = watch->list->first;
    size_t end = first && first->next ? first->next->index : r->flow->step_count;
    bool waits = first && may_wait(first);
    for (size_t i = first ? first->index : end; i < end; i++) {
        r->flow->steps[i]->is_aside = true;
        waits |= !first->type && may_wait(r->flow->steps[i]);
    }
    if (!waits)
        report_error(
            r->found, first ? first->position : watch->xml->position, "bad-watch",
            "a watch begins with what it waits for, such as a signal_wait, or a sleep for a timeout");
}

static const struct element_spec watch_element = {
    "watch",
    "Armed while the scope runs. Its first step is a wait, and the others follow when that ends.",
    PARAM_LIST_OF(watch_attributes),
    HOLDS_OPEN_THREAD,
    .open = open_watch,
    .close = close_watch};

static const char *compensation_id(struct arena *arena, const struct step *step) {
    return arena_format(arena, "#compensate %s", step->id);
}

static void link_scope(struct reading *r, struct step *step) {
    compensation_new(r, compensation_id(r->arena, step), step);
}

/* A scope inside one with the same key has the lock already. */
static bool is_held_around(const struct activation *block, const char *key) {
    for (const struct activation *outer = block->thread->parent; outer; outer = outer->thread->parent) {
        const struct scope *scope = outer->methods == block->methods ? outer->state : NULL;
        if (scope && scope->key && scope->phase > PHASE_LOCKING && text_equal(scope->key, key))
            return true;
    }
    return false;
}

static void begin(struct thread *thread) {
    struct activation *block = block_begin(thread);
    const struct argument *lock = block ? block->step->attributes[LOCK].argument : NULL;
    if (!lock)
        return;
    struct evaluator evaluator;
    struct evaluation *evaluation = evaluator_open(&evaluator, thread);
    json_t *key;
    bool is_valid = argument_evaluate(lock, &attributes[LOCK], evaluation, &key);
    evaluator_close(&evaluator);
    if (!is_valid)
        step_fail(thread, failure_of(thread->run, &evaluation->error));
    else if (key && !is_held_around(block, json_string_value(key)))
        ((struct scope *)block->state)->key = json_string_value(key);
}

static void ask_for_lock(struct activation *block) {
    struct scope *scope = block->state;
    struct run *run = block->thread->run;
    run->has_locks = true;
    run_request(run,
                (struct request){REQUEST_TAKE_LOCK, activation_address(block), block->step->id,
                                 .lock = {scope->key, step_integer(block->step, LIMIT), ++scope->ticket}});
}

static void release_lock(struct activation *block) {
    const struct scope *scope = block->state;
    if (scope->key && scope->ticket > 0)
        run_request(block->thread->run, (struct request){REQUEST_RELEASE_LOCK, activation_address(block),
                                                         block->step->id, .lock = {scope->key}});
}

static void run_main(struct activation *block, enum phase phase, const struct step *first) {
    struct scope *scope = block->state;
    scope->phase = phase;
    scope->main_index = block_spawn(block, first)->index;
}

/* A reply to an earlier request may still have been in the queue when the run failed and asked anew. */
static void handle(struct activation *block, const struct command *command) {
    struct scope *scope = block->state;
    if (scope->phase != PHASE_LOCKING || value_integer_at(command->data, "ticket") != scope->ticket)
        return;
    if (value_flag_at(command->data, "held"))
        run_main(block, PHASE_RUNNING, block->step->lists->first);
    else
        note_step(block, (struct history_entry){HISTORY_WAITING,
                                                .message = arena_format(block->thread->run->arena,
                                                                        "for the lock %s", scope->key)});
}

/* Each new thread goes on counting where the last began, so a wait that never waits meets the limit on steps.
 */
static void arm(struct activation *block, const struct step_list *watch) {
    struct thread *thread = block_spawn(block, watch->first);
    thread->is_armed = true;
    thread->steps_since_wait = ++block->thread->steps_since_wait;
    if (watch_flag(watch, REPEAT))
        thread_overlay(thread);
}

static struct thread *find_armed(const struct activation *block, const struct step_list *watch) {
    struct thread *child = block->last_child;
    while (child &&
           (!child->is_armed || child->is_stalled || (watch && step_thread_list(child->step) != watch)))
        child = child->previous;
    return child;
}

static bool arm_again(struct activation *block) {
    for (const struct step_list *watch = first_watch(block->step); watch && block->live_count < HANDLERS_MAX;
         watch = watch->next) {
        if (watch_flag(watch, REPEAT) && !find_armed(block, watch)) {
            arm(block, watch);
            return true;
        }
    }
    return false;
}

/* The watches come first, so that they miss nothing that the body sets off, and cover the wait for the lock.
 */
static void prepare(struct activation *block) {
    struct scope *scope = block->state;
    const struct step_list *watch = first_watch(block->step);
    for (int64_t i = 0; watch && i < scope->armed_count; i++)
        watch = watch->next;
    if (watch) {
        scope->armed_count++;
        arm(block, watch);
    } else if (scope->key) {
        scope->phase = PHASE_LOCKING;
        ask_for_lock(block);
    } else {
        run_main(block, PHASE_RUNNING, block->step->lists->first);
    }
}

/* To where a goto has left it for, if one has. */
static void leave(struct activation *block) {
    struct thread *thread = block->thread;
    const struct step *destination = thread->destination;
    thread->destination = NULL;
    if (!destination) {
        step_leave(block, NULL);
        return;
    }
    activation_remove(block);
    thread_go_to(thread, destination);
}

static void end_watches(struct activation *block) {
    struct thread *armed = find_armed(block, NULL);
    if (armed) {
        thread_doom(armed, FATE_DISCARD);
    } else if (block->live_count > 0) {
        thread_yield(block->thread);
    } else {
        note_step(block, (struct history_entry){HISTORY_FINISHED});
        undo_note(block);
        leave(block);
    }
}

static void finish_replaced(struct activation *block) {
    if (!block->is_caught)
        note_step(block, (struct history_entry){HISTORY_FINISHED, .result = "interrupted"});
    leave(block);
}

static void take_over(struct activation *block) {
    struct thread *thread = block->thread;
    const struct step *rest = thread->destination;
    if (!rest || step_block(rest) != block->step) {
        finish_replaced(block);
        return;
    }
    thread->destination = NULL;
    run_main(block, PHASE_REPLACED, rest);
}

static void advance(struct activation *block) {
    switch (((struct scope *)block->state)->phase) {
    case PHASE_ARMING:
        prepare(block);
        break;
    case PHASE_LOCKING:
    case PHASE_RUNNING:
        if (!arm_again(block))
            thread_yield(block->thread);
        break;
    case PHASE_ENDING:
        end_watches(block);
        break;
    case PHASE_INTERRUPTED:
        take_over(block);
        break;
    case PHASE_REPLACED:
        stored_expect(block->live_count > 0, "a scope has lost its thread");
        thread_yield(block->thread);
    }
}

/* What takes the body's place has the lock only if the body had it. */
static void forgo_lock(struct activation *block) {
    struct scope *scope = block->state;
    if (scope->phase > PHASE_LOCKING)
        return;
    release_lock(block);
    scope->key = NULL;
    scope->ticket = 0;
}

/* When the watch is armed again, its wait clears these variables, while this round may not have read them
 * yet. */
static void pin_outputs(struct thread *thread, const struct activation *wait) {
    for (size_t i = 0; wait && wait->config && i < wait->step->type->output_count; i++) {
        const char *name = task_output_name(wait, i);
        struct variable *variable = name ? frame_find(thread->frame, name) : NULL;
        if (variable && !variable->is_cleared)
            variable_define(thread->run, thread->frame, name, variable_value(thread->run, variable),
                            &(struct error){0});
    }
    variables_keep(thread->run);
}

static void child_moved(struct activation *block, struct thread *child, const struct step *step,
                        const struct activation *left) {
    const struct step_list *watch = step_thread_list(step);
    stored_expect(watch->owner == block->step && watch->spec == &watch_element, "a watch is out of place");
    if (watch_flag(watch, INTERRUPT)) {
        const struct step *rest = child->step ? child->step : child->destination;
        forgo_lock(block);
        ((struct scope *)block->state)->phase = PHASE_INTERRUPTED;
        thread_doom(block->thread, FATE_RESUME);
        block->thread->destination = rest;
        block->thread->chain = child->chain;
    } else if (child->frame != block->thread->frame) {
        pin_outputs(child, left);
    }
}

static void child_ended(struct activation *block, struct thread *child) {
    struct scope *scope = block->state;
    bool is_main = child->index == scope->main_index && !block->shelters;
    thread_remove(child);
    if (!is_main || (scope->phase != PHASE_RUNNING && scope->phase != PHASE_REPLACED))
        return;
    block->thread->destination = child->destination;
    block->thread->chain = child->chain;
    block->thread->steps_since_wait = MAX_OF(block->thread->steps_since_wait, child->steps_since_wait);
    if (scope->phase == PHASE_RUNNING) {
        scope->phase = PHASE_ENDING;
    } else {
        stored_expect(block->live_count == 0, "its branches do not add up");
        finish_replaced(block);
    }
}

static void catches(struct activation *block, const struct step_list *catch) {
    forgo_lock(block);
    run_main(block, PHASE_REPLACED, catch->first);
}

/* What goes on inside an undo or an inline subflow's on-cancel is no part of a cancel further out. */
static bool is_being_cancelled(const struct thread *thread) {
    while (thread->parent && !thread_is_protected(thread))
        thread = thread_parent(thread);
    return thread->fate == FATE_CANCEL && !thread->run->is_forced;
}

/* When its flow is cancelled, a scope that has a lock undoes its steps itself, so as to have the lock
 * meanwhile. */
static bool unwind(struct activation *block) {
    const struct scope *scope = block->state;
    struct run *run = block->thread->run;
    if (!scope->key || scope->phase <= PHASE_LOCKING || block->live_count > 0 || !block->undos.number ||
        !is_being_cancelled(block->thread))
        return false;
    block->shelters = true;
    block_spawn(block, map_get(&block->step->flow->ids, compensation_id(run->arena, block->step)));
    return true;
}

static bool is_waiting_for_lock(const struct activation *block) {
    return ((const struct scope *)block->state)->phase == PHASE_LOCKING || lock_is_missing(block);
}

static bool suspend(struct activation *block) {
    const struct scope *scope = block->state;
    bool lets_go = scope->key && scope->phase > PHASE_LOCKING &&
                   json_is_true(block->step->attributes[RELEASE_ON_FAILURE].value);
    if (lets_go || scope->phase == PHASE_LOCKING)
        release_lock(block);
    return lets_go;
}

/* It has let go already, unless its state is damaged. The store would not take a second request. */
static void resume(struct activation *block) {
    if (!is_waiting_for_lock(block))
        return;
    release_lock(block);
    ask_for_lock(block);
}

static void save(struct activation *block, struct buffer *out) {
    const struct scope *scope = block->state;
    emit_integer_if_set(out, "x", scope->phase);
    emit_integer_if_set(out, "b", scope->armed_count);
    emit_integer_if_set(out, "l", scope->main_index);
    emit_text_if_set(out, "g", scope->key);
    emit_integer_if_set(out, "m", scope->ticket);
}

static void load(struct activation *block, json_t *stored) {
    struct scope *scope = block->state;
    stored_expect(stored_count(stored, "x") <= PHASE_REPLACED, "a scope is in no known phase");
    *scope = (struct scope){(enum phase)stored_count(stored, "x"), stored_count(stored, "b"),
                            stored_count(stored, "l"), value_text_at(stored, "g"), stored_count(stored, "m")};
    stored_expect(scope->key || !is_waiting_for_lock(block), "a scope waits for no lock");
    stored_expect(!scope->key || (scope->phase == PHASE_ARMING) == (scope->ticket == 0),
                  "a scope has not asked for its lock");
}

/* It keeps the lock with which it began. Of watches that are new, only those that repeat are armed. */
static const char *migrate(struct activation *block, const struct step *to, bool is_trial) {
    (void)is_trial;
    bool is_arming = ((struct scope *)block->state)->phase == PHASE_ARMING;
    return is_arming && to->list_count != block->step->list_count
               ? "has not armed all its watches, so it must keep their number"
               : NULL;
}

static void describe(const struct activation *block, struct buffer *out) {
    emit_text(out, "lock", ((const struct scope *)block->state)->key);
    emit_integer(out, "limit", step_integer(block->step, LIMIT));
}

static const struct step_methods methods = {
    .state_bytes = sizeof(struct scope),
    .keeps_undos = true,
    .begin = begin,
    .advance = advance,
    .handle = handle,
    .child_ended = child_ended,
    .child_moved = child_moved,
    .catches = catches,
    .unwind = unwind,
    .drop = release_lock,
    .suspend = suspend,
    .resume = resume,
    .save = save,
    .load = load,
    .migrate = migrate,
    .describe = describe,
    .is_listed = is_waiting_for_lock,
};

const struct step_kind scope_kind = {
    .element = {"scope", "Groups steps, to undo, watch or lock them together.", PARAM_LIST_OF(attributes),
                HOLDS_OPEN_THREAD, PARTS(&watch_element, &undo_element, &catch_inside_element),
                .open = open_scope},
    .methods = &methods,
    .link = link_scope,
};
