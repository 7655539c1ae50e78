/* How a command reaches the API: on a remote engine, on the one that holds the data folder, or else on one in
 * this process. Functions escape on failure. */
#pragma once

#include "cli/invocation.h"
#include "client/client.h"

#include <stdio.h>

enum client_mode {
    CLIENT_VISITS = 0,
    CLIENT_CREATES = 1, /* a store, if there is none */
    CLIENT_HOSTS = 2,   /* an engine of its own fires timers and answers other commands */
};

struct connection {
    struct client client; /* first, so that it leads to the connection; it has the engine, if that is here */
    struct invocation *invocation;
    enum client_mode mode;
    struct arena arena; /* emptied to connect anew */
    struct arena clock_reading;
    const char *url, *token;
    void *curl;
    bool is_remote;
};

/* False if the command would have to create its data folder's store. */
bool client_has_store(const struct invocation *invocation);

struct client *client_open(struct invocation *invocation, enum client_mode mode);

/* This and the next are for a client that client_open has made. */
int64_t client_now_ms(struct client *client);

/* Says so if no engine is running that would carry on what the command has begun. */
void client_note_idleness(const struct client *client);

/* remote.c. `*was_sent` is false if the engine cannot have got the request. */
struct answer remote_send(struct connection *connection, struct arena *arena, const char *method,
                          const char *target, struct buffer *body, bool *was_sent);

/* Uploads `source`, or else downloads into `sink`. */
struct answer remote_carry(struct connection *connection, const char *target, FILE *source, FILE *sink);
