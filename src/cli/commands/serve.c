#include "cli/commands/commands.h"

#include "cli/folder.h"
#include "cli/host.h"
#include "cli/sources.h"
#include "cli/terminal.h"

#include <stdlib.h>

static int serve(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    const char *folder = option_text(invocation, &data_option),
               *token = option_text(invocation, &token_option);
    struct sources sources = sources_of_operands(invocation);
    sources_check_before_creating(&sources, invocation);
    host_catch_interrupts();
    struct folder_entry holder = {0};
    if (!option_text(invocation, &database_option))
        holder = folder_enter(arena, folder, true);
    if (holder.url)
        escape(ERROR_INVALID,
               "another engine, at %s, is using %s; stop that one, or choose another folder with --data",
               holder.url, folder);
    struct listener listener = host_listen(arena, option_text(invocation, &listen_option));
    struct engine *engine = host_open(arena, invocation, true, listener.url);
    if (sources.count > 0) {
        json_t *deployed = sources_deploy(&sources, client_of_engine(invocation, engine), false, false);
        print_line(stdout, STYLE_PLAIN, "Deployed %zu file%s; this is release %lld.", sources.count,
                   PLURAL(sources.count), (long long)value_integer_at(deployed, "release"));
    }
    host_serve(arena, invocation, engine, listener, token ? token : folder_admin_token(arena, folder));
    print_line(stdout, STYLE_BOLD, "tarry is ready at %s", listener.url);
    if (!token)
        print_line(stdout, STYLE_PLAIN, "The API's token is in %s/token", folder);
    host_await_interrupt();
    print_line(stdout, STYLE_PLAIN, "Stopping. Unfinished runs go on at the next start.");
    return EXIT_SUCCESS;
}

const struct command_spec serve_command = {
    "serve",
    "[FILE or DIR...]",
    "Run the engine and its HTTP API, deploying the files first",
    serve,
    0,
    ANY_NUMBER,
    OPTIONS(&data_option, &database_option, &listen_option, ENGINE_OPTIONS),
    "The admin token is TARRY_TOKEN, or else is made at the first start and kept in the data folder.\n"
    "SIGTERM or Ctrl-C stops it. No way of stopping it loses anything that it has acknowledged."};
