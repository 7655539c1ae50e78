#include "cli/host.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/commands/commands.h"
#include "cli/log.h"
#include "folder/folder.h"
#include "server/server.h"
#include "store/open.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static void close_engine(void *engine) {
    engine_close(engine);
}

static struct performer *open_performer(const struct invocation *invocation, struct error *error) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    return performer_open(&(struct performer_options){option_text(invocation, &allow_hosts_option),
                                                      option_text(invocation, &ca_file_option),
                                                      option_text(invocation, &smtp_option),
                                                      option_text(invocation, &mail_from_option)},
                          error);
}

/* The default is for `serve` alone: `run` and `follow` may be visiting a store that is to keep its runs
 * longer. */
static int64_t read_retention(const struct invocation *invocation) {
    const char *text = option_text(invocation, &retention_option);
    if (!text)
        text = invocation->command == &serve_command ? "30d" : "forever";
    return retention_read("--retention", text);
}

static void tend_reserve(struct arena *arena, const struct invocation *invocation) {
    const char *folder = option_text(invocation, &data_option);
    if (folder_release_reserve(arena, folder))
        log_warning(invocation,
                    "the disk is full, so the data folder's reserve is being used; erase runs or make "
                    "room, and then start tarry again");
    else if (invocation->command == &serve_command)
        folder_keep_reserve(arena, folder);
}

struct engine *host_open(struct arena *arena, const struct invocation *invocation, bool may_create,
                         const char *url) {
    const char *public_url = option_text(invocation, &public_url_option);
    bool is_passive = !url;
    if (public_url && !text_starts_with(public_url, "https://") && !text_starts_with(public_url, "http://"))
        escape(ERROR_INVALID, "--public-url must begin with https:// or http://");
    const char *clock = option_text(invocation, &clock_option);
    struct engine_options options = {
        .has_manual_clock = clock != NULL,
        .is_passive = is_passive,
        .retention_ms = is_passive ? 0 : read_retention(invocation),
        .audit_retention_ms = is_passive ? 0
                                         : retention_read("--audit-retention",
                                                          option_text(invocation, &audit_retention_option)),
        .is_public_url_given = public_url != NULL,
        .mail_credential = option_text(invocation, &smtp_credential_option),
        .public_url = public_url ? utf8_repair(arena, public_url, strlen(public_url)) : url};
    struct error error;
    if (clock && !timestamp_parse(clock, &options.clock_ms, &error))
        escape(ERROR_INVALID, "--clock: %s", error.message);
    log_attach(&options, invocation, invocation->command == &serve_command);
    umask(S_IRWXG | S_IRWXO);
    const char *database = option_text(invocation, &database_option);
    enum store_right right = invocation->command == &serve_command ? STORE_MAY_TAKE_OVER
                             : may_create                          ? STORE_MAY_CREATE
                                                                   : STORE_MAY_VISIT;
    if (!database)
        tend_reserve(arena, invocation);
    log_upgrades(invocation);
    options.store = database
                        ? store_open_postgres(database, right, &error)
                        : store_open_sqlite(folder_store_path(arena, option_text(invocation, &data_option)),
                                            may_create, &error);
    if (!options.store)
        escape_with(&error);
    if (!is_passive && !(options.performer = open_performer(invocation, &error))) {
        options.store->methods->close(options.store);
        escape_with(&error);
    }
    struct engine *engine = engine_open(&options, &error);
    if (!engine)
        escape_with(&error);
    arena_defer(arena, close_engine, engine);
    return engine;
}

struct listener host_listen(struct arena *arena, const char *address) {
    struct listener listener;
    struct error error;
    if (!listener_open(arena, address, &listener, &error))
        escape_with(&error);
    return listener;
}

struct serving {
    struct engine *engine;
    struct server *server, *local_server;
};

static void stop_serving(void *context) {
    struct serving *serving = context;
    engine_stop(serving->engine);
    server_stop(serving->server);
    server_stop(serving->local_server);
}

static const char *read_pem(struct arena *arena, const char *path) {
    struct buffer text = {.arena = arena};
    struct error error;
    if (!file_read(path, MIB, &text, &error))
        escape_with(&error);
    return buffer_text(&text);
}

void host_serve(struct arena *arena, const struct invocation *invocation, struct engine *engine,
                struct listener listener, const char *admin_token, const struct sign_on_settings *sign_on) {
    struct serving *serving = ARENA_NEW(arena, struct serving);
    struct server_options options = {
        engine, listener.socket, {token_generate(arena), admin_token}, .sign_on = sign_on};
    struct error error;
    if (text_starts_with(listener.url, "https:")) {
        options.tls_certificate = read_pem(arena, option_text(invocation, &tls_cert_option));
        options.tls_key = read_pem(arena, option_text(invocation, &tls_key_option));
    }
    serving->engine = engine;
    arena_defer(arena, stop_serving, serving);
    if (!(serving->server = server_start(&options, &error)) || !engine_start(engine, &error))
        escape_with(&error);
    if (option_text(invocation, &database_option))
        return;
    /* Commands on this machine cannot check a certificate that is made out to the public name. */
    if (options.tls_key) {
        listener = host_listen(arena, "127.0.0.1:0");
        if (!(serving->local_server = server_start(
                  &(struct server_options){engine, listener.socket, {options.tokens[0]}}, &error)))
            escape_with(&error);
    }
    folder_announce(arena, option_text(invocation, &data_option), listener.url, options.tokens[0]);
}

static volatile sig_atomic_t is_interrupted;
static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};

static void on_interrupt(int number) {
    (void)number;
    is_interrupted = true;
}

void host_catch_interrupts(void) {
    for (size_t i = 0; i < COUNT_OF(interrupts); i++) {
        struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, before;
        /* Under nohup, a hang-up stays ignored. */
        if (interrupts[i] != SIGHUP || sigaction(SIGHUP, NULL, &before) != 0 || before.sa_handler != SIG_IGN)
            sigaction(interrupts[i], &action, NULL);
    }
}

bool host_is_interrupted(void) {
    return is_interrupted;
}

void host_await_interrupt(void) {
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(interrupts); i++)
        sigaddset(&blocked, interrupts[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    while (!is_interrupted)
        sigsuspend(&before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
