#include "engine/call.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/text.h"

#include <stdlib.h>

void call_list_add(struct call_list *list, struct call *call) {
    call->next = NULL;
    *(list->first ? &list->last->next : &list->first) = call;
    list->last = call;
}

struct call *call_list_take(struct call_list *list) {
    struct call *call = list->first;
    if (call)
        list->first = call->next;
    return call;
}

struct call *call_new(void) {
    struct call *call = calloc(1, sizeof *call);
    if (call)
        call->reply.arena = &call->arena;
    return call;
}

void call_free(struct call *call) {
    if (call)
        arena_free(&call->arena);
    free(call);
}

/* The answer with a new token is not to be stored. */
static bool takes_request_id(const struct operation *operation) {
    return operation->takes_request_id || (operation->audit && operation->audit != AUDIT_CREATE_TOKEN);
}

struct param_list operation_params(struct arena *arena, const struct operation *operation) {
    struct param_list own = operation->params;
    if (!operation->audit && !takes_request_id(operation))
        return own;
    struct param_spec *specs = ARENA_ARRAY(arena, struct param_spec, own.count + 2);
    for (size_t i = 0; i < own.count; i++)
        specs[i] = own.specs[i];
    size_t count = own.count;
    if (operation->audit)
        specs[count++] = (struct param_spec){"reason", PARAM_TEXT, "Why, for the audit trail."};
    if (takes_request_id(operation))
        specs[count++] = (struct param_spec){
            "request_id", PARAM_NAME, "An id of your own. For an hour, a repeat is only answered again."};
    return (struct param_list){specs, count};
}

bool call_prepare(struct call *call, const struct operation *operation, json_t *arguments) {
    struct param_list params = operation_params(&call->arena, operation);
    json_t **given = ARENA_ARRAY(&call->arena, json_t *, params.count), *value;
    const char *name;
    call->operation = operation;
    json_object_foreach(arguments, name, value) {
        const struct param_spec *spec = param_find(params, name);
        if (!spec)
            return call_refuse(call, 422, "this request takes no \"%s\"%s",
                               text_shorten(&call->arena, name, 80),
                               param_advice(&call->arena, params, name));
        if (given[spec - params.specs])
            return call_refuse(call, 422, "%s is given twice", spec->name);
        if (spec->type == PARAM_NAME && spec->is_required && !json_is_string(value))
            return call_refuse(call, 422, "%s must be text, not %s", spec->name,
                               value_describe(&call->arena, value));
        given[spec - params.specs] = value;
    }
    struct error error;
    call->arguments = given;
    for (size_t i = 0; i < params.count; i++) {
        if (!param_convert(&call->arena, &params.specs[i], given[i], &given[i], &error))
            return call_refuse(call, 422, "%s", error.message);
        if (!given[i])
            given[i] = param_fallback(&call->arena, &params.specs[i], NULL);
    }
    if (operation->dry_run && call_flag(call, (size_t)(param_find(params, "dry_run") - params.specs))) {
        call->operation = operation->dry_run;
        call->allowed_roles |= call->allowed_roles ? VIEWERS : 0;
    }
    if (takes_request_id(operation) && !call->operation->is_dry_run)
        call->request_id = call_text(call, params.count - 1);
    call->reason = operation->audit ? call_text(call, operation->params.count) : NULL;
    return !call->reason || strlen(call->reason) <= AUDIT_REASON_MAX_BYTES ||
           call_refuse(call, 422, "reason is over the limit of %d bytes", AUDIT_REASON_MAX_BYTES);
}

const char *call_text(const struct call *call, size_t param) {
    return json_string_value(call->arguments[param]);
}

int64_t call_integer(const struct call *call, size_t param) {
    return json_integer_value(call->arguments[param]);
}

bool call_flag(const struct call *call, size_t param) {
    return json_is_true(call->arguments[param]);
}

int64_t call_choice(const struct call *call, size_t param) {
    const struct choice *choices = call->operation->params.specs[param].choices;
    for (int64_t i = 0; call_text(call, param) && choices[i].name; i++)
        if (text_equal(choices[i].name, call_text(call, param)))
            return i + 1;
    return 0;
}

json_t *call_read_object(struct call *call) {
    struct error error;
    json_t *body = value_parse(&call->arena, call->document_length ? call->document : "",
                               call->document_length, VALUE_NESTING_MAX, &error);
    if (!body)
        call_refuse(call, error.kind == ERROR_LIMIT ? 422 : 400, "the body cannot be read: %s",
                    error.message);
    else if (!json_is_object(body))
        call_refuse(call, 422, "the body must be a JSON object, not %s", value_describe(&call->arena, body));
    return json_is_object(body) ? body : NULL;
}

struct buffer *call_reply(struct call *call, int status) {
    call->status = status;
    call->disposition = CALL_ANSWERED;
    call->reply.length = 0;
    call->reply_headers = NULL;
    call->reply_file = NULL;
    return &call->reply;
}

static const char *title_of(int status) {
    static const struct {
        int status;
        const char *title;
    } titles[] = {{400, "Bad Request"},
                  {401, "Unauthorized"},
                  {403, "Forbidden"},
                  {404, "Not Found"},
                  {405, "Method Not Allowed"},
                  {408, "Request Timeout"},
                  {409, "Conflict"},
                  {413, "Content Too Large"},
                  {415, "Unsupported Media Type"},
                  {422, "Unprocessable Content"},
                  {503, "Service Unavailable"}};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (titles[i].status == status)
            return titles[i].title;
    return "Internal Server Error";
}

struct buffer *call_begin_problem(struct call *call, int status, const char *detail) {
    struct buffer *out = call_reply(call, status);
    emit_object(out, NULL);
    emit_text(out, "title", title_of(status));
    emit_integer(out, "status", status);
    emit_text(out, "detail", detail);
    return out;
}

struct refusal {
    struct call *call;
    int status;
    struct error reason;
};

static void write_refusal(void *context) {
    struct refusal *refusal = context;
    emit_object_end(call_begin_problem(refusal->call, refusal->status, refusal->reason.message));
}

bool call_refuse(struct call *call, int status, const char *format, ...) {
    struct refusal refusal = {call, status};
    struct error no_memory;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&refusal.reason, ERROR_INVALID, format, arguments);
    va_end(arguments);
    if (!attempt(write_refusal, &refusal, &no_memory))
        call_reply(call, status);
    return false;
}
