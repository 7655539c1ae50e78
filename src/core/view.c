/* A run as the API shows it. */
#include "core/step.h"

#include "base/emit.h"

/* Names the inline subflow that the thread is in, and the step of the run's own flow that has led there. */
static void emit_inline_place(struct thread *thread, struct buffer *out) {
    emit_text(out, "flow", thread_inner_flow(thread));
    while (thread_inner_flow(thread))
        thread = thread_parent(thread);
    emit_text(out, "within", thread->step->id);
}

void run_emit_error(const struct run *run, struct buffer *out) {
    if (!run->failure.message && !run->sealed) {
        emit_value(out, "error", NULL);
        return;
    }
    emit_object(out, "error");
    emit_text(out, "task", run->failed_task);
    emit_text(out, "message", run->failure.message ? run->failure.message : run->seal_reason);
    emit_text_if_set(out, "code", run->failure.code);
    if (run->failed_pass)
        emit_json(out, "pass", run->failed_pass);
    if (run->failed_task && run->cursor && thread_inner_flow(run->cursor))
        emit_inline_place(run->cursor, out);
    emit_object_end(out);
}

void run_emit_variables(struct run *run, struct buffer *out) {
    emit_object(out, "variables");
    for (size_t i = 0; i < run->frame.variables.count; i++) {
        struct variable *variable = run->frame.variables.entries[i].value;
        if (variable && !variable->is_cleared)
            emit_value(out, variable->name, variable_value(run, variable));
    }
    emit_object_end(out);
}

void task_describe(const struct activation *task, struct buffer *out) {
    const struct handlers *handlers = task->step->type->handlers;
    if (task->is_delayed) {
        emit_integer(out, "next_attempt", task->attempt + 1);
        emit_text(out, "last_error", task->failure.message);
    } else if (handlers->describe && task->config) {
        handlers->describe(task, out);
    }
}

static void emit_task(const struct activation *task, struct buffer *out) {
    emit_object(out, NULL);
    emit_text(out, "task", task->step->id);
    emit_text(out, "type", step_type_name(task->step));
    emit_text(out, "description", task->description ? task->description : "");
    emit_time(out, "since", task->began_ms);
    emit_time(out, "until", task->until_ms);
    emit_list(out, "registered_events");
    const char *event;
    json_t *mark;
    json_object_foreach(task->events, event, mark)
        emit_text(out, NULL, event);
    emit_list_end(out);
    if (task->thread->is_in_pass)
        emit_json(out, "pass", thread_passes(task->thread));
    emit_text_if_set(out, "flow", thread_inner_flow(task->thread));
    emit_text_if_set(out, "undoes", step_undone(task->step) ? step_undone(task->step)->id : NULL);
    emit_flag_if_set(out, "watches", thread_is_watching(task->thread));
    emit_flag_if_set(out, "shielded", task->shelters && task->live_count == 0);
    task->methods->describe(task, out);
    emit_object_end(out);
}

static void emit_thread(struct thread *thread, int *room, struct buffer *out) {
    struct activation *activation = thread->activation;
    if (!activation)
        return;
    if (activation->methods->describe &&
        (!activation->methods->is_listed || activation->methods->is_listed(activation))) {
        emit_task(activation, out);
        --*room;
    }
    for (struct thread *child = NULL; *room > 0;) {
        struct thread *next = child ? child->next : activation->first_child;
        if (next)
            emit_thread(child = next, room, out);
        else if (!block_load_more(activation))
            break;
    }
}

void run_emit_executing(struct run *run, int room, struct buffer *out) {
    emit_flag_if_set(out, "cancelling", run->is_cancelling);
    emit_list(out, "executing");
    if (run->root)
        emit_thread(run->root, &room, out);
    emit_list_end(out);
}

/* A run that lacks a lock which it had stands still as a whole. */
void run_emit_tasks_in(struct run *run, struct address scope, int room, struct buffer *out) {
    bool is_whole = !scope.activation || json_array_size(run->missing_locks) > 0;
    struct activation *block = is_whole ? NULL : activation_find(run, scope);
    if (block || (is_whole && run->root))
        emit_thread(block ? block->thread : run->root, &room, out);
}
