#include "engine/filter_doubts.h"

#include "base/suggest.h"
#include "base/text.h"
#include "engine/callers.h"
#include "engine/filter.h"
#include "engine/releases.h"
#include "engine/turn.h"

static const char *doubt_flow(struct turn *turn, const struct call *call, const char *name) {
    const struct map *flows = &release_newest(turn)->definitions[DEFINITION_FLOW];
    struct suggestion near = {.typed = name};
    if (map_get(flows, name) && call_reaches(call, name))
        return NULL;
    for (size_t i = 0; i < flows->count; i++)
        if (flows->entries[i].value && call_reaches(call, flows->entries[i].text))
            suggest_consider(&near, flows->entries[i].text);
    return arena_format(turn->arena, "No flow \"%s\" is deployed%s", name,
                        suggest_phrase(turn->arena, &near));
}

/* Whatever flow is asked for, the step may be in another that it runs inline. */
static const char *doubt_step(struct turn *turn, const struct call *call, const char *id) {
    struct suggestion near = {.typed = id};
    size_t index = 0;
    for (const struct flow *flow; (flow = release_next(release_newest(turn), DEFINITION_FLOW, &index));) {
        size_t count = call_reaches(call, flow->name) ? flow->step_count : 0;
        for (size_t i = 0; i < count; i++) {
            const char *known = flow->steps[i]->id;
            if (known && text_equal(known, id))
                return NULL;
            suggest_consider(&near, known);
        }
    }
    return arena_format(turn->arena, "No deployed flow has a step \"%s\"%s", id,
                        suggest_phrase(turn->arena, &near));
}

static const char *doubt_variable(struct turn *turn, const struct call *call, const char *asked,
                                  const char *variable) {
    size_t index = 0;
    for (const struct flow *flow; (flow = release_next(release_newest(turn), DEFINITION_FLOW, &index));)
        for (const char *const *name = flow->searched; name && *name; name++)
            if (text_equal(*name, variable) && call_reaches(call, flow->name) &&
                (!asked || text_equal(asked, flow->name)))
                return NULL;
    return arena_format(turn->arena,
                        "Runs are found by \"%s\" only if their flow names it in its search attribute.",
                        variable);
}

const char *filter_doubt(struct turn *turn, const struct call *call, size_t first) {
    const char *flow = call_text(call, first + FILTER_FLOW), *step = call_text(call, first + FILTER_TASK);
    const char *variable = call_text(call, first + FILTER_VARIABLE);
    const char *doubt = flow ? doubt_flow(turn, call, flow) : NULL;
    if (!doubt && step)
        doubt = doubt_step(turn, call, step);
    return !doubt && variable ? doubt_variable(turn, call, flow, variable) : doubt;
}
