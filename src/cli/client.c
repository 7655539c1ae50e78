#include "cli/client.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/folder.h"
#include "cli/host.h"
#include "cli/terminal.h"
#include "server/routes.h"

#include <unistd.h>

/* The engine that holds the folder may be on its way out, after which this process takes over. */
enum { RECONNECTS_MAX = 100, RECONNECT_PAUSE_US = 20000 };

static void free_client(void *context) {
    struct client *client = context;
    arena_free(&client->clock_reading);
    arena_free(&client->connection);
}

static void connect_to_folder(struct client *client) {
    struct invocation *invocation = client->invocation;
    struct arena *arena = &client->connection;
    arena_free(arena);
    client->curl = NULL;
    struct folder_entry entry = {0};
    if (!option_text(invocation, &database_option)) {
        folder_check_not_of_database(arena, option_text(invocation, &data_option));
        entry = folder_enter(arena, option_text(invocation, &data_option), client->mode & CLIENT_CREATES);
    }
    client->url = entry.url;
    client->token = entry.token;
    if (entry.url)
        return;
    struct listener listener =
        client->mode & CLIENT_HOSTS ? host_listen(arena, "127.0.0.1:0") : (struct listener){0};
    client->engine = host_open(arena, invocation, client->mode & CLIENT_CREATES, listener.url);
    if (client->mode & CLIENT_HOSTS)
        host_serve(arena, invocation, client->engine, listener, option_text(invocation, &token_option));
}

struct client *client_of_engine(struct invocation *invocation, struct engine *engine) {
    struct client *client = ARENA_NEW(invocation->arena, struct client);
    *client = (struct client){invocation, CLIENT_HOSTS, .engine = engine};
    arena_defer(invocation->arena, free_client, client);
    return client;
}

const char *client_remote_url(const struct invocation *invocation) {
    bool names_folder =
        (option_is_given(invocation, &data_option) || option_is_given(invocation, &database_option)) &&
        !option_is_given(invocation, &url_option);
    return names_folder ? NULL : option_text(invocation, &url_option);
}

bool client_has_store(const struct invocation *invocation) {
    return client_remote_url(invocation) || option_text(invocation, &database_option) ||
           folder_has_store(invocation->arena, option_text(invocation, &data_option));
}

/* Another process is the engine, and keeps its own options. A run on the wrong clock would really wait. */
static void check_engine_options(struct client *client) {
    struct invocation *invocation = client->invocation;
    const char *clock = option_text(invocation, &clock_option);
    int64_t clock_ms = 0;
    struct error error;
    if (clock && !timestamp_parse(clock, &clock_ms, &error))
        escape(ERROR_INVALID, "--clock: %s", error.message);
    bool has_other_time = clock && client_now_ms(client) != clock_ms;
    if (client->engine) /* the other has gone meanwhile */
        return;
    if (has_other_time && option_is_given(invocation, &clock_option))
        escape(ERROR_INVALID,
               "--clock cannot set the time of the engine that is running at %s; leave it out, or choose "
               "another folder with --data",
               client->url);
    if (has_other_time)
        print_line(stderr, STYLE_WAITING, "TARRY_CLOCK has no effect on the engine that is running at %s.",
                   client->url);
    for (const struct option *const *each =
             OPTIONS(ENGINE_OPTIONS, client->is_remote ? NULL : &ca_file_option);
         *each; each++)
        if (*each != &clock_option && option_is_given(invocation, *each))
            print_line(stderr, STYLE_WAITING, "--%s has no effect on the engine that is running at %s.",
                       (*each)->name, client->url);
}

struct client *client_open(struct invocation *invocation, enum client_mode mode) {
    struct client *client = client_of_engine(invocation, NULL);
    char *url = arena_text(invocation->arena, client_remote_url(invocation));
    client->mode = mode;
    client->is_remote = url != NULL;
    while (url && text_ends_with(url, "/"))
        url[strlen(url) - 1] = '\0';
    client->url = url;
    if (!url)
        connect_to_folder(client);
    else if (!(client->token = option_text(invocation, &token_option)))
        misuse(invocation, "--url needs a token: set TARRY_TOKEN");
    if (!client->engine && mode & CLIENT_HOSTS)
        check_engine_options(client);
    return client;
}

struct answer answer_read(struct arena *arena, int status, const char *body, size_t length) {
    struct error error;
    struct answer answer = {status,
                            value_parse(arena, length ? body : "", length, 4 * VALUE_NESTING_MAX, &error)};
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

static struct answer call_engine(struct engine *engine, struct arena *arena, const char *method,
                                 const char *target, struct buffer *body) {
    struct call *call = allocated(call_new());
    arena_defer(arena, free_call, call);
    const char *allowed;
    const struct route *route = route_find(call, method, target, &allowed);
    if (route && route_prepare(route, call, target, buffer_text(body), body->length))
        engine_call(engine, call);
    return answer_read(arena, call->status, call->reply.data, call->reply.length);
}

struct answer client_try(struct client *client, struct arena *arena, const char *method, const char *target,
                         const json_t *body) {
    struct buffer text = {.arena = arena};
    if (body)
        emit_bare_value(&text, body);
    for (int tries = 0; !client->engine; tries++) {
        bool was_sent;
        struct answer answer = remote_send(client, arena, method, target, &text, &was_sent);
        bool is_turned_away = answer.status == 503 && text_equal(answer.problem, ENGINE_IS_STOPPING);
        bool may_repeat = answer.status == 0 && (!was_sent || text_equal(method, "GET"));
        if (client->is_remote || tries == RECONNECTS_MAX || !(is_turned_away || may_repeat))
            return answer;
        usleep(RECONNECT_PAUSE_US);
        connect_to_folder(client);
    }
    return call_engine(client->engine, arena, method, target, &text);
}

struct answer client_send(struct client *client, struct arena *arena, const char *method, const char *target,
                          const json_t *body) {
    struct answer answer = client_try(client, arena, method, target, body);
    if (answer.problem)
        escape(ERROR_INVALID, "%s", answer.problem);
    return answer;
}

json_t *client_get(struct client *client, const char *target) {
    return client_send(client, client->invocation->arena, "GET", target, NULL).body;
}

json_t *client_post(struct client *client, const char *target, const json_t *body) {
    return client_send(client, client->invocation->arena, "POST", target, body).body;
}

json_t *client_list(struct client *client, const char *target, int64_t limit) {
    struct arena *arena = client->invocation->arena;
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
        cursor = value_text_at(page, "next");
        value_put(all, "next", cursor ? json_object_get(page, "next") : json_null());
        if (!cursor || (limit && (int64_t)json_array_size(items) >= limit))
            return all;
    }
}

int64_t client_now_ms(struct client *client) {
    arena_reset(&client->clock_reading);
    const char *now =
        value_text_at(client_try(client, &client->clock_reading, "GET", "/healthz", NULL).body, "now");
    int64_t now_ms;
    struct error error;
    return now && timestamp_parse(now, &now_ms, &error) ? now_ms : wall_clock_ms();
}

void client_note_idleness(const struct client *client) {
    if (client->engine && !(client->mode & CLIENT_HOSTS) &&
        !option_text(client->invocation, &database_option))
        print_line(stderr, STYLE_FAINT,
                   "No engine is running, so no timer fires until \"tarry serve\" is started.");
}

const char *run_target(struct arena *arena, const char *id, const char *rest) {
    struct buffer target = {.arena = arena};
    if (!*id)
        escape(ERROR_INVALID, "the run's id is empty");
    buffer_add_text(&target, "/v1/runs/");
    text_add_percent_encoded(&target, id);
    buffer_add_text(&target, rest);
    return buffer_text(&target);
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
