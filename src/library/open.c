/* Opening an engine: the folder's lock, the store, the effects and the server. The arena `opened` closes them
 * in the opposite order. */
#include "library/inside.h"

#include "base/emit.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "folder/folder.h"
#include "server/listener.h"
#include "server/server.h"
#include "store/open.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct opening {
    tarry_engine *engine;
    tarry_reply *reply;
    const char *folder, *database; /* neither, for a store in memory */
    struct listener listener;      /* its socket is -1 unless this still has to close it */
};

/* Never the performer's default, which is to start the running program again: that is the host. */
static const char *find_program(tarry_engine *engine) {
    const char *given = engine->options[OPTION_PROGRAM];
    if (given && access(given, X_OK) != 0)
        escape(ERROR_INVALID, "program: cannot run %s: %s", given, strerror(errno));
    for (const char *at = secure_getenv("PATH"); !given && at && *at; at += *at == ':') {
        size_t length = strcspn(at, ":");
        const char *path = arena_format(&engine->opened, "%.*s/tarry", (int)length, at);
        if (*at == '/' && access(path, X_OK) == 0)
            return path;
        at += length;
    }
    return given ? given : "/usr/bin/tarry";
}

static void pass_on_log(void *owner, const char *message) {
    tarry_engine *engine = owner;
    is_on_engine_thread = true;
    engine->log(message, engine->log_context);
    is_on_engine_thread = false;
}

static struct engine_options read_options(tarry_engine *engine) {
    const char *clock = engine->options[OPTION_CLOCK], *url = engine->options[OPTION_PUBLIC_URL],
               *retention = engine->options[OPTION_RETENTION],
               *audit_retention = engine->options[OPTION_AUDIT_RETENTION];
    struct engine_options options = {
        .language = &engine->language,
        .has_manual_clock = clock != NULL,
        .retention_ms = retention_read("retention", retention ? retention : "30d"),
        .audit_retention_ms =
            retention_read("audit-retention", audit_retention ? audit_retention : "forever"),
        .public_url = url,
        .is_public_url_given = url != NULL,
        .mail_credential = engine->options[OPTION_SMTP_CREDENTIAL],
        .log = engine->log ? pass_on_log : NULL,
        .owner = engine};
    struct error error;
    if (url && !text_starts_with(url, "https://") && !text_starts_with(url, "http://"))
        escape(ERROR_INVALID, "public-url must begin with https:// or http://");
    if (clock && !timestamp_parse(clock, &options.clock_ms, &error))
        escape(ERROR_INVALID, "clock: %s", error.message);
    engine->language.activities = engine->activities;
    engine->language.activity_count = engine->activity_count;
    return options;
}

static void lock_folder(struct opening *opening) {
    struct folder_entry holder = folder_enter(&opening->engine->opened, opening->folder, true);
    if (holder.url)
        api_refuse(opening->reply, TARRY_CONFLICT, "another engine, at %s, is using %s", holder.url,
                   opening->folder);
}

static void close_engine(void *context) {
    tarry_engine *engine = context;
    if (engine->server) {
        engine_stop(engine->engine);
        server_stop(engine->server);
    }
    engine_close(engine->engine);
    engine->server = NULL;
    engine->engine = NULL;
}

static void open_engine(struct opening *opening, struct engine_options options) {
    tarry_engine *engine = opening->engine;
    struct performer_options effects = {.allowed_hosts = engine->options[OPTION_ALLOW_HOSTS],
                                        .ca_file = engine->options[OPTION_CA_FILE],
                                        .smtp_url = engine->options[OPTION_SMTP],
                                        .mail_from = engine->options[OPTION_MAIL_FROM],
                                        .helper_path = find_program(engine)};
    engine->language.script_program = effects.helper_path;
    const char *path = opening->folder ? folder_store_path(&engine->opened, opening->folder) : NULL;
    struct error error;
    arena_defer(&engine->opened, close_engine, engine);
    struct performer *inner = performer_open(&effects, &error);
    if (!inner || !(options.performer = work_performer_open(engine, inner, &error)))
        escape_with(&error);
    options.store = opening->database ? store_open_postgres(opening->database, STORE_MAY_TAKE_OVER, &error)
                                      : store_open_sqlite(path, true, &error);
    if (!options.store)
        options.performer->close(options.performer);
    if (!options.store || !(engine->engine = engine_open(&options, &error)))
        escape_with(&error);
}

/* A run whose activity is missing cannot move, and holds up the timers of others, so say so at once. A
 * deployment has its transaction to itself, and this one changes nothing. */
static void check_activities(struct opening *opening) {
    static const char nothing[] = "<definitions/>";
    struct call *call = opening->reply->call;
    request_perform(opening->engine->engine, call, "POST", "/v1/definitions?dry_run=true", nothing,
                    strlen(nothing));
    json_t *answer = value_try_parse(&call->arena, buffer_text(&call->reply), call->reply.length), *each;
    size_t i;
    json_array_foreach(json_object_get(answer, "diagnostics"), i, each) {
        const char *file = value_text_at(each, "file");
        if (text_equal(value_text_at(each, "code"), "unknown-type"))
            escape(ERROR_INVALID, "register the activities of the %s before opening its store: %s",
                   file ? file : "deployed flows", value_text_at(each, "message"));
    }
}

static void serve(struct opening *opening) {
    tarry_engine *engine = opening->engine;
    const char *token = engine->options[OPTION_TOKEN];
    struct server_options options = {engine->engine,
                                     opening->listener.socket,
                                     {token_generate(&engine->opened),
                                      token ? token : folder_admin_token(&engine->opened, opening->folder)}};
    struct error error;
    opening->listener.socket = -1;
    if (!(engine->server = server_start(&options, &error)))
        escape_with(&error);
    if (opening->folder)
        folder_announce(&engine->opened, opening->folder, opening->listener.url, options.tokens[0]);
}

static void open_all(void *context) {
    struct opening *opening = context;
    tarry_engine *engine = opening->engine;
    const char *address = engine->options[OPTION_LISTEN];
    struct engine_options options = read_options(engine);
    struct listener listener;
    struct error error;
    if (address && !opening->folder && !engine->options[OPTION_TOKEN])
        escape(ERROR_INVALID, "listen needs the option token, as there is no data folder to keep one in");
    if (opening->folder)
        lock_folder(opening);
    if (address && !listener_open(&engine->opened, address, &listener, &error))
        escape_with(&error);
    if (address)
        opening->listener = listener;
    if (!options.public_url)
        options.public_url = opening->listener.url;
    open_engine(opening, options);
    check_activities(opening);
    if (address)
        serve(opening);
    struct buffer *out = call_reply(opening->reply->call, 200);
    emit_object(out, NULL);
    emit_text(out, "url", opening->listener.url);
    emit_object_end(out);
    /* Last, so that no handler is ever called by an engine that then fails to open. */
    if (!engine_start(engine->engine, &error))
        escape_with(&error);
}

static void open_or_undo(tarry_engine *engine, tarry_reply *reply, const void *arguments) {
    const char *store = arguments;
    bool is_address = store && strstr(store, "://");
    if (is_address && !text_starts_with(store, "postgres://") && !text_starts_with(store, "postgresql://"))
        escape(ERROR_INVALID, "the store must be a folder or a postgres:// address");
    struct opening opening = {engine, reply, .listener.socket = -1};
    struct error error;
    *(is_address ? &opening.database : &opening.folder) = arena_text(&engine->setup, store);
    if (attempt(open_all, &opening, &error)) {
        engine->is_open = true;
        return;
    }
    if (opening.listener.socket >= 0)
        close(opening.listener.socket);
    arena_free(&engine->opened);
    escape_with(&error);
}

tarry_status tarry_open(tarry_engine *engine, const char *store, tarry_reply **reply) {
    return api_set_up(engine, open_or_undo, store, reply);
}

void tarry_stop(tarry_engine *engine) {
    if (!engine || is_on_engine_thread)
        return;
    pthread_mutex_lock(&engine->lock);
    if (engine->is_open)
        engine_stop(engine->engine);
    pthread_mutex_unlock(&engine->lock);
}
