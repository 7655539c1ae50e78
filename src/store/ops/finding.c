#include "store/ops/finding.h"

#include "store/ops/sql.h"

// clang-format off

#define REPLACING_MARK " ON CONFLICT (run, mark) DO UPDATE SET since = excluded.since;"

DEFINE_OP(put_mark, "INSERT INTO marks (run, mark, since) VALUES (:run, :mark, :since_ms)" REPLACING_MARK,
    .family = SAVES_RUNS, .set_sql =
    "INSERT INTO marks (run, mark, since) SELECT * FROM unnest(:run, :mark, :since_ms)" REPLACING_MARK);

DEFINE_OP(drop_mark, "DELETE FROM marks WHERE run = :run AND mark = :mark;",
    .family = SAVES_RUNS, .set_sql =
    "DELETE FROM marks m USING unnest(:run, :mark) AS i (run, mark)"
    " WHERE m.run = ANY (:run) AND m.run = i.run AND m.mark || '' = i.mark;");

DEFINE_OP(drop_place_marks, "marks <- DELETE FROM marks WHERE run = :run AND substr(mark, 1, 1) <> 'v' RETURNING mark;");

#define NEXT_MARK(condition) "(SELECT mark FROM marks WHERE mark " condition " AND mark < :high ORDER BY mark LIMIT 1)"

/* It leaps from each to the next. */
DEFINE_OP(list_marks,
    "marks <- WITH RECURSIVE found (each) AS (SELECT " NEXT_MARK(">= :low")
    " UNION ALL SELECT " NEXT_MARK("> found.each") " FROM found WHERE found.each IS NOT NULL)"
    " SELECT found.each AS mark FROM found WHERE found.each IS NOT NULL LIMIT :limit;");

#define OF_MARK(order) " FROM marks WHERE mark = :mark ORDER BY " order

DEFINE_OP(survey_mark,
    "SELECT (SELECT count(*) FROM (SELECT 1" OF_MARK("since") " LIMIT :limit) AS counted) AS count,"
    " (SELECT since" OF_MARK("since") " LIMIT 1) AS first_ms, since AS last_ms, run AS newest_run"
    OF_MARK("since DESC, run DESC") " LIMIT 1;");

#define ENTRY(number, time, key) \
    "SELECT " number " AS number, CAST(" time " AS bigint) AS time_ms, CAST(" key " AS text) AS folded_key"
#define NUMBERS ENTRY("number", "0", "NULL") " FROM runs"
#define WAY " [is_descending: DESC]"
#define BY_NUMBER " AND number > :after AND number < :before ORDER BY number" WAY " LIMIT :limit"
#define BY(column, number, low, high) \
    column " BETWEEN " low " AND " high " AND (" column " > " low " OR " number " > :after)" \
    " AND (" column " < " high " OR " number " < :before) ORDER BY " column WAY ", " number WAY " LIMIT :limit"

/* A *lane* is the part of an index for one item of a list. SQLite leaves each as soon as it can add nothing to
 * the result. PostgreSQL would read all of them to their ends, so there each has a query of its own. */
#define LANES(lists, select, order) \
    "[postgres:SELECT found.* FROM " lists " LATERAL (]" select "[postgres:) AS found ORDER BY " order " LIMIT :limit];"
#define TEXT_LANES(list) TEXTS_OF(":" list) " AS " list "_lane,"
#define NUMBER_LANES(list) NUMBERS_OF(":" list) " AS " list "_lane,"
#define IN_LANE(column, list) \
    column " [postgres:= " list "_lane.value][!postgres:IN (SELECT value FROM json_each(:" list "))]"
#define INDEX(name) " [!postgres:INDEXED BY " name "]"

/* Naming every status lets one index of SQLite serve a flow's runs with and without that filter. There,
 * that index is also the only one with completed runs. */
DEFINE_OP(runs_by_number,
    "entries <- " LANES("[flows:" TEXT_LANES("flows") "][statuses:" NUMBER_LANES("statuses") "]",
    NUMBERS "[flows:" INDEX("runs_by_flow") "]"
    " [!flows:[statuses:[has_completed:" INDEX("runs_by_flow") "][!has_completed:" INDEX("runs_by_status") "]]] WHERE true"
    " [flows: AND " IN_LANE("flow", "flows") " [!statuses:[!postgres: AND status IN (1, 2, 3, 4, 5, 6)]]]"
    " [statuses: AND " IN_LANE("status", "statuses") " [!flows:[!postgres:[!has_completed: AND status <> 4]"
    "  [has_completed: AND flow IN (SELECT name FROM definitions WHERE kind = 'flow')]]]]" BY_NUMBER, "number" WAY));

DEFINE_OP(runs_by_version,
    "entries <- " LANES(TEXT_LANES("flows"),
    NUMBERS INDEX("runs_by_version") " WHERE " IN_LANE("flow", "flows") " AND version = :version" BY_NUMBER, "number" WAY));

DEFINE_OP(runs_by_key, "entries <- " NUMBERS INDEX("runs_by_key") " WHERE key = :key" BY_NUMBER ";");

DEFINE_OP(runs_by_parent,
    "entries <- " NUMBERS INDEX("runs_by_parent") " WHERE parent = :parent AND parent <> 0" BY_NUMBER ";");

#define FOLDED_KEY "coalesce(runs.folded_key, lower(key))"

DEFINE_OP(runs_by_folded_key,
    "entries <- " ENTRY("number", "0", FOLDED_KEY) " FROM runs" INDEX("runs_by_folded_key")
    " WHERE key IS NOT NULL AND " BY(FOLDED_KEY, "number", ":low", ":high") ";");

DEFINE_OP(runs_by_start,
    "entries <- " ENTRY("number", "at", "NULL") " FROM runs WHERE " BY("at", "number", ":from_ms", ":to_ms") ";");

DEFINE_OP(failed_runs_by_start,
    "entries <- " LANES(TEXT_LANES("flows"),
    ENTRY("number", "at", "NULL") " FROM runs" INDEX("failed_runs_by_start") " WHERE status = 5 AND " IN_LANE("flow", "flows")
    " AND " BY("at", "number", ":from_ms", ":to_ms"), "time_ms" WAY ", number" WAY));

DEFINE_OP(runs_by_end,
    "entries <- " ENTRY("number", "ended_at", "NULL") " FROM runs WHERE " BY("ended_at", "number", ":from_ms", ":to_ms") ";");

DEFINE_OP(runs_by_mark,
    "entries <- " LANES(TEXT_LANES("marks"),
    ENTRY("run", "since", "NULL") " FROM marks WHERE " IN_LANE("mark", "marks") " AND " BY("since", "run", ":from_ms", ":to_ms"),
    "time_ms" WAY ", number" WAY));

DEFINE_OP(outline_runs,
    "runs <- SELECT number, flow, version, key, status, parent, at AS started_ms, ended_at AS ended_ms FROM runs"
    " WHERE number" AMONG(":numbers") ";"
    "[has_marks: marks <- SELECT run, mark, since AS since_ms FROM marks WHERE run" AMONG(":numbers") ";]");

// clang-format on
