/* Invariants of statistics, gauges, warnings and traces. They read whole tables, so they wait for a rest. */
#include "simulation.h"

// clang-format off

#define GAUGES_DIFFER(kind, rows) \
    "SELECT *, sum(value) FROM (SELECT name, version, detail, value FROM gauged WHERE kind = " #kind " AND value" \
    " UNION ALL " rows ") GROUP BY 1, 2, 3 HAVING sum(value) <> 0"
#define MARKED(kind) \
    "SELECT flow, version, substr(rest, 1, instr(rest, char(10)) - 1), -1 FROM (SELECT flow, version," \
    " substr(mark, length(flow) + 4) AS rest FROM marks CROSS JOIN runs ON number = run WHERE mark GLOB '" kind "*')"

#define COUNT_IN(text, piece) "(length(" text ") - length(replace(" text ", '" piece "', ''))) / length('" piece "')"
#define IS_WARNING "event = 'log' AND message GLOB '* should have ended by *'"

#define IS_FRESH "NOT EXISTS (SELECT 1 FROM counted)"
#define NEW_DELTAS "(SELECT * FROM stat_deltas WHERE NOT EXISTS (SELECT 1 FROM counted WHERE delta = number)) d"
#define ADD_FIGURES(rows) \
    "INSERT INTO figures " rows " ON CONFLICT DO UPDATE SET started = started + excluded.started," \
    " finished = finished + excluded.finished, failed = failed + excluded.failed, cancelled = cancelled + excluded.cancelled"
#define FIGURES_OF_F "SELECT rtrim(f.key, '_'), f.value ->> 0, f.value ->> 1, f.value ->> 2, f.value ->> 3"

/* `gauged` has the sums of the stored gauges, and `figures` those of the stored figures less what histories have
 * shown. Each delta and entry is added once, and after a fold or a restart all is added anew. */
const struct query monitoring_bookkeeping[] = {
    {"a fold", "stat_sheets gauges restart", "DELETE FROM counted"},
    {"a delta that has gone, though another may have its number", "idle",
     "DELETE FROM counted WHERE EXISTS (SELECT 1 FROM counted c WHERE delta AND NOT EXISTS (SELECT 1"
     " FROM stat_deltas d WHERE number = delta AND d.sheets IS c.sheets AND d.gauges IS c.gauges))"},
    {"old figures", "idle restart", "DELETE FROM figures WHERE (SELECT " IS_FRESH ")"},
    {"old gauges", "idle restart", "DELETE FROM gauged WHERE (SELECT " IS_FRESH ")"},
    {"folded figures, in the periods that are never dropped", "idle restart",
     ADD_FIGURES(FIGURES_OF_F " FROM stat_sheets s, json_each(s.body) f WHERE span = 2592000000 AND " IS_FRESH)},
    {"folded gauges", "idle restart", "INSERT INTO gauged SELECT kind, name, version, detail, value FROM gauges WHERE " IS_FRESH},
    {"new figures", "idle restart",
     ADD_FIGURES(FIGURES_OF_F " FROM " NEW_DELTAS ", json_each(d.sheets) s, json_each(s.value -> 3) f WHERE true")},
    {"new gauges", "idle restart",
     "INSERT INTO gauged SELECT g.value ->> 0, g.value ->> 1, g.value ->> 2, g.value ->> 3, g.value ->> 4 FROM " NEW_DELTAS ","
     " json_each(d.gauges) g WHERE true ON CONFLICT DO UPDATE SET value = value + excluded.value"},
    {"new outcomes", "idle restart",
     ADD_FIGURES("SELECT rtrim(coalesce(id, ''), '_'), 0, -(event IN ('finished', 'run_completed')),"
     " -(event IN ('failed', 'retrying', 'run_failed')), -(event IN ('cancelled', 'run_cancelled'))"
     " FROM entries INDEXED BY entries_by_step WHERE step > coalesce((SELECT step FROM counted WHERE delta = 0), 0)"
     " AND event <> 'started' AND event <> 'waiting'")},
    {"the deltas that are added", "idle restart", "INSERT INTO counted SELECT number, 0, sheets, gauges FROM " NEW_DELTAS},
    {"the entries that are added", "idle restart", "REPLACE INTO counted VALUES (0, step(), NULL, NULL)"},
    {0},
};

const struct query monitoring_invariants[] = {
    {"the gauges count the runs that have not ended", "idle restart",
     GAUGES_DIFFER(2, "SELECT flow, 0, state, -1 FROM run_states WHERE ended_at IS NULL")},
    {"the gauges count the work of each queue", "idle restart", GAUGES_DIFFER(3, "SELECT queue, 0, '', -1 FROM work")},
    {"the gauges count the runs at each step", "idle restart", GAUGES_DIFFER(1, MARKED("p"))},
    {"and those that have failed there", "idle restart", GAUGES_DIFFER(5, MARKED("f"))},
    {"statistics count each outcome that a history has shown, once", "idle restart",
     "SELECT * FROM figures WHERE (finished OR failed OR cancelled)"
     " AND task NOT GLOB 'round*'" /* which entries.c leaves out */},
    {"and each run that has started", "idle restart",
     "SELECT total(started) FROM figures WHERE task = '' HAVING total(started) <> (SELECT count(*) FROM seen)"},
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
