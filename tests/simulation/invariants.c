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
#define RECEIVED \
    "new_entries e LEFT JOIN fired f USING (payload) WHERE type = 'signal_wait' AND result = 'received'"
#define OUTPUT(suffix) "(variables ->> (e.task || '" suffix "'))"
#define IS_RELATED "(r.activation OR r.number IN (SELECT parent FROM runs WHERE activation))"
#define STEERS \
    "(SELECT column1 AS kind, column2 AS event FROM" \
    " (VALUES ('pause', 'run_paused'), ('resume', 'run_resumed'), ('retry', 'run_retried')))"
#define STEER_CALLS "(SELECT count(*) FROM calls c WHERE c.kind = steer.kind AND c.arguments ->> 'id' = r.id"
#define STEER_ENTRIES \
    "(SELECT count(*) FROM entries WHERE run = r.number AND place IS NULL AND event = steer.event)"

static const struct rule invariants[] = {
    /* Answers. Each is checked after the step that gave it, through a connection that sees only commits. */
    {"every answer is one that the call may get",
     "SELECT kind, status, reply FROM new_answers WHERE status NOT IN (200, 201, 202, 503)"
     " AND NOT (status = 404 AND kind IN ('start', 'webhook', 'delete'))"
     " AND NOT (kind = 'webhook' AND (status = 204 OR (status = 500 AND reply ->> 'id' NOT NULL)))"
     " AND NOT (status = 409 AND kind IN ('cancel', 'pause', 'resume', 'retry', 'event', 'patch', 'complete',"
     " 'fail', 'heartbeat', 'decide'))"},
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
    {"each run begun by hand comes from a start of its own",
     "SELECT count(*) FROM calls WHERE kind = 'start'"
     " HAVING (SELECT count(*) FROM runs WHERE body ->> '$.v.by_hand')"
     " NOT BETWEEN total(status = 201) AND total(status IS NULL OR status IN (201, 503))"},
    {"a pause, resume or retry that was acknowledged has happened",
     "SELECT a.* FROM new_answers a CROSS JOIN " STEERS " steer USING (kind) CROSS JOIN run_states r"
     " ON id = a.arguments ->> 'id'"
     " WHERE " STEER_ENTRIES " < " STEER_CALLS " AND c.status = 200)"},
    {"none happens more often than it was asked for",
     "SELECT e.* FROM new_entries e CROSS JOIN " STEERS " steer USING (event) CROSS JOIN run_states r"
     " ON r.number = e.run"
     " WHERE " STEER_ENTRIES " > " STEER_CALLS " AND " HAD_NO_EFFECT " IS NOT 1)"
     " AND NOT (kind = 'retry' AND " IS_RELATED ")"},
    {"a cancel that was acknowledged has begun",
     "SELECT a.* FROM new_answers a CROSS JOIN run_states r ON id = a.arguments ->> 'id'"
     " WHERE kind = 'cancel' AND a.status = 200"
     " AND NOT EXISTS (SELECT 1 FROM entries WHERE run = r.number AND event = 'run_cancelling')"},

    /* Runs. */
    {"no run is damaged", "SELECT number, message FROM runs WHERE message IS NOT NULL"},
    {"a task fails only if it was made to, so not by a store error",
     "SELECT * FROM new_entries WHERE event IN ('failed', 'retrying') AND " IS_TASK ""
     " AND type NOT IN ('log', 'fail') AND NOT instr(message, 'simulated')"
     " AND NOT instr(message, 'out of memory')"
     " AND (type <> 'subflow' OR task GLOB 'detached*')"},
    {"the history has no gap, and is as long as the run says",
     "SELECT number, body FROM runs WHERE body ->> 'h' IS NOT (SELECT max(number) FROM entries"
     " WHERE run = runs.number)"
     " UNION ALL SELECT run, number FROM new_entries e WHERE number > 1"
     " AND NOT EXISTS (SELECT 1 FROM entries WHERE run = e.run AND number = e.number - 1)"},
    {"a task that has begun has one outcome",
     "SELECT * FROM new_entries WHERE " IS_TASK " AND (event = 'started') = " IS_OPEN("previous")
     " AND NOT (event = 'cancelled' AND previous = 'retrying')"
     " AND NOT (task GLOB 'child*' AND previous = 'failed')"},
    {"a run that has ended leaves no task open",
     "SELECT o.* FROM new_entries e CROSS JOIN entries o USING (run)"
     " WHERE e.event IN ('run_completed', 'run_cancelled')"
     " AND o.number = (SELECT max(number) FROM entries WHERE run = o.run AND place = o.place)"
     " AND (" IS_OPEN("o.event") " OR o.event = 'retrying')"},
    {"a run that has ended stays as it is",
     "SELECT e.* FROM endings e LEFT JOIN runs r ON number = run"
     " WHERE (r.status, r.revision) IS NOT (e.status, e.revision)"},
    {"a run that has ended owns nothing but its large variables and its answer",
     "SELECT * FROM (SELECT run, 'timer' FROM timers UNION ALL SELECT run, 'wait' FROM waits"
     " UNION ALL SELECT run, 'receipt' FROM receipts UNION ALL SELECT run, what FROM holdings)"
     " WHERE run IN (SELECT run FROM endings)"
     " UNION ALL SELECT run, p.body FROM parts p CROSS JOIN runs r ON r.number = run"
     " WHERE ended_at IS NOT NULL AND p.number <> 1 << 59"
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
     "SELECT due, 'a deadline' FROM now CROSS JOIN deadlines WHERE is_idle AND due <= ms"
     " UNION ALL SELECT signal, name FROM now CROSS JOIN fanouts WHERE is_idle"},
    {"a run that is neither stopped nor over has something to wake it",
     "SELECT number, body FROM runs WHERE status IN (1, 2) AND number NOT IN (SELECT run FROM timers)"
     " AND number NOT IN (SELECT run FROM effects) AND (status = 1 OR number NOT IN (SELECT run FROM waits"
     " UNION ALL SELECT run FROM holdings UNION ALL SELECT run FROM listeners"
     " UNION ALL SELECT parent FROM runs WHERE activation AND ended_at IS NULL))"},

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
     " OR EXISTS (SELECT 1 FROM queued q WHERE q.run = s.run AND q.body ->> 'c' = s.number)"
     " OR (s.task IS NULL AND EXISTS (SELECT 1 FROM runs r WHERE r.number = s.run"
     " AND r.body ->> '$.v.payload' = s.body)))"},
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

    /* Effects. That each is committed when it begins is checked in performer.c. */
    {"an effect, work, approval or place in a throttle belongs to a task that is open",
     "SELECT * FROM holdings h WHERE NOT EXISTS (SELECT 1 FROM open_tasks WHERE run = h.run"
     " AND task = h.task)"},
    {"the engine rests only when each effect is under way, put off, or behind others of its lane",
     "SELECT e.* FROM now CROSS JOIN effects e WHERE is_idle AND owner >= 0 AND NOT EXISTS (SELECT 1"
     " FROM performed WHERE is_under_way AND (effect = e.number OR (owner = 0 AND lane = e.lane)))"},
    {"an effect of no run is performed before it is forgotten",
     "SELECT * FROM owed WHERE effect NOT IN (SELECT number FROM effects)"},
    {"an effect is abandoned only when nobody wants it",
     "SELECT p.* FROM performed p CROSS JOIN effects e ON e.number = effect WHERE is_under_way"
     " AND is_abandoned"},
    {"a call or mail is done only as often as one of its own has succeeded",
     "SELECT * FROM new_entries e WHERE type IN ('http', 'email') AND event = 'finished'"
     " AND (SELECT count(*) FROM entries WHERE run = e.run AND task = e.task AND event = 'finished')"
     " > (SELECT count(DISTINCT body ->> 'identity') FROM performed WHERE run = e.run AND task = e.task"
     " AND (outcome = '{}' OR outcome ->> 'status' = 200))"},
    {"a call gets its own reply",
     "SELECT * FROM new_entries e WHERE type = 'http' AND event = 'finished' AND NOT EXISTS (SELECT 1"
     " FROM performed WHERE number = " OUTPUT("_data") " AND run = e.run AND task = e.task)"},
    {"a script's outcome takes effect once, in its own task",
     "SELECT e.* FROM new_entries e LEFT JOIN performed p ON p.number = substr(message, instr(message, ' '))"
     " WHERE type IN ('script', 'ticket') AND event = 'log' AND ((p.run, p.task) IS NOT (e.run, e.task)"
     " OR (SELECT count(*) FROM entries WHERE run = e.run AND message = e.message) > 1)"},
    {"a run has one script at work at a time",
     "SELECT run FROM effects WHERE kind = 'script' AND run GROUP BY run HAVING count(*) > 1"},

    /* Workflow events. */
    {"an activity gets each event, onExecute and onCancel at most once",
     "SELECT p.* FROM performed p CROSS JOIN performed q USING (run, activation) WHERE p.is_under_way"
     " AND p.task GLOB 'ticket*' AND q.effect <> p.effect AND q.body ->> 'handler' = p.body ->> 'handler'"
     " AND (q.body ->> 'data' = p.body ->> 'data' OR p.body ->> 'event' IN ('execute', 'cancel'))"},
    {"an activity that is cancelled has had its onCancel",
     "SELECT * FROM new_entries WHERE type = 'ticket' AND event = 'cancelled' AND previous <> 'retrying'"
     " AND message IS NULL AND previous_message GLOB 'onCancel *' IS NOT 1"
     " AND (previous_message IS NULL OR NOT EXISTS (SELECT 1 FROM performed"
     " WHERE number = substr(previous_message, instr(previous_message, ' '))"
     " AND outcome ->> 'error' NOT NULL))"},
    {"a wait gets only its own event, and never the same one again",
     "SELECT * FROM new_entries e WHERE type = 'event_wait' AND result = 'received'"
     " AND (instr(variables ->> 'heard', asked ->> 'event') IS NOT 1 OR (SELECT count(*) FROM entries"
     " WHERE run = e.run AND place = e.place AND variables ->> 'heard' = e.variables ->> 'heard') > 1)"},
    {"no run waits on for an event that it was sent",
     "SELECT l.* FROM listeners l CROSS JOIN calls c WHERE state = 'waiting' AND type = 'event_wait'"
     " AND kind = 'event' AND status = 202 AND sent >= l.step AND arguments ->> 'id' = id"
     " AND arguments ->> 'name' = asked ->> 'event'"},
    {"no run waits on for a condition that holds",
     "SELECT * FROM listeners WHERE state = 'waiting' AND type = 'condition_wait'"
     " AND (body ->> '$.v.gate' OR body ->> '$.v.record.gate')"},

    /* Other runs. */
    {"a parent that has ended leaves no child at work, but for one that has failed before",
     "SELECT c.number, c.body FROM runs c WHERE status IN (1, 2, 3, 5) AND activation"
     " AND parent IN (SELECT run FROM endings) AND NOT EXISTS (SELECT 1 FROM entries WHERE run = c.number"
     " AND place IS NULL AND event IN ('run_cancelling', 'run_failed'))"},
    {"a caller goes on only as often as a child of its has completed",
     "SELECT * FROM new_entries e WHERE task GLOB 'child*' AND event = 'finished'"
     " AND (SELECT count(*) FROM entries WHERE run = e.run AND task GLOB 'child*' AND event = 'finished')"
     " > (SELECT count(*) FROM runs WHERE parent = e.run AND activation AND status = 4)"},
    {"a webhook's key has one run, which is stored when it is answered",
     "SELECT a.* FROM new_answers a WHERE kind = 'webhook' AND status IN (200, 202, 500) AND reply ->> 'id'"
     " IS NOT"
     " (SELECT group_concat(id) FROM run_states WHERE flow = arguments ->> 'flow'"
     " AND body ->> '$.v.request.body' = document)"},
    {"a synchronous webhook is not held once its run has answered or stopped",
     "SELECT c.* FROM now CROSS JOIN calls c CROSS JOIN runs r WHERE is_idle AND kind = 'webhook'"
     " AND c.status IS NULL AND flow = arguments ->> 'flow' AND body ->> '$.v.request.body' = document"
     " AND (r.status >= 4 OR NOT coalesce(body ->> 'f', 0) & 8)"},
    {"a schedule starts one run for a time",
     "SELECT flow FROM runs WHERE EXISTS (SELECT 1 FROM new_entries WHERE event = 'run_started')"
     " AND body ->> '$.v.scheduled_at' NOT NULL GROUP BY flow, body ->> '$.v.scheduled_at'"
     " HAVING count(*) > 1"},

    /* Work, throttles and approvals. */
    {"work is not leased again before its lease is over",
     "SELECT b.* FROM now CROSS JOIN leases b USING (step) CROSS JOIN leases a USING (work)"
     " WHERE a.rowid < b.rowid AND (a.until > ms OR a.id = b.id)"},
    {"only the newest lease hands work back, and only once",
     "SELECT a.* FROM new_answers a CROSS JOIN leases l ON id = arguments ->> 'id'"
     " WHERE kind IN ('complete', 'fail') AND status = 200 AND (EXISTS (SELECT 1 FROM leases"
     " WHERE work = l.work AND rowid > l.rowid) OR (SELECT count(*) FROM calls"
     " WHERE kind IN ('complete', 'fail')"
     " AND status = 200 AND instr(arguments ->> 'id', l.work) = 1) > 1)"},
    {"a worker task gets an output that was handed back for its run",
     "SELECT * FROM new_entries e WHERE type = 'worker' AND result = 'done' AND NOT EXISTS (SELECT 1"
     " FROM calls"
     " WHERE kind = 'complete' AND status IN (200, 503) AND arguments ->> 'id' = " OUTPUT("_output")
     " AND arguments ->> 'id' GLOB 'r-' || e.run || '.*')"},
    {"a completion that was acknowledged is not lost to a timeout",
     "SELECT * FROM new_entries e WHERE event = 'run_completed' AND (SELECT count(*) FROM calls"
     " WHERE kind = 'complete' AND status = 200 AND arguments ->> 'id' GLOB 'r-' || e.run || '.*')"
     " > (SELECT count(*) FROM entries WHERE run = e.run AND type = 'worker'"
     " AND (result = 'done' OR event = 'cancelled'))"},
    {"no worker is held while there is work for it",
     "SELECT w.* FROM now CROSS JOIN work w CROSS JOIN calls WHERE is_idle AND due <= ms AND deadline > ms"
     " AND kind = 'take' AND status IS NULL AND arguments ->> 'queue' = queue"},
    {"a throttle's limit holds",
     "SELECT * FROM new_entries e WHERE type = 'throttle' AND event = 'finished' AND (SELECT count(*)"
     " FROM entries WHERE type = 'throttle' AND event = 'finished' AND asked = e.asked"
     " AND began > e.at - (e.asked ->> 'per')) > asked ->> 'limit'"},
    {"an approval request has the one decision that was acknowledged",
     "SELECT a.* FROM new_answers a LEFT JOIN approvals r ON r.number = substr(arguments ->> 'id', 3)"
     " WHERE kind = 'decide' AND a.status <> 503 AND (a.status = 200) IS NOT (comment"
     " IS arguments ->> 'comment'"
     " AND r.status = iif(arguments ->> 'decision' = 'approved', 2, 3))"},
    {"an approval is given exactly if enough of its stored decisions approve",
     "SELECT * FROM new_entries e WHERE type = 'approval' AND event = 'finished' AND (result = 'approved')"
     " IS NOT"
     " ((SELECT count(*) FROM json_each(" OUTPUT("_decisions") ") CROSS JOIN approvals a"
     " WHERE a.run = e.run AND comment = value ->> 'comment' AND status = 2) >= asked ->> 'needed')"},

    /* Records and platform events. */
    {"a write that was acknowledged has fired its rule's event once",
     "SELECT * FROM new_answers WHERE kind = 'write' AND status < 300"
     " AND (SELECT count(*) FROM events WHERE name = 'written' AND parm1 = document ->> 'n') <> 1"},
    {"a waiting run has its record as it is now, unless it is being cancelled",
     "SELECT number, r.body FROM runs r LEFT JOIN records c ON c.key = record WHERE status = 2"
     " AND record NOT NULL"
     " AND NOT coalesce(r.body ->> 'f', 0) & 1 AND r.body -> '$.v.record' IS NOT c.body"},
    {"each failure of a run and each platform_event task fires one event",
     "SELECT * FROM new_entries e WHERE (event = 'run_failed' AND (SELECT count(*) FROM entries"
     " WHERE run = e.run AND event = 'run_failed') <> (SELECT count(*) FROM events WHERE name = 'run.failed'"
     " AND parm1 = (SELECT id FROM run_states WHERE number = e.run))) OR (type = 'platform_event'"
     " AND (SELECT count(*) FROM entries WHERE type = e.type AND event = 'finished')"
     " <> (SELECT count(*) FROM events WHERE name = 'noted' AND parm1 = 'task'))"},
    {"an event's notifications are pending exactly while they are stored",
     "SELECT * FROM events e WHERE name = 'noted' AND ((status = 1 AND NOT pending) OR (status = 2"
     " AND pending)"
     " OR pending <> (SELECT count(*) FROM effects WHERE run = 0 AND task ->> 'event' = e.number))"},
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
    {"an effect was begun again", "SELECT 1 FROM performed GROUP BY effect HAVING count(*) > 1"},
    {"an effect was abandoned, and still had an outcome",
     "SELECT 1 FROM performed WHERE is_abandoned AND outcome NOT NULL"},
    {"an effect was queued", "SELECT 1 FROM effects WHERE owner = 0"},
    {"an effect was put off", "SELECT 1 FROM effects WHERE owner = -1"},
    {"an activity was cancelled", "SELECT 1 FROM new_entries WHERE message GLOB 'onCancel *'"},
    {"a timer and an event were queued behind a script",
     "SELECT 1 FROM effects e CROSS JOIN queued q USING (run) WHERE kind = 'script' GROUP BY run"
     " HAVING max(q.body ->> 'k' = 1) AND max(q.body ->> 'k' >= 3)"},
    {"an event was received", "SELECT 1 FROM new_entries WHERE type = 'event_wait' AND result = 'received'"},
    {"a condition came to hold", "SELECT 1 FROM new_entries WHERE result = 'met' AND previous = 'waiting'"},
    {"an inline subflow failed", "SELECT 1 FROM new_entries WHERE task GLOB 'inline*' AND message NOT NULL"},
    {"a child was cancelled with its caller",
     "SELECT 1 FROM new_entries WHERE task GLOB 'child*' AND event = 'cancelled'"},
    {"a caller went on after its child had failed",
     "SELECT 1 FROM new_entries WHERE task GLOB 'child*' AND event = 'finished' AND previous = 'failed'"},
    {"a synchronous webhook was answered",
     "SELECT 1 FROM new_answers WHERE kind = 'webhook' AND status = 200"},
    {"a signal started a run", "SELECT 1 FROM signals WHERE run AND task IS NULL"},
    {"a schedule started a run",
     "SELECT 1 FROM runs WHERE status = 2 AND body ->> '$.v.scheduled_at' NOT NULL"},
    {"a record's run was updated", "SELECT 1 FROM new_entries WHERE variables -> 'record' NOT NULL"},
    {"a rule's script ran", "SELECT 1 FROM performed WHERE run = 0 AND lane GLOB 'rule *'"},
    {"work was leased again", "SELECT 1 FROM leases GROUP BY work HAVING count(*) > 1"},
    {"a completion was too late", "SELECT 1 FROM new_answers WHERE kind = 'complete' AND status = 409"},
    {"a throttle held a task back", "SELECT 1 FROM throttled"},
    {"a decision was too late", "SELECT 1 FROM new_answers WHERE kind = 'decide' AND status = 409"},
    {"an approver was reminded", "SELECT 1 FROM effects WHERE body ->> 'subject' GLOB 'Reminder*'"},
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
