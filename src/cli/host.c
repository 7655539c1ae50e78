#include "cli/host.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "cli/folder.h"
#include "cli/terminal.h"
#include "server/server.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static void log_line(void *owner, const char *message) {
    (void)owner;
    print_line(stderr, STYLE_PLAIN, "%s %s", timestamp_format(wall_clock_ms()).text, message);
}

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
        .log = log_line,
        .public_url = public_url ? utf8_repair(arena, public_url, strlen(public_url)) : url};
    struct error error;
    if (clock && !timestamp_parse(clock, &options.clock_ms, &error))
        escape(ERROR_INVALID, "--clock: %s", error.message);
    umask(S_IRWXG | S_IRWXO);
    const char *database = option_text(invocation, &database_option);
    options.store = database
                        ? store_open_postgres(database, may_create, &error)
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
    struct server *server;
};

static void stop_serving(void *context) {
    struct serving *serving = context;
    engine_stop(serving->engine);
    server_stop(serving->server);
}

void host_serve(struct arena *arena, const struct invocation *invocation, struct engine *engine,
                struct listener listener, const char *admin_token) {
    struct serving *serving = ARENA_NEW(arena, struct serving);
    struct server_options options = {engine, listener.socket, {token_generate(arena), admin_token}};
    struct error error;
    serving->engine = engine;
    arena_defer(arena, stop_serving, serving);
    if (!engine_start(engine, &error) || !(serving->server = server_start(&options, &error)))
        escape_with(&error);
    if (!option_text(invocation, &database_option))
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
