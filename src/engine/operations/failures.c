/* Failed runs, in groups by flow, step and cause. */
#include "engine/operations.h"

#include "base/emit.h"
#include "engine/batch.h"
#include "engine/ids.h"
#include "engine/indexes.h"
#include "engine/live.h"
#include "engine/operations/page.h"
#include "engine/portions.h"
#include "engine/turn.h"

/* Causes are cut from messages, and so there can be as many as runs. */
enum { GROUPS_MAX = 2000 };

enum { FLOW = PAGE_PARAM_COUNT, TASK, COUNT_LIMIT };

static const struct param_spec params[] = {
    PAGE_PARAMS,
    [FLOW] = {"flow", PARAM_NAME, "Only failures in this flow."},
    [TASK] = {"task", PARAM_NAME, "Only failures at this step."},
    [COUNT_LIMIT] = COUNT_LIMIT_PARAM,
};

struct group {
    const char *mark;
    const struct survey_mark_op *survey;
};

struct listing {
    struct page *page;
    struct {
        struct group *items;
        size_t count;
    } groups;
    size_t index;
};

static void on_surveyed(struct turn *turn, struct survey_mark_op *op, void *context) {
    struct listing *listing = context;
    if (op->count > 0)
        *ARENA_PUSH(turn->arena, listing->groups.items, listing->groups.count) =
            (struct group){op->in.mark, op};
}

static int largest_first(const void *a, const void *b) {
    const struct group *first = a, *second = b;
    if (first->survey->count != second->survey->count)
        return first->survey->count > second->survey->count ? -1 : 1;
    return strcmp(first->mark, second->mark);
}

static void list_next(struct turn *turn, struct listing *listing);

static void on_newest_run(struct turn *turn, struct live *live, void *context) {
    struct listing *listing = context;
    const struct group *group = &listing->groups.items[listing->index];
    struct mark mark = mark_read(turn->arena, group->mark);
    struct buffer *out = listing->page->out;
    emit_object(out, NULL);
    emit_text(out, "flow", mark.flow);
    emit_text(out, "task", *mark.name ? mark.name : NULL);
    emit_text(out, "cause", mark.detail);
    emit_count(out, group->survey->count, call_integer(listing->page->call, COUNT_LIMIT));
    emit_time(out, "first_at", time_clamp(group->survey->first_ms));
    emit_time(out, "last_at", time_clamp(group->survey->last_ms));
    emit_text(out, "run", id_text(turn, live->number, live->row.label));
    emit_text(out, "message", live_run(turn, live) ? run_failure(live->run) : live->row.damage);
    emit_object_end(out);
    list_next(turn, listing);
}

static void list_next(struct turn *turn, struct listing *listing) {
    if (listing->page->count > 0 && !turn->calls->next && turn_is_heavy(turn))
        listing->page->limit = listing->page->count;
    if (page_next_index(listing->page, listing->groups.count, &listing->index))
        live_visit(turn, listing->groups.items[listing->index].survey->newest_run, on_newest_run, listing);
    else
        page_end(listing->page);
}

static void on_last_surveyed(struct turn *turn, struct survey_mark_op *op, void *context) {
    struct listing *listing = context;
    on_surveyed(turn, op, listing);
    ROWS_SORT(listing->groups, largest_first);
    list_next(turn, listing);
}

static void list(struct turn *turn, struct call *call) {
    struct listing *listing = ARENA_NEW(turn->arena, struct listing);
    if (!(listing->page = page_begin(turn, call, 1)))
        return;
    const json_t *marks =
        marks_in_use(turn, flows_asked_for(turn, call, call_text(call, FLOW)),
                     (struct mark){MARK_FAILURE, NULL, call_text(call, TASK)}, GROUPS_MAX + 1);
    size_t count = MIN_OF(json_array_size(marks), (size_t)GROUPS_MAX);
    page_count(listing->page, (int64_t)json_array_size(marks), GROUPS_MAX);
    for (size_t i = 0; i < count; i++)
        TURN_QUEUE_THEN(turn, survey_mark, i + 1 < count ? on_surveyed : on_last_surveyed, listing,
                        .mark = json_string_value(json_array_get(marks, i)),
                        .limit = call_integer(call, COUNT_LIMIT) + 1);
    if (count == 0)
        page_end(listing->page);
}

const struct operation list_failures_operation = {
    "Groups the failed runs by flow, step and cause, the largest first.", ACCESS_READ, list,
    PARAM_LIST_OF(params), .limits = LIMITS_CHECKED};
