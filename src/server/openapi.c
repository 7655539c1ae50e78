/* The API's description, made from the table of routes and each operation's parameters. */
#include "server/routes.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/operations.h"
#include "engine/state.h"
#include "engine/turn.h"

#define SCHEMA(name) "{\"$ref\":\"#/components/schemas/" name "\"}"
#define PAGE_OF(item)                                                                                        \
    "{\"type\":\"object\",\"required\":[\"items\",\"next\"],\"properties\":{\"items\":{\"type\":\"array\","  \
    "\"items\":" item "},\"next\":{\"type\":[\"string\",\"null\"]},\"count\":{\"type\":\"integer\"},"        \
    "\"is_count_capped\":{\"type\":\"boolean\"}}}"
#define ANY_OBJECT "{\"type\":\"object\"}"

// clang-format off
static const char components[] =
    "{\"securitySchemes\":{\"token\":{\"type\":\"http\",\"scheme\":\"bearer\"}},\"schemas\":{"
    "\"Problem\":{\"type\":\"object\",\"required\":[\"status\",\"detail\"],\"properties\":{"
        "\"title\":{\"type\":\"string\"},\"status\":{\"type\":\"integer\"},\"detail\":{\"type\":\"string\"}}},"
    "\"File\":{\"type\":\"object\",\"required\":[\"id\",\"name\",\"type\",\"size\",\"sha256\"],\"properties\":{"
        "\"id\":{\"type\":\"string\"},\"name\":{\"type\":\"string\"},\"type\":{\"type\":\"string\"},"
        "\"size\":{\"type\":\"integer\"},\"sha256\":{\"type\":\"string\"}}},"
    "\"Run\":{\"type\":\"object\",\"required\":[\"id\",\"flow\",\"version\",\"status\",\"executing\"],\"properties\":{"
        "\"id\":{\"type\":\"string\"},\"flow\":{\"type\":\"string\"},\"version\":{\"type\":\"integer\"},"
        "\"key\":{\"type\":[\"string\",\"null\"]},\"parent\":{\"type\":[\"string\",\"null\"]},"
        "\"status\":{\"enum\":[\"running\",\"waiting\",\"paused\",\"completed\",\"failed\",\"cancelled\"]},"
        "\"cancelling\":{\"type\":\"boolean\"},"
        "\"started_at\":{\"type\":\"string\",\"format\":\"date-time\"},"
        "\"ended_at\":{\"type\":[\"string\",\"null\"],\"format\":\"date-time\"},\"revision\":{\"type\":\"integer\"},"
        "\"variables\":" ANY_OBJECT ",\"error\":{\"type\":[\"object\",\"null\"],\"properties\":{"
            "\"task\":{\"type\":[\"string\",\"null\"]},\"message\":{\"type\":\"string\"},\"code\":{\"type\":\"string\"},"
            "\"pass\":{\"type\":\"array\",\"items\":{\"type\":\"integer\"}}}},"
        "\"executing\":{\"type\":\"array\",\"items\":" ANY_OBJECT "}}}}}";
// clang-format on

static const struct operation *const answer_with_run[] = {
    &start_run_operation,       &get_run_operation,   &cancel_run_operation, &pause_run_operation,
    &resume_run_operation,      &retry_run_operation, &wake_run_operation,   &migrate_run_operation,
    &patch_variables_operation, &skip_step_operation, &jump_run_operation};

static void emit_schema(const struct param_spec *spec, const char *key, struct buffer *out) {
    static const char *const types[] = {[PARAM_COUNT] = "integer",
                                        [PARAM_NUMBER] = "number",
                                        [PARAM_BOOLEAN] = "boolean",
                                        [PARAM_OBJECT] = "object",
                                        [PARAM_LIST] = "array"};
    emit_object(out, key);
    if (spec->type != PARAM_VALUE)
        emit_text(out, "type",
                  spec->type < COUNT_OF(types) && types[spec->type] ? types[spec->type] : "string");
    emit_text(out, "description",
              arena_format(out->arena, "%s%s%s%s%s", spec->description,
                           spec->type == PARAM_DURATION ? " A duration, such as 90s." : "",
                           spec->fallback ? " By default " : "", spec->fallback ? spec->fallback : "",
                           spec->fallback ? "." : ""));
    emit_text_if_set(out, "format", spec->type == PARAM_TIME ? "date-time" : NULL);
    emit_integer_if_set(out, "maximum", spec->type == PARAM_COUNT ? spec->maximum : 0);
    if (spec->type == PARAM_LIST)
        emit_json(out, "items", "{}");
    if (spec->choices) {
        emit_list(out, "enum");
        for (const struct choice *choice = spec->choices; choice->name; choice++)
            emit_text(out, NULL, choice->name);
        emit_list_end(out);
    }
    emit_object_end(out);
}

/* The server takes any argument in the query or in the body; this is where callers would look for it. */
static const char *place_of(struct arena *arena, const struct route *route, const struct param_spec *spec) {
    if (strstr(route->path, arena_format(arena, "{%s}", spec->name)))
        return "path";
    bool is_option = text_equal(spec->name, "dry_run") ||
                     (route->operation == &start_run_operation && text_equal(spec->name, "wait"));
    return route->method[0] != 'P' || route->operation->takes_document || is_option ? "query" : NULL;
}

static size_t emit_parameters(const struct route *route, struct buffer *out) {
    struct param_list params = operation_params(out->arena, route->operation);
    size_t in_body = 0;
    emit_list(out, "parameters");
    for (const struct param_spec *spec = params.specs; spec && spec < params.specs + params.count; spec++) {
        const char *place = place_of(out->arena, route, spec);
        if (!place) {
            in_body++;
            continue;
        }
        emit_object(out, NULL);
        emit_text(out, "name", spec->name);
        emit_text(out, "in", place);
        emit_flag(out, "required", spec->is_required || text_equal(place, "path"));
        emit_schema(spec, "schema", out);
        emit_object_end(out);
    }
    emit_list_end(out);
    return in_body;
}

static const char *body_schema(struct arena *arena, const struct route *route) {
    struct param_list params = operation_params(arena, route->operation);
    struct buffer properties = {.arena = arena}, required = {.arena = arena};
    for (size_t i = 0; i < params.count; i++) {
        if (place_of(arena, route, &params.specs[i]))
            continue;
        emit_schema(&params.specs[i], params.specs[i].name, &properties);
        if (params.specs[i].is_required)
            emit_text(&required, NULL, params.specs[i].name);
    }
    return arena_format(arena, "{\"type\":\"object\",\"properties\":{%s},\"required\":[%s]}",
                        buffer_text(&properties), buffer_text(&required));
}

static void emit_content(struct buffer *out, const char *key, const char *description, const char *type,
                         const char *schema) {
    emit_object(out, key);
    emit_text(out, "description", description);
    emit_json(out, "content", arena_format(out->arena, "{\"%s\":{\"schema\":%s}}", type, schema));
    emit_object_end(out);
}

static void emit_responses(const struct route *route, struct buffer *out) {
    const struct operation *operation = route->operation;
    const char *schema = operation == &list_runs_operation         ? PAGE_OF(SCHEMA("Run"))
                         : param_find(operation->params, "cursor") ? PAGE_OF(ANY_OBJECT)
                         : operation == &upload_file_operation     ? SCHEMA("File")
                                                                   : ANY_OBJECT;
    const char *type = operation == &metrics_operation              ? "text/plain"
                       : operation == &export_audit_operation       ? "text/csv"
                       : operation == &download_file_operation      ? FILE_UNKNOWN_TYPE
                       : text_starts_with(route->path, "/approve/") ? "text/html"
                                                                    : NULL;
    for (size_t i = 0; i < COUNT_OF(answer_with_run); i++)
        schema = operation == answer_with_run[i] ? SCHEMA("Run") : schema;
    emit_object(out, "responses");
    emit_content(out, arena_format(out->arena, "%d", route->status ? route->status : 200), "Done.",
                 type ? type : "application/json", type ? "{\"type\":\"string\"}" : schema);
    if (route->status == 201 && operation != &create_token_operation && operation != &upload_file_operation)
        emit_content(out, "200", operation == &begin_bulk_operation ? "A dry run." : "It was there already.",
                     "application/json", schema);
    emit_content(out, "default", "Refused; detail says why.", "application/problem+json", SCHEMA("Problem"));
    emit_object_end(out);
}

static void emit_route(const struct route *route, struct buffer *out) {
    const struct operation *operation = route->operation;
    emit_object(out, text_change_case(out->arena, *route->method == '*' ? "POST" : route->method, false));
    emit_text(out, "summary", operation->summary);
    emit_json(out, "security", route->roles ? "[{\"token\":[]}]" : "[]");
    emit_list(out, "x-roles");
    for (unsigned role = 0; role < ROLE_NONE; role++)
        if (route->roles >> role & 1)
            emit_text(out, NULL, role_choices[role].name);
    emit_list_end(out);
    if (emit_parameters(route, out) > 0)
        emit_content(out, "requestBody", "The arguments.", "application/json",
                     body_schema(out->arena, route));
    else if (operation == &deploy_operation)
        emit_content(out, "requestBody", "The definitions.", "application/xml", "{\"type\":\"string\"}");
    else if (operation == &upload_file_operation)
        emit_content(out, "requestBody", "The file's bytes.", FILE_UNKNOWN_TYPE,
                     "{\"type\":\"string\",\"format\":\"binary\"}");
    else if (operation->takes_document && !text_equal(route->method, "GET"))
        emit_content(out, "requestBody", "The document.",
                     operation == &submit_approval_page_operation ? "application/x-www-form-urlencoded"
                                                                  : "application/json",
                     ANY_OBJECT);
    emit_responses(route, out);
    emit_object_end(out);
}

/* Without --public-url, the folder of this document is right behind any proxy. */
static void emit_servers(const struct engine_options *options, struct buffer *out) {
    const char *url = options->is_public_url_given ? options->public_url : ".";
    emit_list(out, "servers");
    emit_object(out, NULL);
    emit_text(out, "url", arena_copy(out->arena, url, strlen(url) - text_ends_with(url, "/")));
    emit_object_end(out);
    emit_list_end(out);
}

/* The routes of one path are next to each other in the table. */
static void describe(struct turn *turn, struct call *call) {
    struct buffer *out = call_reply(call, 200);
    emit_object(out, NULL);
    emit_text(out, "openapi", "3.1.0");
    emit_json(out, "info", "{\"title\":\"tarry\",\"version\":\"" TARRY_VERSION "\"}");
    emit_servers(&turn->engine->options, out);
    emit_object(out, "paths");
    for (size_t i = 0; i < route_count; i++) {
        if (i == 0 || !text_equal(routes[i - 1].path, routes[i].path))
            emit_object(out, routes[i].path);
        emit_route(&routes[i], out);
        if (i + 1 == route_count || !text_equal(routes[i + 1].path, routes[i].path))
            emit_object_end(out);
    }
    emit_object_end(out);
    emit_json(out, "components", components);
    emit_object_end(out);
}

const struct operation openapi_operation = {"Gives this description.", ACCESS_READ, describe};
