#include "store/ops/answers.h"

#include "store/ops/sql.h"

// clang-format off

DEFINE_OP(add_answer,
    "INSERT INTO answers (id, caller, fingerprint, status, shown_run, due, body)"
    " VALUES (:request_id, :caller, :fingerprint, :status, :shown_run, :due_ms, :body);");

DEFINE_OP(find_answers,
    "answers <- SELECT id AS request_id, caller, fingerprint, status, shown_run, body FROM answers"
    " WHERE id IN " TEXTS_OF(":request_ids") ";");

DEFINE_OP(first_answer_due, "due <- SELECT due AS time_ms FROM answers ORDER BY due LIMIT 1;");

DEFINE_OP(drop_old_answers,
    "DELETE FROM answers WHERE (id, caller) IN "
    ONCE("SELECT id, caller FROM answers WHERE due <= :now LIMIT :limit" UNCLAIMED) ";");

// clang-format on
