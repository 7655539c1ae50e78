/* The names by which flows, tokens and the sign-on speak of people and groups. */
#pragma once

#include "base/value.h"

#define GROUP_PREFIX "group:"
#define ANYONE GROUP_PREFIX "*" /* the group that all approvers are in */

/* The same text for all ways to write one person or group. For a mail address it is the bare address in lower
 * case. Any other name stands for itself. It is stored, so its result is part of the format. */
const char *name_identity(struct arena *arena, const char *name);

/* `group:buyers`, or with an address for its mail, `group:buyers <buyers@example.org>`. */
bool name_is_group(const char *name);

/* The one name in a text, trimmed. NULL on failure. */
const char *name_read(struct arena *arena, const char *what, const char *text, struct error *error);

/* Those of a list of texts, as the keys of an object whose values are the first way in which each is written.
 */
json_t *names_by_identity(struct arena *arena, const json_t *names);
