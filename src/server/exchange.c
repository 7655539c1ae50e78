#include "server/exchange.h"

#include "base/limits.h"
#include "base/media.h"
#include "base/memory_limit.h"
#include "base/text.h"
#include "engine/operations.h"
#include "engine/uploads.h"
#include "server/engine_rest/engine_rest.h"
#include "server/streaming.h"
#include "server/unpack.h"
#include "server/wordings.h"

#include <sodium.h>
#include <stdlib.h>

/* A refused body is read to its end, as most clients look for no answer before they have sent it all. */
#define DRAINED_MAX_BYTES (128 * MIB)
#define NO_ROOM "too many large requests or answers are under way; try again shortly"

struct visit {
    struct exchange *exchange;
    struct call *call;
    const char *text; /* the target, the method, or a piece of the body */
    size_t length;
};

static void make_exchange(void *context) {
    struct visit *visit = context;
    struct arena *arena = &visit->call->arena;
    visit->exchange = ARENA_NEW(arena, struct exchange);
    *visit->exchange =
        (struct exchange){.call = visit->call, .target = arena_text(arena, visit->text), .body.arena = arena};
    visit->call->streams_reply = true;
}

void exchange_release(struct link *link) {
    if (!link || !link->exchange)
        return;
    link->server->exchange_count--;
    link_free_bytes(link);
    file_stream_close(link->exchange->download);
    call_free(link->exchange->call);
    link->exchange = NULL;
}

void *exchange_begin(void *server, const char *target, struct MHD_Connection *connection) {
    struct visit visit = {.call = call_new(), .text = target ? target : ""};
    struct error error;
    struct link *link = link_of(connection);
    if (!link || !visit.call || !attempt(make_exchange, &visit, &error)) {
        call_free(visit.call);
        return NULL;
    }
    visit.exchange->server = server;
    visit.exchange->connection = connection;
    visit.exchange->server->exchange_count++;
    visit.exchange->link = link;
    link_go_to_back(link);
    return link->exchange = visit.exchange;
}

void exchange_end(void *context, struct MHD_Connection *connection, void **slot,
                  enum MHD_RequestTerminationCode reason) {
    (void)context, (void)reason;
    exchange_release(link_of(connection));
    *slot = NULL;
}

static const char *header(const struct exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

/* What is wrong with the token, or NULL. One that may be in the store is left to the engine. */
static const char *token_problem(struct exchange *exchange) {
    const char *value = header(exchange, "Authorization");
    const char *token = exchange->is_camundas ? engine_rest_password(&exchange->call->arena, value) : NULL;
    if (value && keyword_starts_with(value, "Bearer "))
        token = text_trim(&exchange->call->arena, value + strlen("Bearer "));
    if (!token)
        return exchange->is_camundas
                   ? "this needs a token, as Bearer or as the password of Basic authentication"
                   : "this needs the header \"Authorization: Bearer TOKEN\"";
    for (size_t i = 0; i < SERVER_TOKENS_MAX; i++) {
        const char *known = exchange->server->options.tokens[i];
        if (known && strlen(known) == strlen(token) && sodium_memcmp(known, token, strlen(token)) == 0)
            return NULL;
    }
    exchange->call->token_hash = token_hash(&exchange->call->arena, token);
    return exchange->call->token_hash ? NULL : "this engine does not know that token";
}

static size_t announced_bytes(const struct exchange *exchange) {
    const char *length = header(exchange, "Content-Length");
    return length ? strtoull(length, NULL, 10) : 0;
}

static bool may_stream(const struct exchange *exchange) {
    return exchange->route->operation->takes_files &&
           packing_named(header(exchange, "Content-Encoding")) == PACKING_NONE;
}

/* The other parts of a form come on top of its file. */
static bool check_size(struct exchange *exchange, size_t bytes) {
    if (bytes <= DOCUMENT_MAX_BYTES)
        return true;
    if (!may_stream(exchange))
        return call_refuse(exchange->call, 413, "the request is over the limit of 8 MiB");
    bool is_form = media_is(header(exchange, "Content-Type"), "multipart/form-data");
    return bytes <= (size_t)FILE_MAX_BYTES + (is_form ? DOCUMENT_MAX_BYTES : 0) ||
           call_refuse(exchange->call, 413, "the request is over the limit of 1 GiB");
}

static void read_headers(void *context) {
    struct visit *visit = context;
    struct exchange *exchange = visit->exchange;
    exchange->is_camundas = engine_rest_has(exchange->target);
    const char *problem = token_problem(exchange);
    const struct route *own = sign_on_route(visit->text, exchange->target);
    bool needs_token = text_starts_with(exchange->target, "/v1") ||
                       text_starts_with(exchange->target, "/metrics") || exchange->is_camundas ||
                       (own && own->roles);
    exchange->call->caller.kind = problem || exchange->call->token_hash ? CALLER_STRANGER : CALLER_OWNER;
    if (exchange->call->caller.kind == CALLER_OWNER && !exchange->link->is_known) {
        exchange->link->is_known = true;
        link_go_to_back(exchange->link);
    }
    if (problem && needs_token) {
        call_refuse(exchange->call, 401, "%s", problem);
        return;
    }
    exchange->route =
        own ? own
        : exchange->is_camundas
            ? engine_rest_find(exchange->call, visit->text, exchange->target)
            : route_find(exchange->call, visit->text, exchange->target, &exchange->allowed_methods);
    exchange->call->allowed_roles = exchange->route ? exchange->route->roles : needs_token ? ALL_ROLES : 0;
    if (exchange->route)
        check_size(exchange, announced_bytes(exchange));
}

/* Returns the memory that this takes. The arena keeps each outgrown buffer, so they grow in few steps, yet in
 * proportion to what the caller has really sent. */
static size_t add_to_body(struct exchange *exchange, const char *piece, size_t length) {
    struct buffer *body = &exchange->body;
    size_t capacity_before = body->capacity, needed = body->length + length;
    if (needed >= body->capacity)
        buffer_reserve(body, MAX_OF(MIN_OF(8 * needed, announced_bytes(exchange)), needed) - body->length);
    buffer_add(body, piece, length);
    return body->capacity == capacity_before ? 0 : body->capacity;
}

static void read_body(void *context) {
    struct visit *visit = context;
    struct exchange *exchange = visit->exchange;
    if (!check_size(exchange, exchange->received_bytes))
        return;
    if (exchange->intake) {
        intake_add(exchange, visit->text, visit->length);
    } else if (!text_equal(exchange->route->method, "GET") &&
               !link_add_bytes(exchange->link, add_to_body(exchange, visit->text, visit->length))) {
        call_refuse(exchange->call, 503, NO_ROOM);
    }
}

struct header_list {
    struct arena *arena;
    json_t *headers;
    const char *name, *value;
    bool is_short_of_memory;
};

static void add_header(void *context) {
    struct header_list *list = context;
    media_add_header(list->arena, list->headers, list->name, list->value);
}

static enum MHD_Result on_header(void *context, enum MHD_ValueKind kind, const char *name,
                                 const char *value) {
    (void)kind;
    struct header_list *list = context;
    struct error error;
    list->name = name;
    list->value = value ? value : "";
    list->is_short_of_memory |= !attempt(add_header, list, &error);
    return MHD_YES;
}

static json_t *describe_request(struct exchange *exchange, const char *method) {
    struct arena *arena = &exchange->call->arena;
    struct header_list list = {arena, value_new_object(arena)};
    const char *query = strchr(exchange->target, '?');
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, on_header, &list);
    json_t *request = allocated(list.is_short_of_memory ? NULL : value_new_object(arena));
    value_put_text(request, "method", utf8_repair(arena, method, strlen(method)));
    value_put(request, "headers", list.headers);
    value_put(request, "query", media_read_query(arena, query ? query + 1 : ""));
    return request;
}

bool exchange_make_room(struct exchange *exchange, size_t bytes) {
    if (link_add_bytes(exchange->link, bytes))
        return true;
    link_free_bytes(exchange->link);
    return call_refuse(exchange->call, 503, NO_ROOM);
}

/* A body that cannot be unpacked but is text has been unpacked on the way, by a proxy that kept the header.
 */
static bool unpack_body(struct exchange *exchange) {
    struct call *call = exchange->call;
    struct buffer sent = exchange->body;
    enum packing packing = packing_named(header(exchange, "Content-Encoding"));
    struct error error;
    size_t length;
    if (packing == PACKING_NONE || sent.length == 0)
        return true;
    if (packing == PACKING_OTHER || !unpack(packing, sent.data, sent.length, NULL, &length, &error)) {
        if (utf8_valid_prefix(sent.data, sent.length) == sent.length)
            return true;
        if (packing == PACKING_OTHER)
            return call_refuse(call, 415,
                               "that Content-Encoding cannot be unpacked; send gzip, deflate or none");
        return call_refuse(call, error.kind == ERROR_LIMIT ? 413 : 400, "%s", error.message);
    }
    if (!exchange_make_room(exchange, length))
        return false;
    call->packed = sent.data;
    call->packed_length = sent.length;
    exchange->body = (struct buffer){.arena = &call->arena};
    return unpack(packing, sent.data, sent.length, buffer_reserve(&exchange->body, length),
                  &exchange->body.length, &error);
}

static void prepare(void *context) {
    struct visit *visit = context;
    struct exchange *exchange = visit->exchange;
    if (!unpack_body(exchange))
        return;
    size_t parsed_bytes = value_memory_of_json(exchange->body.data, exchange->body.length);
    if (!is_over_memory_limit(parsed_bytes, VALUE_MEMORY_MAX_BYTES) &&
        !exchange_make_room(exchange, parsed_bytes)) /* more is never parsed */
        return;
    if (exchange->route->operation->takes_request || exchange->route->operation->takes_files)
        exchange->call->request = describe_request(exchange, visit->text);
    exchange->call->trace = trace_context_read(&exchange->call->arena, header(exchange, "traceparent"),
                                               header(exchange, "tracestate"));
    if (exchange->is_camundas)
        engine_rest_prepare(exchange->route, exchange->call, exchange->target,
                            header(exchange, "Content-Type"), buffer_text(&exchange->body),
                            exchange->body.length);
    else
        route_prepare(exchange->route, exchange->call, exchange->target, buffer_text(&exchange->body),
                      exchange->body.length);
}

static void prepare_question(void *context) {
    struct visit *visit = context;
    struct exchange *exchange = visit->exchange;
    struct call *call = exchange->call;
    call->upload = ARENA_NEW(&call->arena, struct upload);
    call->upload->is_to_come = true;
    call->request = describe_request(exchange, visit->text);
    if (exchange_make_room(exchange, STREAM_BYTES))
        route_prepare(exchange->route, call, exchange->target, "", 0);
}

static void begin_stream(void *visit) {
    intake_begin(((struct visit *)visit)->exchange);
}

static void catch_up(void *context) {
    struct visit *visit = context;
    intake_catch_up(visit->exchange, visit->length == 0);
}

/* Does nothing once the call has been refused. */
static void go_on(void (*stage)(void *), struct exchange *exchange, const char *text, size_t length) {
    struct error error;
    if (!exchange->call->status && !attempt(stage, &(struct visit){exchange, NULL, text, length}, &error))
        call_refuse(exchange->call, 503, "%s", error.message);
}

/* A page that a flow answers with must not get at the console, which has the same origin. */
static void add_flow_headers(struct MHD_Response *response, json_t *headers) {
    const char *name;
    json_t *value;
    json_object_foreach(headers, name, value) {
        char *lines = json_is_string(value) ? strdup(json_string_value(value)) : NULL, *rest = lines;
        while (rest)
            MHD_add_response_header(response, name, strsep(&rest, "\n"));
        free(lines);
    }
    if (!media_header(headers, "Content-Security-Policy"))
        MHD_add_response_header(response, "Content-Security-Policy", "sandbox allow-forms");
}

static void add_own_headers(struct MHD_Response *response, const struct exchange *exchange) {
    const struct call *call = exchange->call;
    MHD_add_response_header(response, "Content-Type",
                            call->status < 400 ? "application/json" : "application/problem+json");
    if (call->status == 401)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    if (call->status == 405)
        MHD_add_response_header(response, "Allow", exchange->route ? call->note : exchange->allowed_methods);
    if (call->status == 415)
        MHD_add_response_header(response, "Accept-Encoding", "gzip, deflate");
    if (call->status == 503)
        MHD_add_response_header(response, "Retry-After", "1");
}

static enum MHD_Result respond(struct exchange *exchange) {
    struct call *call = exchange->call;
    if (exchange->is_camundas)
        engine_rest_answer(exchange->route, call, header(exchange, "User-Agent"));
    else
        wordings_add(call, exchange->route, header(exchange, "Accept-Language"),
                     header(exchange, "Time-Zone"));
    /* Only a read can be refused now: the answer to a write may be all that tells of a new run. */
    if (!link_add_bytes(exchange->link, call->reply_file ? STREAM_BYTES : call->reply.length) &&
        call->operation && call->operation->access == ACCESS_READ) {
        link_free_bytes(exchange->link);
        call_refuse(call, 503, NO_ROOM);
    }
    struct MHD_Response *response =
        call->reply_file
            ? download_begin(exchange)
            : MHD_create_response_from_buffer(call->reply.length, call->reply.data, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    if (call->reply_headers)
        add_flow_headers(response, call->reply_headers);
    else
        add_own_headers(response, exchange);
    enum MHD_Result result = MHD_queue_response(exchange->connection, (unsigned)call->status, response);
    MHD_destroy_response(response);
    return result;
}

/* Whether the engine is being asked if it wants a body of that size. */
static bool asks_first(struct exchange *exchange, const char *method, size_t bytes) {
    struct call *call = exchange->call;
    if (bytes <= DOCUMENT_MAX_BYTES || call->status || call->upload || !may_stream(exchange))
        return false;
    go_on(prepare_question, exchange, method, 0);
    if ((exchange->is_asking = !call->status))
        server_submit(exchange->server, exchange);
    return exchange->is_asking;
}

static void take_permission(struct exchange *exchange) {
    exchange->is_asking = exchange->call->upload->is_to_come = false;
    if (exchange->call->status == UPLOAD_IS_WANTED)
        call_reply(exchange->call, 0);
    go_on(begin_stream, exchange, NULL, 0);
}

/* Whether the connection is held until the store has caught up. `length` is what has come next: 0 at the end.
 */
static bool waits_for_store(struct exchange *exchange, size_t length) {
    exchange->is_behind = false;
    if (exchange->intake)
        go_on(catch_up, exchange, NULL, length);
    if (exchange->is_behind)
        server_hold(exchange);
    return exchange->is_behind;
}

static enum MHD_Result before_body(struct exchange *exchange) {
    bool skips_body = exchange->call->status &&
                      (header(exchange, "Expect") || announced_bytes(exchange) > DRAINED_MAX_BYTES);
    return skips_body ? respond(exchange) : MHD_YES;
}

/* What is left in `*length` comes again when the connection is resumed. */
static enum MHD_Result take_piece(struct exchange *exchange, const char *method, const char *data,
                                  size_t *length) {
    if (asks_first(exchange, method, exchange->received_bytes + *length) ||
        waits_for_store(exchange, *length))
        return MHD_YES;
    exchange->received_bytes += *length;
    exchange->refused_bytes += exchange->call->status ? *length : 0;
    go_on(read_body, exchange, data, *length);
    *length = 0;
    return exchange->refused_bytes > DRAINED_MAX_BYTES ? MHD_NO : MHD_YES;
}

enum MHD_Result exchange_handle(void *server, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *data, size_t *length,
                                void **slot) {
    (void)path, (void)version;
    struct exchange *exchange = *slot;
    if (!exchange)
        return MHD_NO;
    if (exchange->is_answered)
        return respond(exchange);
    if (exchange->file)
        return console_respond(connection, exchange->file);
    if (!exchange->has_headers) {
        exchange->has_headers = true;
        if (!announced_bytes(exchange) && !header(exchange, "Transfer-Encoding") &&
            (exchange->file = console_find(method, exchange->target)))
            return MHD_YES;
        go_on(read_headers, exchange, method, 0);
        return asks_first(exchange, method, announced_bytes(exchange)) ? MHD_YES : before_body(exchange);
    }
    if (exchange->is_asking) {
        take_permission(exchange);
        if (exchange->received_bytes + *length == 0)
            return before_body(exchange);
    }
    if (*length > 0)
        return take_piece(exchange, method, data, length);
    if (waits_for_store(exchange, 0))
        return MHD_YES;
    go_on(prepare, exchange, method, 0);
    struct call *call = exchange->call;
    if (call->status && !(call->token_hash && call->allowed_roles && call->reply.length > 0))
        return respond(exchange);
    if (call->status) { /* whether the caller may ask at all comes first */
        call->operation = &relay_refusal_operation;
        call->note = buffer_text(&call->reply);
        call->reply = (struct buffer){.arena = &call->arena};
        call->watch.status = call->status;
    }
    exchange->is_answered = true; /* by the time it is resumed */
    server_submit(server, exchange);
    return MHD_YES;
}
