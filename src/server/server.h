/* The HTTP server. It has one thread, which reads requests, hands them to the engine and writes the answers.
 */
#pragma once

#include "engine/engine.h"

enum { SERVER_TOKENS_MAX = 2 };

struct server_options {
    struct engine *engine;
    int socket;                             /* listening; the server closes it, even if it fails to start */
    const char *tokens[SERVER_TOKENS_MAX];  /* of admins; they must outlive the server */
    const char *tls_certificate, *tls_key;  /* PEM, or NULL; likewise */
    const struct sign_on_settings *sign_on; /* or NULL; likewise */
};

struct server;

struct server *server_start(const struct server_options *options, struct error *error); /* NULL on failure */

/* The engine must have been stopped, so that every request has its answer. Sends those, and frees the server.
 */
void server_stop(struct server *server);
