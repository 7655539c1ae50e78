/* Using an open engine. Everything goes through the routes, so it is checked and answered as over HTTP. */
#include "library/inside.h"

#include "base/duration.h"
#include "base/emit.h"
#include "base/media.h"
#include "base/text.h"
#include "server/routes.h"

/* What a webhook would have seen of an HTTP request. */
static json_t *describe_request(struct arena *arena, const char *method, const char *target, const char *body,
                                size_t length) {
    json_t *request = value_new_object(arena), *headers = value_new_object(arena);
    const char *query = strchr(target, '?');
    if (length > 0 && value_try_parse(arena, body, length))
        value_put_text(headers, "content-type", "application/json");
    value_put_text(request, "method", host_text(arena, "the method", method));
    value_put(request, "headers", headers);
    value_put(request, "query", media_read_query(arena, query ? query + 1 : ""));
    return request;
}

void request_perform(struct engine *engine, struct call *call, const char *method, const char *target,
                     const char *body, size_t length) {
    const char *allowed;
    const struct route *route = route_find(call, method, target, &allowed);
    if (!route || !route_prepare(route, call, target, body, length))
        return;
    if (route->operation->takes_request)
        call->request = describe_request(&call->arena, method, target, body, length);
    engine_call(engine, call);
}

struct request_arguments {
    const char *method, *target, *body;
    size_t length;
};

static void request(tarry_engine *engine, tarry_reply *reply, const void *arguments) {
    const struct request_arguments *given = arguments;
    api_require(reply, given->method, "the method");
    api_require(reply, given->target, "the target");
    api_require(reply, given->body, "the document");
    request_perform(engine->engine, reply->call, given->method, given->target, given->body, given->length);
}

tarry_status tarry_request(tarry_engine *engine, const char *method, const char *target, const char *body,
                           tarry_reply **reply) {
    struct request_arguments arguments = {method, target, body ? body : "", body ? strlen(body) : 0};
    return api_use(engine, request, &arguments, reply);
}

tarry_status tarry_deploy(tarry_engine *engine, const char *xml, size_t length, tarry_reply **reply) {
    return api_use(engine, request, &(struct request_arguments){"POST", "/v1/definitions", xml, length},
                   reply);
}

static const char *run_path(tarry_reply *reply, const char *run, const char *rest) {
    struct buffer path = {.arena = &reply->call->arena};
    api_require(reply, run, "the run");
    buffer_add_text(&path, "/v1/runs/");
    text_add_percent_encoded(&path, host_name(path.arena, "the run", run));
    buffer_add_text(&path, rest);
    return buffer_text(&path);
}

struct member {
    const char *name, *value; /* left out if the value is NULL */
    tarry_format format;
};

struct posting {
    const char *path;
    struct member members[3]; /* the first is required */
    bool is_about_run;        /* so the path follows that of `run` */
    const char *run;
};

/* JSON is parsed and written again, so that no argument can add members of its own. */
static void post(tarry_engine *engine, tarry_reply *reply, const void *arguments) {
    const struct posting *posting = arguments;
    struct buffer body = {.arena = &reply->call->arena};
    api_require(reply, posting->members[0].value, posting->members[0].name);
    emit_object(&body, NULL);
    for (size_t i = 0; i < COUNT_OF(posting->members); i++) {
        const struct member *member = &posting->members[i];
        if (member->value)
            emit_value(&body, member->name,
                       host_value(body.arena, member->name, member->value, member->format));
    }
    emit_object_end(&body);
    const char *path = posting->is_about_run ? run_path(reply, posting->run, posting->path) : posting->path;
    request_perform(engine->engine, reply->call, "POST", path, buffer_text(&body), body.length);
}

tarry_status tarry_start(tarry_engine *engine, const char *flow, const char *input, const char *id,
                         tarry_reply **reply) {
    struct posting posting = {"/v1/runs", {{"flow", flow}, {"input", input, TARRY_JSON}, {"id", id}}};
    return api_use(engine, post, &posting, reply);
}

tarry_status tarry_signal(tarry_engine *engine, const char *name, const char *key, const char *payload,
                          tarry_reply **reply) {
    struct posting posting = {"/v1/signals", {{"name", name}, {"correlation", key}, {"payload", payload}}};
    return api_use(engine, post, &posting, reply);
}

tarry_status tarry_send_event(tarry_engine *engine, const char *run, const char *name, const char *data,
                              tarry_reply **reply) {
    struct posting posting = {"/events", {{"name", name}, {"data", data, TARRY_JSON}}, true, run};
    return api_use(engine, post, &posting, reply);
}

struct awaiting {
    const char *run;
    int64_t wait_ms;
};

static void get_run(tarry_engine *engine, tarry_reply *reply, const void *arguments) {
    const struct awaiting *awaiting = arguments;
    if (awaiting->wait_ms < 0)
        escape(ERROR_INVALID, "the time to wait must not be negative");
    const char *query = arena_format(&reply->call->arena, "?wait=%lldms",
                                     (long long)MIN_OF(awaiting->wait_ms, DURATION_MAX_MS));
    request_perform(engine->engine, reply->call, "GET", run_path(reply, awaiting->run, query), "", 0);
}

tarry_status tarry_get_run(tarry_engine *engine, const char *run, int64_t wait_ms, tarry_reply **reply) {
    return api_use(engine, get_run, &(struct awaiting){run, wait_ms}, reply);
}
