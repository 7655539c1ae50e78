/* Finds tasks that would park where a caller is kept waiting: in an inline subflow, or before a synchronous
 * webhook has its answer. */
#include "model/reading.h"
#include "model/walk.h"

enum { PATH_SHOWN_MAX = 8 };

/* A flow that is run inline, and how it came to that. */
struct callee {
    const struct flow *flow;
    const struct step *caller;
    size_t outer;
};

static bool is_sound_task(const struct step *step) {
    return step->type && !step->is_flawed;
}

static bool parks(const struct step *step) {
    return is_sound_task(step) && !step->is_aside && step->type->parks && step->type->parks(step);
}

static bool answers(const struct step *step) {
    return is_sound_task(step) && step->type->answers_webhook;
}

static const struct flow *inline_flow(const struct catalogue *catalogue, const struct step *step) {
    const char *name = is_sound_task(step) && step->type->inline_flow ? step->type->inline_flow(step) : NULL;
    const struct definition *definition = name ? catalogue_find(catalogue, DEFINITION_FLOW, name) : NULL;
    return definition ? definition->meaning : NULL;
}

struct search {
    struct arena *arena;
    struct callee *callees; /* the nearest first */
    size_t count;
    size_t found_in;
};

/* Looks for a step in all that `caller` runs inline, at any depth. */
static const struct step *search_inside(struct search *search, const struct step *caller,
                                        bool (*is_wanted)(const struct step *)) {
    struct map seen = {.arena = search->arena};
    const struct flow *first = inline_flow(caller->flow->checked_in, caller);
    if (first)
        *ARENA_PUSH(search->arena, search->callees, search->count) = (struct callee){first, caller};
    for (search->found_in = 0; search->found_in < search->count; search->found_in++) {
        const struct flow *flow = search->callees[search->found_in].flow;
        for (size_t i = 0; i < flow->step_count; i++) {
            const struct step *step = flow->steps[i];
            const struct flow *inner =
                step->is_in_on_cancel ? NULL : inline_flow(caller->flow->checked_in, step);
            if (!step->is_in_on_cancel && is_wanted(step))
                return step;
            if (inner && !map_get(&seen, inner->name)) {
                map_put(&seen, inner->name, search);
                *ARENA_PUSH(search->arena, search->callees, search->count) =
                    (struct callee){inner, step, search->found_in};
            }
        }
    }
    return NULL;
}

static void check_subflow(struct reading *r, const struct step *caller) {
    struct search search = {r->arena};
    const struct step *parking = search_inside(&search, caller, parks);
    if (!parking)
        return;
    const char *path = arena_format(r->arena, "%s/%s", parking->flow->name, parking->id);
    for (size_t i = search.found_in, shown = 0;; i = search.callees[i].outer, shown++) {
        const struct step *step = search.callees[i].caller;
        if (i == 0 || shown < PATH_SHOWN_MAX)
            path = arena_format(r->arena, "%s/%s → %s", step->flow->name, step->id, path);
        if (i == 0)
            break;
    }
    report_error(r->found, caller->position, "wait-in-subflow",
                 "an inline subflow may not park, but the %s task at the end of %s would; give \"%s\" "
                 "<mode>child</mode>",
                 parking->type->name, path, caller->id);
}

/* Whether a subflow answers on every path is left to the run. */
static bool may_answer(const struct step *step, void *arena) {
    return answers(step) || search_inside(&(struct search){arena}, step, answers);
}

static void check_before_answer(struct reading *r, const struct flow *flow) {
    struct walk walk = {.arena = r->arena, .stops_at = may_answer, .context = r->arena};
    walk_from(&walk, flow, flow->body.first);
    for (size_t i = 0; i < flow->step_count; i++) {
        const struct step *step = flow->steps[i], *earlier = walk.came_from[i];
        if (!walk.is_reached[i] || !parks(step))
            continue;
        const char *path = step->id;
        for (int shown = 0; earlier && shown < PATH_SHOWN_MAX;
             earlier = walk.came_from[earlier->index], shown++)
            path = arena_format(r->arena, "%s → %s",
                                earlier->id[0] == '#' ? step_type_name(earlier) : earlier->id, path);
        r->found->task = step->id;
        report_error(r->found, step->position, "wait-in-sync-webhook",
                     "the webhook's caller would be kept waiting while the run parks, on the path %s → %s; "
                     "put a respond task "
                     "before \"%s\" on that path, or make the trigger's mode async",
                     earlier ? "…" : "trigger", path, step->id);
    }
}

void parking_check(struct reading *r, const struct flow *flow) {
    for (size_t i = 0; i < flow->step_count; i++) {
        r->found->task = flow->steps[i]->id;
        check_subflow(r, flow->steps[i]);
    }
    for (const struct trigger *trigger = flow->triggers; trigger; trigger = trigger->next)
        if (trigger->type->awaits_answer && trigger->type->awaits_answer(trigger))
            check_before_answer(r, flow);
}
