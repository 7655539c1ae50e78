#include "store/ops/owned.h"

#include "store/ops/sql.h"

// clang-format off

/* Every table with a column `run`, and what each operation does to it. */
#define RUN_TABLES(X) \
    /*             strip_run  erase_run  rename_task  move_deadline */ \
    X("timers",    DROP,      DROP,      RENAME,      KEEP) \
    X("waits",     DROP,      DROP,      RENAME,      MOVE_WAIT) \
    X("effects",   DROP,      DROP,      RENAME,      KEEP) \
    X("work",      DROP,      DROP,      RENAME,      MOVE) \
    X("approvals", CANCEL,    DROP,      RENAME,      MOVE) \
    X("throttled", DROP,      DROP,      RENAME,      KEEP) \
    X("locks",     KEEP,      DROP,      RENAME,      KEEP) /* their room ends them, to wake the next */ \
    X("receipts",  DROP,      DROP,      KEEP,        KEEP) \
    X("holdings",  KEEP,      LET_GO,    KEEP,        KEEP) \
    X("marks",     KEEP,      DROP,      KEEP,        KEEP) /* their room follows the run */ \
    X("parts",     KEEP,      DROP,      KEEP,        KEEP) \
    X("history",   KEEP,      DROP,      KEEP,        KEEP) \
    X("signals",   KEEP,      KEEP,      KEEP,        KEEP) /* it only tells who took one */

#define KEEP(table) ""
#define DROP(table) "DELETE FROM " table " WHERE run = :run;"
#define LET_GO(table) "UPDATE files SET due = :now WHERE id IN (SELECT file FROM " table " WHERE run = :run);" DROP(table)
#define CANCEL(table) "UPDATE " table " SET status = 5, ended_at = :now WHERE run = :run AND status = 1;"
#define RENAME(table) "UPDATE " table " SET task = :task WHERE " OF_TASK ";"
#define MOVE(table) "UPDATE " table " SET deadline = :deadline_ms WHERE " OF_TASK ";"

/* A wait that was overdue and gets more time is suspended, so that it looks back at what it has missed. If the
 * clock has gone back since, only a signal that came too late shows that it was. */
#define MOVE_WAIT(table) \
    "UPDATE " table " SET due = :deadline_ms, mode = CASE WHEN mode < 2 AND :deadline_ms > :now" \
    " AND :deadline_ms > due AND (due <= :now OR EXISTS (SELECT 1 FROM signals s WHERE s.name = waits.name" \
    "  AND s.status = 1 AND waits.key IN ('', s.key) AND s.at >= waits.due))" \
    " THEN mode + 2 ELSE mode END WHERE " OF_TASK " AND NOT " IS_OWED ";"

#define NAMED(table, strip, erase, rename, move) table,
#define STRIPPED(table, strip, erase, rename, move) strip(table)
#define ERASED(table, strip, erase, rename, move) erase(table)
#define RENAMED(table, strip, erase, rename, move) rename(table)
#define MOVED(table, strip, erase, rename, move) move(table)

#define IF_KEEP(sql) ""
#define IF_DROP(sql) sql
#define IF_LET_GO(sql) sql
#define IF_RENAME(sql) sql
#define TABLE_NAME(table) "SELECT CAST('" table "' AS text) AS table_name"
#define OF_TASKS(table, strip, erase, rename, move) \
    IF_##rename("rows <- " TABLE_NAME(table) ", activation FROM " table " WHERE run = :run;")
#define STRAYS(table, strip, erase, rename, move) \
    IF_##erase("tables <- " TABLE_NAME(table) ", count(*) AS count FROM " table " WHERE run > 0" \
               " AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.number = " table ".run);")

const char *const run_tables[] = {RUN_TABLES(NAMED) NULL};

DEFINE_OP(strip_run, RUN_TABLES(STRIPPED), .changes_offers = true, .lock_sql = LOCK_NAMES("waits WHERE run = :run"));
DEFINE_OP(erase_run, RUN_TABLES(ERASED) "DELETE FROM runs WHERE number = :run;", .changes_offers = true);
DEFINE_OP(rename_task, RUN_TABLES(RENAMED), .changes_offers = true);

DEFINE_OP(task_rows, RUN_TABLES(OF_TASKS));
DEFINE_OP(stray_rows, RUN_TABLES(STRAYS));

LOCKS_OWN_WAIT(move_deadline)
DEFINE_OP(move_deadline, RUN_TABLES(MOVED), .changes_offers = true, .key_lock = move_deadline_lock);

// clang-format on
