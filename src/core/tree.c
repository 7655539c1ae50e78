/* Adds threads and activations to a run's tree, finds them, and removes them with what they own. */
#include "core/step.h"

#include "base/emit.h"

#include <assert.h>

bool thread_is_pass(const struct thread *thread) {
    return thread->parent && thread->parent->passes;
}

struct thread *thread_parent(const struct thread *thread) {
    return thread->parent ? thread->parent->thread : NULL;
}

struct thread *thread_flow_root(struct thread *thread) {
    while (!thread->is_flow_root)
        thread = thread_parent(thread);
    return thread;
}

struct thread *thread_new(struct run *run, struct activation *parent, int64_t index) {
    struct thread *thread = ARENA_NEW(run->arena, struct thread);
    *thread = (struct thread){
        .run = run, .parent = parent, .index = index, .frame = &run->frame, .is_flow_root = !parent};
    if (!parent)
        return thread;
    thread->flow = parent->thread->flow;
    thread->part = parent->thread->part;
    thread->chain = parent->thread->chain;
    thread->frame = parent->thread->frame;
    thread->is_in_pass = parent->passes || parent->thread->is_in_pass;
    if (parent->passes)
        thread->part = parent->passes->base + index;
    if (parent->methods->adopt)
        parent->methods->adopt(parent, thread);
    thread->previous = parent->last_child;
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = thread;
    parent->last_child = thread;
    return thread;
}

void thread_remove(struct thread *thread) {
    struct activation *parent = thread->parent;
    assert(parent && !thread->activation && !thread->is_stalled);
    if (thread->frame != parent->thread->frame)
        frame_drop(thread->run, thread->frame);
    if (thread->stored_text)
        run_drop_parts(thread->run, thread->part, thread->part);
    *(thread->previous ? &thread->previous->next : &parent->first_child) = thread->next;
    *(thread->next ? &thread->next->previous : &parent->last_child) = thread->previous;
    parent->shelters &= --parent->live_count > 0;
    if (thread->run->cursor == thread)
        thread->run->cursor = parent->thread;
}

static void add_indexes(const struct thread *thread, struct buffer *out) {
    if (!thread->is_in_pass)
        return;
    for (size_t i = 0; i < json_array_size(thread->undone_passes); i++)
        emit_value(out, NULL, json_array_get(thread->undone_passes, i));
    if (!thread->undone_passes)
        add_indexes(thread_parent(thread), out);
    if (thread_is_pass(thread))
        emit_integer(out, NULL, thread->index);
}

const char *thread_passes(const struct thread *thread) {
    if (!thread->is_in_pass)
        return NULL;
    struct buffer out = {.arena = thread->run->arena};
    emit_list(&out, NULL);
    add_indexes(thread, &out);
    emit_list_end(&out);
    return buffer_text(&out);
}

const struct activation *thread_caller(struct thread *thread) {
    const struct activation *around = thread_flow_root(thread)->parent;
    return around && !around->methods->is_atomic ? around : NULL;
}

const char *thread_inner_flow(struct thread *thread) {
    return thread_caller(thread) || thread->flow != thread->run->root->flow ? thread->flow->name : NULL;
}

void thread_overlay(struct thread *thread) {
    thread->frame = frame_new(thread->run, thread->parent->thread->frame);
    thread->frame->is_overlay = true;
}

struct activation *activation_new(struct thread *thread) {
    struct activation *activation = thread->activation = ARENA_NEW(thread->run->arena, struct activation);
    activation->thread = thread;
    activation->step = thread->step;
    activation_become(activation, thread->step->kind->methods);
    activation->number = ++thread->run->last_number;
    activation->origin = thread->origin ? thread->origin : activation->number;
    thread->origin = 0;
    activation->attempt = 1;
    activation->began_ms = thread->run->world->now_ms;
    activation->warning = warning_after(thread->run, thread->step->warn_after_ms);
    activation->until_ms = activation->stored_until_ms = TIME_NEVER;
    return activation;
}

void activation_become(struct activation *activation, const struct step_methods *methods) {
    stored_expect(activation->live_count == 0, "its branches do not add up");
    undos_hand_outward(activation);
    activation->methods = methods;
    activation->state =
        methods->state_bytes ? arena_allocate(activation->thread->run->arena, methods->state_bytes) : NULL;
    activation->spawned_count = 0;
}

void activation_set_busy(struct activation *activation, bool is_busy) {
    activation->thread->run->busy_count += is_busy - activation->is_busy;
    activation->is_busy = is_busy;
}

void activation_remove(struct activation *activation) {
    struct run *run = activation->thread->run;
    stored_expect(activation->live_count == 0, "its branches do not add up");
    if (activation->stored_until_ms != TIME_NEVER)
        run_request(run, (struct request){REQUEST_DROP_TIMER, activation_address(activation)});
    warning_drop(run, activation);
    undos_hand_outward(activation);
    if (activation->methods->drop)
        activation->methods->drop(activation);
    if (map_get_number(&run->activations, activation->number))
        map_put_number(&run->activations, activation->number, NULL);
    if (run->holder == activation)
        run->holder = NULL;
    activation_set_busy(activation, false);
    activation->thread->activation = NULL;
}

struct address activation_address(const struct activation *activation) {
    return (struct address){activation->thread->part, activation->number};
}

struct activation *activation_find(struct run *run, struct address address) {
    if (!run->root)
        return NULL;
    if (address.part && !map_get_number(&run->activations, address.activation))
        pass_load(run, address.part);
    return map_get_number(&run->activations, address.activation);
}

struct threads threads_load_all(struct run *run) {
    struct threads all = {0};
    if (run->root)
        *ARENA_PUSH(run->arena, all.items, all.count) = run->root;
    for (size_t i = 0; i < all.count; i++) {
        struct activation *activation = all.items[i]->activation;
        while (activation && block_load_more(activation))
            continue;
        for (struct thread *child = activation ? activation->first_child : NULL; child; child = child->next)
            *ARENA_PUSH(run->arena, all.items, all.count) = child;
    }
    return all;
}

bool thread_is_watching(const struct thread *thread) {
    while (thread && !thread->is_armed)
        thread = thread_parent(thread);
    return thread;
}
