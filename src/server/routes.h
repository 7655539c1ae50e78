/* The API's addresses. Nothing here needs a socket, so the command line uses it on a local engine too. */
#pragma once

#include "engine/call.h"

struct route {
    const char *method; /* or "*" for any */
    const char *path;   /* a segment like {id} is an argument */
    const struct operation *operation;
    unsigned roles; /* a bit for each that may use it; 0 if it needs no token */
    int status;     /* of success, if that is not 200 */
    bool is_mailed; /* so it also takes a path that is cut off or garbled after its fixed beginning */
};

extern const struct route routes[];
extern const size_t route_count;
extern const struct operation openapi_operation;

/* `target` is the path and query as they were sent. Returns NULL, having refused the call, if no route
 * matches. `*allowed` then lists the methods that the path does have, or is NULL. */
const struct route *route_find(struct call *call, const char *method, const char *target,
                               const char **allowed);

/* With `arguments`, it also adds those of the path, and may then refuse the call. */
bool route_match(const struct route *route, const char *target, struct call *call, json_t *arguments);

/* Prepares the call from the path, the query and the body, which must outlive it. False if it is refused. */
bool route_prepare(const struct route *route, struct call *call, const char *target, const char *body,
                   size_t body_length);
