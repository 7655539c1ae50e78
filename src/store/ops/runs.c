#include "store/ops/runs.h"

#include "store/ops/sql.h"

// clang-format off

#define SELECT_RUN \
    "SELECT number, label, flow, version, release, key, status, parent," \
    " CASE WHEN parent <> 0 THEN " LABEL_OF("runs.parent") " END AS parent_label," \
    " part, activation, at AS started_ms, ended_at AS ended_ms, revision, message AS damage, body AS state FROM runs"

/* In the order of their numbers, so that engines lock them in the same. */
#define SELECT_EACH_RUN(ending) \
    "run <- SELECT item, found.* FROM (SELECT * FROM unnest(:number) WITH ORDINALITY AS i (wanted, item) ORDER BY wanted)" \
    " AS i, LATERAL (" SELECT_RUN " WHERE number = wanted " ending ") AS found;"

DEFINE_OP(find_run, "run <- SELECT number FROM runs WHERE label = :label;",
    .family = READS_RUNS, .set_sql =
    "run <- SELECT item, number FROM unnest(:label) WITH ORDINALITY AS i (wanted, item),"
    " LATERAL (SELECT number FROM runs WHERE label = wanted LIMIT 1) AS r;");

DEFINE_OP(get_run, "run <- " SELECT_RUN " WHERE number = :number;",
    .family = READS_RUNS, .set_sql = SELECT_EACH_RUN("LIMIT 1"));

DEFINE_OP(lock_run, "run <- " SELECT_RUN " WHERE number = :number;",
    .family = READS_RUNS, .set_sql = SELECT_EACH_RUN("FOR UPDATE OF runs"));

#define INSERT_RUN \
    "INSERT INTO runs (number, label, flow, version, release, key, status, parent, part, activation, at, ended_at," \
    " revision, record, folded_key, body)"

DEFINE_OP(add_run,
    INSERT_RUN " VALUES (:number, :label, :flow, :version, :release, :key, :status, :parent, :part, :activation,"
    " :started_ms, [has_ended: :ended_ms][!has_ended: NULL], 1, :record, :folded_key, :state);",
    .family = SAVES_RUNS, .set_sql =
    INSERT_RUN " SELECT number, label, flow, version, release, key, status, parent, part, activation, at,"
    " CASE WHEN has_ended <> 0 THEN ended_at END, 1, record, folded_key, body FROM unnest(:number, :label, :flow, :version,"
    " :release, :key, :status, :parent, :part, :activation, :started_ms, :has_ended, :ended_ms, :record, :folded_key, :state)"
    " AS i (number, label, flow, version, release, key, status, parent, part, activation, at, has_ended, ended_at,"
    " record, folded_key, body);");

DEFINE_OP(update_run,
    "UPDATE runs SET revision = revision + 1, body = :state [status: , status = :status]"
    " [has_ended: , ended_at = :ended_ms] [release: , release = :release, version = :version]"
    " WHERE number = :number AND CAST(revision AS bigint) = :revision;",
    .must_change_row = true, .family = SAVES_RUNS, .set_sql =
    "UPDATE runs r SET revision = r.revision + 1, body = i.body, status = coalesce(nullif(i.status, 0), r.status),"
    " ended_at = CASE WHEN i.has_ended <> 0 THEN i.ended_at ELSE r.ended_at END,"
    " release = coalesce(nullif(i.release, 0), r.release),"
    " version = CASE WHEN i.release <> 0 THEN i.version ELSE r.version END"
    " FROM unnest(:number, :revision, :status, :has_ended, :ended_ms, :release, :version, :state)"
    " AS i (number, revision, status, has_ended, ended_at, release, version, body)"
    " WHERE r.number = ANY (:number) AND r.number = i.number AND r.revision = i.revision;");

DEFINE_OP(mark_damaged,
    "UPDATE runs SET revision = revision + 1, message = :damage, status = :status"
    " [has_ended: , ended_at = :ended_ms] WHERE number = :number;");

DEFINE_OP(old_runs,
    "runs <- SELECT number FROM runs WHERE ended_at <= :ended_by_ms ORDER BY ended_at LIMIT :limit" UNCLAIMED ";");

DEFINE_OP(get_parts,
    "parts <- SELECT number, body FROM parts WHERE run = :run AND number BETWEEN :first AND :last"
    " ORDER BY number LIMIT :limit;");

DEFINE_OP(first_parts,
    "parts <- SELECT number, CASE WHEN size <= :most_bytes"
    " AND sum(CASE WHEN size <= :most_bytes THEN size END) OVER (ORDER BY number) <= :room_bytes THEN body END AS body"
    " FROM (SELECT number, body, [postgres: octet_length(body)][!postgres: length(CAST(body AS blob))] AS size"
    " FROM parts WHERE run = :run ORDER BY number LIMIT :limit) AS sized ORDER BY number;");

#define REPLACING_PART " ON CONFLICT (run, number) DO UPDATE SET body = excluded.body;"

DEFINE_OP(put_part, "INSERT INTO parts (run, number, body) VALUES (:run, :number, :body)" REPLACING_PART,
    .family = SAVES_RUNS, .set_sql =
    "INSERT INTO parts (run, number, body) SELECT DISTINCT ON (run, number) run, number, body"
    " FROM unnest(:run, :number, :body) WITH ORDINALITY AS i (run, number, body, item)"
    " ORDER BY run, number, item DESC" REPLACING_PART);

DEFINE_OP(drop_parts, "DELETE FROM parts WHERE run = :run AND number BETWEEN :first AND :last;");

DEFINE_OP(add_history, "INSERT INTO history (run, last, first, at, body) VALUES (:run, :last, :first, :now, :body);",
    .family = SAVES_RUNS, .set_sql =
    "INSERT INTO history (run, last, first, at, body) SELECT * FROM unnest(:run, :last, :first, :now, :body);");

DEFINE_OP(trim_history,
    "DELETE FROM history WHERE run = :run AND last BETWEEN :first AND :last AND first >= :first;");

DEFINE_OP(get_history,
    "chunks <- SELECT first, last, at AS at_ms, body FROM history WHERE run = :run AND last BETWEEN :first AND :last"
    " ORDER BY last [is_descending: DESC] LIMIT :limit;");

// clang-format on
