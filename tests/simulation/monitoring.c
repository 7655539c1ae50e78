/* Invariants of statistics, gauges, warnings and traces. They read whole tables, so they wait for a rest. */
#include "simulation.h"

// clang-format off

#define GAUGES(kind) \
    "SELECT name, version, detail, value FROM gauges WHERE kind = " #kind " UNION ALL SELECT value ->> 1, value ->> 2," \
    " value ->> 3, value ->> 4 FROM stat_deltas d, json_each(d.gauges) WHERE value ->> 0 = " #kind
#define GAUGES_DIFFER(kind, rows) \
    "SELECT *, sum(value) FROM (" GAUGES(kind) " UNION ALL " rows ") GROUP BY 1, 2, 3 HAVING sum(value) <> 0"
#define MARKED(kind) \
    "SELECT flow, version, substr(rest, 1, instr(rest, char(10)) - 1), -1 FROM (SELECT flow, version," \
    " substr(mark, length(flow) + 4) AS rest FROM marks CROSS JOIN runs ON number = run WHERE mark GLOB '" kind "*')"

/* Each list of figures, by the id of its step. Periods of 30 days are never dropped. */
#define FIGURES \
    "(SELECT key, value FROM stat_sheets s, json_each(s.body) WHERE span = 2592000000" \
    " UNION ALL SELECT f.key, f.value FROM stat_deltas d, json_each(d.sheets) s, json_each(s.value -> 3) f)"
#define COUNT_IN(text, piece) "(length(" text ") - length(replace(" text ", '" piece "', ''))) / length('" piece "')"
#define IS_WARNING "event = 'log' AND message GLOB '* should have ended by *'"

const struct query monitoring_invariants[] = {
    {"the gauges count the runs that have not ended", "idle restart",
     GAUGES_DIFFER(2, "SELECT flow, 0, state, -1 FROM run_states WHERE ended_at IS NULL")},
    {"the gauges count the work of each queue", "idle restart", GAUGES_DIFFER(3, "SELECT queue, 0, '', -1 FROM work")},
    {"the gauges count the runs at each step", "idle restart", GAUGES_DIFFER(1, MARKED("p"))},
    {"and those that have failed there", "idle restart", GAUGES_DIFFER(5, MARKED("f"))},
    {"statistics count each outcome that a history has shown, once", "idle restart",
     "SELECT task, sum(finished), sum(failed), sum(cancelled) FROM (SELECT rtrim(key, '_') AS task,"
     " value ->> 1 AS finished, value ->> 2 AS failed, value ->> 3 AS cancelled FROM " FIGURES
     " WHERE key NOT GLOB 'round*'" /* which entries.c leaves out */
     " UNION ALL SELECT rtrim(coalesce(id, ''), '_'), -(event IN ('finished', 'run_completed')),"
     " -(event IN ('failed', 'retrying', 'run_failed')), -(event IN ('cancelled', 'run_cancelled')) FROM entries)"
     " GROUP BY task HAVING sum(finished) OR sum(failed) OR sum(cancelled)"},
    {"and each run that has started", "idle restart",
     "SELECT total(value ->> 0) FROM " FIGURES " WHERE key = '' HAVING total(value ->> 0) <> (SELECT count(*) FROM seen)"},
    {"each warning that is set has a timer, and no other has", "idle restart",
     "SELECT run FROM (SELECT run, -1 AS n FROM timers WHERE activation < 0 UNION ALL SELECT run, " COUNT_IN("body", "\"W\":")
     " FROM (SELECT number AS run, body FROM runs UNION ALL SELECT run, body FROM parts)) GROUP BY run HAVING sum(n)"},
    {"each warning in a history has fired one event", "idle restart",
     "SELECT count(*) FROM logged WHERE name = 'run.overdue' HAVING count(*) <> (SELECT count(*) FROM entries WHERE "
     IS_WARNING ")"},
    {"a run's trace is that of its calls, its work and its children", "idle restart",
     "SELECT o.* FROM (SELECT run, traceparent FROM work UNION ALL SELECT parent, body ->> 'T' FROM runs"
     " UNION ALL SELECT run, body ->> '$.headers.traceparent' FROM effects WHERE kind = 'http') o"
     " CROSS JOIN runs r ON r.number = o.run WHERE traceparent IS NOT r.body ->> 'T'"},
    {0},
};
