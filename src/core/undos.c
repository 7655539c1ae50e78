/* Noted undos. Each is a part, with the variables that it is to see, and is numbered in the order of noting.
 *
 * Those of a scope, an inline subflow or the run form a leftist heap with the newest on top. So noting one
 * reads nothing, a scope hands any number outward by rewriting a few, and the order stays exact where scopes
 * have run side by side. A link's `rank` is the length of the shortest way down from there, which is always
 * to the right. */
#include "core/step.h"

#include "base/emit.h"

enum { UNDOS_PER_LOAD = 32 };

void undo_link_emit(struct undo_link link, const char *key, struct buffer *out) {
    if (!link.number)
        return;
    emit_list(out, key);
    emit_integer(out, NULL, link.number);
    emit_integer(out, NULL, link.rank);
    emit_list_end(out);
}

struct undo_link undo_link_at(const json_t *stored, const char *key, int64_t below) {
    const json_t *pair = stored_indexes(stored, key);
    struct undo_link link = {json_integer_value(json_array_get(pair, 0)),
                             json_integer_value(json_array_get(pair, 1))};
    stored_expect(link.number < below, "its undos are out of order");
    return link;
}

static void decode(struct run *run, struct part part) {
    int64_t number = part.number - UNDO_PARTS;
    if (map_get_number(&run->loaded_undos, number))
        return;
    json_t *stored = run_parse_stored(run, part.text);
    stored_check_version(stored);
    struct undo *undo = ARENA_NEW(run->arena, struct undo);
    *undo = (struct undo){number,
                          undo_link_at(stored, "a", number),
                          undo_link_at(stored, "b", number),
                          value_text_at(stored, "l"),
                          value_text_at(stored, "s"),
                          stored_count(stored, "c"),
                          stored_indexes(stored, "p"),
                          {.variables = {.arena = run->arena}},
                          .is_stored = true};
    stored_expect(undo->flow && undo->step, "an undo has no step");
    frame_load(run, &undo->pinned, stored);
    map_put_number(&run->loaded_undos, number, undo);
}

static void load_range(struct run *run, int64_t first, int64_t last) {
    struct part_list found = run_load_parts(run, UNDO_PARTS + first, UNDO_PARTS + last, last - first + 1);
    for (size_t i = 0; i < found.count; i++)
        decode(run, found.items[i]);
}

void undos_load_all(struct run *run) {
    if (run->undo_count > 0)
        load_range(run, 1, run->undo_count);
}

/* The older ones are likely to be wanted next. */
static struct undo *find(struct run *run, int64_t number) {
    if (!map_get_number(&run->loaded_undos, number))
        load_range(run, MAX_OF(number - run_parts_at_once(run, UNDOS_PER_LOAD) + 1, 1), number);
    struct undo *undo = map_get_number(&run->loaded_undos, number);
    stored_expect(undo && !undo->is_taken, "an undo is missing");
    return undo;
}

static struct undo_link merge(struct run *run, struct undo_link a, struct undo_link b) {
    if (!a.number || !b.number)
        return a.number ? a : b;
    stored_expect(a.number != b.number, "an undo is noted twice");
    struct undo *top = find(run, MAX_OF(a.number, b.number));
    struct undo_link rest = merge(run, top->right, a.number > b.number ? b : a);
    top->right = rest.rank > top->left.rank ? top->left : rest;
    top->left = rest.rank > top->left.rank ? rest : top->left;
    top->is_changed = true;
    return (struct undo_link){top->number, top->right.rank + 1};
}

struct undo_link *undos_around(struct thread *thread) {
    while (thread->parent && !thread->parent->methods->keeps_undos)
        thread = thread_parent(thread);
    return thread->parent ? &thread->parent->undos : &thread->run->undos;
}

const struct undo *undo_newest(struct run *run, struct undo_link link) {
    return find(run, link.number);
}

void undo_move_newest(struct run *run, struct undo_link *from, struct undo_link *to) {
    struct undo *undo = find(run, from->number);
    *from = merge(run, undo->left, undo->right);
    undo->left = undo->right = (struct undo_link){0};
    undo->is_taken = !to;
    undo->is_changed = true;
    if (to)
        *to = merge(run, *to, (struct undo_link){undo->number, 1});
}

void undos_move(struct run *run, struct undo_link *from, struct undo_link *to) {
    *to = merge(run, *to, *from);
    *from = (struct undo_link){0};
}

void undos_discard(struct run *run, struct undo_link *link) {
    while (link->number)
        undo_move_newest(run, link, NULL);
}

/* What an undo has done is never undone, so those of a subflow that it ran go no further. */
void undos_hand_outward(struct activation *block) {
    struct run *run = block->thread->run;
    if (block->undos.number && block->methods->is_atomic)
        undos_discard(run, &block->undos);
    if (block->undos.number)
        undos_move(run, &block->undos, undos_around(block->thread));
}

/* A large value is copied once, however many undos need it, and the copy stays until the run ends. */
static void pin(struct undo *undo, struct thread *thread, const char *name) {
    struct run *run = thread->run;
    struct variable *variable = frame_find(thread->frame, name);
    if (!variable || variable->is_cleared || map_get(&undo->pinned.variables, name))
        return;
    if (variable->bytes > INLINE_VALUE_MAX_BYTES && !variable->kept_part) {
        variable->kept_part = KEPT_PARTS + ++run->last_number;
        run_put_part(run, variable->kept_part, value_to_json(run->arena, variable_value(run, variable)));
    }
    struct variable *copy = ARENA_NEW(run->arena, struct variable);
    *copy = (struct variable){
        variable->name,      variable->value,     variable->bytes,           variable->memory_bytes,
        variable->kept_part, variable->kept_part, .length = variable->length};
    map_put(&undo->pinned.variables, name, copy);
    run->work_bytes += copy->part ? 0 : copy->bytes;
}

static void pin_all(struct undo *undo, struct thread *thread, const struct map *names) {
    for (size_t i = 0; i < names->count; i++)
        if (names->entries[i].value)
            pin(undo, thread, names->entries[i].text);
}

void undo_note(const struct activation *finished) {
    struct thread *thread = finished->thread;
    struct run *run = thread->run;
    const struct step *step = finished->step;
    if (!step->undo)
        return;
    const struct activation *caller = thread_caller(thread);
    const char *passes = thread_passes(thread);
    struct undo_link *around = undos_around(thread);
    struct undo *undo = ARENA_NEW(run->arena, struct undo);
    *undo = (struct undo){++run->undo_count,
                          *around,
                          .flow = thread->flow->name,
                          step->id,
                          caller ? caller->number : 0,
                          passes ? run_parse_stored(run, passes) : NULL,
                          {.variables = {.arena = run->arena}},
                          .is_changed = true};
    pin_all(undo, thread, &step->undo->use->reads);
    for (size_t i = 0; step->type && i < step->type->output_count; i++)
        if (task_output_name(finished, i))
            pin(undo, thread, task_output_name(finished, i));
    for (const struct frame *frame = thread->frame; frame && frame != &run->frame; frame = frame->outer)
        pin_all(undo, thread, &frame->variables);
    map_put_number(&run->loaded_undos, undo->number, undo);
    *around = (struct undo_link){undo->number, 1};
    run->has_clean_up = true;
}

/* A variable that the undo sets is shared, so that it can count or leave word. A large one that is unchanged
 * needs no second place among the run's variables. */
static void restore(struct thread *thread, const struct undo *undo, const struct variable_use *use) {
    for (size_t i = 0; i < undo->pinned.variables.count; i++) {
        const struct variable *then = undo->pinned.variables.entries[i].value,
                              *now = frame_find(thread->frame, then->name);
        bool is_shared = now && !now->is_cleared &&
                         (map_get(&use->sets, then->name) || (then->part && then->part == now->kept_part));
        if (!is_shared)
            frame_pin(thread->run, thread->frame, *then);
    }
}

void undo_begin(struct activation *block, struct undo_link *from) {
    struct run *run = block->thread->run;
    const struct undo *undo = undo_newest(run, *from);
    undo_move_newest(run, from, NULL);
    const struct flow *flow = catalogue_flow(run->catalogue, undo->flow);
    const struct step *step = flow ? map_get(&flow->ids, undo->step) : NULL;
    if (!step || !step->undo)
        run_damaged("an undo has no step");
    const struct activation *caller = thread_caller(block->thread);
    struct thread *thread = block_spawn(block, step->undo->first);
    thread->flow = flow;
    thread->undone_passes = undo->passes;
    thread->is_in_pass = json_array_size(undo->passes) > 0;
    /* The variables of an inline subflow that is over are only those that were pinned. */
    if (undo->caller == (caller ? caller->number : 0))
        thread_overlay(thread);
    restore(thread, undo, step->undo->use);
    note_step(&(struct activation){.thread = thread, .step = step}, (struct history_entry){HISTORY_UNDOING});
}

static void save(struct run *run, const struct undo *undo) {
    struct buffer out = {.arena = run->arena};
    emit_object(&out, NULL);
    emit_integer(&out, "z", STATE_VERSION);
    emit_text(&out, "l", undo->flow);
    emit_text(&out, "s", undo->step);
    emit_integer_if_set(&out, "c", undo->caller);
    if (undo->passes)
        emit_value(&out, "p", undo->passes);
    undo_link_emit(undo->left, "a", &out);
    undo_link_emit(undo->right, "b", &out);
    frame_save(run, &undo->pinned, &out);
    emit_object_end(&out);
    run_put_part(run, UNDO_PARTS + undo->number, buffer_text(&out));
}

void undos_save(struct run *run) {
    for (size_t i = 0; i < run->loaded_undos.count; i++) {
        const struct undo *undo = run->loaded_undos.entries[i].value;
        if (undo->is_taken && undo->is_stored)
            run_drop_parts(run, UNDO_PARTS + undo->number, UNDO_PARTS + undo->number);
        else if (!undo->is_taken && undo->is_changed)
            save(run, undo);
    }
}
