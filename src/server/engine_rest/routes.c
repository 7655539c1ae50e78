#include "server/engine_rest/engine_rest.h"

#include "base/emit.h"
#include "base/media.h"
#include "base/text.h"
#include "engine/operations.h"
#include "server/engine_rest/inside.h"

#include <sodium.h>

#define PREFIX "/engine-rest"
#define DEFAULT_ENGINE "/engine/default"

/* The last whose API this follows. Camunda Modeler compares it with the version that a model was drawn for.
 */
static void tell_version(struct turn *turn, struct call *call) {
    (void)turn;
    buffer_add_text(call_reply(call, 200), "{\"version\":\"7.24.0\"}");
}

static const struct operation version_operation = {NULL, ACCESS_READ, tell_version, .limits = LIMITS_MOOT};

static const struct param_spec probe_params[] = {{"maxResults", PARAM_NUMBER}};

/* Camunda Modeler checks its connection by asking for no deployments. */
static void list_none(struct turn *turn, struct call *call) {
    (void)turn;
    if (call->arguments[0] && json_number_value(call->arguments[0]) == 0)
        buffer_add_text(call_reply(call, 200), "[]");
    else
        call_refuse(call, 404, "a list of deployments is not offered; see /v1/releases");
}

static const struct operation probe_operation = {NULL, ACCESS_READ, list_none, PARAM_LIST_OF(probe_params),
                                                 LIMITS_MOOT};

static const struct route own_routes[] = {
    {"POST", "/external-task/fetchAndLock", &fetch_and_lock_operation, WORKERS},
    {"POST", "/external-task/{id}/complete", &complete_task_operation, WORKERS},
    {"POST", "/external-task/{id}/failure", &report_failure_operation, WORKERS},
    {"POST", "/external-task/{id}/bpmnError", &report_error_operation, WORKERS},
    {"POST", "/external-task/{id}/extendLock", &extend_lock_operation, WORKERS},
    {"POST", "/external-task/{id}/lock", &lock_task_operation, WORKERS},
    {"POST", "/external-task/{id}/unlock", &unlock_task_operation, WORKERS},
    {"GET", "/execution/{id}/localVariables/{name}/data", &download_variable_operation, WORKERS},
    {"GET", "/process-instance/{id}/variables/{name}/data", &download_variable_operation, WORKERS},
    {"POST", "/message", &correlate_message_operation, OPERATORS},
    {"POST", "/signal", &broadcast_signal_operation, OPERATORS},
    {"POST", "/condition", &evaluate_conditions_operation, OPERATORS},
    {"POST", "/process-definition/key/{definition}/start", &start_by_key_operation, OPERATORS},
    {"POST", "/process-definition/{definition}/start", &start_by_id_operation, OPERATORS},
    {"POST", "/deployment/create", &deploy_operation, DEPLOYERS},
    {"GET", "/deployment", &probe_operation, ALL_ROLES},
    {"GET", "/version", &version_operation, ALL_ROLES},
};

bool engine_rest_has(const char *target) {
    return text_starts_with(target, PREFIX) && strchr("/?", target[strlen(PREFIX)]);
}

/* Clients that are given an address with a slash at its end add another. */
static const char *own_part(const char *target) {
    const char *rest = target + strlen(PREFIX);
    rest += text_starts_with(rest, DEFAULT_ENGINE "/") ? strlen(DEFAULT_ENGINE) : 0;
    return rest + text_starts_with(rest, "//");
}

const char *engine_rest_password(struct arena *arena, const char *authorization) {
    if (!authorization || !keyword_starts_with(authorization, "Basic "))
        return NULL;
    const char *encoded = authorization + strlen("Basic ");
    size_t room = strlen(encoded), length;
    char *pair = arena_allocate(arena, room + 1);
    if (sodium_base642bin((unsigned char *)pair, room, encoded, room, " =", &length, NULL,
                          sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0)
        return NULL;
    return strchr(pair, ':') ? strchr(pair, ':') + 1 : NULL;
}

const struct route *engine_rest_find(struct call *call, const char *method, const char *target) {
    for (size_t i = 0; i < COUNT_OF(own_routes); i++)
        if (text_equal(own_routes[i].method, method) &&
            route_match(&own_routes[i], own_part(target), NULL, NULL))
            return &own_routes[i];
    const char *asked =
        arena_format(&call->arena, "%.20s %.*s", method, (int)MIN_OF(strcspn(target, "?"), 200), target);
    struct buffer *out = call_begin_problem(
        call, 404,
        arena_format(&call->arena,
                     "%s is not offered: tarry has only a part of Camunda's API; its own is under /v1",
                     utf8_repair(&call->arena, asked, strlen(asked))));
    emit_list(out, "offered");
    for (size_t i = 0; i < COUNT_OF(own_routes); i++)
        emit_text(out, NULL, arena_format(&call->arena, "%s %s", own_routes[i].method, own_routes[i].path));
    emit_list_end(out);
    emit_object_end(out);
    return NULL;
}

/* Like Camunda, it passes over the members that it does not know. Clients send many. */
bool engine_rest_prepare(const struct route *route, struct call *call, const char *target,
                         const char *content_type, const char *body, size_t body_length) {
    if (route->operation == &deploy_operation)
        return deployment_prepare(call, content_type, body, body_length);
    const char *query = strchr(target, '?');
    call->document = body;
    call->document_length = body_length;
    json_t *arguments = value_new_object(&call->arena),
           *given = body_length > 0 && !text_equal(body, "null")
                        ? call_read_object(call)
                        : media_read_query(&call->arena, query ? query + 1 : "");
    if (!given || !route_match(route, own_part(target), call, arguments))
        return false;
    for (size_t i = 0; i < route->operation->params.count; i++) {
        const char *name = route->operation->params.specs[i].name;
        if (json_object_get(given, name) && !json_object_get(arguments, name))
            value_put(arguments, name, json_object_get(given, name));
    }
    return call_prepare(call, route->operation, arguments);
}

static const char *exception_for(int status) {
    return status == 400                    ? "InvalidRequestException"
           : status == 401 || status == 403 ? "AuthorizationException"
           : status >= 500                  ? "ProcessEngineException"
                                            : "RestException";
}

static void emit_exception(struct call *call, json_t *problem, struct buffer *out) {
    emit_object(out, NULL);
    if (json_object_get(problem, "diagnostics")) {
        emit_text(out, "type", "ParseException");
        deployment_emit_refusal(call, problem, out);
    } else {
        emit_text(out, "type", exception_for(call->status));
        emit_text(out, "message", value_text_or_empty(problem, "detail"));
    }
    if (json_object_get(problem, "offered"))
        emit_value(out, "offered", json_object_get(problem, "offered"));
    emit_integer(out, "code", 0);
    emit_object_end(out);
}

struct answering {
    const struct route *route;
    struct call *call;
    const char *user_agent;
};

static void translate(void *context) {
    const struct answering *answering = context;
    struct call *call = answering->call;
    struct buffer out = {.arena = &call->arena};
    json_t *headers = value_new_object(&call->arena);
    call->status = call->status == 422 ? 400 : call->status;
    if (call->status >= 400 || answering->route->operation == &deploy_operation) {
        json_t *own =
            value_parse_own(&call->arena, buffer_text(&call->reply), call->reply.length, &(struct error){0});
        (call->status >= 400 ? emit_exception : deployment_emit)(call, own, &out);
        call->reply = out;
    }
    if (call->reply.length > 0)
        value_put_text(headers, "Content-Type", "application/json");
    /* A browser would ask for the password, and from then on send it along with any site's forms. */
    bool is_browser = answering->user_agent && text_starts_with(answering->user_agent, "Mozilla/");
    if (call->status == 401)
        value_put_text(headers, "WWW-Authenticate", is_browser ? "Bearer" : "Basic realm=\"tarry\"");
    if (call->status == 503)
        value_put_text(headers, "Retry-After", "1");
    call->reply_headers = headers;
}

void engine_rest_answer(const struct route *route, struct call *call, const char *user_agent) {
    if (!call->reply_headers)
        attempt(translate, &(struct answering){route, call, user_agent}, &(struct error){0});
}
