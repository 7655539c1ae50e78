/* What flows are made of: task types, triggers and steps. */
#include "engine/operations.h"

#include "activities/triggers.h"
#include "base/emit.h"
#include "engine/operations/page.h"
#include "engine/platform.h"
#include "engine/releases.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "model/grammar.h"

static const struct param_spec list_params[] = {PAGE_PARAMS};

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
        if (language->triggers[i] == &webhook_trigger && turn->engine->options.is_public_url_given)
            emit_text(page->out, "url", platform_link(turn, "/hooks/"));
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
