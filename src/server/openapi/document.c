/* The API's description, made from the table of routes, each operation's parameters and its contract. */
#include "server/openapi/shapes.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/operations.h"
#include "engine/state.h"
#include "engine/turn.h"

#define JSON "application/json"

static json_t *param_schema(struct arena *arena, const struct contract *contract,
                            const struct param_spec *spec) {
    static const char *const shapes[] = {
        [PARAM_COUNT] = "int", [PARAM_TIME] = "time",     [PARAM_NUMBER] = "number", [PARAM_BOOLEAN] = "bool",
        [PARAM_VALUE] = "any", [PARAM_OBJECT] = "object", [PARAM_LIST] = "[any]"};
    json_t *stated = shape_to_schema(arena, contract->arguments ? contract->arguments : "{}");
    json_t *schema = json_object_get(json_object_get(stated, "properties"), spec->name),
           *words = value_new_list(arena);
    if (!schema)
        schema = shape_to_schema(
            arena, spec->type < COUNT_OF(shapes) && shapes[spec->type] ? shapes[spec->type] : "text");
    value_put_text(schema, "description",
                   arena_format(arena, "%s%s%s%s%s", spec->description,
                                spec->type == PARAM_DURATION ? " A duration, such as 90s." : "",
                                spec->fallback ? " By default " : "", spec->fallback ? spec->fallback : "",
                                spec->fallback ? "." : ""));
    if (spec->type == PARAM_COUNT && spec->maximum)
        value_put_integer(schema, "maximum", spec->maximum);
    for (const struct choice *choice = spec->choices; choice && choice->name; choice++)
        value_append(words, value_from_text(arena, choice->name));
    if (spec->choices)
        value_put(schema, "enum", words);
    return schema;
}

/* The server takes any argument in the query or in the body; this is where callers would look for it. */
static const char *place_of(struct arena *arena, const struct route *route, const struct param_spec *spec) {
    if (strstr(route->path, arena_format(arena, "{%s}", spec->name)))
        return "path";
    bool is_option = text_equal(spec->name, "dry_run") ||
                     (route->operation == &start_run_operation && text_equal(spec->name, "wait"));
    return route->method[0] != 'P' || route->operation->takes_document || is_option ? "query" : NULL;
}

/* Returns the schema of those that go in the body. */
static json_t *emit_parameters(const struct route *route, const struct contract *contract,
                               struct buffer *out) {
    struct param_list params = operation_params(out->arena, route->operation);
    json_t *body = shape_to_schema(out->arena, "{}");
    emit_list(out, "parameters");
    for (const struct param_spec *spec = params.specs; spec && spec < params.specs + params.count; spec++) {
        const char *place = place_of(out->arena, route, spec);
        json_t *schema = param_schema(out->arena, contract, spec);
        if (!place) {
            value_put(json_object_get(body, "properties"), spec->name, schema);
            if (spec->is_required)
                value_append(json_object_get(body, "required"), value_from_text(out->arena, spec->name));
            continue;
        }
        emit_object(out, NULL);
        emit_text(out, "name", spec->name);
        emit_text(out, "in", place);
        emit_flag(out, "required", spec->is_required || text_equal(place, "path"));
        emit_value(out, "schema", schema);
        emit_object_end(out);
    }
    emit_list_end(out);
    return body;
}

static void emit_medium(struct buffer *out, const char *type, const json_t *schema) {
    emit_object(out, type ? type : JSON);
    emit_value(out, "schema", schema);
    emit_object_end(out);
}

static void emit_request(const struct contract *contract, json_t *arguments, struct buffer *out) {
    if (!contract->document && json_object_size(json_object_get(arguments, "properties")) == 0)
        return;
    emit_object(out, "requestBody");
    emit_flag(out, "required",
              contract->document ? contract->operation != &webhook_operation
                                 : json_array_size(json_object_get(arguments, "required")) > 0);
    emit_object(out, "content");
    emit_medium(out, contract->document_type,
                contract->document ? shape_to_schema(out->arena, contract->document) : arguments);
    if (contract->operation == &deploy_operation)
        emit_medium(out, "application/xml", shape_to_schema(out->arena, "text"));
    emit_object_end(out);
    emit_object_end(out);
}

struct response {
    const char *status, *description, *type, *shape;
};

static void emit_response(const struct contract *contract, struct response response, struct buffer *out) {
    emit_object(out, response.status);
    emit_text(out, "description", response.description);
    emit_object(out, "content");
    emit_medium(out, response.type, shape_to_schema(out->arena, response.shape));
    if (contract->has_other_answers)
        emit_medium(out, "*/*", shape_to_schema(out->arena, "any"));
    emit_object_end(out);
    emit_object_end(out);
}

static void emit_responses(const struct route *route, const struct contract *contract, struct buffer *out) {
    const struct response responses[] = {
        {arena_format(out->arena, "%d", route->status ? route->status : 200), "Done.", contract->answer_type,
         contract->answer},
        {"200", contract->otherwise, NULL,
         contract->other_answer ? contract->other_answer : contract->answer},
        {"default", "Refused; detail says why.", "application/problem+json", "Problem"}};
    emit_object(out, "responses");
    for (size_t i = 0; i < COUNT_OF(responses); i++)
        if (responses[i].description)
            emit_response(contract, responses[i], out);
    emit_object_end(out);
}

/* A route without a contract has no operationId, which a test finds. */
static void emit_route(const struct route *route, struct buffer *out) {
    const struct contract unknown = {route->operation, .answer = "any"},
                          *contract = contract_of(route->operation);
    contract = contract ? contract : &unknown;
    emit_object(out, text_change_case(out->arena, *route->method == '*' ? "POST" : route->method, false));
    emit_text_if_set(out, "operationId", contract->name);
    emit_text(out, "summary", route->operation->summary);
    emit_json(out, "security", route->roles ? "[{\"token\":[]}]" : "[]");
    emit_list(out, "x-roles");
    for (unsigned role = 0; role < ROLE_NONE; role++)
        if (route->roles >> role & 1)
            emit_text(out, NULL, role_choices[role].name);
    emit_list_end(out);
    emit_request(contract, emit_parameters(route, contract, out), out);
    emit_responses(route, contract, out);
    emit_object_end(out);
}

static void emit_components(struct buffer *out) {
    emit_object(out, "components");
    emit_json(out, "securitySchemes", "{\"token\":{\"type\":\"http\",\"scheme\":\"bearer\"}}");
    emit_object(out, "schemas");
    for (const struct named_shape *each = named_shapes; each->name; each++)
        emit_value(out, each->name, shape_to_schema(out->arena, each->shape));
    emit_object_end(out);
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
    emit_components(out);
    emit_object_end(out);
}

const struct operation openapi_operation = {"Gives this description.", ACCESS_READ, describe};
