/* Queries over the store's tables and those of the ledger, which ledger.c describes. */
#include "simulation.h"

struct rule {
    const char *name;
    const char *query;
};

// clang-format off

#define IS_TASK "type NOT IN ('parallel', 'foreach', 'end')"
#define IS_OPEN(event) "coalesce(" event " IN ('started', 'waiting', 'log'), 0)"
#define HAD_NO_EFFECT \
    "(status BETWEEN 400 AND 499 OR (status = 503 AND instr(reply, '" ENGINE_IS_STOPPING "')))"
#define RECEIVED "new_entries e LEFT JOIN fired f USING (payload) WHERE result = 'received'"
#define STEERS \
    "(SELECT column1 AS kind, column2 AS event FROM" \
    " (VALUES ('pause', 'run_paused'), ('resume', 'run_resumed'), ('retry', 'run_retried')))"
#define STEER_CALLS "(SELECT count(*) FROM calls c WHERE c.kind = steer.kind AND c.arguments ->> 'id' = r.id"
#define STEER_ENTRIES \
    "(SELECT count(*) FROM entries WHERE run = r.number AND place IS NULL AND event = steer.event)"

static const struct rule invariants[] = {
    /* Answers. Each is checked after the step that gave it, through a connection that sees only commits. */
    {"every answer is one that the call may get",
     "SELECT * FROM new_answers WHERE status NOT IN (200, 201, 503)"
     " AND NOT (status = 404 AND kind = 'start') AND NOT (status = 409"
     " AND kind IN ('cancel', 'pause', 'resume', 'retry'))"},
    {"a run that was shown is stored",
     "SELECT * FROM new_answers WHERE status < 300 AND reply ->> 'revision' AND NOT EXISTS (SELECT 1"
     " FROM run_states"
     " WHERE id = reply ->> 'id' AND (revision > reply ->> 'revision'"
     " OR (revision = reply ->> 'revision' AND state = reply ->> 'status')))"},
    {"a signal that was acknowledged is stored",
     "SELECT * FROM new_answers WHERE kind = 'signal' AND status = 201"
     " AND arguments ->> 'payload' NOT IN (SELECT payload FROM fired)"},
    {"a signal that was refused or repeated is not",
     "SELECT * FROM new_answers WHERE kind = 'signal' AND (status = 200 OR " HAD_NO_EFFECT ")"
     " AND arguments ->> 'payload' IN (SELECT payload FROM fired)"},
    {"a release that was acknowledged is stored",
     "SELECT * FROM new_answers WHERE kind = 'deploy' AND status = 200"
     " AND reply ->> 'release' NOT IN (SELECT number FROM releases)"},
    {"each run comes from a start of its own",
     "SELECT count(*) FROM calls WHERE kind = 'start' HAVING (SELECT count(*) FROM runs)"
     " NOT BETWEEN total(status = 201) AND total(status IS NULL OR status IN (201, 503))"},
    {"a pause, resume or retry that was acknowledged has happened",
     "SELECT a.* FROM new_answers a CROSS JOIN " STEERS " steer USING (kind) CROSS JOIN run_states r"
     " ON id = a.arguments ->> 'id'"
     " WHERE " STEER_ENTRIES " < " STEER_CALLS " AND c.status = 200)"},
    {"none happens more often than it was asked for",
     "SELECT e.* FROM new_entries e CROSS JOIN " STEERS " steer USING (event) CROSS JOIN run_states r"
     " ON r.number = e.run"
     " WHERE " STEER_ENTRIES " > " STEER_CALLS " AND " HAD_NO_EFFECT " IS NOT 1)"},
    {"a cancel that was acknowledged has begun",
     "SELECT a.* FROM new_answers a CROSS JOIN run_states r ON id = a.arguments ->> 'id'"
     " WHERE kind = 'cancel' AND a.status = 200"
     " AND NOT EXISTS (SELECT 1 FROM entries WHERE run = r.number AND event = 'run_cancelling')"},

    /* Runs. */
    {"no run is damaged", "SELECT number, message FROM runs WHERE message IS NOT NULL"},
    {"only a flaky task fails, so no store error does",
     "SELECT * FROM new_entries WHERE event IN ('failed', 'retrying') AND " IS_TASK ""
     " AND type NOT IN ('log', 'fail')"},
    {"the history has no gap, and is as long as the run says",
     "SELECT number, body FROM runs WHERE body ->> 'h' IS NOT (SELECT max(number) FROM entries"
     " WHERE run = runs.number)"
     " UNION ALL SELECT run, number FROM new_entries e WHERE number > 1"
     " AND NOT EXISTS (SELECT 1 FROM entries WHERE run = e.run AND number = e.number - 1)"},
    {"a task that has begun has one outcome",
     "SELECT * FROM new_entries WHERE " IS_TASK " AND (event = 'started') = " IS_OPEN("previous")
     " AND NOT (event = 'cancelled' AND previous = 'retrying')"},
    {"a run that has ended leaves no task open",
     "SELECT o.* FROM new_entries e CROSS JOIN entries o USING (run)"
     " WHERE e.event IN ('run_completed', 'run_cancelled')"
     " AND o.number = (SELECT max(number) FROM entries WHERE run = o.run AND place = o.place)"
     " AND (" IS_OPEN("o.event") " OR o.event = 'retrying')"},
    {"a run that has ended stays as it is",
     "SELECT e.* FROM endings e LEFT JOIN runs r ON number = run"
     " WHERE (r.status, r.revision) IS NOT (e.status, e.revision)"},
    {"a run that has ended owns nothing but its large variables",
     "SELECT * FROM (SELECT run, 'timer' FROM timers UNION ALL SELECT run, 'wait' FROM waits"
     " UNION ALL SELECT run, 'receipt' FROM receipts) WHERE run IN (SELECT run FROM endings)"
     " UNION ALL SELECT run, p.body FROM parts p CROSS JOIN runs r ON r.number = run"
     " WHERE ended_at IS NOT NULL"
     " AND p.number NOT IN (SELECT value ->> 0 FROM json_each(r.body, '$.w'))"},
    {"a foreach collects in the order of its items",
     "SELECT * FROM new_entries WHERE type = 'foreach' AND event = 'finished'"
     " AND asked -> 'items' IS NOT variables -> 'all'"},

    /* Time. */
    {"no sleep or timeout ends early",
     "SELECT * FROM new_entries WHERE event = 'finished' AND (type = 'sleep' OR result = 'timeout')"
     " AND (at < began + (asked ->> 'ms') OR asked ->> 'ms' = 0)"},
    {"no retry comes early",
     "SELECT * FROM new_entries WHERE event = 'started' AND previous = 'retrying' AND at < previous_until"},
    {"the engine rests only when nothing is due",
     "SELECT run, task FROM now CROSS JOIN timers WHERE is_idle AND due <= ms"
     " UNION ALL SELECT signal, name FROM now CROSS JOIN fanouts WHERE is_idle"},
    {"a run that is neither stopped nor over has something to wake it",
     "SELECT number, body FROM runs WHERE status IN (1, 2) AND number NOT IN (SELECT run FROM timers)"
     " AND (status = 1 OR number NOT IN (SELECT run FROM waits))"},

    /* Signals. */
    {"a wait gets only a signal that matches it, in time",
     "SELECT * FROM " RECEIVED " AND (name IS NOT asked ->> 'name' OR asked ->> 'key' NOT IN ('', key)"
     " OR due <= began"
     " OR (asked ->> 'ms' > 0 AND f.at >= began + (asked ->> 'ms')) OR (asked ->> 'since' = 'run'"
     " AND f.number < run)"
     " OR ((asked ->> 'since' = 'true' OR is_broadcast) AND f.at < began))"},
    {"a signal has at most one consumer",
     "SELECT * FROM " RECEIVED " AND NOT is_broadcast"
     " AND (SELECT count(*) FROM entries WHERE payload = e.payload AND asked ->> 'consumes') > 1"},
    {"a task that is repeated never gets the same signal twice",
     "SELECT * FROM " RECEIVED " AND (SELECT count(*) FROM entries INDEXED BY entries_by_payload"
     " WHERE payload = e.payload AND run = e.run AND place = e.place) > 1"},
    {"a signal is consumed exactly if its taker has it, or has it in its queue",
     "SELECT number, body, run FROM signals s WHERE NOT is_broadcast AND (status = 2) IS NOT"
     " (EXISTS (SELECT 1 FROM entries WHERE payload = s.body || '' AND asked ->> 'consumes')"
     " OR EXISTS (SELECT 1 FROM queued q WHERE q.run = s.run AND q.body ->> 'c' = s.number))"},
    {"a signal is remembered until its ttl is over",
     "SELECT * FROM now CROSS JOIN fired WHERE due > ms AND number NOT IN (SELECT number FROM signals)"},
    {"no signal stays stored that a consuming wait is due",
     "SELECT s.number, s.body, w.run, w.task FROM now CROSS JOIN signals s CROSS JOIN waits w"
     " ON w.name = s.name"
     " AND w.key IN ('', s.key) AND mode = 1 WHERE s.status = 1 AND s.number > since AND s.due > ms"
     " AND w.due > ms"
     " AND NOT EXISTS (SELECT 1 FROM fanouts WHERE name = w.name AND signal > w.number)"},
    {"no wait times out past a signal that came in time and that nobody took",
     "SELECT * FROM new_entries e CROSS JOIN fired f WHERE result = 'timeout' AND name = asked ->> 'name'"
     " AND asked ->> 'key' IN ('', key) AND f.at > began AND f.at < began + (asked ->> 'ms') AND due > e.at"
     " AND taker IS NULL AND NOT is_broadcast"},
    {"waits are suspended while their run is failed, and not while it waits",
     "SELECT run, task, mode FROM waits w CROSS JOIN runs r ON r.number = run WHERE (mode >= 2"
     " AND status = 2)"
     " OR (mode < 2 AND status = 5 AND NOT EXISTS (SELECT 1 FROM fanouts WHERE name = w.name"
     " AND signal > w.number))"},
};

static const struct rule situations[] = {
    {"a commit succeeded and reported failure", "SELECT 1 FROM now WHERE false_alarms"},
    {"a start was answered 503", "SELECT 1 FROM new_answers WHERE kind = 'start' AND status = 503"},
    {"an id was repeated", "SELECT 1 FROM new_answers WHERE kind IN ('start', 'signal') AND status = 200"},
    {"a run was on an older release",
     "SELECT 1 FROM runs WHERE status = 2 AND release < (SELECT max(number) FROM releases)"},
    {"a run was cancelled", "SELECT 1 FROM new_entries WHERE event = 'run_cancelled'"},
    {"a failed run was retried", "SELECT 1 FROM new_entries WHERE event = 'run_retried'"},
    {"a task was tried again", "SELECT 1 FROM new_entries WHERE event = 'started' AND previous = 'retrying'"},
    {"a block caught a failure", "SELECT 1 FROM new_entries WHERE event = 'failed' AND NOT " IS_TASK},
    {"a wait timed out", "SELECT 1 FROM new_entries WHERE result = 'timeout'"},
    {"a signal won after the deadline had passed",
     "SELECT 1 FROM new_entries WHERE result = 'received' AND asked ->> 'ms' BETWEEN 1 AND at - began"},
    {"a signal was given back", "SELECT 1 FROM fired WHERE was_returned"},
    {"a fan-out outlasted its commit", "SELECT 1 FROM fanouts"},
    {"a wait was suspended", "SELECT 1 FROM waits WHERE mode >= 2"},
    {"a receipt was kept", "SELECT 1 FROM receipts"},
    {"a command was queued", "SELECT 1 FROM queued"},
    {"a large variable was stored", "SELECT 1 FROM parts WHERE length(body) > 4096"},
};

// clang-format on

_Static_assert(COUNT_OF(situations) < 64, "each is a bit of situations_seen");

const char *situation_name(size_t index) {
    return index < COUNT_OF(situations) ? situations[index].name : NULL;
}

void check_invariants(struct simulation *s) {
    ledger_query(s, "BEGIN");
    for (size_t i = 0; i < COUNT_OF(invariants); i++) {
        const char *row = ledger_query(s, invariants[i].query);
        if (row)
            violation(s, "it does not hold that %s:\n%.2000s", invariants[i].name, row);
    }
    for (size_t i = 0; i < COUNT_OF(situations); i++)
        if (!(s->situations_seen >> i & 1) && ledger_query(s, situations[i].query))
            s->situations_seen |= UINT64_C(1) << i;
    ledger_query(s, "COMMIT");
}
