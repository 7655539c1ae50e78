/* Moves a run to another release. */
#include "core/step.h"

#include "base/text.h"

struct counterpart {
    const struct flow *flow;
    const struct step *step, *destination;
    bool has_failed_inside;
};

struct migration {
    struct run *run;
    struct catalogue *catalogue;
    const json_t *map;
    struct map counterparts; /* by the thread's address */
    json_t *problems;
    struct map told;
};

static struct counterpart *counterpart_of(struct migration *m, const struct thread *thread) {
    struct counterpart *found = map_get_number(&m->counterparts, (int64_t)(intptr_t)thread);
    if (!found)
        map_put_number(&m->counterparts, (int64_t)(intptr_t)thread,
                       found = ARENA_NEW(m->run->arena, struct counterpart));
    return found;
}

static const char *new_id(const struct migration *m, const char *id) {
    return value_text_at(m->map, id) ? value_text_at(m->map, id) : id;
}

static void add_problem(struct migration *m, const char *text) {
    if (!map_get(&m->told, text))
        value_append(m->problems, value_from_text(m->run->arena, text));
    map_put(&m->told, text, m);
}

static bool object(struct migration *m, const struct thread *thread, const char *reason) {
    const char *text =
        arena_format(m->run->arena, "%s \"%s\" %s", thread->step ? step_type_name(thread->step) : "flow",
                     thread->step ? thread->step->id : thread->flow->name, reason);
    add_problem(m, text);
    return false;
}

static bool check_activation(struct migration *m, const struct thread *thread,
                             const struct counterpart *new) {
    struct activation *activation = thread->activation;
    const struct step *old = thread->step, *step = new->step;
    if (!text_equal(step_type_name(old), step_type_name(step)))
        return object(m, thread,
                      arena_format(m->run->arena, "cannot become the %s \"%s\", which is of another type",
                                   step_type_name(step), step->id));
    if (thread->fate == FATE_CATCH && !step_catch(step, activation->failure.code))
        return object(m, thread, "is on its way to its catch, which is gone");
    const char *obstacle = activation->methods->migrate(activation, step, true);
    return !obstacle || object(m, thread, obstacle);
}

/* A made-up id only says where a step stands, so it means nothing in another version. */
static const struct step *named_counterpart(const struct migration *m, const struct flow *flow,
                                            const struct flow *old, const char *id) {
    return id[0] == '#' && flow->version != old->version ? NULL : map_get(&flow->ids, new_id(m, id));
}

/* A step with a key is one of several with its id, and keeps its suffix. */
static const struct step *counterpart_by_id(const struct migration *m, const struct flow *flow,
                                            const struct step *old) {
    return map_get(&flow->ids,
                   arena_format(m->run->arena, "%s%s", new_id(m, old->id), step_key(old) + strlen(old->id)));
}

/* The steps that have no id, and are of that one's kind and in the same sort of list of the step `owner`. */
static json_t *alike_steps(struct migration *m, const struct flow *flow, const struct step *model,
                           const char *owner) {
    json_t *ids = value_new_list(m->run->arena);
    for (size_t i = 0; i < flow->step_count; i++) {
        const struct step *step = flow->steps[i];
        if (step->id[0] == '#' && step->kind == model->kind && step->list->spec == model->list->spec &&
            step->is_in_on_cancel == model->is_in_on_cancel &&
            (!owner ||
             (owner[0] == '#' ? step->list->owner->id[0] == '#' : text_equal(step->list->owner->id, owner))))
            value_append(ids, value_from_text(m->run->arena, step->id));
    }
    return ids;
}

/* For a block that has neither an id nor a thread inside to go by, such as most compensates. It keeps its
 * place among its like, unless there is no telling which of them have come or gone. */
static const struct step *unnamed_counterpart(struct migration *m, const struct flow *flow,
                                              const struct step *old) {
    if (old->index >= old->flow->step_count || old->flow->steps[old->index] != old)
        return map_get(&flow->ids, old->id); /* it is what a cancel does, and not written in the flow */
    const char *owner = old->list->owner ? old->list->owner->id : NULL;
    json_t *before = alike_steps(m, old->flow, old, owner),
           *after = alike_steps(m, flow, old, owner ? new_id(m, owner) : NULL);
    size_t place = 0;
    while (!text_equal(json_string_value(json_array_get(before, place)), old->id))
        place++;
    const char *id = json_string_value(json_array_get(after, place));
    bool is_sure = id && (json_array_size(before) == json_array_size(after) || text_equal(id, old->id));
    return is_sure ? map_get(&flow->ids, id) : NULL;
}

/* The threads inside it have been matched, and a block without an id of its own is the one around those. */
static bool match(struct migration *m, const struct thread *thread) {
    struct counterpart *new = counterpart_of(m, thread);
    const struct activation *activation = thread->activation;
    if (!(new->flow = catalogue_flow(m->catalogue, thread->flow->name)))
        return object(m, thread,
                      arena_format(m->run->arena, "has no counterpart: the flow %s has been removed",
                                   thread->flow->name));
    if (thread->destination &&
        !(new->destination = thread->destination->key
                                 ? counterpart_by_id(m, new->flow, thread->destination)
                                 : named_counterpart(m, new->flow, thread->flow, thread->destination->id)))
        return object(m, thread,
                      arena_format(m->run->arena, "is on its way to \"%s\", which has no counterpart",
                                   thread->destination->id));
    if (!thread->step)
        return true;
    const char *id = new_id(m, thread->step->id);
    const struct thread *first = activation ? activation->first_child : NULL;
    if (id[0] == '#' && new->has_failed_inside)
        return false;
    const struct step *inner = first && !first->is_flow_root ? counterpart_of(m, first)->step : NULL;
    if (id[0] != '#')
        new->step = counterpart_by_id(m, new->flow, thread->step);
    else if (inner && step_block(inner))
        new->step = step_block(inner);
    else
        new->step = unnamed_counterpart(m, new->flow, thread->step);
    if (!new->step || (id[0] == '#' && !activation && thread->flow->version != new->flow->version))
        return object(m, thread,
                      arena_format(m->run->arena, "has no counterpart: version %lld of %s has no step \"%s\"",
                                   (long long)new->flow->version, new->flow->name, id));
    return !activation || check_activation(m, thread, new);
}

static bool is_in_same_place(const struct step *step, const struct step *old) {
    return step_thread_list(step)->spec == step_thread_list(old)->spec &&
           step->is_in_on_cancel == old->is_in_on_cancel;
}

/* Whether a thread that is not a flow's own could get to `step`, be it by leaving scopes. */
static bool can_reach(struct migration *m, const struct thread *thread, const struct step *step) {
    while (!thread->is_flow_root && step_block(step) != counterpart_of(m, thread_parent(thread))->step)
        thread = thread_parent(thread);
    return !thread->is_flow_root || !step_block(step);
}

static void check_nesting(struct migration *m, const struct thread *thread) {
    const struct counterpart *new = counterpart_of(m, thread);
    const struct step *step = new->step, *destination = new->destination;
    const struct step *block = thread->is_flow_root ? NULL : counterpart_of(m, thread_parent(thread))->step;
    if (step && (block || thread->is_flow_root) &&
        (step_block(step) != block || !is_in_same_place(step, thread->step)))
        object(m, thread,
               arena_format(m->run->arena,
                            "cannot become \"%s\", which is not in the same parallel, foreach or on-cancel, "
                            "or part of a scope or undo",
                            step->id));
    if (destination && (!is_in_same_place(destination, thread->destination) ||
                        (step_block(destination) != step && !can_reach(m, thread, destination))))
        object(m, thread,
               arena_format(m->run->arena, "is on its way to \"%s\", which has moved", destination->id));
}

/* Without `is_trial`, there must be nothing in the way. */
static void move_undos(struct migration *m, bool is_trial) {
    struct run *run = m->run;
    for (size_t i = 0; i < run->loaded_undos.count; i++) {
        struct undo *undo = run->loaded_undos.entries[i].value;
        if (undo->is_taken)
            continue;
        const struct flow *flow = catalogue_flow(m->catalogue, undo->flow),
                          *old = catalogue_flow(run->catalogue, undo->flow);
        const struct step *step = flow && old ? named_counterpart(m, flow, old, undo->step) : NULL;
        if (!step || !step->undo) {
            add_problem(m, arena_format(run->arena,
                                        "\"%s\" may have to be undone, but has no counterpart with an undo",
                                        undo->step));
        } else if (!is_trial && !text_equal(undo->step, step->id)) {
            undo->step = step->id;
            undo->is_changed = true;
        }
    }
}

static void move(struct thread *thread, const struct counterpart *new) {
    struct activation *activation = thread->activation;
    struct run *run = thread->run;
    bool is_renamed = thread->step && !text_equal(thread->step->id, new->step->id);
    if (is_renamed && run->failed_task && text_equal(run->failed_task, thread->step->id))
        run->failed_task = new->step->id;
    thread->flow = new->flow;
    thread->step = new->step;
    thread->destination = new->destination;
    if (!activation)
        return;
    activation->methods->migrate(activation, new->step, false);
    activation->step = new->step;
    if (is_renamed)
        run_request(run,
                    (struct request){REQUEST_RENAME_TASK, activation_address(activation), new->step->id});
}

json_t *run_migrate(struct run *run, struct catalogue *catalogue, const json_t *map, bool is_trial) {
    struct migration m = {
        run, catalogue, map, {.arena = run->arena}, value_new_list(run->arena), {.arena = run->arena}};
    struct threads all = threads_load_all(run);
    for (size_t i = all.count; i-- > 0;) {
        if (match(&m, all.items[i]))
            continue;
        counterpart_of(&m, all.items[i])->step = NULL; /* so that what is inside gets no blame as well */
        if (all.items[i]->parent)
            counterpart_of(&m, thread_parent(all.items[i]))->has_failed_inside = true;
    }
    for (size_t i = 0; i < all.count; i++)
        check_nesting(&m, all.items[i]);
    undos_load_all(run);
    move_undos(&m, true);
    if (is_trial || json_array_size(m.problems) > 0 || !run->root)
        return m.problems;
    move_undos(&m, false);
    for (size_t i = 0; i < all.count; i++)
        move(all.items[i], counterpart_of(&m, all.items[i]));
    run->catalogue = catalogue;
    note_run(run, HISTORY_RUN_MIGRATED,
             arena_format(run->arena, "to version %lld, in release %lld", (long long)run->root->flow->version,
                          (long long)catalogue->release));
    return m.problems;
}

const char *migrates_freely(struct activation *block, const struct step *to, bool is_trial) {
    (void)block, (void)to, (void)is_trial;
    return NULL;
}
