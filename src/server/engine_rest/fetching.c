/* fetchAndLock. A topic is a queue. */
#include "server/engine_rest/inside.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/text.h"
#include "bpmn/bpmn.h"
#include "bpmn/run/tasks.h"
#include "engine/ids.h"
#include "engine/named_work.h"
#include "engine/turn.h"

#define POLL_MAX_MS (30 * MINUTE_MS) /* as in Camunda */

enum { TOPICS_MAX = 1000 };

enum { WORKER, MAX_TASKS, TIMEOUT, TOPICS };

static const struct param_spec params[] = {
    [WORKER] = WORKER_PARAM,
    [MAX_TASKS] = {"maxTasks", PARAM_NUMBER, .is_required = true},
    [TIMEOUT] = {"asyncResponseTimeout", PARAM_NUMBER},
    [TOPICS] = {"topics", PARAM_LIST},
};

enum {
    NAME,
    DURATION,
    NAMES,
    ONLY_LOCALS,
    DESERIALIZES,
    HAS_PROPERTIES,
    BUSINESS,
    ID,
    IDS,
    KEY,
    KEYS,
    TAG,
    VALUES,
    TENANTS
};

static const struct param_spec topic_params[] = {
    [NAME] = {"topicName", PARAM_NAME, .is_required = true},
    [DURATION] = LEASE_PARAM("lockDuration"),
    [NAMES] = {"variables", PARAM_LIST},
    [ONLY_LOCALS] = {"localVariables", PARAM_BOOLEAN},
    [DESERIALIZES] = {"deserializeValues", PARAM_BOOLEAN},
    [HAS_PROPERTIES] = {"includeExtensionProperties", PARAM_BOOLEAN},
    [BUSINESS] = {"businessKey", PARAM_KEY},
    [ID] = {"processDefinitionId", PARAM_TEXT},
    [IDS] = {"processDefinitionIdIn", PARAM_LIST},
    [KEY] = {"processDefinitionKey", PARAM_TEXT},
    [KEYS] = {"processDefinitionKeyIn", PARAM_LIST},
    [TAG] = {"processDefinitionVersionTag", PARAM_TEXT},
    [VALUES] = {"processVariables", PARAM_OBJECT},
    [TENANTS] = {"tenantIdIn", PARAM_LIST},
};

/* What a flow's worker task is given need not be an object. */
static json_t *variables_in(struct arena *arena, const struct handout *handout,
                            const struct exchange *exchange) {
    json_t *const *asked = handout->topic->own,
                  *input = allocated(
                      value_parse_own(arena, handout->input, strlen(handout->input), &(struct error){0})),
                  *some = value_new_object(arena), *value;
    const char *name;
    if (!json_is_object(input) || value_is_file(input)) {
        value_put(some, "input", input);
        return json_is_null(input) ? NULL : some;
    }
    if (!exchange || !json_is_true(asked[ONLY_LOCALS]))
        return input;
    json_object_foreach(input, name, value)
        if (json_object_get(exchange->locals, name) || text_equal(name, VARIABLE_TYPES))
            value_put(some, name, value);
    return some;
}

static void emit_task(struct turn *turn, const char *worker, const struct handout *handout,
                      struct buffer *out) {
    const struct named_item *item = handout->item;
    json_t *const *asked = handout->topic->own;
    const struct flow *flow = flow_in_release(turn, item->release, item->flow);
    const struct exchange *exchange = flow ? worker_exchange(flow, item->task) : NULL;
    const json_t *failure =
        item->failure ? value_try_parse(turn->arena, item->failure, strlen(item->failure)) : NULL;
    const char *id =
        arena_format(turn->arena, "%s.%lld", id_text(turn, item->run, NULL), (long long)item->activation);
    emit_object(out, NULL);
    emit_text(out, "id", id);
    emit_text(out, "topicName", item->queue);
    emit_text(out, "workerId", worker);
    emit_java_time(out, "lockExpirationTime", item->due_ms);
    emit_text(out, "activityId", item->task);
    emit_text(out, "activityInstanceId", arena_format(turn->arena, "%s:%s", item->task, id));
    emit_text(out, "executionId", id);
    emit_text(out, "processInstanceId", id_text(turn, item->run, item->run_label));
    emit_text(out, "processDefinitionId",
              item->flow ? definition_id(turn->arena, item->flow, item->version) : NULL);
    emit_text(out, "processDefinitionKey", item->flow);
    emit_text(out, "processDefinitionVersionTag", flow ? flow->version_tag : NULL);
    emit_text(out, "businessKey", item->key);
    emit_value(out, "retries", json_object_get(failure, "retries"));
    emit_text(out, "errorMessage", value_text_at(failure, "message"));
    emit_text(out, "errorDetails", value_text_at(failure, "details"));
    emit_integer(out, "priority", 0);
    emit_flag(out, "suspended", false);
    emit_text(out, "tenantId", NULL);
    variables_emit(turn->arena, variables_in(turn->arena, handout, exchange),
                   (struct selection){asked[NAMES], json_is_true(asked[DESERIALIZES])}, out);
    if (exchange && exchange->properties && json_is_true(asked[HAS_PROPERTIES]))
        emit_value(out, "extensionProperties", exchange->properties);
    else
        emit_json(out, "extensionProperties", "{}");
    emit_object_end(out);
}

static void answer(struct turn *turn, struct call *call, const struct handout *handouts, size_t count) {
    struct buffer *out = call_reply(call, 200);
    emit_list(out, NULL);
    for (size_t i = 0; i < count; i++)
        emit_task(turn, call_text(call, WORKER), &handouts[i], out);
    emit_list_end(out);
}

/* What is both the one and among the several, as a JSON list. NULL if neither is given. */
static const char *either(struct arena *arena, const json_t *one, const json_t *several) {
    json_t *list = value_new_list(arena), *each;
    size_t i;
    json_array_foreach(several, i, each)
        if (!one || json_equal(one, each))
            value_append(list, value_from_text(arena, value_as_text(arena, each)));
    if (one && json_array_size(several) == 0)
        value_append(list, (json_t *)one);
    return one || json_array_size(several) > 0 ? value_to_json(arena, list) : NULL;
}

static bool read_topic(struct call *call, const json_t *written, struct topic *topic) {
    struct arena *arena = &call->arena;
    json_t **given = ARENA_ARRAY(arena, json_t *, COUNT_OF(topic_params)), *value;
    const char *name;
    struct error error;
    for (size_t i = 0; i < COUNT_OF(topic_params); i++)
        if (!param_convert(arena, &topic_params[i], json_object_get(written, topic_params[i].name), &given[i],
                           &error))
            return call_refuse(call, 400, "topics: %s", error.message);
    json_object_foreach(given[VALUES], name, value)
        if (json_is_object(value) || json_is_array(value))
            return call_refuse(call, 400, NOT_PLAIN, text_shorten(arena, name, 80),
                               value_describe(arena, value));
    if (json_array_size(given[TENANTS]) > 0 && !value_flag_at(written, "withoutTenantId"))
        return call_refuse(call, 400, NO_TENANTS);
    *topic =
        (struct topic){{json_string_value(given[NAME]), either(arena, given[KEY], given[KEYS]),
                        either(arena, given[ID], given[IDS]), json_string_value(given[BUSINESS]),
                        json_object_size(given[VALUES]) > 0 ? value_to_json(arena, given[VALUES]) : NULL},
                       json_string_value(given[TAG]),
                       json_integer_value(given[DURATION]),
                       given};
    return caller_may_use_queue(&call->caller, topic->filter.queue) ||
           call_refuse(call, 403, "the topic \"%s\" is not among the queues of the token",
                       topic->filter.queue);
}

static void fetch(struct turn *turn, struct call *call) {
    size_t count = json_array_size(call->arguments[TOPICS]);
    double max = json_number_value(call->arguments[MAX_TASKS]),
           timeout_ms = json_number_value(call->arguments[TIMEOUT]);
    if (max < 0 || timeout_ms < 0 || timeout_ms > (double)POLL_MAX_MS || count > TOPICS_MAX) {
        call_refuse(call, 400, "%s",
                    max < 0              ? "maxTasks cannot be negative"
                    : count > TOPICS_MAX ? "topics is over the limit of 1,000"
                                         : "asyncResponseTimeout must be from 0 to 1,800,000 milliseconds");
        return;
    }
    struct named_demand *demand = ARENA_NEW(&call->arena, struct named_demand);
    struct topic *topics = ARENA_ARRAY(&call->arena, struct topic, count);
    for (size_t i = 0; i < count; i++)
        if (!read_topic(call, json_array_get(call->arguments[TOPICS], i), &topics[i]))
            return;
    *demand = (struct named_demand){call_text(call, WORKER), topics, max < 1 ? 0 : count,
                                    (int64_t)MIN_OF(max, (double)PAGE_ITEMS_MAX), answer};
    named_work_await(turn, call, demand, (int64_t)timeout_ms);
}

const struct operation fetch_and_lock_operation = {NULL, ACCESS_WRITE, fetch, PARAM_LIST_OF(params),
                                                   LIMITS_CHECKED};
