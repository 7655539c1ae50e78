/* One request and its answer, between libmicrohttpd and the engine. */
#pragma once

#include "server/console.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/sign_on/sign_on.h"

#include <microhttpd.h>
#include <pthread.h>

/* Where a connection stands when room runs short. */
enum standing {
    STANDING_STRANGER,
    STANDING_KNOWN,     /* it has shown a valid token */
    STANDING_HELD,      /* the engine has its request */
    STANDING_ABANDONED, /* likewise, and has been told to answer now */
    STANDING_DROPPED,
    STANDING_COUNT
};

/* A connection. */
struct link {
    struct server *server;
    int socket;
    struct exchange *exchange; /* or NULL between requests */
    enum standing standing;
    int64_t since_ms; /* when it joined its line */
    bool is_known;
    size_t buffered_bytes; /* of its body or its answer */
    struct link *previous, *next;
};

/* The connections of one standing, oldest first. */
struct line {
    struct link *first, *last;
    size_t count;
};

struct exchange {
    struct server *server;
    struct MHD_Connection *connection;
    struct link *link;
    struct call *call; /* its arena holds the exchange */
    const char *target;
    const char *allowed_methods;
    const struct route *route;
    const struct console_file *file; /* instead of a route */
    struct buffer body;
    size_t received_bytes, refused_bytes;
    bool has_headers, is_answered;
    bool is_camundas; /* it is under /engine-rest */
    bool is_asking;   /* whether the engine wants its large body */
    bool is_behind;   /* with storing that */
    struct intake *intake;
    struct file_stream *download;
};

struct server {
    struct server_options options;
    struct MHD_Daemon *daemon;
    struct sign_on *sign_on;
    pthread_t thread;
    int wake_file;
    int hang_up_file; /* an epoll that names a link once, when its client closes */
    int64_t now_ms;   /* on the steady clock */
    struct line lines[STANDING_COUNT];
    bool has_closed_any; /* in the last round */
    size_t connections_max, exchange_count, submitted_count, buffered_bytes;
    /* Shared with other threads, under the lock. */
    pthread_mutex_t lock;
    struct call_list answered;
    bool is_stopping;
};

/* libmicrohttpd's callbacks. */
void connections_note(void *server, struct MHD_Connection *connection, void **link,
                      enum MHD_ConnectionNotificationCode change);
void *exchange_begin(void *server, const char *target, struct MHD_Connection *connection);
enum MHD_Result exchange_handle(void *server, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *data, size_t *length,
                                void **exchange);
void exchange_end(void *server, struct MHD_Connection *connection, void **exchange,
                  enum MHD_RequestTerminationCode reason);

/* Suspends the connection until the engine has answered. */
void server_submit(struct server *server, struct exchange *exchange);
/* Or until server_wake has been called for the exchange, which any thread may do, even beforehand. */
void server_hold(struct exchange *exchange);
void server_wake(void *exchange);
bool exchange_make_room(struct exchange *exchange, size_t bytes); /* or refuses the call */
void exchange_release(struct link *link);                         /* frees its exchange, if it has one */

/* connections.c */
unsigned connections_limit(void);
void connections_make_room(struct server *server);
struct link *link_of(struct MHD_Connection *connection); /* NULL if there was no memory */
void link_set_standing(struct link *link, enum standing standing);
void link_go_to_back(struct link *link);              /* of the strangers or the known */
void link_abandon(struct link *link);                 /* one that is held */
bool link_add_bytes(struct link *link, size_t bytes); /* counts them, and tells if there is room */
void link_free_bytes(struct link *link);
