/* What requests with a `request_id` were answered. engine/repeats.h has the rules. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

STORE_ROW(answer_row, (text, request_id) (text, caller) (text, fingerprint) (integer, status)
    (integer, shown_run) /* if the answer is that run; else 0, and it is `body` */
    (text, body));

/* On PostgreSQL, the second of two engines that add the same one has a conflict, and so repeats its turn. */
STORE_OP(add_answer, (group, answer_row, answer) (integer, due_ms), NO_FIELDS);
STORE_OP(find_answers, (text, request_ids), (many, answer_row, answers)); /* by a JSON list */
STORE_OP(first_answer_due, NO_FIELDS, (one, instant, due));
STORE_OP(drop_old_answers, (integer, limit), NO_FIELDS);

// clang-format on
