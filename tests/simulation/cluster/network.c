/* Stands between the driver and its sockets. The linker sends the driver's calls here. */
#include "stage.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    QUICK_ANSWER_MS = 5,
    LOCK_TIMEOUT_MS = 200, /* longer than a turn waits, unless it wants solitude */
    LOST_TICKS_MAX = 12,   /* stands for the 30 s after which the server ends an idle transaction */
    LOST_SESSIONS_MAX = 64,
};

/* Sockets that only the server still believes in. */
static struct { int socket, ticks; } lost[LOST_SESSIONS_MAX];
static size_t lost_count;

/* NOLINTBEGIN(*-reserved-identifier, cert-dcl*, readability-identifier-naming) */
int __real_poll(struct pollfd *files, nfds_t count, int patience_ms);
PGconn *__real_PQconnectdbParams(const char *const *keys, const char *const *values, int expands);
void __real_PQfinish(PGconn *connection);

/* The driver is left with a socket whose other end has gone. */
void cut_line(struct node *node, enum line line, bool is_silent) {
    int socket = PQsocket(node->lines[line]), pair[2];
    if (socket < 0)
        return;
    if (is_silent && lost_count < LOST_SESSIONS_MAX) {
        lost[lost_count].ticks = 0;
        lost[lost_count++].socket = dup(socket);
    }
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) != 0 || dup2(pair[0], socket) < 0)
        abort();
    close(pair[0]);
    close(pair[1]);
    note_trouble();
}

void age_lost_sessions(bool ends_all) {
    for (size_t i = lost_count; i-- > 0;) {
        if (++lost[i].ticks > LOST_TICKS_MAX || ends_all) {
            close(lost[i].socket);
            lost[i] = lost[--lost_count];
        }
    }
}

bool await_lock(const struct node *node) {
    return __real_poll(&(struct pollfd){PQsocket(node->lines[ENGINE_LINE]), POLLIN}, 1, LOCK_TIMEOUT_MS) > 0;
}

static bool waits_for_lock(struct node *node) {
    return database_ask(node->s, TEXT(node->s, "SELECT cardinality(pg_blocking_pids(%d))",
                                      PQbackendPID(node->lines[ENGINE_LINE]))) > 0;
}

/* Only a heart that has nothing to do waits for two files. */
int __wrap_poll(struct pollfd *files, nfds_t count, int patience_ms) {
    struct node *node = this_node;
    if (count == 2) {
        heart_rest();
        return __real_poll(files, count, 0);
    }
    if (!node || is_heart || files->fd != PQsocket(node->lines[ENGINE_LINE]))
        return __real_poll(files, count, patience_ms);
    int ready;
    for (int wait_ms = QUICK_ANSWER_MS; (ready = __real_poll(files, 1, wait_ms)) == 0;) {
        bool is_blocked = waits_for_lock(node);
        wait_ms = is_blocked ? 0 : MIN_OF(2 * wait_ms + QUICK_ANSWER_MS, LOCK_TIMEOUT_MS / 8);
        if (is_blocked)
            hand_back(AT_LOCK);
    }
    if (node->loses_answer && (files->revents & POLLIN)) {
        node->loses_answer = false;
        cut_line(node, ENGINE_LINE, false);
    }
    return ready;
}

/* The heart's first connection is made by the thread that opens the engine. A setting that libpq refuses
 * gives a connection that has failed. */
PGconn *__wrap_PQconnectdbParams(const char *const *keys, const char *const *values, int expands) {
    struct node *node = this_node;
    if (node && node->is_cut_off)
        return PQconnectdb("the_network=down");
    PGconn *connection = __real_PQconnectdbParams(keys, values, expands);
    if (node)
        node->lines[is_heart || node->lines[ENGINE_LINE] ? HEART_LINE : ENGINE_LINE] = connection;
    return connection;
}

void __wrap_PQfinish(PGconn *connection) {
    for (size_t i = 0; this_node && i < LINE_COUNT; i++)
        if (this_node->lines[i] == connection)
            this_node->lines[i] = NULL;
    __real_PQfinish(connection);
}
/* NOLINTEND(*-reserved-identifier, cert-dcl*, readability-identifier-naming) */
