/* Approval requests, one for each approver of a task, and what people have said about themselves. An identity
 * is what name_identity gives. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

enum {
    APPROVAL_REQUESTED = 1, APPROVAL_APPROVED, APPROVAL_REJECTED, APPROVAL_NOT_REQUIRED, APPROVAL_CANCELLED,
    APPROVAL_COMPLETED
};

STORE_ROW(approval_request,
    (integer, number) (group, task_address, address) (text, approver) (text, identity) (text, title) (text, details)
    (integer, deadline_ms)
    (text, terms)); /* JSON, or NULL; see core/request.h */
STORE_OP(add_approval, (group, approval_request, request), NO_FIELDS);

STORE_ROW(approval_answer,
    (text, comment) (text, decided_by) /* an identity */ (text, channel) (text, fields)); /* JSON, or NULL */

STORE_ROW(approval_row,
    (group, approval_request, request) (text, run_label) (text, flow) (integer, status) (integer, requested_ms)
    (integer, closed_ms) /* 0 while it is open */
    (group, approval_answer, answer)
    (integer, handovers) (text, first_approver)); /* NULL until it is handed on */

/* `activation` counts only together with `run`. `identities` is a JSON list. */
STORE_OP(list_approvals,
    (group, page_bounds, page) (integer, run) (integer, activation) (text, identities) (integer, status) (text, flows),
    (many, approval_row, approvals));

/* These fail if the request is closed, is past its deadline, or has been handed on meanwhile. */
STORE_OP(decide_approval,
    (integer, number) (integer, handovers) (integer, status) (group, approval_answer, answer), (flag, is_decided));
STORE_OP(hand_approval_on,
    (integer, number) (integer, handovers) (text, approver) (text, identity), (flag, is_handed_on));

/* Whether that person has one of a task's requests, or has decided one. `locks` keeps that so until the commit. */
STORE_OP(find_voice, (integer, run) (integer, activation) (text, identity) (flag, locks), (flag, has_voice));

/* Gives the status to those of a task that are open. */
STORE_OP(close_approvals, (integer, run) (integer, activation) (integer, status), NO_FIELDS);

/* All but the identity may be NULL. */
STORE_ROW(person_row,
    (text, identity) (text, language) (text, zone) (text, deputy) (text, deputy_identity)
    (text, first_day) (text, last_day) /* like 2027-12-31 */
    (text, deputy_flows));             /* a JSON list of patterns; NULL for all flows */
STORE_OP(find_person, (text, identity), (one, person_row, person));
STORE_OP(list_represented, (text, deputy_identity) (integer, limit), (many, person_row, people));
STORE_OP(put_person, (group, person_row, person) (flag, sets_deputy), NO_FIELDS); /* a NULL language or zone stays */

// clang-format on
