/* Who is calling, and what they may do. callers.h finds them in the store. docs/access.md has the rules. */
#pragma once

#include "model/param.h"

/* One more than these numbers is stored. */
enum role { ROLE_ADMIN, ROLE_OPERATOR, ROLE_VIEWER, ROLE_WORKER, ROLE_APPROVER, ROLE_DEPLOYER, ROLE_NONE };

extern const struct choice role_choices[]; /* in the order above */

/* Sets of roles, with a bit for each: those who may do what the role of that name may. */
enum {
    ADMINS = 1 << ROLE_ADMIN,
    OPERATORS = ADMINS | 1 << ROLE_OPERATOR,
    VIEWERS = OPERATORS | 1 << ROLE_VIEWER,
    WORKERS = OPERATORS | 1 << ROLE_WORKER,
    APPROVERS = OPERATORS | 1 << ROLE_APPROVER,
    DEPLOYERS = ADMINS | 1 << ROLE_DEPLOYER,
    ALL_ROLES = (1 << ROLE_NONE) - 1,
};

/* Lists of names and patterns are ended by NULL. In a pattern, * stands for any text. */

/* A role, and where it holds. */
struct grant {
    enum role role;
    const char **flows; /* patterns; NULL for all flows, and for what they share */
};

enum caller_kind {
    CALLER_OWNER,    /* inside the process, or with a token that the engine was started with: may do all */
    CALLER_STRANGER, /* may do nothing. So is each caller with a stored token, until the engine has looked. */
    CALLER_TOKEN,
    CALLER_SESSION, /* a person who has signed on */
};

/* There is no one role to compare with: a person can be an operator of some flows and a viewer of others. */
struct caller {
    enum caller_kind kind;
    int64_t number;   /* of the token or session */
    const char *name; /* NULL for the owner and for strangers */
    struct grant *grants;
    size_t grant_count;
    const char **groups; /* from the sign-on, or NULL */
    const char **queues; /* patterns; NULL for all */
    int64_t expires_ms;  /* 0 for never */
};

/* Whether the caller has one of those roles for that flow. With a NULL flow: for all flows, and so for what
 * belongs to none. */
bool caller_may(const struct caller *caller, unsigned roles, const char *flow);
bool caller_has_role(const struct caller *caller, unsigned roles); /* for any flow */
bool caller_may_use_queue(const struct caller *caller, const char *queue);
enum role caller_first_role(const struct caller *caller); /* in the order of the roles; only to show */

bool patterns_match(const char *const *patterns, const char *name); /* NULL matches all */
