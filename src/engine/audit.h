/* The audit trail: who has done what, and why. A row is committed with its action, so add it where the action
 * can no longer be refused, and not for a dry run.
 *
 * An operation names its action as `.audit`, which also makes it take a `reason`. */
#pragma once

#include "engine/call.h"

struct live;

struct actor {
    const char *name;
    const char *reason; /* or NULL */
};

/* What was acted on. Each may be NULL. */
struct audit_target {
    const char *run;  /* its id */
    const char *flow; /* a caller who is limited to some flows sees only rows that have one of them */
    const char *name; /* of anything else: a step, an approver, a token, a definition */
    json_t *details;  /* a small object. It outlives erasure, so it has names and never a run's values. */
};

/* The caller's name, which is "admin" for a token that the engine was started with. */
struct actor actor_of(const struct call *call);

struct audit_target audit_run(struct turn *turn, const struct live *live, const char *name, json_t *details);

/* Details that name the members of an object, and have none of their values. */
json_t *audit_names(struct turn *turn, json_t *changed);

/* The action of the call's operation, by its caller. */
void audit_call(struct turn *turn, const struct call *call, struct audit_target target);

/* For what has no such call: a sign-in, a decision by link, or one run of a bulk action. */
void audit_add(struct turn *turn, struct actor actor, enum audit_action action, struct audit_target target);

/* The trail's own retention. */
void audit_read_agenda(struct turn *turn);
void audit_drop_old(struct turn *turn); /* a chore: a slice of them */
