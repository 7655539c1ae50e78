#include "core/inspection.h"

#include "core/step.h"

#include "base/text.h"

static void read_frame(struct run *run, const struct frame *frame) {
    for (size_t i = 0; i < frame->variables.count; i++)
        if (frame->variables.entries[i].value)
            variable_value(run, frame->variables.entries[i].value);
}

static void read_thread(struct thread *thread) {
    struct activation *own = thread->activation;
    if (!thread->parent || thread->frame != thread->parent->thread->frame)
        read_frame(thread->run, thread->frame);
    for (size_t i = 0; own && own->config && i < own->step->type->params.count; i++)
        task_value(own, i);
    if (own && own->methods->load_rest)
        own->methods->load_rest(own);
}

static void owe(struct owed_rows *owed, const struct activation *task, const char *table) {
    *ARENA_PUSH(task_arena(task), owed->items, owed->count) =
        (struct owed_row){table, task->step->id, task->number};
}

/* A row is gone from the moment when its outcome is on its way, so only a run with nothing to do tells. */
static void note_owed(struct owed_rows *owed, const struct activation *task) {
    static const struct {
        const char *type, *table;
    } waits[] = {
        {"signal_wait", "waits"}, {"worker", "work"}, {"throttle", "throttled"}, {"http", "effects"}};
    if (task->until_ms != TIME_NEVER)
        owe(owed, task, "timers");
    for (size_t i = 0; i < COUNT_OF(waits) && task->step->type && !task->is_delayed; i++)
        if (text_equal(task->step->type->name, waits[i].type))
            owe(owed, task, waits[i].table);
}

struct owed_rows run_inspect(struct run *run) {
    struct owed_rows owed = {0};
    bool is_at_rest = !run_is_stopped(run) && !run_has_work(run) && !run->holder &&
                      queue_is_empty(&run->queue) && json_array_size(run->missing_locks) == 0;
    struct threads threads = threads_load_all(run);
    read_frame(run, &run->frame);
    read_frame(run, &run->hidden);
    for (size_t i = 0; i < threads.count; i++) {
        read_thread(threads.items[i]);
        if (is_at_rest && threads.items[i]->activation)
            note_owed(&owed, threads.items[i]->activation);
    }
    undos_load_all(run);
    for (size_t i = 0; i < run->loaded_undos.count; i++)
        read_frame(run, &((struct undo *)run->loaded_undos.entries[i].value)->pinned);
    while (!queue_is_empty(&run->queue))
        queue_take(run);
    run_webhook_answer(run);
    return owed;
}
