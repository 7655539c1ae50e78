/* Checks that look at a flow as a whole. They run at deployment only, so a stored flow keeps loading
 * when a later version has stricter ones. */
#include "model/reading.h"
#include "model/walk.h"

static void check_reachability(struct reading *r, const struct flow *flow) {
    struct walk walk = {.arena = r->arena};
    walk_from(&walk, flow, flow->body.first);
    if (flow->on_cancel)
        walk_from(&walk, flow, flow->on_cancel->first);
    for (size_t i = 0; i < flow->step_count; i++) {
        const struct step *step = flow->steps[i];
        r->found->task = step->id;
        if (!walk.is_reached[i] && step->previous && walk.is_reached[step->previous->index])
            report_warning(r->found, step->position, "unreachable",
                           "this step can never run, because the flow does not get past the %s in line %d; "
                           "remove it or move it up",
                           step_type_name(step->previous), step->previous->position.line);
    }
}

static void check_task(struct reading *r, const struct step *step) {
    if (step->type->check)
        step->type->check(step, r->found);
    if (step->is_in_on_cancel && step->type->parks && step->type->parks(step))
        report_error(r->found, step->position, "wait-in-on-cancel",
                     "\"%s\" would park the run, which <on-cancel> may not do; start a detached subflow or "
                     "fire a signal instead",
                     step->id);
}

void flow_check(struct reading *r, const void *definition) {
    const struct flow *flow = definition;
    for (size_t i = 0; i < flow->step_count; i++) {
        const struct step *step = flow->steps[i];
        r->found->task = step->id;
        if (step->kind == STEP_TASK && !step->is_flawed)
            check_task(r, step);
    }
    check_reachability(r, flow);
    r->found->task = NULL;
}
