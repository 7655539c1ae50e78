#include "model/walk.h"

#include "base/text.h"

struct walker {
    struct walk *walk;
    const struct step **pending;
    size_t pending_count;
    size_t *open_branches; /* by step index: its branches not yet seen to end */
    struct map ended;      /* the lists seen to end */
};

static size_t list_count(const struct step *step) {
    size_t count = 0;
    for (const struct step_list *list = step->lists; list; list = list->next)
        count++;
    return count;
}

static void go_on(struct walker *w, const struct step *from, const struct step_list *list,
                  const struct step *to);

static void go_past(struct walker *w, const struct step *from, const struct step *step) {
    go_on(w, from, step->list, step->next);
}

/* Goes on at `to`, a step of `list` or NULL for its end. */
static void go_on(struct walker *w, const struct step *from, const struct step_list *list,
                  const struct step *to) {
    const struct step *owner = list->owner;
    if (to && !w->walk->is_reached[to->index]) {
        w->walk->is_reached[to->index] = true;
        w->walk->came_from[to->index] = from;
        w->pending[w->pending_count++] = to;
    }
    if (to || !owner || map_get_number(&w->ended, (int64_t)(intptr_t)list))
        return;
    map_put_number(&w->ended, (int64_t)(intptr_t)list, w);
    bool joins_all = list->is_thread && owner->kind == STEP_PARALLEL && !owner->joins_first;
    if (joins_all && w->open_branches[owner->index] == 0)
        w->open_branches[owner->index] = list_count(owner);
    if (!joins_all || --w->open_branches[owner->index] == 0)
        go_past(w, from, owner);
}

static bool falls_through(const struct step *task) {
    static const char *const plain[] = {"done", NULL};
    if (task->is_flawed)
        return true;
    if (text_equal(task->type->name, "fail") || step_route(task, "*"))
        return false;
    if (task->type->has_any_result && task->type->has_any_result(task))
        return true;
    for (const char *const *result = task->type->results ? task->type->results : plain; *result; result++)
        if (!step_route(task, *result))
            return true;
    return false;
}

static void follow(struct walker *w, const struct step *step) {
    if (step->catch)
        go_on(w, step, step->catch, step->catch->first);
    if (w->walk->stops_at && w->walk->stops_at(step, w->walk->context))
        return;
    for (const struct step_list *list = step->lists; list; list = list->next)
        go_on(w, step, list, list->first);
    if (step->target)
        go_on(w, step, step->target->list, step->target);
    else if (step->kind == STEP_TASK
                 ? falls_through(step)
                 : step->kind != STEP_END && (step->kind != STEP_PARALLEL || !step->lists))
        go_past(w, step, step);
}

void walk_from(struct walk *walk, const struct flow *flow, const struct step *start) {
    if (!walk->is_reached) {
        walk->is_reached = ARENA_ARRAY(walk->arena, bool, flow->step_count);
        walk->came_from = ARENA_ARRAY(walk->arena, const struct step *, flow->step_count);
    }
    struct walker w = {.walk = walk,
                       .pending = ARENA_ARRAY(walk->arena, const struct step *, flow->step_count),
                       .open_branches = ARENA_ARRAY(walk->arena, size_t, flow->step_count),
                       .ended = {.arena = walk->arena}};
    if (start)
        go_on(&w, NULL, start->list, start);
    for (size_t i = 0; i < w.pending_count; i++)
        follow(&w, w.pending[i]);
}
