/* The part of Camunda 7's REST API that its workers and tools use. It is no part of tarry's own API, and so
 * has a table of its own. docs/engine-rest.md says where it differs from Camunda's. */
#pragma once

#include "server/routes.h"

bool engine_rest_has(const char *target);

/* The password in the value of an Authorization header of the scheme Basic, or NULL. */
const char *engine_rest_password(struct arena *arena, const char *authorization);

/* Like route_find and route_prepare. */
const struct route *engine_rest_find(struct call *call, const char *method, const char *target);
bool engine_rest_prepare(const struct route *route, struct call *call, const char *target,
                         const char *content_type, const char *body, size_t body_length);

/* Puts the call's answer into Camunda's form, with its headers. `route` and `user_agent` may be NULL. */
void engine_rest_answer(const struct route *route, struct call *call, const char *user_agent);
