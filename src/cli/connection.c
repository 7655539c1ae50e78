#include "cli/connection.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "cli/host.h"
#include "cli/terminal.h"
#include "folder/folder.h"

#include <unistd.h>

/* The engine that holds the folder may be on its way out, after which this process takes over. */
enum { RECONNECTS_MAX = 100, RECONNECT_PAUSE_US = 20000 };

static void free_connection(void *context) {
    struct connection *connection = context;
    arena_free(&connection->clock_reading);
    arena_free(&connection->arena);
}

static void connect_to_folder(struct connection *connection) {
    struct invocation *invocation = connection->invocation;
    struct arena *arena = &connection->arena;
    arena_free(arena);
    connection->curl = NULL;
    struct folder_entry entry = {0};
    if (!option_text(invocation, &database_option)) {
        folder_check_not_of_database(arena, option_text(invocation, &data_option));
        entry = folder_enter(arena, option_text(invocation, &data_option), connection->mode & CLIENT_CREATES);
    }
    connection->url = entry.url;
    connection->token = entry.token;
    if (entry.url)
        return;
    struct listener listener =
        connection->mode & CLIENT_HOSTS ? host_listen(arena, "127.0.0.1:0") : (struct listener){0};
    connection->client.engine = host_open(arena, invocation, connection->mode & CLIENT_CREATES, listener.url);
    if (connection->mode & CLIENT_HOSTS)
        host_serve(arena, invocation, connection->client.engine, listener,
                   option_text(invocation, &token_option), NULL);
}

static struct answer send_request(struct client *client, struct arena *arena, const char *method,
                                  const char *target, struct buffer *body) {
    struct connection *connection = (struct connection *)client;
    for (int tries = 0; !client->engine; tries++) {
        bool was_sent;
        struct answer answer = remote_send(connection, arena, method, target, body, &was_sent);
        bool is_turned_away = answer.status == 503 && text_equal(answer.problem, ENGINE_IS_STOPPING);
        bool may_repeat = answer.status == 0 && (!was_sent || text_equal(method, "GET"));
        if (connection->is_remote || tries == RECONNECTS_MAX || !(is_turned_away || may_repeat))
            return answer;
        usleep(RECONNECT_PAUSE_US);
        connect_to_folder(connection);
    }
    return client_call_engine(client, arena, method, target, body);
}

/* NULL if the command opens a store. --data and --database on the command line beat TARRY_URL. */
static const char *remote_url(const struct invocation *invocation) {
    bool names_folder =
        (option_is_given(invocation, &data_option) || option_is_given(invocation, &database_option)) &&
        !option_is_given(invocation, &url_option);
    return names_folder ? NULL : option_text(invocation, &url_option);
}

bool client_has_store(const struct invocation *invocation) {
    return remote_url(invocation) || option_text(invocation, &database_option) ||
           folder_has_store(invocation->arena, option_text(invocation, &data_option));
}

/* Another process is the engine, and keeps its own options. A run on the wrong clock would really wait. */
static void check_engine_options(struct connection *connection) {
    struct invocation *invocation = connection->invocation;
    const char *clock = option_text(invocation, &clock_option);
    int64_t clock_ms = 0;
    struct error error;
    if (clock && !timestamp_parse(clock, &clock_ms, &error))
        escape(ERROR_INVALID, "--clock: %s", error.message);
    bool has_other_time = clock && client_now_ms(&connection->client) != clock_ms;
    if (connection->client.engine) /* the other has gone meanwhile */
        return;
    if (has_other_time && option_is_given(invocation, &clock_option))
        escape(ERROR_INVALID,
               "--clock cannot set the time of the engine that is running at %s; leave it out, or choose "
               "another folder with --data",
               connection->url);
    if (has_other_time)
        print_line(stderr, STYLE_WAITING, "TARRY_CLOCK has no effect on the engine that is running at %s.",
                   connection->url);
    for (const struct option *const *each =
             OPTIONS(ENGINE_OPTIONS, connection->is_remote ? NULL : &ca_file_option);
         *each; each++)
        if (*each != &clock_option && option_is_given(invocation, *each))
            print_line(stderr, STYLE_WAITING, "--%s has no effect on the engine that is running at %s.",
                       (*each)->name, connection->url);
}

struct client *client_open(struct invocation *invocation, enum client_mode mode) {
    struct connection *connection = ARENA_NEW(invocation->arena, struct connection);
    *connection = (struct connection){{invocation->arena, .send = send_request}, invocation, mode};
    arena_defer(invocation->arena, free_connection, connection);
    char *url = arena_text(invocation->arena, remote_url(invocation));
    connection->is_remote = url != NULL;
    while (url && text_ends_with(url, "/"))
        url[strlen(url) - 1] = '\0';
    connection->url = url;
    if (!url)
        connect_to_folder(connection);
    else if (!(connection->token = option_text(invocation, &token_option)))
        misuse(invocation, "--url needs a token: set TARRY_TOKEN");
    if (!connection->client.engine && mode & CLIENT_HOSTS)
        check_engine_options(connection);
    return &connection->client;
}

int64_t client_now_ms(struct client *client) {
    struct connection *connection = (struct connection *)client;
    arena_reset(&connection->clock_reading);
    const char *now =
        value_text_at(client_try(client, &connection->clock_reading, "GET", "/healthz", NULL).body, "now");
    int64_t now_ms;
    struct error error;
    return now && timestamp_parse(now, &now_ms, &error) ? now_ms : wall_clock_ms();
}

void client_note_idleness(const struct client *client) {
    const struct connection *connection = (const struct connection *)client;
    if (connection->client.engine && !(connection->mode & CLIENT_HOSTS) &&
        !option_text(connection->invocation, &database_option))
        print_line(stderr, STYLE_FAINT,
                   "No engine is running, so no timer fires until \"tarry serve\" is started.");
}
