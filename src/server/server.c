/* The server's thread and its loop. */
#include "server/exchange.h"

#include "base/thread.h"
#include "base/timestamp.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    IDLE_TIMEOUT_S = 120,
    HANG_UP_CHECK_MS = 1000,
    HANG_UP_GRACE_MS = 20,
    FAREWELL_MS = 2000,

};

static void wake(struct server *server) {
    eventfd_write(server->wake_file, 1);
}

void server_wake(void *exchange) {
    struct server *server = ((struct exchange *)exchange)->server;
    struct call *call = ((struct exchange *)exchange)->call;
    pthread_mutex_lock(&server->lock);
    bool was_empty = !server->answered.first;
    call_list_add(&server->answered, call);
    pthread_mutex_unlock(&server->lock);
    if (was_empty)
        wake(server);
}

static void on_answered(struct call *call) {
    server_wake(call->owner);
}

void server_hold(struct exchange *exchange) {
    exchange->server->submitted_count++;
    MHD_suspend_connection(exchange->connection);
}

void server_submit(struct server *server, struct exchange *exchange) {
    exchange->call->owner = exchange;
    exchange->call->answered = on_answered;
    server_hold(exchange);
    exchange->call->is_abandoned = exchange->link->standing == STANDING_DROPPED;
    if (!sign_on_submit(server->sign_on, exchange->call))
        engine_submit(server->options.engine, exchange->call);
    link_set_standing(exchange->link, STANDING_HELD);
}

/* Returns whether the server is to stop. */
static bool resume_answered(struct server *server) {
    eventfd_t ignored;
    eventfd_read(server->wake_file, &ignored);
    pthread_mutex_lock(&server->lock);
    struct call_list answered = server->answered;
    bool is_stopping = server->is_stopping;
    server->answered.first = NULL;
    pthread_mutex_unlock(&server->lock);
    for (struct call *call; (call = call_list_take(&answered));) {
        struct exchange *exchange = call->owner;
        server->submitted_count--;
        exchange->link->is_known |= call->token_hash && call->caller.kind != CALLER_STRANGER;
        link_go_to_back(exchange->link);
        MHD_resume_connection(exchange->connection);
    }
    return is_stopping;
}

/* libmicrohttpd does not look at a suspended connection, so it would stay until its wait is over. */
static void notice_hang_ups(struct server *server) {
    for (struct link *link = server->lines[STANDING_HELD].first, *next; link; link = next) {
        next = link->next;
        if (poll(&(struct pollfd){link->socket, POLLRDHUP}, 1, 0) > 0)
            link_abandon(link);
    }
}

/* The same at once, or a worker that has died would be leased more work meanwhile. A client that closes its
 * side right behind its request is left to the function above, so the engine has time to serve it. */
static void take_hang_ups(struct server *server) {
    struct epoll_event events[256];
    int count = epoll_wait(server->hang_up_file, events, COUNT_OF(events), 0);
    for (int i = 0; i < count; i++) {
        struct link *link = events[i].data.ptr;
        if (link->standing == STANDING_HELD && server->now_ms - link->since_ms >= HANG_UP_GRACE_MS)
            link_abandon(link);
    }
}

/* Nor does libmicrohttpd see a hang-up that came along with the last bytes, until the socket stirs again. An
 * upload would keep its chunks until the connection timed out. */
static void notice_broken_uploads(struct server *server) {
    for (size_t line = STANDING_STRANGER; line <= STANDING_KNOWN; line++)
        for (const struct link *link = server->lines[line].first; link; link = link->next)
            if (link->exchange && link->exchange->intake &&
                poll(&(struct pollfd){link->socket, POLLRDHUP}, 1, 0) > 0)
                shutdown(link->socket, SHUT_RD);
}

static int timeout_ms(struct server *server) {
    /* At its limit libmicrohttpd stops listening, and only a further run makes it notice that there is room.
     */
    if (server->has_closed_any)
        return 0;
    MHD_UNSIGNED_LONG_LONG wanted_ms;
    int most_ms = server->exchange_count > 0 ? HANG_UP_CHECK_MS : 1000 * IDLE_TIMEOUT_S;
    if (MHD_get_timeout(server->daemon, &wanted_ms) != MHD_YES)
        return server->exchange_count > 0 ? most_ms : -1;
    return (int)MIN_OF(wanted_ms, (unsigned)most_ms);
}

static void *serve(void *context) {
    struct server *server = context;
    struct pollfd files[] = {
        {MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN},
        {server->wake_file, POLLIN},
        {server->hang_up_file, POLLIN}};
    int64_t check_ms = 0, end_ms = TIME_NEVER;
    for (;;) {
        poll(files, COUNT_OF(files), timeout_ms(server));
        int64_t now_ms = server->now_ms = steady_clock_ms();
        if (files[1].revents && resume_answered(server) && end_ms == TIME_NEVER)
            end_ms = now_ms + FAREWELL_MS;
        if (files[2].revents)
            take_hang_ups(server);
        server->has_closed_any = false;
        MHD_run(server->daemon);
        connections_make_room(server);
        if (end_ms != TIME_NEVER && !server->submitted_count &&
            (server->exchange_count == 0 || now_ms >= end_ms))
            return NULL;
        if (now_ms >= check_ms) {
            notice_hang_ups(server);
            notice_broken_uploads(server);
            check_ms = now_ms + HANG_UP_CHECK_MS;
        }
    }
}

static void server_free(struct server *server) {
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    sign_on_close(server->sign_on);
    if (server->wake_file >= 0)
        close(server->wake_file);
    if (server->hang_up_file >= 0)
        close(server->hang_up_file);
    pthread_mutex_destroy(&server->lock);
    free(server);
}

struct server *server_start(const struct server_options *options, struct error *error) {
    struct server *server = calloc(1, sizeof *server);
    if (!server || !(server->sign_on = sign_on_open(options->sign_on, options->engine))) {
        free(server);
        close(options->socket);
        return error_null(error, ERROR_MEMORY, "out of memory");
    }
    server->options = *options;
    server->connections_max = connections_limit();
    pthread_mutex_init(&server->lock, NULL);
    server->wake_file = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    server->hang_up_file = epoll_create1(EPOLL_CLOEXEC);
    struct MHD_OptionItem tls[] = {{MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)options->tls_certificate},
                                   {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)options->tls_key},
                                   {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
                                   {MHD_OPTION_END}};
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_TURBO | MHD_ALLOW_SUSPEND_RESUME | (options->tls_key ? MHD_USE_TLS : 0), 0,
        NULL, NULL, exchange_handle, server, MHD_OPTION_LISTEN_SOCKET, options->socket,
        MHD_OPTION_NOTIFY_CONNECTION, connections_note, server, MHD_OPTION_URI_LOG_CALLBACK, exchange_begin,
        server, MHD_OPTION_NOTIFY_COMPLETED, exchange_end, server, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)server->connections_max, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S,
        MHD_OPTION_ARRAY, options->tls_key ? tls : &tls[COUNT_OF(tls) - 1], MHD_OPTION_END);
    int problem = server->wake_file < 0 || server->hang_up_file < 0 || !server->daemon
                      ? (errno ? errno : EINVAL)
                      : thread_start(&server->thread, serve, server);
    if (!problem)
        return server;
    bool blames_tls = options->tls_key && !server->daemon;
    server_free(server);
    return error_null(
        error, ERROR_INVALID, "cannot start the HTTP server: %s",
        blames_tls
            ? "--tls-cert and --tls-key must be PEM files that belong together, the key without a password"
            : strerror(problem));
}

void server_stop(struct server *server) {
    if (!server)
        return;
    pthread_mutex_lock(&server->lock);
    server->is_stopping = true;
    pthread_mutex_unlock(&server->lock);
    sign_on_interrupt(server->sign_on);
    wake(server);
    pthread_join(server->thread, NULL);
    server_free(server);
}
