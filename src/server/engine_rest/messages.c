/* Messages and signals. */
#include "server/engine_rest/inside.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/correlations.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/signals.h"
#include "engine/turn.h"

#define MISMATCH "org.camunda.bpm.engine.MismatchingMessageCorrelationException: "

enum {
    NAME,
    TENANT,
    INSTANCE,
    VARIABLES,
    LOCALS,
    SCOPED,
    BUSINESS,
    KEYS,
    LOCAL_KEYS,
    ALL,
    HAS_RESULT,
    HAS_VARIABLES
};

static const struct param_spec message_params[] = {
    [NAME] = {"messageName", PARAM_NAME, .is_required = true},
    [TENANT] = TENANT_PARAM,
    [INSTANCE] = {"processInstanceId", PARAM_NAME},
    [VARIABLES] = {"processVariables", PARAM_OBJECT},
    [LOCALS] = {"processVariablesLocal", PARAM_OBJECT},
    [SCOPED] = {"processVariablesToTriggeredScope", PARAM_OBJECT},
    [BUSINESS] = {"businessKey", PARAM_KEY},
    [KEYS] = {"correlationKeys", PARAM_OBJECT},
    [LOCAL_KEYS] = {"localCorrelationKeys", PARAM_OBJECT},
    [ALL] = {"all", PARAM_BOOLEAN},
    [HAS_RESULT] = {"resultEnabled", PARAM_BOOLEAN},
    [HAS_VARIABLES] = {"variablesInResultEnabled", PARAM_BOOLEAN},
};

static const struct param_spec signal_params[] = {
    [NAME] = {"name", PARAM_NAME, .is_required = true},
    [TENANT] = TENANT_PARAM,
    [INSTANCE] = {"executionId", PARAM_NAME},
    [VARIABLES] = {"variables", PARAM_OBJECT},
};

/* The members of those arguments, which are objects. */
static json_t *merged(struct arena *arena, const struct call *call, size_t first, size_t last) {
    json_t *all = value_new_object(arena), *value;
    const char *name;
    for (size_t i = first; i <= last; i++)
        json_object_foreach(call->arguments[i], name, value)
            value_put(all, name, value);
    return all;
}

/* What messages and signals have in common. False if it has refused the call. */
static bool read_address(struct turn *turn, struct call *call, size_t last_variables,
                         struct correlation *correlation) {
    if (call_text(call, TENANT))
        return call_refuse(call, 400, NO_TENANTS);
    json_t *variables = variables_read(turn, call, merged(turn->arena, call, VARIABLES, last_variables));
    if (!variables)
        return false;
    *correlation =
        (struct correlation){call, call_text(call, NAME),
                             json_object_size(variables) > 0 ? value_to_json(turn->arena, variables) : ""};
    if (call_text(call, INSTANCE) &&
        !(correlation->run = execution_find(turn, call_text(call, INSTANCE), &(int64_t){0})))
        correlation->run = -1; /* which has no wait */
    return true;
}

static void emit_result(struct turn *turn, const struct call *call, struct live *live, bool was_started,
                        struct buffer *out) {
    const char *id = id_text(turn, live->number, live->row.label);
    emit_object(out, NULL);
    emit_text(out, "resultType", was_started ? "ProcessDefinition" : "Execution");
    emit_value(out, was_started ? "execution" : "processInstance", NULL);
    emit_object(out, was_started ? "processInstance" : "execution");
    if (was_started) {
        instance_emit(turn, live, out);
    } else {
        emit_text(out, "id", id);
        emit_text(out, "processInstanceId", id);
        emit_flag(out, "ended", run_status_is_final(live_status(live)));
        emit_text(out, "tenantId", NULL);
    }
    emit_object_end(out);
    if (call_flag(call, HAS_VARIABLES))
        instance_emit_variables(turn, live, out);
    emit_object_end(out);
}

/* The call's note is a list of the numbers of its runs, which are negative for those that it has started.
 * Only a call with one run is held beyond its turn. */
static bool answer_message(struct turn *turn, struct live *live, struct call *call) {
    if (live && !instance_has_settled(live, call))
        return false;
    struct buffer *out = call_reply(call, call_flag(call, HAS_RESULT) ? 200 : 204);
    json_t *runs = value_try_parse(turn->arena, call->note, strlen(call->note)), *each;
    size_t i;
    if (!call_flag(call, HAS_RESULT))
        return true;
    emit_list(out, NULL);
    json_array_foreach(runs, i, each)
        emit_result(turn, call, live_find(turn, llabs(json_integer_value(each))),
                    json_integer_value(each) < 0, out);
    emit_list_end(out);
    return true;
}

static void accept_message(struct turn *turn, const struct correlation *correlation) {
    struct call *call = correlation->sender;
    struct buffer runs = {.arena = &call->arena};
    emit_list(&runs, NULL);
    for (size_t i = 0; i < correlation->run_count; i++)
        emit_integer(&runs, NULL,
                     i < correlation->woken_count ? correlation->runs[i] : -correlation->runs[i]);
    emit_list_end(&runs);
    call->note = buffer_text(&runs);
    if (correlation->run_count == 0)
        answer_message(turn, NULL, call);
    else
        instance_await(turn, call, correlation->runs[0], correlation->run_count == 1, answer_message);
}

/* Senders look for Camunda's words in the message, to tell one that came too early from other faults. */
static void on_correlated(struct turn *turn, struct correlation *correlation,
                          enum correlation_outcome outcome) {
    struct call *call = correlation->sender;
    switch (outcome) {
    case CORRELATED:
        accept_message(turn, correlation);
        break;
    case CORRELATES_WITH_NONE:
        call_refuse(
            call, 400,
            MISMATCH
            "Cannot correlate message '%s': No process definition or execution matches the parameters",
            correlation->name);
        break;
    case CORRELATES_WITH_SEVERAL_WAITS:
    case CORRELATES_WITH_SEVERAL_FLOWS: {
        const char *what = outcome == CORRELATES_WITH_SEVERAL_WAITS ? "execution" : "process definition";
        call_refuse(
            call, 400,
            MISMATCH
            "Cannot correlate a message with name '%s' to a single %s. %zu %ss match the correlation keys",
            correlation->name, what, correlation->match_count, what);
        break;
    }
    case CORRELATES_WITH_TOO_MANY:
        call_refuse(call, 400,
                    MISMATCH "Cannot correlate message '%s': over 1,000 executions match; give a business "
                             "key, or broadcast a signal",
                    correlation->name);
    }
}

static void correlate(struct turn *turn, struct call *call) {
    struct correlation correlation = {0};
    if (!read_address(turn, call, SCOPED, &correlation) ||
        !(correlation.variables =
              variables_read_keys(turn, call, merged(turn->arena, call, KEYS, LOCAL_KEYS))))
        return;
    correlation.key = call_text(call, BUSINESS);
    correlation.is_for_all = call_flag(call, ALL);
    correlation.done = on_correlated;
    correlations_add(turn, correlation);
}

const struct operation correlate_message_operation = {NULL, ACCESS_WRITE, correlate,
                                                      PARAM_LIST_OF(message_params), LIMITS_CHECKED};

static void on_signalled(struct turn *turn, struct correlation *correlation,
                         enum correlation_outcome outcome) {
    struct call *call = correlation->sender;
    (void)turn;
    if (correlation->run_count > 0)
        call_reply(call, 204);
    else if (outcome == CORRELATES_WITH_TOO_MANY)
        call_refuse(call, 400, "that execution has over 1,000 waits for the signal; broadcast it");
    else
        call_refuse(call, 404, "Execution '%s' has not subscribed to a signal event with name '%s'.",
                    call_text(call, INSTANCE), correlation->name);
}

static void broadcast(struct turn *turn, struct call *call) {
    struct correlation correlation = {0};
    if (!read_address(turn, call, VARIABLES, &correlation))
        return;
    correlation.is_signal = correlation.is_for_all = true;
    correlation.done = on_signalled;
    if (correlation.run) {
        correlations_add(turn, correlation);
        return;
    }
    signal_fire(turn, (struct signal){correlation.name, "", correlation.payload, true, 30 * DAY_MS}, NULL,
                call);
    call_reply(call, 204);
}

const struct operation broadcast_signal_operation = {NULL, ACCESS_WRITE, broadcast,
                                                     PARAM_LIST_OF(signal_params), LIMITS_CHECKED};
