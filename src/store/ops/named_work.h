/* Work as Camunda's workers know it. It keeps one id through all its leases, and is theirs by their name:
 * from their lease until somebody else gets one. */
#pragma once

#include "store/ops/work.h"

// clang-format off

#define DEFINITION_ID_SUFFIX ":tarry" /* after FLOW:VERSION */

/* All but `queue` may be NULL. `flows` and `definition_ids` are JSON lists, and `key` is that of the run.
 * `variables` is a JSON object of plain values that the input must have. */
STORE_ROW(work_filter, (text, queue) (text, flows) (text, definition_ids) (text, key) (text, variables));

/* The oldest on offer, which other engines leave alone until the commit. */
STORE_ROW(found_offer, (integer, run) (integer, activation) (integer, since_ms) (integer, size_bytes));
STORE_OP(find_offers, (group, work_filter, filter) (text, flow_patterns) (integer, limit), (many, found_offer, offers));

/* A row for each version of a flow that has work on offer in the queue. */
STORE_ROW(offering_version, (text, flow) (integer, version) (integer, release));
STORE_OP(offering_versions, (text, queue), (many, offering_version, versions));

STORE_ROW(named_item,
    (integer, run) (integer, activation) (text, task) (text, queue) (integer, due_ms) (text, input)
    (text, failure) /* as put_work_off was given it, or NULL */
    (text, run_label) (text, flow) (integer, version) (integer, release) (text, key));
STORE_OP(lease_offer, (integer, run) (integer, activation) (text, worker) (integer, lease_ms), (one, named_item, item));

/* Each of these gives `found` as it was before, if there is such work, and `changed` if the worker might do that. */
STORE_ROW(named_task, (integer, run) (integer, activation) (group, work_limits, limits));
STORE_ROW(work_holder, (text, worker)); /* NULL if it has none, or one without a name */

STORE_OP(finish_named_work, (group, named_task, task) (text, worker),
    (one, work_holder, found) (one, finished_work, changed));

/* It is offered again after the pause. Until then its `lease_ms` is -1. */
STORE_OP(put_work_off, (group, named_task, task) (text, worker) (text, failure) (integer, pause_ms),
    (one, work_holder, found) (one, finished_work, changed));
STORE_OP(get_work_input, (integer, run) (integer, activation), (text, input));
STORE_OP(put_work_input, (integer, run) (integer, activation) (text, input) (integer, size_bytes), NO_FIELDS);

/* With `only_extends`, the worker's lease must still last. Without, work that has no such lease will do too. */
STORE_OP(lease_named_work, (group, named_task, task) (text, worker) (integer, lease_ms) (flag, only_extends),
    (one, work_holder, found) (one, finished_work, changed));

STORE_OP(release_named_work, (group, named_task, task), (one, finished_work, changed)); /* whoever has it */

/* Of the work of a run that is leased, or with `activation` of that task's. */
STORE_ROW(work_input, (text, input));
STORE_OP(leased_inputs, (group, named_task, task) (integer, limit), (many, work_input, inputs));

// clang-format on
