/* Tells people of approval requests, and signs the links by which they answer. */
#pragma once

#include "messages/reader.h"
#include "store/ops/approvals.h"

struct turn;

/* Each handover gives a request new links. `deputy` is NULL for that of the approver. */
const char *approval_signature(struct turn *turn, int64_t number, int64_t handovers, const char *deputy);

/* In the person's language and zone, or else the flow's. `languages`, which may be NULL, comes before both.
 */
struct reader approval_reader(struct turn *turn, const struct approval_row *approval,
                              const struct person_row *person, const char *languages);

void approval_announce(struct turn *turn, const struct approval_row *approval); /* by mail, and as an event */
void approval_remind(struct turn *turn, const struct approval_row *approval);
