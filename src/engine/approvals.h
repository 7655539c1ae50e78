/* Approval requests: their rows and their decisions. */
#pragma once

#include "engine/approvers.h"
#include "engine/requests.h"
#include "model/fields.h"

enum { HANDOVERS_MAX = 100 }; /* of one request */

extern const struct choice approval_states[];

request_handler approvals_ask, approvals_remind, approvals_close;
const struct approval_row *approval_find(struct turn *turn, int64_t number); /* NULL if there is none */
const char *approval_state_name(int64_t status);
bool approval_is_open(const struct turn *turn, const struct approval_row *approval); /* and within its time */
json_t *approval_fields(struct turn *turn, const struct approval_row *approval); /* as answered, or NULL */

/* Answers with one of the request's files. False if it has no such file. */
bool approval_answer_file(struct turn *turn, struct call *call, const struct approval_row *approval,
                          const char *id);

struct decision {
    bool approves;       /* or completes a task, which cannot be rejected */
    const char *comment; /* or NULL */
    json_t *fields;      /* from decision_check_fields */
    const char *channel;
};

int64_t decision_status(struct turn *turn, const struct decision *decision,
                        const struct approval_row *approval);

/* `given` may be NULL. A rejection need not fill in anything, and a task without a form takes any values. */
bool decision_check_fields(struct turn *turn, struct decision *decision, const struct approval_row *approval,
                           json_t *given, struct field_problem *problem);

/* For those to whom approver_objection has none. They return 200, or 409 if it is no longer open, or 0 if the
 * call has been put off to the next turn. */
int approval_decide(struct turn *turn, struct call *call, const struct approval_row *approval,
                    const struct approver *who, struct decision decision);
int approval_hand_on(struct turn *turn, struct call *call, const struct approval_row *approval,
                     const struct approver *who, const char *successor);
