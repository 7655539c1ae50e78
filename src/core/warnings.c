/* Says when a run or a step has taken longer than its `warn_after`.
 *
 * A warning has a timer of its own, under the negative of its activation's number. That goes past the queue,
 * as it changes nothing in the flow, so a paused or failed run is reported too. */
#include "core/state.h"

#include "base/emit.h"

#define WARNING_OF_RUN (-(INT64_C(1) << 57))

static struct address address_of(const struct activation *step) {
    return step ? (struct address){step->thread->part, -step->number} : (struct address){0, WARNING_OF_RUN};
}

struct warning warning_after(const struct run *run, int64_t duration_ms) {
    return (struct warning){duration_ms > 0, .due_ms = MIN_OF(run->world->now_ms + duration_ms, TIME_MAX_MS)};
}

static struct warning *warning_of(struct run *run, struct activation *step) {
    return step ? &step->warning : &run->warning;
}

void warning_drop(struct run *run, struct activation *step) {
    struct warning *warning = warning_of(run, step);
    if (warning->is_stored)
        run_request(run, (struct request){REQUEST_DROP_TIMER, address_of(step)});
    warning->is_stored = false;
}

void warning_save(struct run *run, struct activation *step, struct buffer *out) {
    struct warning *warning = warning_of(run, step);
    if (!warning->is_set)
        return;
    emit_integer(out, "W", warning->due_ms);
    if (!warning->is_stored)
        run_request(run, (struct request){REQUEST_PUT_TIMER, address_of(step), .timer = {warning->due_ms}});
    warning->is_stored = true;
}

struct warning warning_load(const json_t *stored) {
    bool is_set = json_object_get(stored, "W");
    return (struct warning){is_set, is_set, time_clamp(value_integer_at(stored, "W"))};
}

/* The innermost on its first branch, watches aside. NULL if that cannot be told. */
static const char *present_step(struct run *run) {
    const struct step *step = NULL;
    for (struct thread *thread = run->root; thread && thread->step && thread->flow == run->root->flow;) {
        struct activation *block = thread->activation;
        step = thread->step;
        if (block && !block->first_child)
            block_load_more(block);
        for (thread = block ? block->first_child : NULL; thread && (thread->is_armed || !thread->step);)
            thread = thread->next;
    }
    return run->failed_task ? run->failed_task : step ? step->id : NULL;
}

bool warning_take_timer(struct run *run, const struct command *command) {
    struct address to = command->to;
    if (command->kind != COMMAND_TIMER || to.activation >= 0)
        return false;
    bool is_of_step = to.activation > WARNING_OF_RUN;
    if (is_of_step && run->sealed) { /* it is left for a program that can find the step */
        run_request(run, (struct request){REQUEST_PUT_TIMER, to, .timer = {run->world->now_ms + MINUTE_MS}});
        return true;
    }
    struct activation *step =
        is_of_step ? activation_find(run, (struct address){to.part, -to.activation}) : NULL;
    struct warning *warning = warning_of(run, step);
    if ((is_of_step && !step) || !warning->is_set)
        return true;
    struct timestamp_text due = timestamp_format(warning->due_ms);
    const char *message =
        step ? arena_format(run->arena, "the step \"%s\" should have ended by %s", step->step->id, due.text)
             : arena_format(run->arena, "the run should have ended by %s", due.text);
    *warning = (struct warning){0};
    note_run(run, HISTORY_LOG, message);
    run_request(run, (struct request){REQUEST_WARN, .task = step ? step->step->id : present_step(run),
                                      .warning = message});
    return true;
}
