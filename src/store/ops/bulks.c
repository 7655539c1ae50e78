#include "store/ops/bulks.h"

#include "store/ops/sql.h"

// clang-format off

#define SELECT_BULK \
    "SELECT number, at AS began_ms, CASE WHEN ended_at IS NULL THEN 0 ELSE 1 END AS has_ended, ended_at AS ended_ms," \
    " actor, reason, body, total, done, failed, passed, refused, refusals FROM bulks"

DEFINE_OP(add_bulk,
    "DELETE FROM bulks WHERE ended_at IS NOT NULL AND number <"
    " (SELECT number FROM bulks WHERE ended_at IS NOT NULL ORDER BY number DESC LIMIT 1 OFFSET :kept - 1);"
    "INSERT INTO bulks (number, at, due, actor, reason, body, total, done, failed, passed, refused, refusals)"
    " VALUES (:number, :now, :now, :actor, :reason, :body, :total, 0, 0, 0, 0, '[]');"
    "INSERT INTO bulk_runs (bulk, number) SELECT :number, value FROM " NUMBERS_OF(":runs") " AS chosen;");

DEFINE_OP(get_bulk, "bulk <- " SELECT_BULK " WHERE number = :number [locks:[postgres: FOR UPDATE]];");
DEFINE_OP(list_bulks, "bulks <- " SELECT_BULK " ORDER BY number;");
DEFINE_OP(next_bulk, "bulk <- " SELECT_BULK " WHERE ended_at IS NULL ORDER BY due LIMIT 1" UNCLAIMED ";");

DEFINE_OP(take_bulk_runs,
    "runs <- DELETE FROM bulk_runs WHERE bulk = :bulk AND number <= (SELECT max(number) FROM"
    " (SELECT number FROM bulk_runs WHERE bulk = :bulk ORDER BY number LIMIT :limit) AS slice) RETURNING number;");

DEFINE_OP(advance_bulk,
    "UPDATE bulks SET due = :now, done = :done, failed = :failed, passed = :passed, refused = :refused,"
    " refusals = :refusals WHERE number = :number;");

DEFINE_OP(end_bulk,
    "UPDATE bulks SET ended_at = :now WHERE number = :number AND ended_at IS NULL;"
    "DELETE FROM bulk_runs WHERE bulk = :number;");

// clang-format on
