/* Runs the undos that have been noted around it, one at a time. core/undos.c keeps them. */
#include "steps/compensate.h"

#include "steps/registry.h"

static const struct param_spec attributes[] = {ID_ATTRIBUTE, DESCRIPTION_ATTRIBUTE};

struct step *compensation_new(struct reading *r, const char *id, struct step *owner) {
    struct step *step = ARENA_NEW(r->arena, struct step);
    struct step_list *list = ARENA_NEW(r->arena, struct step_list);
    *list = (struct step_list){step, step, owner, .is_thread = owner != NULL};
    *step = (struct step){&compensate_kind, id, .flow = r->flow, .list = list,
                          .is_in_on_cancel = !owner || owner->is_in_on_cancel};
    map_put(&r->flow->ids, id, step);
    return step;
}

/* Even a flow without undos needs one, since an inline subflow may hand it some. */
static void complete_flow(struct reading *r) {
    struct step *step = compensation_new(r, "#compensate", NULL);
    step->after = r->flow->on_cancel ? r->flow->on_cancel->first : NULL;
    r->flow->compensation = step;
}

static void check_place(struct reading *r, struct step *step) {
    if (step_undone(step))
        report_error(r->found, step->position, "bad-undo",
                     "an undo is never undone, so a <compensate/> in it would have nothing to do; remove it");
}

static void begin(struct thread *thread) {
    block_begin(thread);
}

static void advance(struct activation *block) {
    if (block->live_count > 0)
        thread_yield(block->thread);
    else if (undos_around(block->thread)->number)
        undo_begin(block, undos_around(block->thread));
    else
        block_finish(block);
}

void compensate_adopt(struct activation *block, struct thread *undo) {
    (void)block;
    undo->frame = frame_new(undo->run, NULL);
    undo->is_flow_root = true;
}

void compensate_child_ended(struct activation *block, struct thread *undo) {
    (void)block;
    thread_remove(undo);
}

static const struct step_methods methods = {COMPENSATING_METHODS, .begin = begin, .advance = advance};

const struct step_kind compensate_kind = {
    .element = {"compensate", "Undoes the finished steps of its scope or flow, newest first.",
                PARAM_LIST_OF(attributes)},
    .methods = &methods,
    .link = check_place,
    .complete_flow = complete_flow,
    .falls_through = step_always,
};
