#include "bpmn/run/layers.h"

#include "base/text.h"
#include "bpmn/run/evaluating.h"
#include "steps/foreach.h"

static bool define(struct thread *thread, struct frame *frame, const char *name, int64_t number,
                   struct error *error) {
    return variable_define(thread->run, frame, name, value_from_integer(thread->run->arena, number), error);
}

/* Ends a step that has changed variables. */
static void conclude(struct activation *step, bool has_succeeded, const struct error *error) {
    struct run *run = step->thread->run;
    if (!has_succeeded) {
        variables_revert(run);
        process_fail(step->thread, error);
        return;
    }
    variables_keep(run);
    note_count(step, HISTORY_STARTED);
    undo_note(step);
    block_finish(step);
}

static void begin_nest(struct thread *thread) {
    block_begin(thread);
}

static bool goes_round(struct activation *nest, bool *again, struct error *error) {
    const struct loop *loop = nest->step->own;
    json_t *locals = value_new_object(nest->thread->run->arena);
    value_put_integer(locals, LOOP_COUNTER, nest->spawned_count);
    *again = nest->spawned_count < (loop ? loop->maximum : 1);
    return !*again || !loop || !loop->condition || (nest->spawned_count == 0 && !loop->tests_before) ||
           process_test(nest->thread, locals, loop->condition, again, error);
}

static void advance_nest(struct activation *nest) {
    bool again;
    struct error error;
    if (nest->live_count > 0) {
        thread_yield(nest->thread);
    } else if (!goes_round(nest, &again, &error)) {
        process_fail(nest->thread, &error);
    } else if (!again) {
        block_finish(nest);
    } else {
        struct thread *child = block_spawn(nest, nest->step->lists->first);
        child->steps_since_wait = nest->thread->steps_since_wait;
        thread_overlay(child);
        if (nest->step->own) /* at the limit on variables, the step that reads it fails */
            define(child, child->frame, LOOP_COUNTER, child->index, &error);
        variables_keep(child->run);
    }
}

static void leave_nest(struct activation *nest, struct thread *child) {
    nest->thread->steps_since_wait = child->steps_since_wait;
    nest->thread->chain = child->chain;
    thread_remove(child);
}

const struct step_kind nest_kind = {
    .element = {"nest"},
    .methods = &(const struct step_methods){
        .begin = begin_nest, .advance = advance_nest, .child_ended = leave_nest, .migrate = migrates_freely}};

/* A copy of `whole` that has the value at that path. */
static json_t *with_member(struct arena *arena, json_t *whole, const char *path, json_t *value) {
    json_t *copy = json_is_object(whole) ? value_keep(arena, json_copy(whole)) : value_new_object(arena);
    size_t length = strcspn(path, ".");
    const char *name = arena_copy(arena, path, length);
    value_put(copy, name,
              path[length] ? with_member(arena, json_object_get(copy, name), path + length + 1, value)
                           : value);
    return copy;
}

static bool assign(struct thread *thread, const struct assignments *how, const char *name, json_t *value,
                   struct error *error) {
    struct run *run = thread->run;
    bool goes_out = how->where == ASSIGN_OUTSIDE || how->where == ASSIGN_INSTANCE,
         defines = how->where == ASSIGN_LOCALS || how->where == ASSIGN_INSTANCE;
    struct frame *frame = goes_out && thread->frame->outer ? thread->frame->outer : thread->frame;
    const char *dot = how->follows_paths ? strchr(name, '.') : NULL;
    if (dot) {
        name = arena_copy(run->arena, name, (size_t)(dot - name));
        struct variable *old = defines ? map_get(&frame->variables, name) : frame_find(frame, name);
        value = with_member(run->arena, old ? variable_value(run, old) : NULL, dot + 1, value);
    }
    return defines ? variable_define(run, frame, name, value, error)
                   : variable_set(run, frame, name, value, error);
}

static void begin_assign(struct thread *thread) {
    const struct assignments *how = thread->step->own;
    struct activation *step = activation_new(thread);
    struct error error;
    bool is_valid = step_describe(step, &error);
    for (const struct argument *each = how->first; each && is_valid; each = each->next) {
        json_t *value;
        is_valid = process_evaluate(thread, NULL, each, &value, &error) &&
                   (!*each->name || assign(thread, how, each->name, value ? value : json_null(), &error));
    }
    conclude(step, is_valid, &error);
}

const struct step_kind assign_kind = {.element = {"set"},
                                      .methods = &(const struct step_methods){.begin = begin_assign}};

static struct activation *foreach_of(const struct thread *pass) {
    stored_expect(thread_is_pass(pass), "an instance has no foreach");
    return pass->parent;
}

/* Unlike those of a foreach in a flow, the variables that an instance sets outlast it. */
static void begin_instance(struct thread *pass) {
    const struct instance *instance = pass->step->own;
    struct error error;
    int64_t count = foreach_item_count(foreach_of(pass));
    pass->frame->is_overlay = true;
    conclude(activation_new(pass),
             define(pass, pass->frame, LOOP_COUNTER, instance->first_number + pass->index, &error) &&
                 define(pass, pass->frame, "nrOfInstances", count, &error) &&
                 (!instance->output ||
                  frame_find(&(struct frame){pass->frame->variables}, instance->output) ||
                  variable_define(pass->run, pass->frame, instance->output, json_null(), &error)),
             &error);
}

static int64_t completed_count(const struct activation *foreach) {
    struct variable *count = frame_find(foreach->thread->frame, COMPLETED_COUNT);
    int64_t stated = count ? json_integer_value(variable_value(foreach->thread->run, count)) : 0;
    return MIN_OF(MAX_OF(stated, 0), foreach->spawned_count);
}

static void begin_tally(struct thread *pass) {
    const struct activation *foreach = foreach_of(pass);
    struct error error;
    conclude(activation_new(pass),
             define(pass, foreach->thread->frame, COMPLETED_COUNT, completed_count(foreach) + 1, &error),
             &error);
}

/* By the names of Camunda 7, and by those of the standard, which Camunda 8 has. */
static json_t *counts_of(const struct activation *foreach) {
    json_t *counts = value_new_object(foreach->thread->run->arena);
    int64_t completed = completed_count(foreach);
    value_put_integer(counts, "nrOfActiveInstances", foreach->spawned_count - completed);
    value_put_integer(counts, "numberOfActiveInstances", foreach->spawned_count - completed);
    value_put_integer(counts, "numberOfCompletedInstances", completed);
    value_put_integer(counts, "numberOfTerminatedInstances", 0);
    value_put_integer(counts, "numberOfInstances", foreach_item_count(foreach));
    return counts;
}

static void begin_completion(struct thread *pass) {
    const struct step *step = pass->step;
    struct activation *foreach = foreach_of(pass), *test = activation_new(pass);
    struct error error;
    bool holds;
    if (!process_test(pass, counts_of(foreach), step->own, &holds, &error)) {
        process_fail(pass, &error);
        return;
    }
    activation_remove(test);
    thread_go_to(pass, holds && step->target ? step->target : step->after);
    if (holds && !step->target)
        foreach_end_with(pass);
}

const struct step_kind instance_kind = {.element = {"instance"},
                                        .methods = &(const struct step_methods){.begin = begin_instance}},
                       tally_kind = {.element = {"instance"},
                                     .methods = &(const struct step_methods){.begin = begin_tally}},
                       completion_kind = {.element = {"instance"},
                                          .methods = &(const struct step_methods){.begin = begin_completion}};
