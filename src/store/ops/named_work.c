#include "store/ops/named_work.h"

#include "store/ops/sql.h"

// clang-format off

#define OF_RUN(column) "(SELECT " column " FROM runs WHERE runs.number = work.run)"

/* A large input is a hole, whose own holes are variables too large to be asked for. See core/holes.h. */
#define EDGE "[postgres:chr(1)][!postgres:char(1)]"
#define INPUT \
    "CASE WHEN substr(work.body, 1, 1) = " EDGE " THEN (SELECT replace(parts.body, " EDGE ", '\"') FROM parts" \
    " WHERE parts.run = work.run AND parts.number = CAST(replace(work.body, " EDGE ", '') AS bigint)) ELSE work.body END"
#define HAS_VARIABLES \
    "[postgres:CAST(" INPUT " AS jsonb) @> CAST(CAST(:variables AS text) AS jsonb)]" \
    "[!postgres:NOT EXISTS (SELECT 1 FROM json_each(:variables) AS wanted WHERE NOT EXISTS (SELECT 1" \
    " FROM json_each(CASE WHEN json_valid(" INPUT ") THEN " INPUT " END) AS held" \
    " WHERE held.key = wanted.key AND held.type = wanted.type AND held.atom IS wanted.atom))]"

DEFINE_OP(find_offers,
    "offers <- SELECT run, activation, due AS since_ms, size % 1000000000 AS size_bytes FROM work"
    " WHERE queue = :queue AND lease_ms = 0 AND deadline > :now" RUN_IN_FLOWS("work.run")
    " [flow_patterns: AND " MATCHES(FLOW_OF("work.run"), ":flow_patterns") "]"
    " [definition_ids: AND " OF_RUN("flow || ':' || version || '" DEFINITION_ID_SUFFIX "'") " IN " TEXTS_OF(":definition_ids") "]"
    " [key: AND " OF_RUN("key") " = :key] [variables: AND " HAS_VARIABLES "]"
    " ORDER BY due, run, activation LIMIT :limit" UNCLAIMED ";",
    .changes_offers = true);

DEFINE_OP(offering_versions,
    "versions <- SELECT flow, version, min(release) AS release FROM runs"
    " WHERE number IN (SELECT run FROM work WHERE queue = :queue AND lease_ms = 0) GROUP BY flow, version;");

DEFINE_OP(lease_offer,
    "item <- UPDATE work SET attempt = attempt + 1, lease_ms = :lease_ms, due = :now + :lease_ms, worker = :worker"
    " WHERE " OF_TASK " AND lease_ms + 0 = 0 RETURNING run, activation, task, queue, due AS due_ms, body AS input, failure, "
    LABEL_OF("work.run") " AS run_label, " OF_RUN("flow") " AS flow, " OF_RUN("version") " AS version, "
    OF_RUN("release") " AS release, " OF_RUN("key") " AS key;");

#define IS_OPEN OF_TASK " AND deadline > :now" IN_WORK_LIMITS
#define FIND "found <- SELECT worker FROM work WHERE " IS_OPEN "[postgres: FOR UPDATE];"
#define GIVE_CHANGED " RETURNING " TASK_COLUMNS ", queue;"

DEFINE_OP(finish_named_work, FIND "changed <- DELETE FROM work WHERE " IS_OPEN " AND worker = :worker" GIVE_CHANGED);

DEFINE_OP(put_work_off,
    FIND "changed <- UPDATE work SET lease_ms = -1, due = :now + :pause_ms, failure = :failure"
    " WHERE " IS_OPEN " AND worker = :worker" GIVE_CHANGED);

DEFINE_OP(get_work_input, "SELECT body AS input FROM work WHERE " OF_TASK ";");
DEFINE_OP(put_work_input, "UPDATE work SET body = :input, size = :size_bytes WHERE " OF_TASK ";");

DEFINE_OP(lease_named_work,
    FIND "changed <- UPDATE work SET lease_ms = :lease_ms, due = :now + :lease_ms, worker = :worker"
    " [!only_extends: , attempt = attempt + 1] WHERE " IS_OPEN
    " [only_extends: AND worker = :worker AND lease_ms + 0 > 0 AND due + 0 > :now]"
    " [!only_extends: AND (worker = :worker OR lease_ms + 0 = 0 OR due + 0 <= :now)]" GIVE_CHANGED);

DEFINE_OP(release_named_work,
    "changed <- UPDATE work SET lease_ms = 0, due = CASE WHEN lease_ms = 0 THEN due ELSE :now END, worker = NULL"
    " WHERE " IS_OPEN GIVE_CHANGED);

DEFINE_OP(leased_inputs,
    "inputs <- SELECT body AS input FROM work WHERE run = :run [activation: AND activation = :activation]"
    " AND lease_ms + 0 > 0 AND due + 0 > :now" IN_WORK_LIMITS " ORDER BY activation LIMIT :limit;");

// clang-format on
