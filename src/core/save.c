/* Writes a run's state. load.c reads it, and docs/format.md describes it. */
#include "core/step.h"

#include "base/emit.h"

#include "base/text.h"

#include <assert.h>

static void save_pass(struct thread *pass);

/* "v" has every name, to keep their order; "w" says which are elsewhere. */
void frame_save(struct run *run, const struct frame *frame, struct buffer *out) {
    const struct map *all = &frame->variables;
    bool has_others = false;
    emit_object(out, "v");
    for (size_t i = 0; i < all->count; i++) {
        struct variable *variable = all->entries[i].value;
        if (!variable)
            continue;
        variable_store(run, variable);
        has_others |= variable->part || variable->is_cleared;
        emit_value(out, variable->name, variable_inline_value(run, variable));
    }
    emit_object_end(out);
    if (!has_others)
        return;
    emit_object(out, "w");
    for (size_t i = 0; i < all->count; i++) {
        const struct variable *variable = all->entries[i].value;
        if (variable && (variable->part || variable->is_cleared))
            variable_emit_place(variable, out);
    }
    emit_object_end(out);
}

static void save_timer(struct activation *task) {
    if (task->until_ms == task->stored_until_ms)
        return;
    run_request(task->thread->run,
                (struct request){task->until_ms == TIME_NEVER ? REQUEST_DROP_TIMER : REQUEST_PUT_TIMER,
                                 activation_address(task), task->step->id,
                                 .timer = {task->until_ms, task->is_parked}});
    task->stored_until_ms = task->until_ms;
}

static void save_activation(struct activation *activation, struct buffer *out) {
    emit_object(out, "a");
    emit_integer(out, "n", activation->number);
    if (!activation->thread->parent || activation->began_ms != activation->thread->parent->began_ms)
        emit_integer(out, "t", activation->began_ms);
    emit_integer_if_set(out, "o", activation->origin == activation->number ? 0 : activation->origin);
    emit_integer_if_set(out, "r", activation->attempt - 1);
    emit_text_if_set(out, "d", activation->description);
    emit_text_if_set(out, "e", activation->failure.message);
    emit_text_if_set(out, "q", activation->failure.code);
    emit_integer_if_set(out, "f",
                        activation->is_parked | activation->is_busy << 1 | activation->has_waited << 2 |
                            activation->is_delayed << 3 | activation->is_cancelled << 4 |
                            activation->shelters << 5 | activation->gives_way << 6 |
                            activation->is_caught << 7);
    if (activation->until_ms != TIME_NEVER)
        emit_integer(out, "u", activation->until_ms);
    save_timer(activation);
    warning_save(activation->thread->run, activation, out);
    emit_integer_if_set(out, "y", activation->spawned_count);
    emit_integer_if_set(out, "z", activation->live_count);
    emit_integer_if_set(out, "s", activation->stalled_count);
    undo_link_emit(activation->undos, "k", out);
    if (activation->methods->save)
        activation->methods->save(activation, out);
    if (activation->passes && !activation->passes->is_stored) {
        activation->passes->is_stored = true;
        activation->passes->loaded_below = activation->spawned_count;
    }
    emit_object_end(out);
}

/* Threads are a flat list, parents first, so that their nesting does not count against that of JSON. */
static void save_threads(struct thread *thread, struct buffer *out) {
    struct activation *activation = thread->activation;
    emit_object(out, NULL);
    emit_integer_if_set(out, "p", thread->parent ? thread->parent->number : 0);
    emit_integer_if_set(out, "i", thread->index);
    emit_text_if_set(out, "s", step_key(thread->step));
    emit_integer_if_set(out, "f", thread->fate);
    emit_text_if_set(out, "g", step_key(thread->destination));
    bool has_frame = thread->parent && thread->frame != thread->parent->thread->frame;
    emit_integer_if_set(
        out, "x", thread->is_armed | thread->is_stalled << 1 | (has_frame && thread->frame->is_overlay) << 2);
    if (thread->undone_passes)
        emit_value(out, "q", thread->undone_passes);
    if (thread->parent && thread->is_flow_root)
        emit_text(out, "l", thread->flow->name);
    emit_integer_if_set(out, "k", thread->steps_since_wait);
    emit_integer_if_set(out, "o", thread->origin);
    emit_integer_if_set(out, "h", thread->chain);
    emit_flag_if_set(out, "c", thread == thread->run->cursor);
    if (has_frame)
        frame_save(thread->run, thread->frame, out);
    if (activation)
        save_activation(activation, out);
    emit_object_end(out);
    for (struct thread *child = activation ? activation->first_child : NULL; child; child = child->next) {
        if (activation->passes)
            save_pass(child);
        else
            save_threads(child, out);
    }
}

static void save_pass(struct thread *pass) {
    struct buffer out = {.arena = pass->run->arena};
    emit_object(&out, NULL);
    emit_integer(&out, "z", STATE_VERSION);
    emit_integer_if_set(&out, "p", pass->parent->thread->part);
    emit_list(&out, "t");
    save_threads(pass, &out);
    emit_list_end(&out);
    emit_object_end(&out);
    if (!pass->stored_text || !text_equal(pass->stored_text, buffer_text(&out)))
        run_put_part(pass->run, pass->part, buffer_text(&out));
    map_put_number(&pass->run->passes_seen, pass->part, pass);
}

/* A sealed run would come straight back. */
static void save_continuation(struct run *run) {
    if (run_has_work(run) == run->has_continuation)
        return;
    run->has_continuation = !run->has_continuation;
    run_request(run, (struct request){run->has_continuation ? REQUEST_PUT_TIMER : REQUEST_DROP_TIMER,
                                      .timer = {run->world->now_ms + (run->sealed ? MINUTE_MS : 0)}});
}

static void save_failure(const struct run *run, struct buffer *out) {
    emit_text_if_set(out, "s", run->failed_task);
    emit_text_if_set(out, "e", run->failure.message);
    emit_text_if_set(out, "i", run->failure.code);
    if (run->failed_pass)
        emit_json(out, "p", run->failed_pass);
    if (json_array_size(run->missing_locks) > 0)
        emit_value(out, "j", run->missing_locks);
    emit_integer_if_set(out, "J", run->awaited_lock_count);
}

static void save_unfinished(struct run *run, struct buffer *out) {
    if (run->holder)
        command_encode(
            &(struct command){COMMAND_REPLY, activation_address(run->holder), .data = run->held_reply}, "g",
            out);
    if (run->delivery) {
        command_encode(&run->delivery->command, "l", out);
        emit_integer(out, "m", run->delivery->newest);
        emit_value(out, "o", run->delivery->place);
    }
}

const char *run_save(struct run *run) {
    assert((!run->holder || run->is_held_by_effect) && !run->changes);
    struct buffer out = {.arena = run->arena};
    save_continuation(run);
    queue_save(run);
    notes_save(run);
    emit_object(&out, NULL);
    emit_integer(&out, "z", STATE_VERSION);
    frame_save(run, &run->frame, &out);
    emit_integer(&out, "h", run->history.length);
    emit_text_if_set(&out, "T", run->trace.parent);
    emit_text_if_set(&out, "U", run->trace.state);
    if (run->root) {
        emit_list(&out, "t");
        save_threads(run->root, &out);
        emit_list_end(&out);
    }
    if (!run_status_is_final(run->facts.status)) {
        if (run->hidden.variables.count > 0) {
            emit_object(&out, "y");
            frame_save(run, &run->hidden, &out);
            emit_object_end(&out);
        }
        /* Saving a frame may take numbers for parts, so all frames come before this. */
        emit_integer(&out, "n", run->last_number);
        emit_integer_if_set(&out, "b", run->variable_bytes);
        emit_integer_if_set(&out, "a", run->variable_memory_bytes);
        if (json_object_size(run->loans) > 0)
            emit_value(&out, "O", run->loans);
        emit_integer_if_set(&out, "u", run->busy_count);
        emit_integer_if_set(&out, "c", run->cursor ? run->cursor->part : 0);
        emit_integer_if_set(&out, "f",
                            run->is_cancelling | run->has_receipts << 1 | run->has_continuation << 2 |
                                run->owes_answer << 3 | run->has_waited << 4 | run->has_clean_up << 5 |
                                run->is_forced << 6 | run->has_locks << 7 | run->has_locks_to_ask << 8);
        emit_text_if_set(&out, "B", run->cancelled_by);
        emit_integer_if_set(&out, "d", run->depth);
        emit_integer_if_set(&out, "q", run->queue.head);
        emit_integer_if_set(&out, "r", run->queue.tail);
        emit_integer_if_set(&out, "R", run->queue.review_place);
        save_failure(run, &out);
        places_save(run, &out);
        warning_save(run, NULL, &out);
        emit_integer_if_set(&out, "x", run->undo_count);
        undo_link_emit(run->undos, "k", &out);
        undos_save(run);
        save_unfinished(run, &out);
        sealed_save(run, &out);
    }
    emit_object_end(&out);
    return buffer_text(&out);
}
