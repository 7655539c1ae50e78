/* Keeps room for new callers. Connections and buffer space are limited, and a slow or idle client could hold
 * either for ever. So when one runs short, those that have gone longest without a new request give way: first
 * strangers, then clients that have shown a token. Requests that the engine holds are answered early instead.
 */
#include "server/exchange.h"

#include "base/limits.h"
#include "base/timestamp.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>

enum { FILES_FOR_OTHER_USES = 64, CONNECTIONS_MAX = 20000, SLOW_TRANSFER_MS = 1000 };

#define BUFFERED_MAX_BYTES (256 * MIB)
#define SMALL_BYTES (8 * KIB) /* a request up to this size gets through in any case */

/* They may take half the descriptors, so that the store and outgoing calls always get theirs. */
unsigned connections_limit(void) {
    struct rlimit files = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &files);
    return (unsigned)MIN_OF((MAX_OF(files.rlim_cur, 2 * FILES_FOR_OTHER_USES) - FILES_FOR_OTHER_USES) / 2,
                            CONNECTIONS_MAX);
}

static void leave_line(struct link *link) {
    struct line *line = &link->server->lines[link->standing];
    *(link->previous ? &link->previous->next : &line->first) = link->next;
    *(link->next ? &link->next->previous : &line->last) = link->previous;
    line->count--;
}

static void join_line(struct link *link, enum standing standing) {
    struct line *line = &link->server->lines[standing];
    link->standing = standing;
    link->since_ms = link->server->now_ms;
    link->previous = line->last;
    link->next = NULL;
    *(line->last ? &line->last->next : &line->first) = link;
    line->last = link;
    line->count++;
}

static void move_to(struct link *link, enum standing standing) {
    leave_line(link);
    join_line(link, standing);
}

void link_free_bytes(struct link *link) {
    link->server->buffered_bytes -= link->buffered_bytes;
    link->buffered_bytes = 0;
}

/* libmicrohttpd then finds the socket closed, and cleans up. */
static void drop(struct link *link) {
    shutdown(link->socket, SHUT_RDWR);
    link_free_bytes(link);
    move_to(link, STANDING_DROPPED);
}

void link_abandon(struct link *link) {
    move_to(link, STANDING_ABANDONED);
    engine_abandon(link->server->options.engine, link->exchange->call);
}

void link_set_standing(struct link *link, enum standing standing) {
    struct server *server = link->server;
    if (link->standing == STANDING_DROPPED)
        return;
    move_to(link, standing);
    if (server->lines[STANDING_HELD].count > server->connections_max / 4 * 3)
        link_abandon(server->lines[STANDING_HELD].first);
}

void link_go_to_back(struct link *link) {
    link_set_standing(link, link->is_known ? STANDING_KNOWN : STANDING_STRANGER);
}

/* A few places are kept for strangers, since every caller is one until its request has been read. */
void connections_make_room(struct server *server) {
    struct line *strangers = &server->lines[STANDING_STRANGER], *known = &server->lines[STANDING_KNOWN];
    size_t count = 0, spare = server->connections_max / 16;
    for (size_t i = 0; i < STANDING_DROPPED; i++)
        count += server->lines[i].count;
    for (; count + spare > server->connections_max && (strangers->count > 2 * spare || known->first); count--)
        drop(strangers->count > 2 * spare ? strangers->first : known->first);
}

/* Oldest first, until they hold `wanted` bytes. Returns whether they do. */
static bool find_slow_transfers(struct link *spared, size_t wanted, bool drops_them) {
    struct server *server = spared->server;
    size_t found = 0;
    for (size_t line = STANDING_STRANGER; line <= STANDING_KNOWN; line++) {
        for (struct link *link = server->lines[line].first, *next;
             link && found < wanted && link->since_ms + SLOW_TRANSFER_MS <= server->now_ms; link = next) {
            next = link->next;
            if (link->buffered_bytes <= SMALL_BYTES || link == spared)
                continue;
            found += link->buffered_bytes;
            if (drops_them)
                drop(link);
        }
    }
    return found >= wanted;
}

bool link_add_bytes(struct link *link, size_t bytes) {
    struct server *server = link->server;
    size_t lacking = MAX_OF(server->buffered_bytes + bytes, BUFFERED_MAX_BYTES) - BUFFERED_MAX_BYTES;
    if (lacking > 0 && link->buffered_bytes + bytes > SMALL_BYTES &&
        find_slow_transfers(link, lacking, false))
        find_slow_transfers(link, lacking, true);
    /* One that needs more than all the room has to get through at some time too. */
    bool is_alone = server->buffered_bytes - link->buffered_bytes <= BUFFERED_MAX_BYTES / 4;
    link->buffered_bytes += bytes;
    server->buffered_bytes += bytes;
    return link->buffered_bytes <= SMALL_BYTES || server->buffered_bytes <= BUFFERED_MAX_BYTES || is_alone;
}

struct link *link_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void connections_note(void *server, struct MHD_Connection *connection, void **slot,
                      enum MHD_ConnectionNotificationCode change) {
    struct link *link = *slot;
    if (change == MHD_CONNECTION_NOTIFY_STARTED && (link = *slot = malloc(sizeof *link))) {
        *link = (struct link){
            server, MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd};
        join_line(link, STANDING_STRANGER);
        epoll_ctl(link->server->hang_up_file, EPOLL_CTL_ADD, link->socket,
                  &(struct epoll_event){EPOLLRDHUP | EPOLLONESHOT, {.ptr = link}});
    } else if (link) {
        epoll_ctl(link->server->hang_up_file, EPOLL_CTL_DEL, link->socket, NULL);
        exchange_release(link); /* libmicrohttpd does not report the end of every request */
        link->server->has_closed_any = true;
        leave_line(link);
        free(link);
    }
}
