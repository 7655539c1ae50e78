/* Finds the caller of a call, and holds them to their roles and limits. */
#pragma once

#include "engine/call.h"

/* These return false if they have refused the call. */
bool caller_check(struct turn *turn, struct call *call);
bool caller_recheck(struct turn *turn, struct call *call); /* of a held call */

/* Queues what those need of the store. The batch must be carried out before they are called. */
void caller_look_up(struct turn *turn, const struct call *call);

/* What an operation with LIMITS_CHECKED asks. Only those grants count whose role may use the call's route. */
bool call_is_limited(const struct call *call); /* to some flows */
bool call_reaches(const struct call *call, const char *flow);
bool call_check_flow(struct call *call, const char *flow); /* or answers 403, whether or not it exists */

/* The argument `flows` for IN_FLOWS of store/ops/sql.h: NULL for a caller without a limit, and else a JSON
 * list of the names within it that have ever been deployed. The second counts other roles than the route's.
 */
const char *call_flows(struct turn *turn, const struct call *call);
const char *caller_flows(struct turn *turn, const struct caller *caller, unsigned roles);

/* The limits themselves, for MATCHES: NULL for none, and else a JSON list of patterns. */
const char *call_patterns(struct turn *turn, const struct call *call);
const char *call_queue_patterns(struct turn *turn, const struct call *call);
const char **patterns_read(struct arena *arena, const json_t *list); /* NULL only for JSON's null */

/* A token has been revoked or has expired, so the calls that are held are checked again. */
void callers_note_revocation(struct turn *turn);
bool callers_were_revoked(const struct turn *turn); /* any, in this turn */
