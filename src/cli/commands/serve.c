#include "cli/commands/commands.h"

#include "base/text.h"
#include "cli/definitions.h"
#include "cli/host.h"
#include "cli/log.h"
#include "cli/terminal.h"
#include "folder/folder.h"
#include "server/console.h"
#include "server/sign_on/settings.h"

#include <stdlib.h>
#include <unistd.h>

static const struct option sign_on_option = {
    "sign-on", "FILE", "Let people sign in by OpenID Connect, as this file says", .has_variable = true};

static struct listener listen_as_told(struct invocation *invocation) {
    bool has_tls = option_text(invocation, &tls_key_option) != NULL;
    struct listener listener = host_listen(invocation->arena, option_text(invocation, &listen_option));
    if (has_tls)
        listener.url = arena_format(invocation->arena, "https%s", listener.url + strlen("http"));
    else if (!listener.is_loopback)
        log_warning(invocation, "listening beyond this machine without TLS, so tokens and data travel in the "
                                "clear; add --tls-cert and --tls-key");
    return listener;
}

static struct sign_on_settings *read_sign_on(struct invocation *invocation) {
    const char *path = option_text(invocation, &sign_on_option), *secret = getenv("TARRY_SIGN_ON_SECRET");
    struct error error;
    if (!path)
        return NULL;
    if (!console_find("GET", "/"))
        escape(ERROR_INVALID, "--sign-on is for the console, and this program was built without it");
    struct sign_on_settings *settings = sign_on_read_settings(invocation->arena, path, &error);
    if (!settings)
        escape_with(&error);
    secret = text_trim(invocation->arena, secret ? secret : "");
    settings->client_secret = *secret ? secret : NULL;
    settings->ca_file = option_text(invocation, &ca_file_option);
    return settings;
}

/* The provider sends people back to it, along with their code. */
static const char *console_url(struct invocation *invocation, struct listener listener) {
    const char *url = option_text(invocation, &public_url_option);
    struct error error;
    if (!url && !listener.is_loopback)
        escape(ERROR_INVALID, "--sign-on needs --public-url, to which the provider sends people back");
    if (url && !sign_on_check_url(invocation->arena, "with --sign-on, --public-url", url, &error))
        escape_with(&error);
    url = url ? url : listener.url;
    return arena_format(invocation->arena, "%s%s", url, text_ends_with(url, "/") ? "" : "/");
}

/* In a cluster the first token has to work on every engine. It may be known already. */
static const char *first_token(struct invocation *invocation, struct engine *engine) {
    const char *token = folder_admin_token(invocation->arena, option_text(invocation, &data_option));
    json_t *body = value_new_object(invocation->arena);
    body_add(invocation->arena, body, "name", "first");
    body_add(invocation->arena, body, "role", "admin");
    body_add(invocation->arena, body, "token", token);
    if (option_text(invocation, &database_option))
        client_try(&(struct client){invocation->arena, engine}, invocation->arena, "POST", "/v1/tokens",
                   body);
    return token;
}

/* The token goes in the fragment, which browsers do not send. Only a terminal gets it, as other output tends
 * to be kept in a log. One that the operator gave is never shown. */
static void print_console_link(const char *url, const char *own_token) {
    if (!console_find("GET", "/"))
        return;
    if (own_token && isatty(STDOUT_FILENO))
        print_line(stdout, STYLE_PLAIN, "Sign in to the console: %s/#token=%s", url, own_token);
    else
        print_line(stdout, STYLE_PLAIN, "The console is at %s/; sign in with a token.", url);
}

static int serve(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    const char *folder = option_text(invocation, &data_option),
               *token = option_text(invocation, &token_option);
    if (!option_text(invocation, &tls_cert_option) != !option_text(invocation, &tls_key_option))
        misuse(invocation, "--tls-cert and --tls-key go together");
    struct sources sources = sources_of_operands(invocation);
    sources_check_before_creating(&sources, invocation);
    struct sign_on_settings *sign_on = read_sign_on(invocation);
    host_catch_interrupts();
    struct folder_entry holder = {0};
    if (!option_text(invocation, &database_option))
        holder = folder_enter(arena, folder, true);
    if (holder.url)
        escape(ERROR_INVALID,
               "another engine, at %s, is using %s; stop that one, or choose another folder with --data",
               holder.url, folder);
    struct listener listener = listen_as_told(invocation);
    if (sign_on)
        sign_on->console_url = console_url(invocation, listener);
    struct engine *engine = host_open(arena, invocation, true, listener.url);
    if (sources.count > 0) {
        json_t *deployed = sources_deploy(&sources, &(struct client){invocation->arena, engine}, "", false);
        print_line(stdout, STYLE_PLAIN, "Deployed %zu file%s; this is release %lld.", sources.count,
                   PLURAL(sources.count), (long long)value_integer_at(deployed, "release"));
    }
    const char *own_token = token ? NULL : first_token(invocation, engine);
    host_serve(arena, invocation, engine, listener, token ? token : own_token, sign_on);
    print_line(stdout, STYLE_BOLD, "tarry is ready at %s", listener.url);
    if (!token)
        print_line(stdout, STYLE_PLAIN, "The API's token is in %s/token", folder);
    print_console_link(listener.url, own_token);
    if (sign_on)
        print_line(stdout, STYLE_PLAIN, "People sign in through %s, which must allow the redirect URI %s",
                   sign_on->issuer, sign_on->console_url);
    host_await_interrupt();
    print_line(stdout, STYLE_PLAIN, "Stopping. Unfinished runs go on at the next start.");
    return EXIT_SUCCESS;
}

const struct command_spec serve_command = {
    "serve",
    "[FILE or DIR...]",
    "Run the engine, its HTTP API and the console, deploying the files first",
    serve,
    0,
    ANY_NUMBER,
    OPTIONS(&data_option, &database_option, &listen_option, &tls_cert_option, &tls_key_option,
            &sign_on_option, &log_format_option, &ca_file_option, ENGINE_OPTIONS),
    "The admin token is TARRY_TOKEN, or else is made at the first start and kept in the data folder.\n"
    "With --sign-on, the client's secret is TARRY_SIGN_ON_SECRET.\n"
    "SIGTERM or Ctrl-C stops it. No way of stopping it loses anything that it has acknowledged."};
