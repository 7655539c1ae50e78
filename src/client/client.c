#include "client/client.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/text.h"
#include "server/routes.h"

struct answer answer_read(struct arena *arena, int status, const char *body, size_t length) {
    struct error error;
    struct answer answer = {status, value_parse_own(arena, length ? body : "", length, &error)};
    if (status / 100 != 2)
        answer.problem = value_text_at(answer.body, "detail");
    if (!answer.problem && (status / 100 != 2 || !json_is_object(answer.body)))
        answer.problem =
            arena_format(arena, "the answer, with status %d, is not that of a tarry engine", status);
    return answer;
}

static void free_call(void *call) {
    call_free(call);
}

struct answer client_call_engine(struct client *client, struct arena *arena, const char *method,
                                 const char *target, struct buffer *body) {
    struct call *call = allocated(call_new());
    arena_defer(arena, free_call, call);
    const char *allowed;
    if (client->caller)
        call->caller = *client->caller;
    const struct route *route = route_find(call, method, target, &allowed);
    if (route && route_prepare(route, call, target, buffer_text(body), body->length))
        engine_call(client->engine, call);
    return answer_read(arena, call->status, call->reply.data, call->reply.length);
}

struct answer client_try(struct client *client, struct arena *arena, const char *method, const char *target,
                         const json_t *body) {
    struct buffer text = {.arena = arena};
    if (body)
        emit_bare_value(&text, body);
    return (client->send ? client->send : client_call_engine)(client, arena, method, target, &text);
}

struct answer client_send(struct client *client, struct arena *arena, const char *method, const char *target,
                          const json_t *body) {
    struct answer answer = client_try(client, arena, method, target, body);
    if (answer.problem)
        escape(ERROR_INVALID, "%s", answer.problem);
    return answer;
}

json_t *client_get(struct client *client, const char *target) {
    return client_send(client, client->arena, "GET", target, NULL).body;
}

json_t *client_post(struct client *client, const char *target, const json_t *body) {
    return client_send(client, client->arena, "POST", target, body).body;
}

json_t *client_list(struct client *client, const char *target, int64_t limit) {
    struct arena *arena = client->arena;
    json_t *all = value_new_object(arena), *items = value_new_list(arena);
    value_put(all, "items", items);
    for (const char *cursor = NULL;;) {
        int64_t room = limit ? limit - (int64_t)json_array_size(items) : PAGE_ITEMS_MAX;
        struct buffer page_target = {.arena = arena};
        buffer_format(&page_target, "%s&limit=%d", target, (int)MIN_OF(room, PAGE_ITEMS_MAX));
        query_add(&page_target, "cursor", cursor);
        json_t *page = client_get(client, buffer_text(&page_target)), *item;
        size_t i;
        json_array_foreach(json_object_get(page, "items"), i, item)
            value_append(items, item);
        static const char *const of_whole_list[] = {"count", "is_count_capped", "summary"};
        for (i = 0; !cursor && i < COUNT_OF(of_whole_list); i++)
            if (json_object_get(page, of_whole_list[i]))
                value_put(all, of_whole_list[i], json_object_get(page, of_whole_list[i]));
        cursor = value_text_at(page, "next");
        value_put(all, "next", cursor ? json_object_get(page, "next") : json_null());
        if (!cursor || (limit && (int64_t)json_array_size(items) >= limit))
            return all;
    }
}

static const char *item_target(struct arena *arena, const char *list, const char *id, const char *rest) {
    struct buffer target = {.arena = arena};
    buffer_add_text(&target, list);
    text_add_percent_encoded(&target, id);
    buffer_add_text(&target, rest);
    return buffer_text(&target);
}

const char *run_target(struct arena *arena, const char *id, const char *rest) {
    if (!*id)
        escape(ERROR_INVALID, "the run's id is empty");
    return item_target(arena, "/v1/runs/", id, rest);
}

const char *approval_target(struct arena *arena, const char *id, const char *rest) {
    if (!*id)
        escape(ERROR_INVALID, "the request's id is empty");
    return item_target(arena, "/v1/approvals/", id, rest);
}

const char *person_target(struct arena *arena, const char *name) {
    return item_target(arena, "/v1/people/", name, "");
}

void query_add(struct buffer *target, const char *name, const char *value) {
    if (!value)
        return;
    if (!*value)
        escape(ERROR_INVALID, "the %s is empty", name);
    buffer_format(target, "&%s=", name);
    text_add_percent_encoded(target, value);
}

void body_add(struct arena *arena, json_t *body, const char *name, const char *text) {
    if (!text)
        return;
    if (utf8_valid_prefix(name, strlen(name)) != strlen(name) ||
        utf8_valid_prefix(text, strlen(text)) != strlen(text))
        escape(ERROR_INVALID, "%s is not valid UTF-8; check the terminal's encoding",
               utf8_repair(arena, name, strlen(name)));
    value_put(body, name, value_from_text(arena, text));
}
