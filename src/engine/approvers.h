/* Who may decide a request: its approver, the members of its group, deputies and operators. */
#pragma once

#include "base/map.h"
#include "engine/call.h"
#include "store/ops/approvals.h"

/* Somebody who has come to see or to decide requests. */
struct approver {
    const char *name, *identity;
    const struct caller *caller; /* NULL for one who came by a link */
    struct map own;              /* the identities of the person and of their groups */
    struct map represented;      /* from the identity of each whose deputy they are today, to that person */
};

struct approver approver_of_call(struct turn *turn, const struct call *call);
struct approver approver_of_link(struct turn *turn, const char *name);

const char *approver_identities(struct turn *turn, const struct approver *who); /* for list_approvals */
bool approver_is_asked(struct turn *turn, const struct approver *who, const struct approval_row *approval);
bool approver_sees(struct turn *turn, const struct approver *who, const struct approval_row *approval);

/* Why they may neither decide it nor hand it on, or NULL. Whether it is still open plays no part. */
const char *approver_objection(struct turn *turn, const struct approver *who,
                               const struct approval_row *approval);

/* Why it cannot be handed on to that person or group, or NULL. */
const char *successor_objection(struct turn *turn, const char *name, const struct approval_row *approval);

struct person_row person_find(struct turn *turn, const char *identity); /* all NULL for an unknown one */
const char *person_today(struct turn *turn, const struct person_row *person); /* like 2027-12-31 */

/* Who stands in for the request's approver today, or NULL. */
const char *approval_deputy(struct turn *turn, const struct approval_row *approval,
                            const struct person_row *approver);

json_t *approval_terms(struct turn *turn, const struct approval_row *approval); /* see core/request.h */
bool approval_is_task(struct turn *turn, const struct approval_row *approval);
