/* One request and its answer, between libmicrohttpd and the engine. */
#pragma once

#include "server/console.h"
#include "server/routes.h"
#include "server/server.h"

#include <microhttpd.h>
#include <pthread.h>

struct exchange {
    struct server *server;
    struct MHD_Connection *connection;
    struct call *call; /* its arena holds the exchange */
    const char *target;
    const char *allowed_methods;
    const struct route *route;
    const struct console_file *file; /* instead of a route */
    struct buffer body;
    size_t received_bytes;
    bool has_headers, is_answered;
    struct exchange *previous, *next; /* among those that the engine has */
};

struct server {
    struct server_options options;
    struct MHD_Daemon *daemon;
    pthread_t thread;
    int wake_file;
    struct exchange *submitted;
    size_t exchange_count;
    size_t buffered_bytes; /* of all bodies */
    /* Shared with other threads, under the lock. */
    pthread_mutex_t lock;
    struct call_list answered;
    bool is_stopping;
};

/* libmicrohttpd's callbacks. */
void *exchange_begin(void *server, const char *target, struct MHD_Connection *connection);
enum MHD_Result exchange_handle(void *server, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *data, size_t *length,
                                void **exchange);
void exchange_end(void *server, struct MHD_Connection *connection, void **exchange,
                  enum MHD_RequestTerminationCode reason);

/* Suspends the connection until the engine has answered. */
void server_submit(struct server *server, struct exchange *exchange);
