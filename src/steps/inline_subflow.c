#include "steps/inline_subflow.h"

#include "core/step.h"
#include "model/inputs.h"

static void adopt(struct activation *block, struct thread *inner) {
    (void)block;
    inner->frame = frame_new(inner->run, NULL);
    inner->is_flow_root = true;
}

static bool refuse_input(struct activation *task, struct error *error) {
    error_set(error, error->kind, "input: %s", error->message);
    return task_fail_with(task, error);
}

bool inline_subflow_enter(struct activation *task, const struct flow *flow, json_t *input) {
    struct run *run = task->thread->run;
    struct error error;
    int64_t depth;
    if (!task_find_depth(task, &depth))
        return false;
    if (!(input = inputs_accept(run->arena, flow, input, NULL, &error)))
        return refuse_input(task, &error);
    activation_become(task, &inline_subflow_methods);
    struct thread *inner = block_spawn(task, flow->body.first);
    inner->flow = flow;
    const char *name;
    json_t *value;
    json_object_foreach(input, name, value) {
        if (!variable_define(run, inner->frame, name, value, &error)) {
            variables_revert(run);
            thread_remove(inner);
            activation_become(task, &task_methods);
            return refuse_input(task, &error);
        }
    }
    return true;
}

static void child_ended(struct activation *block, struct thread *inner) {
    struct run *run = inner->run;
    if (block->shelters) {
        thread_remove(inner);
        return;
    }
    json_t *reply = value_new_object(run->arena);
    value_put(reply, "output", frame_values(run, inner->frame));
    thread_remove(inner);
    activation_become(block, &task_methods);
    task_handle(block, &(struct command){COMMAND_REPLY, .data = reply});
}

/* Cut short from outside, the flow runs its on-cancel first. After a failure of its own it does not. */
static bool unwind(struct activation *block) {
    struct thread *inner = block->first_child;
    if (!inner || block->failure.message || !inner->flow->on_cancel || inner->run->is_forced)
        return false;
    block->shelters = inner->run->has_clean_up = true;
    thread_doom(inner, FATE_CANCEL);
    return true;
}

static void load(struct activation *block, json_t *stored) {
    task_load(block, stored);
    stored_expect(block->spawned_count == 1, "a task has a subflow that cannot");
    /* Version 1 of the state has one flag for both. */
    if (block->is_cancelled && block->live_count > 0) {
        block->is_cancelled = false;
        block->shelters = block->thread->run->has_clean_up = true;
    }
}

const struct step_methods inline_subflow_methods = {
    .keeps_undos = true,
    .adopt = adopt,
    .child_ended = child_ended,
    .unwind = unwind,
    .drop = task_drop,
    .save = task_save,
    .load = load,
    .migrate = task_migrate,
    .describe = task_describe,
};
