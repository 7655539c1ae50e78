/* Queries over the store's tables and those of the ledger, which schema.c describes. One that names topics
 * must be unable to find anything new in a step without them. */
#include "simulation.h"

// clang-format off

#define IS_OPEN(event) "coalesce(" event " = 'started' OR " event " = 'waiting' OR " event " = 'log', 0)"
#define HAD_NO_EFFECT \
    "(status BETWEEN 400 AND 499 OR (status = 503 AND instr(reply, '" ENGINE_IS_STOPPING "')))"
#define RECEIVED \
    "new_entries e LEFT JOIN fired f USING (payload) WHERE type = 'signal_wait' AND result = 'received'"
#define OUTPUT(suffix) "(variables ->> (e.id || '" suffix "'))"
#define STEERS \
    "(SELECT column1 AS kind, column2 AS event FROM (VALUES ('pause', 'run_paused'), ('resume', 'run_resumed')," \
    " ('retry', 'run_retried')))"
/* An id is free again once its run is gone, so these count over all runs that have had it. */
#define STEER_CALLS(id) "(SELECT count(*) FROM calls c WHERE c.kind = steer.kind AND c.id = " id
#define BULK_ACTS(action) \
    "(SELECT count(*) FROM trail t CROSS JOIN calls c ON c.number = t.call WHERE c.kind = 'bulk' AND t.run_id = r.id" \
    " AND t.action = " action ")"
#define RUN_ENTRIES(id, event) \
    "(SELECT count(*) FROM seen n CROSS JOIN entries x ON x.run = n.number WHERE n.id = " id " AND x.event = " event ")"
#define REVIVES "x.event IN ('run_retried', 'skipped', 'jumped', 'run_cancelling')"
#define DEPLOYS(row) row ".action IN ('deploy', 'restore', 'remove')"
#define FLOW_OF(run) "(SELECT flow FROM seen WHERE number = " run ")"
#define IS_BEYOND(signal, run) \
    "EXISTS (SELECT 1 FROM limited WHERE limited.payload = " signal " AND " FLOW_OF(run) " NOT GLOB flows)"
#define IS_OLD(at) "(retention() AND " at " + retention() <= latest())"
#define HAS(table) "EXISTS (SELECT 1 FROM " table " WHERE run = r.number)"
#define MARKS(kind) "(SELECT count(*) FROM marks WHERE run = r.number AND mark GLOB '" kind "*')"
#define HAS_ENTRY(condition) "EXISTS (SELECT 1 FROM entries WHERE run = e.run AND " condition ")"
#define WAS_FORCED HAS_ENTRY("message = 'by force'")
#define UNDOINGS(place) "(SELECT count(*) FROM entries WHERE run = e.run AND event = 'undoing' AND place = " place
#define NOTES(place) "(SELECT count(*) FROM notes WHERE run = e.run AND place = " place

static const struct query invariants[] = {
    /* Answers. Each is checked after the step that gave it, through a connection that sees only commits. */
    {"every answer is one that the call may get", "answer",
     "SELECT kind, status, reply FROM new_answers a WHERE NOT CASE WHEN status = 503 THEN 1"
     " WHEN kind = 'wrong_link' THEN status = 404"
     " WHEN status BETWEEN 200 AND 202 THEN 1"
     " WHEN status = 401 OR status = 403 THEN token NOT NULL"
     " WHEN status = 404 AND flows NOT NULL THEN 1"
     " WHEN status = 409 AND kind IN ('start', 'signal') THEN EXISTS (SELECT 1 FROM calls WHERE kind = a.kind"
     " AND id = a.id AND flows NOT NULL)"
     " WHEN status = 404 THEN kind IN ('start', 'webhook', 'delete', 'remove', 'fetch', 'revoke', 'skip',"
     " 'jump', 'mend', 'stop')"
     " OR EXISTS (SELECT 1 FROM seen WHERE gone AND id = a.id) OR (kind IN ('decide', 'page', 'reassign')"
     " AND NOT EXISTS (SELECT 1 FROM approvals WHERE number = substr(a.id, 3)"
     " AND (handovers = 0 OR arguments ->> 'signature' IS NULL)))"
     " WHEN status = 409 THEN kind IN ('cancel', 'pause', 'resume', 'retry', 'event', 'patch', 'complete',"
     " 'give_up', 'heartbeat', 'decide', 'wake', 'skip', 'jump', 'mend', 'migrate', 'erase', 'clock',"
     " 'rebase', 'reassign')"
     " WHEN status = 422 THEN kind IN ('migrate', 'reassign')"
     " ELSE kind = 'webhook' AND (status = 204 OR (status = 500 AND reply ->> 'id' NOT NULL)) END"},
    {"a run that was shown is stored", "start get cancel pause resume retry wake skip jump migrate patch",
     "SELECT * FROM new_answers a WHERE status < 300 AND reply ->> 'revision' AND NOT EXISTS (SELECT 1"
     " FROM (SELECT reply ->> 'id' AS shown) CROSS JOIN run_states WHERE id = shown AND (revision > reply ->> 'revision'"
     " OR (revision = reply ->> 'revision' AND state = reply ->> 'status')))"},
    {"a signal that was acknowledged is stored, and one that was refused or repeated is not", "signal",
     "SELECT * FROM new_answers WHERE kind = 'signal' AND (status < 300 OR (" HAD_NO_EFFECT
     " AND NOT (is_shared() AND arguments ->> 'request_id' NOT NULL)))" /* its repeat may have got to another engine */
     " AND (status = 201) <> EXISTS (SELECT 1 FROM fired WHERE payload = arguments ->> 'payload')"},
    {"a release that was acknowledged is stored", "deploy rebase remove restore restart",
     "SELECT * FROM calls WHERE kind IN ('deploy', 'rebase', 'remove', 'restore') AND status = 200"
     " AND NOT EXISTS (SELECT 1 FROM releases WHERE number = reply ->> 'release')"},
    {"a release that restores another has its definitions", "restore",
     "SELECT r.number FROM releases r JOIN releases old ON old.number = r.restores WHERE old.body <> r.body"
     " AND EXISTS (SELECT 1 FROM (SELECT fullkey, atom FROM json_tree(r.body) UNION ALL SELECT fullkey, atom"
     " FROM json_tree(old.body)) WHERE atom NOT NULL GROUP BY fullkey, atom HAVING count(*) <> 2)"},
    {"each run begun by hand comes from a start of its own", "start run_started",
     "SELECT count(*) FROM calls WHERE kind = 'start' HAVING (SELECT count(*) FROM seen WHERE origin = 'hand')"
     " NOT BETWEEN total(status = 201) AND total(status IS NULL OR status = 201 OR status = 503 OR status = 404)"},
    {"a pause, resume or retry that was acknowledged has happened", "pause resume retry",
     "SELECT a.* FROM new_answers a CROSS JOIN " STEERS " steer USING (kind)"
     " WHERE " RUN_ENTRIES("a.id", "steer.event AND x.actor NOT NULL") " < " STEER_CALLS("a.id") " AND c.status = 200)"},
    {"none happens more often than it was asked for", "run_paused run_resumed run_retried",
     "SELECT e.* FROM new_entries e CROSS JOIN " STEERS " steer USING (event) CROSS JOIN seen r ON r.number = e.run"
     " WHERE e.type IS NULL AND " RUN_ENTRIES("r.id", "steer.event AND (x.actor NOT NULL OR steer.kind <> 'retry')") " > "
      BULK_ACTS("steer.kind") " + " STEER_CALLS("r.id")
     " AND (" HAD_NO_EFFECT " IS NOT 1 OR instr(reply, 'has been erased')))"},
    {"a run is retried unasked only along with its parent or child, and because an operator has revived some run", "run_retried",
     "SELECT e.* FROM new_entries e CROSS JOIN seen r ON r.number = e.run WHERE e.event = 'run_retried' AND e.actor IS NULL"
     " AND NOT (EXISTS (SELECT 1 FROM new_entries x CROSS JOIN seen k ON k.number = x.run WHERE " REVIVES
     " AND ((k.parent = r.number AND k.activation) OR (r.parent = k.number AND r.activation)))"
     " AND EXISTS (SELECT 1 FROM new_entries x WHERE " REVIVES " AND x.actor NOT NULL))"},
    {"a cancel that was acknowledged has begun", "cancel",
     "SELECT * FROM new_answers a WHERE kind = 'cancel' AND status = 200"
     " AND NOT " RUN_ENTRIES("a.id", "'run_cancelling'")},
    {"a migration that was acknowledged has happened", "migrate",
     "SELECT a.* FROM new_answers a CROSS JOIN seen n USING (id) CROSS JOIN runs r ON r.number = n.number"
     " WHERE kind = 'migrate' AND a.status = 200 AND release < document + 0"},
    {"a run migrates only when it is asked to", "run_migrated",
     "SELECT e.* FROM new_entries e CROSS JOIN seen r ON r.number = run WHERE event = 'run_migrated' AND "
     RUN_ENTRIES("r.id", "e.event") " > (SELECT count(*) FROM calls WHERE kind = 'migrate' AND id = r.id"
     " AND document NOT NULL AND " HAD_NO_EFFECT " IS NOT 1)"},
    {"an erasure that was acknowledged has happened", "erase",
     "SELECT * FROM new_answers a WHERE kind = 'erase' AND status = 200"
     " AND NOT EXISTS (SELECT 1 FROM seen WHERE id = a.id AND gone = step())"},

    /* Tokens. */
    {"a token is stored once it was acknowledged, and until it is revoked", "token revoke issued",
     "SELECT number FROM new_answers WHERE kind = 'token' AND status = 201"
     " AND NOT EXISTS (SELECT 1 FROM issued WHERE hash = document) UNION ALL SELECT number FROM issued i"
     " WHERE iif(gone, NOT EXISTS (SELECT 1 FROM calls WHERE kind = 'revoke' AND id = 'r-' || i.number"
     " AND " HAD_NO_EFFECT " IS NOT 1), EXISTS (SELECT 1 FROM calls WHERE kind = 'revoke'"
     " AND id = 'r-' || i.number AND status = 200))"},
    {"a token works exactly while it is stored, and as far as its role allows", "token_used",
     "SELECT a.* FROM new_answers a LEFT JOIN issued i ON hash = token WHERE token NOT NULL AND status <> 503"
     " AND CASE WHEN status = 401 THEN i.step <= sent AND NOT gone AND (due IS NULL OR due > latest())"
     " ELSE i.step IS NULL OR gone BETWEEN 1 AND sent"
     " OR iif(status = 403, is_allowed AND coalesce(flows, queues) IS NULL"
     " AND kind NOT IN ('decide', 'reassign', 'person'), NOT is_allowed) END"},
    {"nobody is given work or a run once their token is revoked", "token_used",
     "SELECT a.* FROM new_answers a CROSS JOIN issued ON hash = token WHERE (kind = 'take' OR kind = 'get')"
     " AND status = 200 AND gone BETWEEN 1 AND step() - 1 - overlap()"},
    {"no call is held once its token is revoked or has expired", "idle",
     "SELECT h.* FROM held h CROSS JOIN issued ON hash = token WHERE kind <> 'clock' AND (gone OR due <= now())"},
    /* An id is free again once its run is gone, so one of those that have had it must be the token's. */
    {"a limited token is shown, and acts on, only runs of its flows", "token_used",
     "SELECT * FROM new_answers a WHERE flows NOT NULL AND status < 300 AND kind <> 'signal'"
     " AND (reply ->> 'flow' NOT GLOB flows OR (SELECT max(flow GLOB flows) FROM seen WHERE id = a.id) = 0)"},
    {"it is not refused those", "token_used",
     "SELECT * FROM new_answers a WHERE flows NOT NULL AND is_allowed AND status IN (403, 404) AND kind IN ('get',"
     " 'pause', 'cancel') AND (SELECT min(flow GLOB flows AND NOT gone AND origin <> 'hand') FROM seen WHERE id = a.id)"},
    {"it is leased, and hands back, only work within its limits", "token_used",
     "SELECT * FROM (SELECT number, flows, queues, value ->> 'id' AS lease FROM new_answers"
     " CROSS JOIN json_each(reply, '$.items') WHERE kind = 'take' UNION ALL SELECT number, flows, queues, lease"
     " FROM handed_back WHERE step = step() AND is_accepted) AS a CROSS JOIN leases l ON +l.id = lease"
     " WHERE queue <> queues OR " FLOW_OF("CAST(substr(lease, 3) AS INTEGER)") " NOT GLOB flows"},
    {"it decides only requests of its flows", "token_used",
     "SELECT a.* FROM new_answers a CROSS JOIN approvals r ON r.number = substr(a.id, 3) WHERE kind = 'decide'"
     " AND a.status = 200 AND " FLOW_OF("r.run") " NOT GLOB flows"},
    {"its signals wake and start only runs of its flows", "received run_started",
     "SELECT run FROM new_entries e WHERE result = 'received' AND " IS_BEYOND("e.payload", "e.run")
     " UNION ALL SELECT number FROM changed_runs r WHERE origin = 'signal' AND " IS_BEYOND("r.cause", "r.number")},

    /* Runs. */
    {"no run is damaged", "seen",
     "SELECT number, message FROM changed_runs CROSS JOIN runs USING (number) WHERE message NOT NULL"},
    {"a run never goes back, and one that has ended stays as it is", "seen",
     "SELECT * FROM changed_runs WHERE revision <= old_revision OR old_status = 4 OR old_status = 6"},
    {"a run vanishes only when it has ended, and is erased or old", "seen",
     "SELECT * FROM seen r WHERE gone = step() AND (ended_at IS NULL OR NOT (" IS_OLD("ended_at")
     " OR EXISTS (SELECT 1 FROM calls WHERE kind = 'erase' AND id = r.id AND " HAD_NO_EFFECT " IS NOT 1)))"},
    {"a run that has vanished leaves nothing", "seen",
     "SELECT * FROM seen r WHERE gone = step() AND (" HAS("parts") " OR " HAS("history") " OR " HAS("approvals") " OR " HAS("marks") ")"},
    {"the engine rests only when no run is long past its retention", "idle",
     "SELECT number, ended_at FROM runs WHERE retention() AND ended_at <= now() - retention() * 9 / 8"},
    {"a task fails only if it was made to, so not by a store error", "failed retrying",
     "SELECT * FROM new_entries WHERE (event = 'failed' OR event = 'retrying') AND type <> 'log' AND type <> 'fail'"
     " AND NOT instr(message, 'simulated') AND NOT instr(message, 'out of memory')"
     " AND NOT (instr(message, 'max_lapses') AND previous_message GLOB '* has lapsed *')"
     " AND (type <> 'subflow' OR task GLOB 'detached*') AND " IS_TASK},
    {"the history has no gap, and is as long as the run says", "seen",
     "SELECT number, body FROM changed_runs r WHERE length IS NOT (SELECT max(number) FROM entries"
     " WHERE run = r.number) UNION ALL SELECT run, number FROM new_entries e WHERE number > 1"
     " AND NOT EXISTS (SELECT 1 FROM entries WHERE run = e.run AND number = e.number - 1)"},
    {"a task that has begun has one outcome", "entries",
     "SELECT * FROM new_entries WHERE " IS_TASK " AND event NOT IN ('undoing', 'skipped', 'jumped', 'run_updated')"
     " AND (event = 'started') = " IS_OPEN("previous")
     " AND NOT ((event = 'cancelled' OR event = 'moved') AND previous = 'retrying')"
     " AND NOT (task GLOB 'child*' AND previous = 'failed') AND task NOT GLOB 'lap*'"},
    {"a run that has ended leaves no task open", "run_completed run_cancelled",
     "SELECT o.* FROM changed_runs r CROSS JOIN open_tasks o ON run = number WHERE ended_at NOT NULL"
     " AND event <> 'failed'"},
    {"a run that has ended owns no timer or receipt", "timers receipts run_completed run_cancelled restart",
     "SELECT run FROM (SELECT run FROM timers UNION ALL SELECT run FROM receipts) o"
     " WHERE NOT EXISTS (SELECT 1 FROM seen WHERE number = o.run AND ended_at IS NULL)"},
    {"nor anything else but its large variables and its answer", "run_completed run_cancelled",
     "SELECT number, 'a holding' FROM changed_runs r WHERE ended_at NOT NULL AND " HAS("holdings")
     " UNION ALL SELECT run, p.body FROM changed_runs r CROSS JOIN parts p ON run = r.number"
     " WHERE ended_at NOT NULL AND p.number <> 1 << 59"
     " AND NOT EXISTS (SELECT 1 FROM json_each(r.body, '$.w')"
     " WHERE p.number = value ->> 0 OR p.number BETWEEN value ->> 6 AND (value ->> 6) + (value ->> 7) - 1)"},
    {"a foreach collects in the order of its items", "foreach",
     "SELECT * FROM new_entries WHERE type = 'foreach' AND event = 'finished'"
     " AND asked -> 'items' IS NOT variables -> 'all'"},
    {"what a task holds bears its id after a migration", "run_migrated",
     "SELECT h.* FROM new_entries e CROSS JOIN holdings h USING (run) WHERE event = 'run_migrated'"
     " AND NOT EXISTS (SELECT 1 FROM (SELECT body FROM runs WHERE number = e.run"
     " UNION ALL SELECT body FROM parts WHERE run = e.run) WHERE instr(replace(body, '#', '\"'), '\"s\":\"' || h.task || '\"'))"},

    /* Time. */
    {"no sleep or timeout ends early", "sleep timeout",
     "SELECT * FROM new_entries WHERE event = 'finished' AND (type = 'sleep' OR result = 'timeout')"
     " AND reached < deadline"},
    {"a sleep by a calendar is to end in working time", "sleep",
     "SELECT * FROM new_entries WHERE type = 'sleep' AND event = 'waiting' AND asked ->> 'has_calendar'"
     " AND until % 86400000 NOT BETWEEN 60000 AND 86340000"},
    {"no retry comes early", "started",
     "SELECT * FROM new_entries WHERE event = 'started' AND previous = 'retrying' AND reached < deadline"},
    {"a timer is moved only to where an operator has asked", "moved",
     "SELECT e.* FROM new_entries e CROSS JOIN seen r ON r.number = run WHERE event = 'moved'"
     " AND NOT EXISTS (SELECT 1 FROM calls WHERE kind = 'wake' AND id = r.id AND " HAD_NO_EFFECT " IS NOT 1"
     " AND until = max(at, coalesce(document + 0, 0)) AND coalesce(arguments ->> 'task', e.id) = e.id)"},
    {"the engine rests only when nothing is due", "idle",
     "SELECT due, 'a deadline' FROM deadlines WHERE due + margin() <= now() UNION ALL SELECT signal, name FROM fanouts"},
    {"a run that is neither stopped nor over has something to wake it", "seen idle",
     "SELECT number, body FROM seen r WHERE status <= 2 AND NOT " HAS("effects")
     " AND NOT EXISTS (SELECT 1 FROM timers WHERE run = r.number AND activation >= 0)"
     " AND NOT EXISTS (SELECT 1 FROM locks WHERE run = r.number AND NOT is_held)"
     " AND (status = 1 OR NOT (" HAS("waits") " OR " HAS("work") " OR " HAS("throttled") " OR " HAS("listeners")
     " OR EXISTS (SELECT 1 FROM approvals WHERE run = r.number AND status + 0 = 1)"
     " OR EXISTS (SELECT 1 FROM seen WHERE parent = r.number AND activation AND ended_at IS NULL)))"
     " AND NOT " IS_STRANDED("r")},

    /* Signals. */
    {"a wait gets only a signal that matches it, in time", "received",
     "SELECT * FROM " RECEIVED " AND (name IS NOT asked ->> 'name' OR asked ->> 'key' NOT IN ('', key)"
     " OR (due <= began AND went_back() <= began_step)"
     /* One that was taken before the wait began has been given back too, and has gone to the same run again. */
     " OR (f.at >= latest_deadline AND NOT ((was_returned OR f.changed < began_step) AND went_back()))"
     " OR (asked ->> 'since' = 'run' AND f.number < run)"
     " OR ((asked ->> 'since' = 'true' OR is_broadcast) AND f.step < began_step))"},
    {"a signal has at most one consumer", "received",
     "SELECT * FROM " RECEIVED " AND NOT is_broadcast AND asked ->> 'consumes' AND (last_taker IS NOT run"
     " OR (SELECT count(*) FROM entries WHERE payload = e.payload AND asked ->> 'consumes') > 1"
     " OR EXISTS (SELECT 1 FROM seen WHERE origin = 'signal' AND cause = e.payload))"},
    {"a task that is repeated never gets the same signal twice", "received",
     "SELECT * FROM " RECEIVED " AND (SELECT count(*) FROM entries INDEXED BY entries_by_payload"
     " WHERE payload = e.payload AND run = e.run AND place = e.place) > 1"},
    {"a signal is consumed exactly if its taker has it, or has it in its queue", "fired seen",
     "SELECT f.* FROM fired f WHERE NOT is_broadcast AND name <> 'm'" /* a process keeps no payload */
     " AND (changed = step() OR (SELECT step FROM seen WHERE number = taker) = step()) AND (status = 2) IS NOT"
     " (EXISTS (SELECT 1 FROM entries WHERE payload = f.payload || '' AND asked ->> 'consumes')"
     " OR EXISTS (SELECT 1 FROM queued q WHERE q.run = taker AND q.body ->> 'c' = f.number)"
     " OR EXISTS (SELECT 1 FROM seen WHERE number = taker AND cause = f.payload))"
     " AND EXISTS (SELECT 1 FROM signals WHERE number = f.number)"},
    {"a signal is remembered until its ttl is over", NULL,
     "SELECT * FROM fired f WHERE due > latest() AND NOT EXISTS (SELECT 1 FROM signals WHERE number = f.number)"},
    {"no signal stays stored that a consuming wait is due", NULL,
     "SELECT s.number, s.body, w.run, w.task FROM signals s CROSS JOIN waits w ON w.name = s.name"
     " AND (+w.key = '' OR +w.key = s.key) AND mode = 1 WHERE s.status + 0 = 1 AND s.number > since"
     " AND s.due > latest() AND w.due > latest() AND NOT " IS_BEYOND("s.body", "w.run")
     " AND NOT EXISTS (SELECT 1 FROM fanouts WHERE name = w.name AND signal > w.number)"},
    {"no wait times out past a signal that came in time and that nobody took", "timeout",
     "SELECT * FROM new_entries e CROSS JOIN fired f WHERE result = 'timeout' AND name = asked ->> 'name'"
     " AND asked ->> 'key' IN ('', key) AND f.step > began_step AND f.step < step() AND f.at < earliest_deadline"
     " AND due > latest() AND last_taker IS NULL AND NOT is_broadcast AND NOT " IS_BEYOND("f.payload", "e.run")
     /* As its run is retried, an older wait can take it and give it back within one commit. */
     " AND NOT EXISTS (SELECT 1 FROM new_entries o WHERE o.run = e.run AND o.type = 'signal_wait' AND o.event = 'cancelled'"
     " AND o.number > e.number AND o.began_step <= e.began_step AND o.asked ->> 'consumes' AND o.asked ->> 'name' = f.name"
     " AND o.asked ->> 'key' IN ('', f.key) AND " HAS_ENTRY("step = step() AND event IN ('run_retried', 'skipped', 'jumped')") ")"},
    {"waits are suspended while their run is failed, and not while it waits", "waits run_failed run_retried idle",
     "SELECT run, task, mode FROM waits w CROSS JOIN seen r ON r.number = run WHERE (mode >= 2 AND status = 2)"
     " OR (mode < 2 AND status = 5 AND NOT EXISTS (SELECT 1 FROM fanouts WHERE name = w.name"
     " AND signal > w.number))"},

    /* Effects. That each is committed when it begins is checked in performer.c. */
    {"an effect, work, approval, wait or place in a throttle belongs to a task that is open", NULL,
     "SELECT * FROM holdings h WHERE task NOT GLOB 'watch*' AND NOT EXISTS (SELECT 1 FROM open_tasks WHERE run = h.run"
     " AND task = rtrim(h.task, '_') AND event <> 'retrying')"},
    {"the engine rests only when each effect is under way, put off, or behind others of its lane", "idle",
     "SELECT e.* FROM effects e WHERE owner >= 0 AND NOT EXISTS (SELECT 1"
     " FROM performed WHERE is_under_way AND ((effect = e.number AND epoch = owner) OR (owner = 0 AND lane = e.lane)))"},
    {"an effect of no run is performed before it is forgotten", "effects restart",
     "SELECT * FROM owed o WHERE NOT EXISTS (SELECT 1 FROM effects WHERE number = effect)"
     " AND NOT EXISTS (SELECT 1 FROM performed WHERE run = 0 AND effect = o.effect)"},
    {"an effect is abandoned only when nobody wants it", NULL,
     "SELECT p.* FROM performed p CROSS JOIN effects e ON e.number = effect WHERE is_under_way"
     " AND is_abandoned AND NOT is_lost"},
    {"a call or mail is done only as often as one of its own has succeeded", "http email",
     "SELECT * FROM new_entries e WHERE type IN ('http', 'email') AND event = 'finished'"
     " AND (SELECT count(*) FROM entries WHERE run = e.run AND task = e.task AND event = 'finished')"
     " > (SELECT count(DISTINCT body ->> 'identity') FROM performed WHERE run = e.run AND task = e.task"
     " AND (outcome = '{}' OR outcome ->> 'status' = 200))"},
    {"a call gets its own reply", "http",
     "SELECT * FROM new_entries e WHERE type = 'http' AND event = 'finished' AND NOT EXISTS (SELECT 1"
     " FROM performed WHERE number = " OUTPUT("_data") " AND run = e.run AND task = e.task)"},
    {"a script's outcome takes effect once, in its own task", "script ticket",
     "SELECT e.* FROM new_entries e LEFT JOIN performed p ON p.number = substr(message, instr(message, ' '))"
     " WHERE type IN ('script', 'ticket') AND event = 'log' AND ((p.run, p.task) IS NOT (e.run, e.task)"
     " OR (SELECT count(*) FROM entries x CROSS JOIN performed q"
     " ON q.number = substr(x.message, instr(x.message, ' ')) WHERE x.run = e.run AND x.place = e.place"
     " AND x.event = 'log' AND q.effect = p.effect) > 1)"},
    {"a run has one script at work at a time", NULL,
     "SELECT a.run FROM effects a CROSS JOIN effects b USING (run, kind) WHERE kind = 'script' AND a.run"
     " AND a.number < b.number"},

    /* Workflow events. */
    {"an activity gets each event, onExecute and onCancel at most once", "performed",
     "SELECT p.* FROM performed p CROSS JOIN performed q USING (run, activation) WHERE p.is_under_way"
     " AND p.step = step() AND p.task GLOB 'ticket*' AND q.effect <> p.effect"
     " AND q.body ->> 'handler' = p.body ->> 'handler'"
     " AND (q.body ->> 'data' = p.body ->> 'data' OR p.body ->> 'event' IN ('execute', 'cancel'))"},
    {"an activity that is cancelled has had its onCancel", "ticket",
     "SELECT * FROM new_entries WHERE type = 'ticket' AND event = 'cancelled' AND previous <> 'retrying'"
     " AND message IS NULL AND previous_message GLOB 'onCancel *' IS NOT 1"
     " AND (previous_message IS NULL OR NOT EXISTS (SELECT 1 FROM performed"
     " WHERE number = substr(previous_message, instr(previous_message, ' '))"
     " AND outcome ->> 'error' NOT NULL))"},
    {"a wait gets only its own event, and never the same one again", "event_wait",
     "SELECT * FROM new_entries e WHERE type = 'event_wait' AND result = 'received'"
     " AND (instr(variables ->> 'heard', asked ->> 'event') IS NOT 1 OR (SELECT count(*) FROM entries"
     " WHERE run = e.run AND place = e.place AND variables ->> 'heard' = e.variables ->> 'heard') > 1)"},
    /* One that lacks a lock stands still. */
    {"no run waits on for an event that it was sent, or for a condition that holds", "seen event",
     "SELECT l.* FROM listeners l WHERE state = 'waiting' AND body -> 'j' IS NULL AND CASE type"
     " WHEN 'condition_wait' THEN body ->> '$.v.gate' OR body ->> '$.v.record.gate'"
     " WHEN 'event_wait' THEN EXISTS (SELECT 1 FROM calls WHERE kind = 'event' AND status = 202 AND sent >= l.step"
     " AND id = l.id AND arguments ->> 'name' = asked ->> 'event') END"},

    /* Other runs. */
    {"a parent that has ended leaves no child at work, but for one that has failed before",
     "run_completed run_cancelled idle",
     "SELECT c.number, c.body FROM seen c WHERE activation AND ended_at IS NULL"
     " AND (SELECT ended_at FROM seen WHERE number = c.parent) NOT NULL AND NOT EXISTS (SELECT 1 FROM entries"
     " WHERE run = c.number AND (event = 'run_cancelling' OR event = 'run_failed'))"},
    {"a caller goes on only as often as a child of its has completed", "subflow",
     "SELECT * FROM new_entries e WHERE task GLOB 'child*' AND event = 'finished'"
     " AND (SELECT count(*) FROM entries WHERE run = e.run AND task GLOB 'child*' AND event = 'finished')"
     " > (SELECT count(*) FROM seen WHERE parent = e.run AND activation AND status = 4)"},
    {"a caller fails by its child's failure only while that child is failed", "failed retrying",
     "SELECT e.* FROM new_entries e CROSS JOIN seen c ON instr(message, 'the child run ' || c.id || ' of ') = 1"
     " WHERE task GLOB 'child*' AND message NOT GLOB '* was cancelled' AND c.status <> 5 AND c.step < step()"},
    {"a webhook's key has one run, which is stored when it is answered", "webhook",
     "SELECT a.* FROM new_answers a WHERE kind = 'webhook' AND status IN (200, 202, 500) AND reply ->> 'id' IS NOT"
     " (SELECT iif(total(NOT gone) > 1, 'several', max(id)) FROM seen WHERE origin = 'webhook' AND cause = document"
     " AND flow = arguments ->> 'flow')"},
    {"a synchronous webhook is not held once its run has answered or stopped", "idle",
     "SELECT c.* FROM held c CROSS JOIN seen r WHERE kind = 'webhook' AND origin = 'webhook' AND cause = document"
     " AND flow = arguments ->> 'flow' AND NOT gone AND (r.status >= 4 OR NOT flags & 8)"},
    {"a request for a run's end is not held past it", "idle",
     "SELECT c.* FROM held c WHERE kind = 'get'"
     " AND NOT EXISTS (SELECT 1 FROM seen WHERE id = c.id AND status < 4)"},
    {"a schedule starts one run for a time", "run_started",
     "SELECT a.* FROM changed_runs a CROSS JOIN seen b USING (origin, flow, cause) WHERE origin = 'schedule'"
     " AND a.number <> b.number AND NOT went_back()"},
    {"a schedule that may not overlap starts no run while its flow has one", "run_started",
     "SELECT a.* FROM changed_runs a CROSS JOIN runs r USING (number) CROSS JOIN seen b ON b.flow = a.flow"
     " WHERE a.origin = 'schedule' AND a.old_status = 0 AND key <> 'allow' AND b.number < a.number"
     " AND b.ended_at IS NULL"
     /* One that another engine has started meanwhile, and in another way, counts as the later one. */
     " AND (b.origin = 'schedule' OR (SELECT step FROM entries WHERE run = b.number AND number = 1)"
     " NOT BETWEEN step() - overlap() AND step() - 1)"},
    /* After the clock has gone back, a firing waits for its own time again. */
    {"the engine rests only when each queued firing has a run in its way", "idle",
     "SELECT * FROM firings f WHERE at <= now()"
     " AND NOT EXISTS (SELECT 1 FROM seen WHERE flow = f.flow AND ended_at IS NULL)"},

    /* Work, throttles and approvals. */
    {"work is not leased again before its lease is over", "leases",
     "SELECT b.* FROM leases b CROSS JOIN leases a ON +a.work = b.work WHERE b.step = step()"
     " AND a.rowid < b.rowid AND ((a.until > now() AND went_back() <= a.step) OR a.id = b.id)"},
    {"only the newest lease hands work back, and only once", "complete give_up take",
     "SELECT a.* FROM handed_back a CROSS JOIN leases l ON +l.id = lease WHERE a.step = step() AND is_accepted"
     " AND (EXISTS (SELECT 1 FROM leases WHERE +work = l.work AND rowid > l.rowid)"
     " OR (SELECT count(*) FROM handed_back WHERE is_accepted AND instr(lease, l.work) = 1) > 1)"},
    {"a worker task gets an output that was handed back for its run", "worker",
     "SELECT * FROM new_entries e WHERE type = 'worker' AND result = 'done' AND NOT EXISTS (SELECT 1"
     " FROM handed_back WHERE kind <> 'give_up' AND lease = " OUTPUT("_output") " AND lease GLOB 'r-' || e.run || '.*'"
     " AND (is_accepted IS NOT 0 OR status = 503 OR (kind = 'take' AND status = 401)))"},
    {"a completion that was acknowledged is not lost to a timeout", "run_completed",
     "SELECT * FROM new_entries e WHERE event = 'run_completed' AND (SELECT nullif(count(*), 0) FROM handed_back"
     " WHERE kind <> 'give_up' AND is_accepted AND lease GLOB 'r-' || e.run || '.*')"
     " > (SELECT count(*) FROM entries WHERE run = e.run AND type = 'worker'"
     " AND (result = 'done' OR event = 'cancelled'))"},
    /* A lease that outlasts its task's timeout is no lapse, and a clock that goes back can take the timeout back. */
    {"work with a max_lapses of 1 is leased once", "leases",
     "SELECT work FROM leases WHERE queue = 'r' GROUP BY work HAVING count(*) > 1"
     " AND went_back() <= min(step)"},
    {"a worker's failure has its code, and no further try if it says so", "worker",
     "SELECT * FROM new_entries e WHERE type = 'worker' AND message GLOB 'simulated*'"
     " AND (" OUTPUT("_error_code") " <> 'refused' OR (event = 'retrying' AND message GLOB '* for good'))"},
    {"no worker is held while there is work for it", "idle",
     "SELECT w.* FROM work w CROSS JOIN held WHERE due + margin() * (attempt > 0) <= now() AND deadline > latest()"
     " AND kind = 'take' AND arguments ->> 'queue' = queue"
     " AND " FLOW_OF("w.run") " GLOB coalesce(flows, '*')"},
    {"a throttle's limit holds", "throttle",
     "SELECT * FROM new_entries e WHERE type = 'throttle' AND event = 'finished' AND NOT went_back()"
     " AND (SELECT count(*) FROM entries WHERE type = 'throttle' AND event = 'finished' AND asked = e.asked"
     " AND began > e.at - (e.asked ->> 'per')) > asked ->> 'limit'"},
    {"an approval request has the one decision that was acknowledged", "decide page wrong_link",
     "SELECT a.* FROM new_answers a LEFT JOIN approvals r ON r.number = substr(id, 3)"
     " WHERE (kind = 'decide' OR kind = 'wrong_link') AND a.status <> 503 AND (a.status = 200) IS NOT (document IS"
     " 'decision=' || CASE r.status WHEN 2 THEN 'approved' WHEN 3 THEN 'rejected' END || '&comment=' || comment)"},
    {"a request is handed on as often as was acknowledged", "reassign",
     "SELECT r.* FROM new_answers a CROSS JOIN approvals r ON r.number = substr(a.id, 3) WHERE kind = 'reassign'"
     " AND handovers < (SELECT count(*) FROM calls WHERE kind = 'reassign' AND id = a.id AND status = 200)"},
    {"no two requests of a task are with one person", "reassign",
     "SELECT run, identity FROM approvals GROUP BY run, activation, identity HAVING count(*) > 1"},
    {"an approval is given exactly if enough of its stored decisions approve", "approval",
     "SELECT * FROM new_entries e WHERE type = 'approval' AND event = 'finished' AND (result = 'approved')"
     " IS NOT ((SELECT count(*) FROM json_each(" OUTPUT("_decisions") ") CROSS JOIN approvals a"
     " WHERE a.run = e.run AND comment = value ->> 'comment' AND status = 2) >= asked ->> 'needed')"},

    /* Undos and shields. */
    {"a step is undone at most as often as it has finished", "undoing",
     "SELECT * FROM new_entries e WHERE event = 'undoing'"
     " AND " UNDOINGS("e.place") " AND number <= e.number) > " NOTES("e.place") " AND number < e.number)"},
    /* An undo that is cut off by force or given up after a failure counts, as it was begun. Only once a cancel is
     * under way can an operator give up those that were not: by force, by a jump, or by skipping them all. */
    {"a cancelled run has undone each step that finished outside its clean-up", "run_cancelled",
     "SELECT n.* FROM new_entries e CROSS JOIN notes n USING (run) WHERE e.event = 'run_cancelled' AND is_owed"
     " AND " UNDOINGS("n.place") ") <> " NOTES("n.place") ") AND NOT " HAS_ENTRY(
     "(message = 'by force' OR event = 'jumped' OR (event = 'skipped' AND task = '#compensate'))"
     " AND number > (SELECT min(number) FROM entries WHERE run = e.run AND event = 'run_cancelling')")},
    /* Of two notes with one keeper, or of any two once only the run is left to keep them. */
    {"steps are undone newest first", "undoing",
     "SELECT e.*, n.place FROM (SELECT *, (SELECT max(number) FROM notes WHERE run = u.run AND place = u.place"
     " AND number < u.number) AS noted FROM new_entries u WHERE event = 'undoing') e"
     " CROSS JOIN planned p USING (task) CROSS JOIN notes n USING (run) WHERE n.number BETWEEN noted + 1 AND e.number"
     " AND NOT " HAS_ENTRY("event = 'undoing' AND place = n.place AND number BETWEEN n.number AND e.number")
     " AND ((n.keeper = p.keeper AND (SELECT count(*) FROM entries WHERE run = e.run AND task = n.keeper"
     " AND event = 'started') <= 1"
     /* An activity of a process stands for its own keeper, but the instances of a subprocess keep theirs apart. */
     " AND NOT (n.keeper = n.task AND " HAS_ENTRY("type = 'process' AND place <> task") "))"
     " OR (n.is_owed AND p.is_owed AND " HAS_ENTRY("task = '#compensate' AND number < e.number") "))"},
    {"an undo sees the variables with which its step finished, and no other undo does", "set",
     "SELECT * FROM new_entries e WHERE task GLOB 'undid*' AND event = 'finished'"
     " AND (asked ->> 'load' <> asked ->> 'meant' OR NOT " HAS_ENTRY("place = substr(e.place, 3)"
     " AND variables ->> 'mark' = e.asked ->> 'mark'") " OR (" HAS_ENTRY("number < e.number AND place = e.place"
     " AND event = 'finished' AND asked = e.asked") " AND NOT " HAS_ENTRY("event = 'jumped'") "))"},
    {"a shielded call, mail or child is cut off only by force or a skip", "cancelled",
     "SELECT e.* FROM new_entries e CROSS JOIN planned USING (task) WHERE event = 'cancelled'"
     " AND (type IN ('http', 'email') OR task GLOB 'child*') AND previous <> 'retrying'"
     " AND NOT " WAS_FORCED " AND NOT " HAS_ENTRY("event = 'skipped' AND place = e.place")},
    {"so is shielded work that a worker has taken", "cancelled",
     "SELECT e.* FROM new_entries e CROSS JOIN planned USING (task) WHERE event = 'cancelled' AND type = 'worker'"
     " AND task NOT GLOB 'job*' AND (SELECT count(DISTINCT work) FROM leases WHERE task = e.task AND work GLOB 'r-' || e.run || '.*')"
     " > (SELECT count(*) FROM entries WHERE run = e.run AND task = e.task"
     " AND event IN ('finished', 'failed', 'retrying', 'skipped'))"
     " + (SELECT count(*) FROM open_tasks WHERE run = e.run AND task = e.task) AND NOT " WAS_FORCED},
    {"a catch takes only the codes that it names", "set",
     "SELECT * FROM new_entries e WHERE task GLOB 'wrong*' AND NOT " HAS_ENTRY("event = 'jumped'")},

    /* Locks. Each key has one limit. */
    {"a lock has no more holders than its limit, and is full while anyone waits", NULL,
     "SELECT key FROM locks GROUP BY key HAVING total(is_held) <> min(count(*), max(most))"},
    {"a key counts its holders rightly", NULL,
     "SELECT key FROM (SELECT key, holders FROM lock_keys UNION ALL SELECT key, -is_held FROM locks)"
     " GROUP BY key HAVING sum(holders) <> 0"},
    {"a lock is granted in the order of arrival", NULL,
     "SELECT h.* FROM locks h CROSS JOIN locks w USING (key) WHERE h.is_held AND NOT w.is_held AND w.number < h.number"},
    {"no more steps are under way inside a lock than its limit", "sleep run_retried",
     "SELECT group_concat(run || ' ' || place) FROM open_tasks CROSS JOIN seen ON number = run WHERE task GLOB 'inside*'"
     " AND (NOT asked ->> 'is_loose' OR (status <= 2 AND NOT flags & 1 AND body -> 'j' IS NULL))"
     " GROUP BY asked ->> 'limit' HAVING count(*) > asked ->> 'limit'"},
    {"no ended run has a lock, nor a failed one a place in line", "locks seen restart",
     "SELECT l.* FROM locks l LEFT JOIN seen r ON r.number = run"
     " WHERE r.number IS NULL OR ended_at NOT NULL OR (status = 5 AND NOT is_held)"},
    {"a lock is released in the commit that leaves its scope", "scope",
     "SELECT l.* FROM locks l CROSS JOIN changed_runs r ON r.number = run GROUP BY run, task HAVING count(*)"
     " > (SELECT total(event = 'started') - total(event IN ('finished', 'cancelled')) FROM entries"
     " WHERE run = l.run AND task = rtrim(l.task, '_'))"},

    /* Marks and bulk actions. */
    {"a run has the mark of a failure exactly while it has failed, and none of a place once it has ended", "seen",
     "SELECT * FROM changed_runs r WHERE NOT gone AND ((status = 5) <> " MARKS("f") " OR (ended_at NOT NULL AND " MARKS("p") "))"},
    {"a run that waits for a timer, a signal or a worker has the mark of that step", "seen",
     "SELECT r.number, task FROM changed_runs r CROSS JOIN (SELECT run, task FROM timers UNION ALL SELECT run, task FROM waits"
     " UNION ALL SELECT run, task FROM work) AS w ON w.run = r.number WHERE task NOT NULL AND task NOT GLOB '#*' AND NOT EXISTS"
     " (SELECT 1 FROM marks WHERE run = r.number AND mark = 'p' || char(10) || r.flow || char(10) || task || char(10))"},
    {"a run has the mark of a step only if its state or a pass names that", "seen",
     "SELECT m.* FROM changed_runs r CROSS JOIN marks m ON m.run = r.number WHERE mark GLOB 'p*' AND NOT EXISTS (SELECT 1"
     " FROM (SELECT body FROM runs WHERE number = r.number UNION ALL SELECT body FROM parts WHERE run = r.number) AS stored"
     " WHERE instr(replace(stored.body, '#', '\"'), '\"s\":\"' || rtrim(substr(mark, length(r.flow) + 4), char(10)) || '\"'))"},
    {"a bulk action accounts for each of its runs, and the engine rests only when all have ended", "idle",
     "SELECT * FROM bulks b WHERE ended_at IS NULL OR done + passed + refused > total"
     " OR EXISTS (SELECT 1 FROM bulk_runs WHERE bulk = b.number) OR (done + passed + refused < total"
     " AND NOT EXISTS (SELECT 1 FROM calls WHERE kind = 'stop' AND id = 'r-' || b.number))"},

    /* The audit trail, which is kept twice as long as runs. */
    {"an acknowledged action has one audit row, and a trial or a refused one has none", "answer",
     "SELECT a.number, kind, status, rows FROM (SELECT *, (SELECT count(*) FROM trail t WHERE t.call = audited.call"
     " AND t.action = audited.action) AS rows FROM new_answers CROSS JOIN audited ON audited.call = new_answers.number) AS a"
     " WHERE action NOT IN ('deploy', 'restore', 'remove')"
     " AND (rows > 1 OR (status < 500 AND rows <> ((status < 300 OR instr(reply, 'has been erased'))"
     " AND NOT coalesce(arguments ->> 'dry_run', 0))))"},
    {"a call that deploys has an audit row for each change of the release that it has made", "answer",
     "SELECT a.number, kind, status FROM new_answers a CROSS JOIN audited ON call = a.number"
     " WHERE action IN ('deploy', 'restore', 'remove') AND (SELECT count(*) FROM trail WHERE call = a.number)"
     " <> (SELECT total(json_array_length(changes)) FROM releases WHERE reason = CAST(a.number AS text))"},
    {"each audit row comes from a call that asked for it and was not refused", "audit answer",
     "SELECT t.*, c.status FROM trail t LEFT JOIN calls c ON c.number = t.call LEFT JOIN audited a USING (call)"
     " WHERE (t.step = step() OR c.step = step()) AND (a.action IS NULL OR (" HAD_NO_EFFECT " AND NOT instr(reply, 'has been erased'))"
     " OR iif(" DEPLOYS("a") ", NOT " DEPLOYS("t") ", c.kind <> 'bulk' AND (t.action <> a.action"
     " OR (SELECT count(*) FROM trail WHERE call = t.call) > 1)))"},
    /* Also for a call whose answer leaves it open whether it has taken effect. */
    {"an action and its audit row are committed together", "audit run_paused run_resumed run_retried jumped skipped",
     "SELECT run_id, action, sum(n) FROM (SELECT run_id, action, 1 AS n FROM trail WHERE step = step()"
     " AND action IN ('pause', 'resume', 'retry', 'jump', 'skip') UNION ALL SELECT r.id, CASE event WHEN 'run_paused' THEN 'pause'"
     " WHEN 'run_resumed' THEN 'resume' WHEN 'run_retried' THEN 'retry' WHEN 'jumped' THEN 'jump' ELSE 'skip' END, -1"
     " FROM new_entries CROSS JOIN seen r ON r.number = run WHERE actor NOT NULL"
     " AND event IN ('run_paused', 'run_resumed', 'run_retried', 'jumped', 'skipped')) GROUP BY 1, 2"
     " HAVING sum(n) > 0 OR (sum(n) < 0 AND (action <> 'skip' OR max(n) < 0))"},
    {"an audit row stays until it is old", "audit",
     "SELECT * FROM trail t WHERE NOT " IS_OLD("at + retention()")
     " AND NOT EXISTS (SELECT 1 FROM audit WHERE number = t.number)"},
    {"the engine rests only when no audit row is long past its retention", "idle",
     "SELECT number, at FROM audit WHERE retention() AND at < now() - retention() * 9 / 4"},

    /* Records and platform events. */
    {"a write that was acknowledged has fired its rule's event once", "write",
     "SELECT * FROM new_answers WHERE kind = 'write' AND status < 300"
     " AND (SELECT count(*) FROM logged WHERE name = 'written' AND parm1 = document ->> 'n') <> 1"},
    {"an event is remembered until it is old", NULL,
     "SELECT * FROM logged l WHERE NOT " IS_OLD("at") " AND NOT EXISTS (SELECT 1 FROM events WHERE number = l.number)"},
    {"a waiting run has its record as it is now, unless it is being cancelled or lacks a lock", NULL,
     "SELECT number, r.body FROM runs r LEFT JOIN records c ON c.key = record WHERE status + 0 = 2"
     " AND record NOT NULL AND ended_at IS NULL AND r.body -> 'j' IS NULL"
     " AND NOT coalesce(r.body ->> 'f', 0) & 1 AND r.body -> '$.v.record' IS NOT c.body"},
    {"no run's file is missing, and no erased run has one", "files chunks holdings runs",
     "SELECT * FROM main.holdings h WHERE run AND NOT EXISTS (SELECT 1 FROM runs r, files f WHERE r.number = h.run"
     " AND f.id = h.file AND f.status = 2 AND f.size = (SELECT sum(length(bytes)) FROM chunks WHERE file = f.id))"},
    {"a file that nobody has is due to go, and leaves no bytes", "files chunks holdings",
     "SELECT id FROM files WHERE due IS NULL AND NOT EXISTS (SELECT 1 FROM main.holdings WHERE file = id)"
     " UNION ALL SELECT file FROM chunks WHERE file NOT IN (SELECT id FROM files)"},
    {"each failure of a run and each platform_event task fires one event", "run_failed platform_event",
     "SELECT e.* FROM new_entries e CROSS JOIN seen r ON r.number = run WHERE (event = 'run_failed'"
     " AND " RUN_ENTRIES("r.id", "e.event") " <> (SELECT count(*) FROM logged WHERE name = 'run.failed'"
     " AND parm1 = r.id)) OR (type = 'platform_event' AND event = 'finished'"
     " AND (SELECT count(*) FROM entries WHERE type = e.type AND event = 'finished')"
     " <> (SELECT count(*) FROM logged WHERE name = 'noted' AND parm1 = 'task'))"},
    {"an event's notifications are pending exactly while they are stored", NULL,
     "SELECT * FROM events e WHERE name = 'noted' AND ((status = 1 AND NOT pending) OR (status = 2 AND pending)"
     " OR pending <> (SELECT count(*) FROM effects WHERE run = 0 AND task ->> 'event' = e.number))"},
};

// clang-format on

static void check(struct simulation *s, const struct query *invariant) {
    const char *row = ledger_is_due(s, invariant) ? ledger_query(s, invariant->sql) : NULL;
    if (row)
        violation(s, "it does not hold that %s:\n%.2000s", invariant->name, row);
}

void check_invariants(struct simulation *s) {
    for (size_t i = 0; i < COUNT_OF(invariants); i++)
        check(s, &invariants[i]);
    for (const struct query *each = monitoring_invariants; each->name; each++)
        check(s, each);
    for (const struct query *each = stage.invariants; each && each->name; each++)
        check(s, each);
}
