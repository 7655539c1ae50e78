/* Starting process instances, which are runs. */
#include "server/engine_rest/inside.h"

#include "base/emit.h"
#include "base/text.h"
#include "bpmn/bpmn.h"
#include "bpmn/run/starts.h"
#include "engine/audit.h"
#include "engine/callers.h"
#include "engine/files.h"
#include "engine/foreign.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/named_work.h"
#include "engine/releases.h"
#include "engine/turn.h"
#include "engine/watch.h"
#include "expr/dialects.h"

/* Camunda Modeler gives up after five seconds. */
#define SETTLING_MAX_MS (4 * SECOND_MS)

void instance_emit(struct turn *turn, struct live *live, struct buffer *out) {
    emit_json(out, "links", "[]");
    emit_text(out, "id", id_text(turn, live->number, live->row.label));
    emit_text(out, "definitionId",
              live->row.flow ? definition_id(turn->arena, live->row.flow, live->row.version) : NULL);
    emit_text(out, "definitionKey", live->row.flow);
    emit_text(out, "businessKey", live->row.key);
    emit_text(out, "caseInstanceId", NULL);
    emit_flag(out, "ended", run_status_is_final(live_status(live)));
    emit_flag(out, "suspended", live_status(live) == RUN_PAUSED);
    emit_text(out, "tenantId", NULL);
}

void instance_emit_variables(struct turn *turn, struct live *live, struct buffer *out) {
    struct run *run = live_run(turn, live);
    variables_emit(turn->arena, run ? run_variables(run) : NULL, (struct selection){0}, out);
}

void instance_await(struct turn *turn, struct call *call, int64_t run, bool waits,
                    bool (*try_to_answer)(struct turn *turn, struct live *live, struct call *call)) {
    watch_run(turn, call,
              (struct watch){run, try_to_answer, WATCH_SETTLED, .timeout_ms = waits ? SETTLING_MAX_MS : 0});
}

bool instance_has_settled(const struct live *live, const struct call *call) {
    return live->row.status != RUN_RUNNING || call->watch.condition == WATCH_NOTHING;
}

enum { DEFINITION, VARIABLES, BUSINESS, TENANT, RETURNS_VARIABLES, INSTRUCTIONS };

#define START_PARAMS                                                                                         \
    [VARIABLES] = {"variables", PARAM_OBJECT}, [BUSINESS] = {"businessKey", PARAM_KEY},                      \
    [TENANT] = TENANT_PARAM

static const struct param_spec start_params[] = {
    [DEFINITION] = {"definition", PARAM_TEXT, .is_required = true},
    START_PARAMS,
    [RETURNS_VARIABLES] = {"withVariablesInReturn", PARAM_BOOLEAN},
    [INSTRUCTIONS] = {"startInstructions", PARAM_LIST},
};

static const struct param_spec condition_params[] = {[DEFINITION] = {"processDefinitionId", PARAM_TEXT},
                                                     START_PARAMS};

/* These give NULL if they have refused the call. */
static json_t *read_input(struct turn *turn, struct call *call) {
    if (call_text(call, TENANT)) {
        call_refuse(call, 400, NO_TENANTS);
        return NULL;
    }
    json_t *input = variables_read(turn, call, call->arguments[VARIABLES]);
    if (input)
        value_put_text(input, BUSINESS_KEY, call_text(call, BUSINESS));
    return input;
}

static const struct definition *find_by_id(struct turn *turn, struct call *call, const char *id) {
    char *name = arena_text(turn->arena, id);
    for (int i = 0; i < 2 && strchr(name, ':'); i++)
        *strrchr(name, ':') = '\0';
    const struct definition *flow = release_find_flow(turn, call, name);
    const char *newest = flow ? definition_id(turn->arena, flow->name, flow->version) : NULL;
    if (!flow || text_equal(id, newest))
        return flow;
    call_refuse(call, 404, "only the newest version of a process can be started, which is %s", newest);
    return NULL;
}

static struct live *begin(struct turn *turn, struct call *call, struct beginning beginning,
                          struct error *error) {
    beginning.by = actor_of(call).name;
    beginning.trace = call->trace;
    struct live *live = live_start(turn, release_newest(turn), NULL, beginning, error);
    if (live)
        files_pass(turn, beginning.input, (struct giver){.caller = call}, (struct holder){live->number});
    return live;
}

static bool answer_start(struct turn *turn, struct live *live, struct call *call) {
    if (!instance_has_settled(live, call))
        return false;
    struct buffer *out = call_reply(call, 200);
    emit_object(out, NULL);
    instance_emit(turn, live, out);
    if (call_flag(call, RETURNS_VARIABLES))
        instance_emit_variables(turn, live, out);
    emit_object_end(out);
    return true;
}

static void start(struct turn *turn, struct call *call) {
    const char *name = call_text(call, DEFINITION);
    const struct definition *flow = call->operation == &start_by_id_operation
                                        ? find_by_id(turn, call, name)
                                        : release_find_flow(turn, call, name);
    struct catalogue *newest = release_newest(turn);
    struct beginning beginning = {flow ? flow->name : NULL, flow ? read_input(turn, call) : NULL};
    const char *lack = flow ? foreign_lack(turn, newest, flow->name) : NULL;
    struct error error;
    struct live *live;
    if (!beginning.input)
        return;
    if (!lack && catalogue_flow(newest, flow->name)->inputs) /* it takes no others, and has its own types */
        json_object_del(beginning.input, VARIABLE_TYPES);
    if (lack)
        call_refuse(call, 503, "%s", lack);
    else if (json_array_size(call->arguments[INSTRUCTIONS]) > 0)
        call_refuse(
            call, 400,
            "startInstructions are not offered; start the instance, and move it with /v1/runs/ID/jump");
    else if (start_choose_entry(&turn->world, newest, catalogue_flow(newest, flow->name), beginning.input,
                                &beginning.entry, &error) &&
             (live = begin(turn, call, beginning, &error)))
        instance_await(turn, call, live->number, true, answer_start);
    else
        call_refuse(call, 400, "variables: %s", error.message);
}

const struct operation start_by_key_operation = {NULL, ACCESS_WRITE, start, PARAM_LIST_OF(start_params),
                                                 LIMITS_CHECKED};
const struct operation start_by_id_operation = {NULL, ACCESS_WRITE, start, PARAM_LIST_OF(start_params),
                                                LIMITS_CHECKED};

struct beginnings {
    struct beginning *items;
    size_t count;
};

static bool add_if_met(struct turn *turn, const struct flow *flow, json_t *input, struct beginnings *all,
                       struct error *error) {
    for (const struct trigger *trigger = flow->triggers; trigger; trigger = trigger->next) {
        bool holds = false;
        if (trigger->type == &condition_trigger &&
            !condition_start_test(&turn->world, release_newest(turn), trigger, input, &holds, error))
            return false;
        if (holds)
            *ARENA_PUSH(turn->arena, all->items, all->count) =
                (struct beginning){flow->name, input, .entry = trigger->entry};
    }
    return true;
}

/* All conditions are tested before anything starts, so that a refusal has started nothing. */
static void evaluate(struct turn *turn, struct call *call) {
    const char *id = call_text(call, DEFINITION);
    const struct definition *only = id ? find_by_id(turn, call, id) : NULL;
    json_t *input = only || !id ? read_input(turn, call) : NULL;
    struct beginnings all = {0};
    struct error error;
    size_t index = 0;
    if (!input)
        return;
    for (const struct flow *flow; (flow = release_next(release_newest(turn), DEFINITION_FLOW, &index));) {
        if (call_reaches(call, flow->name) && (!only || text_equal(only->name, flow->name)) &&
            !add_if_met(turn, flow, input, &all, &error)) {
            call_refuse(call, 400, "%s: %s", flow->name, error.message);
            return;
        }
    }
    struct buffer *out = call_reply(call, 200);
    emit_list(out, NULL);
    for (size_t i = 0; i < all.count; i++) {
        struct live *live = begin(turn, call, all.items[i], &error);
        if (!live) { /* all have the same input, so this is the first */
            call_refuse(call, 400, "variables: %s", error.message);
            return;
        }
        emit_object(out, NULL);
        instance_emit(turn, live, out);
        emit_object_end(out);
    }
    emit_list_end(out);
}

const struct operation evaluate_conditions_operation = {NULL, ACCESS_WRITE, evaluate,
                                                        PARAM_LIST_OF(condition_params), LIMITS_CHECKED};
