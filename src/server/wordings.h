/* Adds a member NAME_wording beside each member NAME of an answer that holds one of the engine's messages. */
#pragma once

#include "server/routes.h"

/* `route` and the two headers, Accept-Language and Time-Zone, may be NULL. Without a language only a refusal
 * gets wordings. If memory runs out, the answer stays as it is. */
void wordings_add(struct call *call, const struct route *route, const char *languages, const char *zone);
