/* The API as its callers see it: JSON to and from the routes. Functions escape on failure. */
#pragma once

#include "base/value.h"
#include "engine/engine.h"

struct answer {
    int status; /* 0 if there was none */
    json_t *body;
    const char *problem; /* NULL unless it has failed */
};

/* For an engine in this process, `{arena, engine}` is all that it takes. */
struct client {
    struct arena *arena; /* gets the answers of the functions that take no arena */
    struct engine *engine;
    /* Optional: another way for requests to take than client_call_engine. */
    struct answer (*send)(struct client *client, struct arena *arena, const char *method, const char *target,
                          struct buffer *body);
    const struct caller *caller; /* optional: as whom client_call_engine calls, if not as the owner */
};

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

/* `/v1/runs/ID` and the rest. */
const char *run_target(struct arena *arena, const char *id, const char *rest);

const char *approval_target(struct arena *arena, const char *id, const char *rest);
const char *person_target(struct arena *arena, const char *name);

/* Adds `&name=value`, unless the value is NULL. */
void query_add(struct buffer *target, const char *name, const char *value);

/* Sets a member to text that a person has typed, unless that is NULL. */
void body_add(struct arena *arena, json_t *body, const char *name, const char *text);

struct answer client_call_engine(struct client *client, struct arena *arena, const char *method,
                                 const char *target, struct buffer *body);
struct answer answer_read(struct arena *arena, int status, const char *body, size_t length);
