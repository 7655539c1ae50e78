/* Asking for bulk actions, and following them. engine/bulks.c carries them out. */
#include "engine/operations.h"

#include "engine/batch.h"
#include "engine/bulks.h"
#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/operations/page.h"
#include "engine/turn.h"

enum { RUNS_MAX = 100000, SIFTED_MAX = 1000000, IDS_MAX = 1000 };

enum { ACTION, IDS, RESULT, FORCE, DRY_RUN, FILTER };

static const struct param_spec begin_params[] = {
    [ACTION] = {"action", PARAM_CHOICE, "What to do to each run.", .is_required = true,
                .choices = bulk_action_choices},
    [IDS] = {"ids", PARAM_LIST, "The runs, up to 1,000, if not all that pass the filters."},
    [RESULT] = {"result", PARAM_NAME, "For skip: the result with which the step ends."},
    [FORCE] = {"force", PARAM_BOOLEAN, "For cancel: wait for no shielded task or undo."},
    [DRY_RUN] = {"dry_run", PARAM_BOOLEAN, "Only give the total."},
    FILTER_PARAMS(FILTER),
};

/* Those that the action applies to. A skip that names no step means the one that has failed. */
static unsigned usual_statuses(const struct bulk_order *order) {
    enum { MOVING = 1 << RUN_RUNNING | 1 << RUN_WAITING, OPEN = MOVING | 1 << RUN_PAUSED | 1 << RUN_FAILED };
    static const unsigned statuses[] = {[BULK_RETRY] = 1 << RUN_FAILED,
                                        [BULK_SKIP] = OPEN,
                                        [BULK_CANCEL] = OPEN,
                                        [BULK_PAUSE] = MOVING,
                                        [BULK_RESUME] = 1 << RUN_PAUSED};
    return order->action == BULK_SKIP && !order->filter.step.name ? 1 << RUN_FAILED : statuses[order->action];
}

static json_t *filter_as_asked(struct turn *turn, const struct call *call) {
    json_t *asked = value_new_object(turn->arena);
    for (size_t i = FILTER; i < FILTER + FILTER_PARAM_COUNT; i++) {
        const struct param_spec *spec = &begin_params[i];
        if (call->arguments[i] && spec->type == PARAM_TIME)
            value_put_text(asked, spec->name, timestamp_format(call_integer(call, i)).text);
        else if (call->arguments[i] && spec->type == PARAM_DURATION)
            value_put_text(asked, spec->name,
                           arena_format(turn->arena, "%lldms", (long long)call_integer(call, i)));
        else if (call->arguments[i])
            value_put(asked, spec->name, call->arguments[i]);
    }
    return asked;
}

static bool choose_by_filter(struct turn *turn, struct call *call, struct bulk_order *order) {
    if (json_object_size(order->asked) == 0)
        return call_refuse(call, 422,
                           "say which runs are meant, by ids or by a filter such as flow or status");
    if (!order->filter.statuses)
        filter_set_statuses(&order->filter, usual_statuses(order));
    order->flows = (json_t *)order->filter.flows;
    order->runs =
        find_runs(turn, (struct quest){&order->filter, .wanted = RUNS_MAX + 1, .effort = SIFTED_MAX});
    if (order->runs.count > RUNS_MAX)
        return call_refuse(call, 422, "more than %d runs match; narrow the filter, such as by started_before",
                           RUNS_MAX);
    return !order->runs.is_cut_short ||
           call_refuse(call, 422, "there are too many runs to look through for this filter; narrow it");
}

/* Together with a filter, those of them are meant that pass it. */
static bool choose_by_ids(struct turn *turn, struct call *call, struct bulk_order *order) {
    const json_t *ids = call->arguments[IDS];
    size_t count = json_array_size(ids);
    if (count == 0 || count > IDS_MAX)
        return call_refuse(call, 422, "ids must have from 1 to %d items, not %zu", IDS_MAX, count);
    struct index_entry *entries = ARENA_ARRAY(turn->arena, struct index_entry, count);
    for (size_t i = 0; i < count; i++) {
        if (!json_is_string(json_array_get(ids, i)))
            return call_refuse(call, 422, "ids[%zu] must be text, not %s", i,
                               value_describe(turn->arena, json_array_get(ids, i)));
        entries[i].number = id_find_run(turn, json_string_value(json_array_get(ids, i)));
    }
    struct map suspects = suspects_load(turn, turn->arena, &order->filter, entries, count),
               flows = {.arena = turn->arena};
    for (size_t i = 0; i < count; i++) {
        const struct suspect *suspect = map_get_number(&suspects, entries[i].number);
        if (!suspect || !caller_may(&call->caller, VIEWERS, suspect->run->flow))
            return call_refuse(call, 404, "there is no run \"%s\"; nothing was done",
                               json_string_value(json_array_get(ids, i)));
        if (!call_check_flow(call, suspect->run->flow))
            return false;
        map_put(&flows, suspect->run->flow, call);
    }
    for (size_t i = 0; i < suspects.count; i++)
        if (filter_admits(&order->filter, suspects.entries[i].value))
            ARENA_PUSH(turn->arena, order->runs.items, order->runs.count)->number =
                suspects.entries[i].number;
    order->flows = value_new_list(turn->arena);
    for (size_t i = 0; i < flows.count; i++)
        value_append(order->flows, value_from_text(turn->arena, flows.entries[i].text));
    return true;
}

static bool read_order(struct turn *turn, struct call *call, struct bulk_order *order) {
    *order = (struct bulk_order){(enum bulk_action)call_choice(call, ACTION), call_text(call, RESULT),
                                 call_flag(call, FORCE), .asked = filter_as_asked(turn, call)};
    if (order->result && order->action != BULK_SKIP)
        return call_refuse(call, 422, "result is only for the action skip");
    if (order->forces && order->action != BULK_CANCEL)
        return call_refuse(call, 422, "force is only for the action cancel");
    const char *flow = call_text(call, FILTER + FILTER_FLOW);
    return (!flow || call_check_flow(call, flow)) && filter_read(turn, call, FILTER, &order->filter) &&
           (call->arguments[IDS] ? choose_by_ids : choose_by_filter)(turn, call, order);
}

/* A step that is reached later, or that fails later, is not the one that was meant. The bound is not read
 * from the clock, which may have been set back. */
static void hold_to_present_steps(struct turn *turn, struct filter *filter) {
    if (!filter->step.name)
        filter->step.kind = MARK_FAILURE;
    struct entries newest =
        walk_on(&(struct walk){turn, filter, INDEX_STEP, .is_descending = true}, turn->arena, 1);
    filter->at_step_by_ms = newest.count > 0 ? newest.items[0].time_ms : TIME_MIN_MS;
}

static void begin(struct turn *turn, struct call *call) {
    struct bulk_order order;
    if (call->progress.count) {
        bulk_go_on(turn, call);
        return;
    }
    if (!turn_claim(turn, call, "bulk", "action") || !read_order(turn, call, &order))
        return;
    if (call_flag(call, DRY_RUN)) {
        buffer_format(call_reply(call, 200), "{\"total\":%zu}", order.runs.count);
        return;
    }
    if (order.action == BULK_SKIP)
        hold_to_present_steps(turn, &order.filter);
    bulk_begin(turn, call, &order);
}

const struct operation begin_bulk_operation = {"Retries, skips, cancels, pauses or resumes many runs.",
                                               ACCESS_WRITE,
                                               begin,
                                               PARAM_LIST_OF(begin_params),
                                               .limits = LIMITS_CHECKED,
                                               .audit = AUDIT_BULK};

enum { ID };

static const struct param_spec params[] = {
    [ID] = {"id", PARAM_NAME, "The bulk action.", .is_required = true}};

static const struct bulk_row *find(struct turn *turn, struct call *call) {
    const char *id = call_text(call, ID);
    const struct bulk_row *bulk =
        TURN_QUERY(turn, get_bulk, .number = id_number(turn->engine, id), .locks = turn->will_write)->bulk;
    if (bulk && bulk_is_in_reach(turn, call, bulk))
        return bulk;
    call_refuse(call, 404, "there is no bulk action \"%s\"", id);
    return NULL;
}

static void get(struct turn *turn, struct call *call) {
    const struct bulk_row *bulk = find(turn, call);
    if (bulk)
        bulk_emit(turn, bulk, call_reply(call, 200));
}

const struct operation get_bulk_operation = {"Gives a bulk action and its progress.", ACCESS_READ, get,
                                             PARAM_LIST_OF(params), .limits = LIMITS_CHECKED};

static void stop(struct turn *turn, struct call *call) {
    const struct bulk_row *bulk = find(turn, call);
    if (bulk)
        bulk_stop(turn, call, bulk);
}

const struct operation stop_bulk_operation = {"Leaves alone the runs that a bulk action has not got to.",
                                              ACCESS_WRITE,
                                              stop,
                                              PARAM_LIST_OF(params),
                                              .limits = LIMITS_CHECKED,
                                              .audit = AUDIT_BULK};

static const struct param_spec list_params[] = {PAGE_PARAMS};

static void list(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    const struct list_bulks_op *op = TURN_QUERY(turn, list_bulks);
    struct page_bounds bounds = page_bounds(page);
    for (size_t i = 0; i < op->bulks.count; i++) {
        const struct bulk_row *bulk = &op->bulks.items[page->is_descending ? op->bulks.count - 1 - i : i];
        if (bulk->number <= bounds.after || (bounds.before && bulk->number >= bounds.before) ||
            !bulk_is_in_reach(turn, call, bulk))
            continue;
        if (!page_has_room(page))
            break;
        bulk_emit(turn, bulk, page->out);
        page->cursor[0] = bulk->number;
    }
    page_end(page);
}

const struct operation list_bulks_operation = {
    "Lists the bulk actions that are running or have ended lately.", ACCESS_READ, list,
    PARAM_LIST_OF(list_params), .limits = LIMITS_CHECKED};
