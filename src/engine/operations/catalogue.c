/* What a release holds. */
#include "engine/operations.h"

#include "base/emit.h"
#include "engine/foreign.h"
#include "engine/live.h"
#include "engine/operations/page.h"
#include "engine/releases.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "model/grammar.h"

static const struct param_spec list_params[] = {PAGE_PARAMS};

static void emit_flow(struct catalogue *catalogue, struct definition *definition, struct buffer *out) {
    const struct engine *engine = catalogue->owner;
    const struct flow *flow = flow_or_outline(engine->turn, catalogue, definition->name);
    emit_object(out, NULL);
    emit_text(out, "name", definition->name);
    emit_integer(out, "version", definition->version);
    emit_text(out, "description", flow->description ? flow->description : "");
    emit_text(out, "source", catalogue_source(catalogue, definition));
    emit_object_end(out);
}

static void list_flows(struct turn *turn, struct call *call) {
    struct catalogue *catalogue = release_newest(turn);
    const struct map *flows = &catalogue->definitions[DEFINITION_FLOW];
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    for (size_t i; page_next_index(page, flows->count, &i);)
        emit_flow(catalogue, flows->entries[i].value, page->out);
    page_end(page);
}

const struct operation list_flows_operation = {"Lists the deployed flows.", ACCESS_READ, list_flows,
                                               PARAM_LIST_OF(list_params)};

enum { NAME };

static const struct param_spec flow_params[] = {
    [NAME] = {"name", PARAM_NAME, "The flow.", .is_required = true}};

static void get_flow(struct turn *turn, struct call *call) {
    struct definition *definition = release_find_flow(turn, call, call_text(call, NAME));
    if (definition)
        emit_flow(release_newest(turn), definition, call_reply(call, 200));
}

const struct operation get_flow_operation = {"Gives a flow with its source.", ACCESS_READ, get_flow,
                                             PARAM_LIST_OF(flow_params), .limits = LIMITS_CHECKED};

static void list_activities(struct turn *turn, struct call *call) {
    struct catalogue *catalogue = release_newest(turn);
    const struct language *language = catalogue->language;
    const struct activity_type **all = NULL;
    size_t count = 0, index = 0;
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    for (size_t i = 0; i < language->activity_count; i++)
        *ARENA_PUSH(turn->arena, all, count) = language->activities[i];
    for (const struct activity_type *own; (own = release_next(catalogue, DEFINITION_ACTIVITY, &index));)
        *ARENA_PUSH(turn->arena, all, count) = own;
    for (size_t i; all && page_next_index(page, count, &i);)
        activity_type_emit(all[i], page->out);
    page_end(page);
}

const struct operation list_activities_operation = {
    "Lists the task types, with their parameters and results.", ACCESS_READ, list_activities,
    PARAM_LIST_OF(list_params), .limits = LIMITS_MOOT};

static void list_triggers(struct turn *turn, struct call *call) {
    const struct language *language = &turn->engine->language;
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    for (size_t i; page_next_index(page, language->trigger_count, &i);) {
        emit_object(page->out, NULL);
        emit_text(page->out, "type", language->triggers[i]->name);
        emit_text(page->out, "description", language->triggers[i]->description);
        param_list_emit(language->triggers[i]->params, page->out, "params");
        emit_object_end(page->out);
    }
    page_end(page);
}

const struct operation list_triggers_operation = {"Lists the trigger types, with their parameters.",
                                                  ACCESS_READ, list_triggers, PARAM_LIST_OF(list_params),
                                                  .limits = LIMITS_MOOT};

static void list_steps(struct turn *turn, struct call *call) {
    const struct step_kind *const *kinds = turn->engine->language.steps;
    struct page *page = page_begin(turn, call, 1);
    size_t count = 0;
    if (!page)
        return;
    while (kinds[count])
        count++;
    for (size_t i; page_next_index(page, count, &i);)
        step_kind_emit(kinds[i], page->out);
    page_end(page);
}

const struct operation list_steps_operation = {"Lists the kinds of step, with their attributes and parts.",
                                               ACCESS_READ, list_steps, PARAM_LIST_OF(list_params),
                                               .limits = LIMITS_MOOT};

static const struct param_spec run_params[] = {{"id", PARAM_NAME, "The run.", .is_required = true}};

static void on_run(struct turn *turn, struct live *live, void *call) {
    struct catalogue *catalogue = release_get(turn, live->row.release);
    struct definition *definition = catalogue_find(catalogue, DEFINITION_FLOW, live->row.flow);
    if (!definition)
        escape(ERROR_DAMAGED, "the run's release does not hold its flow");
    emit_flow(catalogue, definition, call_reply(call, 200));
}

static void get_run_flow(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, 0), on_run);
}

const struct operation get_run_flow_operation = {"Gives a run's flow, in the version that the run follows.",
                                                 ACCESS_READ, get_run_flow, PARAM_LIST_OF(run_params),
                                                 .limits = LIMITS_CHECKED};
