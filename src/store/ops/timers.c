#include "store/ops/timers.h"

#include "store/ops/sql.h"

// clang-format off

#define INSERT_TIMER "INSERT INTO timers (" TASK_COLUMNS ", due, is_job)"
#define REPLACING_TIMER " ON CONFLICT (run, activation) DO UPDATE SET due = excluded.due, is_job = excluded.is_job;"

DEFINE_OP(put_timer, INSERT_TIMER " VALUES (" TASK_VALUES ", :due_ms, :is_job)" REPLACING_TIMER,
    .family = SAVES_RUNS, .set_sql =
    INSERT_TIMER " SELECT DISTINCT ON (run, activation) " TASK_COLUMNS ", due, is_job"
    " FROM unnest(" TASK_VALUES ", :due_ms, :is_job) WITH ORDINALITY AS i (" TASK_COLUMNS ", due, is_job, item)"
    " ORDER BY run, activation, item DESC" REPLACING_TIMER);

DEFINE_OP(drop_timer, "DELETE FROM timers WHERE " OF_TASK ";");

DEFINE_OP(take_timers,
    "timers <- DELETE FROM timers WHERE (run, activation) IN "
    ONCE("SELECT run, activation FROM timers WHERE due <= :due_by_ms [since_ms: AND due >= :since_ms]"
         " [left_out: AND :left_out NOT LIKE '%,' || run || ',%'] ORDER BY due, run, activation LIMIT :limit" UNCLAIMED)
    " RETURNING " TASK_COLUMNS ", due AS due_ms;");

DEFINE_OP(list_jobs,
    "jobs <- SELECT run, activation, task, due AS due_ms, " LABEL_OF("timers.run") " AS run_label,"
    " (SELECT flow FROM runs WHERE number = run) AS flow FROM timers WHERE is_job = 1 [run: AND run = :run]"
    RUN_IN_FLOWS("timers.run")
    " [after_run: AND (due, run, activation) [is_descending: <][!is_descending: >]"
    "  (:after_due_ms, :after_run, :after_activation)]"
    " ORDER BY due [run: + 0] [is_descending: DESC], run [is_descending: DESC], activation [is_descending: DESC]"
    " LIMIT :limit;");

// clang-format on
