/* What operators do to one step of a run: read and change its variables, move its timer, skip it or jump to
 * it. */
#include "core/step.h"

#include "base/text.h"

#include <stdlib.h>

json_t *pass_read(struct arena *arena, const json_t *written, struct error *error) {
    json_t *indexes = value_new_list(arena);
    const char *text = value_as_text(arena, written), *at = text;
    for (char *end; *(at += strspn(at, "[], ")) && is_digit(*at); at = end)
        value_append(indexes, value_from_integer(arena, strtoll(at, &end, 10)));
    if (*at || json_array_size(indexes) == 0)
        return error_null(error, ERROR_INVALID,
                          "pass must be the index of an item, from 0, or one for each foreach around the "
                          "step, as in 2,0; not %s",
                          value_describe(arena, written));
    return indexes;
}

static const char *pass_text(struct run *run, struct whereabouts where) {
    return where.pass ? value_to_json(run->arena, where.pass) : NULL;
}

static bool is_in(const struct thread *thread, const char *pass) {
    return !pass || (thread->is_in_pass && text_equal(thread_passes(thread), pass));
}

/* Of several steps with one id, those around the main one count only if the run has failed at them. */
static bool is_at(const struct thread *thread, const char *id) {
    return thread && thread->step && text_equal(thread->step->id, id) &&
           (!thread->step->key || thread->step->type || thread == thread->run->cursor);
}

static bool is_inside(const struct thread *inner, const struct thread *thread) {
    while (inner && inner != thread)
        inner = thread_parent(inner);
    return inner;
}

typedef bool thread_test(const struct thread *thread, const char *id);

/* The one thread that passes the test, in that pass. Of several, a failed run means the one in which it
 * failed. */
static struct thread *find_thread(struct run *run, struct whereabouts where, thread_test *fits,
                                  const char *what, struct error *error) {
    const char *pass = pass_text(run, where);
    struct threads all = threads_load_all(run), found = {0};
    for (size_t i = 0; i < all.count; i++) {
        struct thread *thread = all.items[i];
        if (!fits(thread, where.task) || !is_in(thread, pass))
            continue;
        if (run->facts.status == RUN_FAILED && is_inside(run->cursor, thread))
            return thread;
        *ARENA_PUSH(run->arena, found.items, found.count) = thread;
    }
    if (found.count == 1)
        return found.items[0];
    if (found.count == 0)
        return error_null(error, ERROR_MISSING, "run %s %s%s%s", run->facts.id, what, pass ? " in pass " : "",
                          pass ? pass : "");
    if (!pass && found.items[0]->is_in_pass)
        return error_null(error, ERROR_INVALID,
                          "\"%s\" is under way in %zu passes; name one, such as pass %s", where.task,
                          found.count, thread_passes(found.items[0]));
    return error_null(error, ERROR_INVALID,
                      "that is under way %zu times at once in run %s, and there is no telling which is meant",
                      found.count, run->facts.id);
}

static bool is_executing(const struct thread *thread, const char *id) {
    return is_at(thread, id) && thread->activation;
}

bool run_find_activation(struct run *run, struct whereabouts where, int64_t *number, struct error *error) {
    struct thread *thread = find_thread(
        run, where, is_executing, arena_format(run->arena, "is not at a step \"%s\"", where.task), error);
    if (thread)
        *number = thread->activation->number;
    return thread;
}

/* The id of a foreach means one of its passes, and that of an inline subflow its inside. */
static bool has_variables_of(const struct thread *thread, const char *id) {
    const struct activation *own = thread->activation;
    bool has_own_frame =
        thread->parent && thread->frame != thread->parent->thread->frame && !thread->frame->is_overlay;
    if (!id)
        return thread_is_pass(thread);
    if (has_own_frame && is_at(thread_parent(thread), id))
        return true;
    return is_at(thread, id) && !(own && own->first_child && own->first_child->frame != thread->frame &&
                                  !own->first_child->frame->is_overlay);
}

static struct frame *frame_at(struct run *run, struct whereabouts where, struct error *error) {
    if (!where.task && !where.pass)
        return &run->frame;
    const char *what = where.task ? arena_format(run->arena, "is not at a step \"%s\"", where.task)
                                  : "has nothing under way";
    struct thread *thread = find_thread(run, where, has_variables_of, what, error);
    return thread ? thread->frame : NULL;
}

json_t *run_variables_at(struct run *run, struct whereabouts where, struct error *error) {
    struct frame *frame = frame_at(run, where, error);
    return frame ? frame_values(run, frame) : NULL;
}

json_t *run_variable_seen_by(struct run *run, struct address task, const char *name) {
    const struct activation *activation = activation_find(run, task);
    return activation ? frame_value(run, activation->thread->frame, name) : NULL;
}

static bool change_variable(struct run *run, struct frame *frame, const char *name, json_t *value,
                            struct error *error) {
    struct variable *old = json_is_object(value) ? frame_find(frame, name) : NULL;
    if (!json_is_null(value))
        return variable_set(run, frame, name,
                            value_merge(run->arena, old ? variable_value(run, old) : NULL, value), error);
    variable_clear(run, frame, name);
    note_change(run, name, value, 0);
    return true;
}

/* An undo that has failed would otherwise go on seeing the old value, whatever the operator has put right. */
static bool change_variables(struct run *run, struct frame *frame, json_t *patch, struct error *error) {
    struct frame *failed =
        run->facts.status == RUN_FAILED && run->cursor && frame == &run->frame ? run->cursor->frame : NULL;
    const char *name;
    json_t *value;
    json_object_foreach(patch, name, value) {
        if (!change_variable(run, frame, name, value, error))
            return false;
        struct variable *now = frame_find(frame, name);
        for (struct frame *each = failed; each && now; each = each->outer)
            if (each->is_overlay && map_get(&each->variables, name) &&
                !variable_define(run, each, name, variable_value(run, now), error))
                return false;
    }
    return true;
}

struct basis {
    struct activation *block;
    json_t *before, *after;
};

/* Outer blocks come first, since what an inner one goes through may be an item of theirs. */
static bool try_rebasing(struct basis *bases, size_t count, struct error *error) {
    for (struct basis *each = bases; each < bases + count; each++) {
        struct activation *block = each->block;
        each->after = block->methods->basis(block);
        each->after = each->after && !json_equal(each->before, each->after) ? each->after : NULL;
        const char *obstacle =
            each->after ? block->methods->rebase(block, each->before, each->after, true) : NULL;
        if (obstacle)
            return error_set(error, ERROR_INVALID, "%s \"%s\" %s", step_type_name(block->step),
                             block->step->id, obstacle);
    }
    return true;
}

bool run_patch(struct run *run, struct whereabouts where, json_t *patch, struct error *error) {
    if (run_status_is_final(run->facts.status))
        return run_refuse(run, "the variables of a run that has ended cannot be changed", error);
    struct frame *frame = frame_at(run, where, error);
    if (!frame)
        return false;
    struct threads all = threads_load_all(run);
    struct basis *bases = ARENA_ARRAY(run->arena, struct basis, all.count);
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        struct activation *block = all.items[i]->activation;
        json_t *before = block && block->methods->basis && !thread_is_doomed(block->thread)
                             ? block->methods->basis(block)
                             : NULL;
        if (before)
            bases[count++] = (struct basis){block, before};
    }
    if (!change_variables(run, frame, patch, error) || !try_rebasing(bases, count, error)) {
        variables_revert(run);
        notes_forget_changes(run);
        return false;
    }
    for (struct basis *each = bases; each < bases + count; each++)
        if (each->after)
            each->block->methods->rebase(each->block, each->before, each->after, false);
    variables_keep(run);
    note_run(run, HISTORY_RUN_UPDATED,
             frame == &run->frame ? NULL
                                  : arena_format(run->arena, "at %s%s", where.task ? where.task : "pass ",
                                                 where.pass ? pass_text(run, where) : ""));
    run_deliver(run, (struct command){COMMAND_BROADCAST, .at_ms = run->world->now_ms, .event = "update",
                                      .by = run->history.actor});
    return true;
}

static void move_timer(struct activation *task, int64_t due_ms) {
    struct run *run = task->thread->run;
    struct address address = activation_address(task);
    task->until_ms = due_ms;
    if (!task->is_delayed && task->step->type->handlers->on_timer_moved)
        task->step->type->handlers->on_timer_moved(task);
    else
        run_request(run, (struct request){REQUEST_MOVE_DEADLINE, address, .timer = {due_ms}});
    note_step(task, (struct history_entry){HISTORY_WAITING, .message = "an operator has moved its timer",
                                           .until_ms = due_ms});
    if (task->until_ms > run->world->now_ms)
        return;
    run_request(run, (struct request){REQUEST_DROP_TIMER, address});
    task->stored_until_ms = task->until_ms;
    run_deliver(run, (struct command){COMMAND_TIMER, address, task->step->id, task->until_ms,
                                      .by = run->history.actor});
}

bool run_wake(struct run *run, struct whereabouts where, int64_t due_ms, struct error *error) {
    struct threads all = threads_load_all(run), chosen = {0};
    struct map timed = {.arena = run->arena};
    struct buffer names = {.arena = run->arena};
    const char *pass = pass_text(run, where);
    for (size_t i = 0; i < all.count; i++) {
        struct activation *task = all.items[i]->activation;
        if (!task || task->until_ms == TIME_NEVER || task->is_cancelled || !is_in(task->thread, pass))
            continue;
        if (!map_get(&timed, task->step->id))
            buffer_format(&names, "%s%s", names.length ? ", " : "", task->step->id);
        map_put(&timed, task->step->id, task);
        if (!where.task || text_equal(where.task, task->step->id))
            *ARENA_PUSH(run->arena, chosen.items, chosen.count) = task->thread;
    }
    if (timed.count == 0)
        return error_set(error, ERROR_INVALID, "run %s is %s, and has no task with a timer%s%s",
                         run->facts.id, run_status_name(run_facts(run)->status), pass ? " in pass " : "",
                         pass ? pass : "");
    if (chosen.count == 0 || (!where.task && timed.count > 1))
        return error_set(error, ERROR_INVALID, "name a task of run %s that has a timer: %s", run->facts.id,
                         buffer_text(&names));
    bool reprieves = false;
    for (size_t i = 0; i < chosen.count; i++) {
        struct activation *task = chosen.items[i]->activation;
        reprieves |= due_ms > task->until_ms && due_ms > run->world->now_ms;
        move_timer(task, MAX_OF(due_ms, run->world->now_ms));
    }
    if (reprieves && run->facts.status != RUN_FAILED)
        run_request(run, (struct request){REQUEST_RESUME_WAITS});
    return true;
}

/* The cursor cannot be called away from another part of the tree, as nothing would bring it back. */
static bool may_redirect(struct thread *thread, struct error *error) {
    struct run *run = thread->run;
    if (run->cursor && !is_inside(run->cursor, thread))
        return run_refuse(run,
                          run->facts.status == RUN_FAILED
                              ? arena_format(run->arena, "first retry or skip \"%s\", where it has failed",
                                             run->failed_task)
                          : run->facts.status == RUN_PAUSED
                              ? "it is in the middle of another step, so resume it first"
                              : "it is at work on another step, so try again in a moment",
                          error);
    return true;
}

static bool may_move(struct run *run, struct error *error) {
    return (run->root && !run->sealed) || run_refuse(run, "it has no step under way", error);
}

/* A clean-up that has failed inside the thread keeps the cursor, and must be got through first. */
static void redirect(struct thread *thread, const struct step *to) {
    struct run *run = thread->run;
    thread_doom_from_outside(thread, FATE_JUMP);
    thread->destination = to;
    if (run->facts.status == RUN_FAILED && run->cursor != thread)
        run_try_again(run);
    run_recover(run);
}

static bool check_result(const struct step *step, const char **result, struct error *error) {
    const struct activity_type *type = step->type;
    if (!*result || text_equal(*result, "done") ||
        (type && type->has_any_result && type->has_any_result(step)))
        return true;
    for (const char *const *known = type ? type->results : NULL; known && *known; known++) {
        if (keyword_equal(*known, *result)) {
            *result = *known;
            return true;
        }
    }
    return error_set(error, ERROR_INVALID, "the %s \"%s\" never ends with \"%s\"", step_type_name(step),
                     step->id, *result);
}

/* A step that needs an `on` for a refusal must not pass for consent just because it was skipped. */
static bool check_consent(const struct step *step, const char *result, struct error *error) {
    return result || !step->type || !step->type->refusal_result ||
           error_set(error, ERROR_INVALID, "say with which result \"%s\" is to end, such as %s or %s",
                     step->id, step->type->results[0], step->type->refusal_result);
}

static bool holds_up(const struct thread *thread, const char *id) {
    const struct activation *block = thread->activation;
    return block && block->methods->holds_up && block->methods->holds_up(block, id) &&
           !thread_is_doomed(thread);
}

/* A cursor that is inside the block comes back through it. */
static bool skip_wait(struct thread *thread, const char *id, struct error *error) {
    struct run *run = thread->run;
    if (!may_redirect(thread, error))
        return false;
    note_step(&(struct activation){.thread = thread, .step = map_get(&thread->flow->ids, id)},
              (struct history_entry){HISTORY_SKIPPED});
    thread->activation->methods->let_go(thread->activation, id);
    run->cursor = run->cursor ? run->cursor : thread;
    if (run->failed_task && text_equal(run->failed_task, id) && !run->cursor->activation)
        run_recover(run);
    return true;
}

bool run_skip(struct run *run, struct whereabouts where, const char *result, struct error *error) {
    where.task = where.task ? where.task : run->failed_task;
    if (!may_move(run, error))
        return false;
    if (!where.task)
        return run_refuse(run, "name the step to skip", error);
    const char *absence = arena_format(run->arena, "is not at a step \"%s\"", where.task);
    struct thread *thread = find_thread(run, where, is_at, absence, error);
    bool may_be_held_up = thread ? thread->step->key && !thread->step->type : error->kind == ERROR_MISSING;
    struct thread *holder = may_be_held_up ? find_thread(run, where, holds_up, absence, error) : NULL;
    if (holder)
        return skip_wait(holder, where.task, error);
    if (!thread || !may_redirect(thread, error) || !check_result(thread->step, &result, error) ||
        !check_consent(thread->step, result, error))
        return false;
    const struct step *step = thread->step;
    if (step->chooses_way)
        return error_set(error, ERROR_INVALID,
                         "\"%s\" chooses the way on; jump to the step that is to follow", step->id);
    struct activation *activation = thread->activation;
    bool is_awaited = activation && activation->shelters && activation->live_count == 0;
    if (thread_is_doomed(thread) && !is_awaited)
        return run_refuse(run, arena_format(run->arena, "\"%s\" is being cut short already", step->id),
                          error);
    note_step(&(struct activation){.thread = thread, .step = step},
              (struct history_entry){HISTORY_SKIPPED, .result = result});
    if (activation && activation->live_count == 0)
        task_give_way(activation);
    const struct step_list *on = step->type ? step_route(step, result ? result : "done") : NULL;
    if (is_awaited)
        run->cursor = thread;
    else
        redirect(thread, on && on->first ? on->first : step->after);
    return true;
}

static const struct step *entry_of(const struct flow *flow, const char *id) {
    const struct step *step = map_get(&flow->ids, id);
    return step && step->entry ? step->entry : step;
}

/* The thread goes through the list that has the step, be it by way of an `on` or a catch. */
static bool leads_to(const struct thread *thread, const char *id) {
    const struct step *step = entry_of(thread->flow, id), *own = thread->step;
    if (!step || !own || thread_is_doomed(thread))
        return false;
    return step_thread_list(step) == step_thread_list(own) ||
           (own == thread->flow->compensation && step->is_in_on_cancel && !step_thread_list(step)->owner);
}

/* Says why there is no thread to move. */
static bool explain_no_way(struct run *run, const char *id, struct error *error) {
    const struct flow *flow = run->root->flow;
    const struct step *step = entry_of(flow, id);
    struct suggestion near = {.typed = id};
    for (size_t i = 0; !step && i < flow->step_count; i++)
        suggest_consider(&near, flow->steps[i]->id);
    if (!step)
        return error_set(error, ERROR_MISSING, "the flow %s has no step \"%s\"%s", flow->name, id,
                         suggest_phrase(run->arena, &near));
    const struct step *owner = step_thread_list(step)->owner;
    if (!owner)
        return run_refuse(run,
                          run->is_cancelling
                              ? "as it is being cancelled, it can only jump within its on-cancel"
                          : step->is_in_on_cancel ? "only a cancel leads to its on-cancel"
                                                  : "it is on its way elsewhere already",
                          error);
    return error_set(error, ERROR_INVALID,
                     "\"%s\" is in a part of the %s \"%s\" that is not under way; jump to that step instead",
                     id, step_type_name(owner), owner->id);
}

bool run_jump(struct run *run, struct whereabouts to, struct error *error) {
    if (!may_move(run, error))
        return false;
    struct thread *thread =
        find_thread(run, to, leads_to, arena_format(run->arena, "cannot get to \"%s\"", to.task), error);
    if (!thread)
        return error->kind == ERROR_MISSING && !to.pass ? explain_no_way(run, to.task, error) : false;
    if (!may_redirect(thread, error))
        return false;
    const struct step *step = map_get(&thread->flow->ids, to.task);
    note_step(&(struct activation){.thread = thread, .step = step}, (struct history_entry){HISTORY_JUMPED});
    redirect(thread, entry_of(thread->flow, to.task));
    return true;
}
