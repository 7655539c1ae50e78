/* The API as a command sees it: on a remote engine, on the one that holds the data folder, or else on one in
 * this process. Functions escape on failure. */
#pragma once

#include "cli/invocation.h"
#include "engine/engine.h"

enum client_mode {
    CLIENT_VISITS = 0,
    CLIENT_CREATES = 1, /* a store, if there is none */
    CLIENT_HOSTS = 2,   /* an engine of its own fires timers and answers other commands */
};

struct client {
    struct invocation *invocation;
    enum client_mode mode;
    struct arena connection; /* emptied to connect anew */
    struct arena clock_reading;
    struct engine *engine; /* in this process, or NULL */
    const char *url, *token;
    void *curl;
    bool is_remote;
};

struct answer {
    int status; /* 0 if there was none */
    json_t *body;
    const char *problem; /* NULL unless it has failed */
};

/* NULL if the command uses a data folder. --data on the command line beats TARRY_URL. */
const char *client_remote_url(const struct invocation *invocation);

/* False if the command would have to create its data folder's store. */
bool client_has_store(const struct invocation *invocation);

struct client *client_open(struct invocation *invocation, enum client_mode mode);
struct client *client_of_engine(struct invocation *invocation, struct engine *engine);

/* `body` may be NULL. The arena gets the answer. */
struct answer client_try(struct client *client, struct arena *arena, const char *method, const char *target,
                         const json_t *body);
/* The same, but these escape unless it has succeeded. */
struct answer client_send(struct client *client, struct arena *arena, const char *method, const char *target,
                          const json_t *body);
json_t *client_get(struct client *client, const char *target);
json_t *client_post(struct client *client, const char *target, const json_t *body);

/* Up to `limit` items of a list, or all with 0, as {"items": [...], "next": ...}. `target` has a query. */
json_t *client_list(struct client *client, const char *target, int64_t limit);

int64_t client_now_ms(struct client *client);

/* Says so if no engine is running that would carry on what the command has begun. */
void client_note_idleness(const struct client *client);

/* `/v1/runs/ID` and the rest. */
const char *run_target(struct arena *arena, const char *id, const char *rest);

/* Adds `&name=value`, unless the value is NULL. */
void query_add(struct buffer *target, const char *name, const char *value);

/* Sets a member to text from the command line, unless that is NULL. */
void body_add(struct arena *arena, json_t *body, const char *name, const char *text);

/* remote.c. `*was_sent` is false if the engine cannot have got the request. */
struct answer remote_send(struct client *client, struct arena *arena, const char *method, const char *target,
                          struct buffer *body, bool *was_sent);
struct answer answer_read(struct arena *arena, int status, const char *body, size_t length);
