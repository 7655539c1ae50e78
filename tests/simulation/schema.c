/* The ledger's own tables, and how they follow the store. Queries can also call step(), overlap(),
 * is_shared(), now(), margin(), latest(), may_go_back(), went_back() and retention(), which are fields of the
 * simulation. A `step` is when something was seen. */
#include "simulation.h"

// clang-format off

const char *const ledger_schema =
    "PRAGMA temp_store = MEMORY;"
    /* `sent` is the step before it. `status`, `reply` and `step` are NULL until it is answered. `id` is that of
     * its arguments. `token` is a hash, and `is_allowed` says whether its role may use the route.
     * `flows` and `queues` are the token's limits: one pattern, or NULL. */
    "CREATE TEMP TABLE calls (number INTEGER PRIMARY KEY, kind, route INTEGER, id TEXT, arguments, document,"
    " lease TEXT, token TEXT, is_allowed INTEGER, flows TEXT, queues TEXT, sent INTEGER, status INTEGER, reply,"
    " step INTEGER);"
    "CREATE INDEX temp.calls_by_kind ON calls (kind);"
    "CREATE INDEX temp.calls_by_step ON calls (step);"
    /* Every run that there ever was, as it was last. `gone` is the step in which it vanished. */
    "CREATE TEMP TABLE seen (number INTEGER PRIMARY KEY, step INTEGER, gone INTEGER, status INTEGER,"
    " revision INTEGER, old_status INTEGER, old_revision INTEGER, id TEXT, flow TEXT, parent INTEGER,"
    " activation INTEGER, ended_at INTEGER, length INTEGER, flags INTEGER, origin, cause, body);"
    /* History entries: see entries.c. `asked` is the description: see flows.c. */
    "CREATE TEMP TABLE entries (step INTEGER, run INTEGER, number INTEGER, at INTEGER, reached INTEGER,"
    " until INTEGER, began INTEGER, began_step INTEGER, deadline INTEGER, earliest_deadline INTEGER,"
    " latest_deadline INTEGER, place, task TEXT, id TEXT, type, event, result, message TEXT, previous,"
    " previous_message TEXT, payload, asked, variables, actor, PRIMARY KEY (run, number)) WITHOUT ROWID;"
    "CREATE INDEX temp.entries_by_step ON entries (step, type, event);"
    "CREATE INDEX temp.entries_by_payload ON entries (payload) WHERE payload IS NOT NULL;"
    "CREATE INDEX temp.entries_of_throttles ON entries (began) WHERE type = 'throttle';"
    "CREATE INDEX temp.entries_of_logs ON entries (message) WHERE event = 'log';"
    /* Tasks that have begun and have no outcome. One whose child has failed counts, as it may go on. */
    "CREATE TEMP TABLE open_tasks (run INTEGER, place, task TEXT, type, event, asked, step INTEGER, written,"
    " PRIMARY KEY (run, place)) WITHOUT ROWID;"
    /* The steps that are shielded or have an undo: see writer.h. */
    "CREATE TEMP TABLE planned (task TEXT PRIMARY KEY, has_undo INTEGER, keeper TEXT, is_owed INTEGER);"
    /* Each time that an `effect` was begun, and every effect of no run that there ever was. */
    "CREATE TEMP TABLE performed (number INTEGER PRIMARY KEY, step INTEGER, effect INTEGER, run INTEGER,"
    " activation INTEGER, task TEXT, lane TEXT, is_under_way INTEGER, is_abandoned INTEGER, outcome, body,"
    " epoch INTEGER, is_lost INTEGER);"
    /* The engine that had an effect last, or 0. `is_lost` says that it was taken from the one that began it. */
    "CREATE TEMP TABLE owners (effect INTEGER PRIMARY KEY, epoch INTEGER);"
    "CREATE INDEX temp.performed_by_run ON performed (run, effect);"
    "CREATE INDEX temp.performed_under_way ON performed (effect) WHERE is_under_way;"
    "CREATE TEMP TABLE owed (effect INTEGER PRIMARY KEY);"
    /* As workers were told. `work` is the id without its attempt. */
    "CREATE TEMP TABLE leases (id TEXT, work TEXT, step INTEGER, until INTEGER, task TEXT, queue TEXT);"
    /* Every signal, platform event and token that there ever was. Payloads are unique. */
    "CREATE TEMP TABLE fired (number INTEGER PRIMARY KEY, payload TEXT UNIQUE, name TEXT, key TEXT,"
    " at INTEGER, due INTEGER, is_broadcast INTEGER, status INTEGER, taker INTEGER, last_taker INTEGER,"
    " was_returned INTEGER, step INTEGER, changed INTEGER);"
    "CREATE TEMP TABLE logged (number INTEGER PRIMARY KEY, name TEXT, parm1 TEXT, parm2 TEXT, at INTEGER);"
    "CREATE TEMP TABLE issued (hash TEXT PRIMARY KEY, number INTEGER, step INTEGER, gone INTEGER, due INTEGER);"
    /* The calls that name an audit action, and every audit row that there ever was. Its reason is its call. */
    "CREATE TEMP TABLE audited (call INTEGER PRIMARY KEY, action TEXT);"
    "CREATE TEMP TABLE trail (number INTEGER PRIMARY KEY, call INTEGER, action TEXT, at INTEGER, run_id TEXT,"
    " step INTEGER);"
    "CREATE INDEX temp.trail_by_call ON trail (call);"
    /* Sums of the stored statistics, and the deltas that are in them: see monitoring.c. */
    "CREATE TEMP TABLE counted (delta INTEGER PRIMARY KEY, step INTEGER, sheets, gauges);"
    "CREATE TEMP TABLE figures (task TEXT PRIMARY KEY, started INTEGER, finished INTEGER, failed INTEGER,"
    " cancelled INTEGER) WITHOUT ROWID;"
    "CREATE TEMP TABLE gauged (kind INTEGER, name TEXT, version INTEGER, detail TEXT, value INTEGER,"
    " PRIMARY KEY (kind, name, version, detail)) WITHOUT ROWID;"

    "CREATE TEMP VIEW run_states AS SELECT *, CASE status WHEN 1 THEN 'running' WHEN 2 THEN 'waiting'"
    " WHEN 3 THEN 'paused' WHEN 4 THEN 'completed' WHEN 5 THEN 'failed' ELSE 'cancelled' END AS state FROM seen;"
    "CREATE TEMP VIEW changed_runs AS SELECT * FROM seen WHERE step = step();"
    "CREATE TEMP VIEW new_entries AS SELECT * FROM entries INDEXED BY entries_by_step WHERE step = step();"
    "CREATE TEMP VIEW new_answers AS SELECT * FROM calls INDEXED BY calls_by_step WHERE step = step();"
    /* The signals of senders with a limit. */
    "CREATE TEMP VIEW limited AS SELECT arguments ->> 'payload' AS payload, flows FROM calls"
    " WHERE kind = 'signal' AND flows NOT NULL;"
    "CREATE TEMP VIEW held AS SELECT * FROM calls INDEXED BY calls_by_step WHERE step IS NULL;"
    "CREATE TEMP VIEW handed_back AS SELECT *, status = 200 AND (kind <> 'take' OR reply -> 'refused' = '[]')"
    " AS is_accepted FROM calls WHERE lease NOT NULL;"
    "CREATE TEMP VIEW listeners AS SELECT o.*, id, status, state, body FROM open_tasks o CROSS JOIN run_states r"
    " ON r.number = o.run WHERE (type = 'event_wait' OR type = 'condition_wait' OR type = 'ticket')"
    " AND event <> 'retrying';"
    "CREATE TEMP VIEW deadlines AS SELECT due FROM timers UNION ALL SELECT due FROM throttles"
    " UNION ALL SELECT due FROM schedules UNION ALL SELECT due FROM effects WHERE due > 0;"
    /* The entries with which undos were noted. */
    "CREATE TEMP VIEW notes AS SELECT e.*, keeper, is_owed FROM entries e CROSS JOIN planned USING (task)"
    " WHERE event = 'finished' AND has_undo AND result <> 'interrupted';"
    /* What tasks have outside their run. */
    "CREATE TEMP VIEW holdings AS SELECT run, task, 'effect' AS what FROM effects WHERE run"
    " UNION ALL SELECT run, task, 'work' FROM work UNION ALL SELECT run, task, 'place' FROM throttled"
    " UNION ALL SELECT run, task, 'approval' FROM approvals WHERE status = 1"
    " UNION ALL SELECT run, task, 'wait' FROM waits;"
    /* Commands that wait in a run's queue. */
    "CREATE TEMP VIEW queued AS SELECT run, body FROM parts WHERE number >= 1 << 60;";

/* One engine commits numbers in their order. */
#define IS_NEW(table) \
    "number > iif(is_shared(), 0, (SELECT coalesce(max(number), 0) FROM " table ")) AND number NOT IN (SELECT number FROM " table ")"
#define VARIABLE(name) "r.body ->> '$.v." name "'"

static const struct query bookkeeping[] = {
    {"runs that have changed", NULL,
     "UPDATE seen SET (step, old_status, old_revision) = (step(), status, revision),"
     " (status, revision, ended_at, length, flags, body) = (SELECT status, revision, ended_at, body ->> 'h',"
     " coalesce(body ->> 'f', 0), body FROM runs WHERE number = seen.number)"
     " WHERE EXISTS (SELECT 1 FROM runs r WHERE number = seen.number"
     " AND (gone OR r.revision <> seen.revision OR r.status <> seen.status OR r.body <> seen.body))"},
    {"runs that have vanished", NULL,
     "UPDATE seen SET gone = step() WHERE NOT gone AND NOT EXISTS (SELECT 1 FROM runs WHERE number = seen.number)"},
    {"new runs, with what has started them", NULL,
     "INSERT INTO seen SELECT number, step(), 0, status, revision, 0, 0, coalesce(label, 'r-' || number), flow,"
     " parent, activation, ended_at, body ->> 'h', coalesce(body ->> 'f', 0),"
     " CASE WHEN parent THEN 'subflow' WHEN record NOT NULL THEN 'record' WHEN " VARIABLE("by_hand") " THEN 'hand'"
     " WHEN " VARIABLE("request") " NOT NULL THEN 'webhook' WHEN " VARIABLE("payload") " NOT NULL THEN 'signal'"
     " WHEN " VARIABLE("scheduled_at") " NOT NULL THEN 'schedule' END,"
     " coalesce(" VARIABLE("request.body") ", " VARIABLE("payload") ", " VARIABLE("scheduled_at") "), body"
     " FROM runs r WHERE " IS_NEW("seen")},
    {"signals that have changed hands", NULL,
     "UPDATE fired SET changed = step(), was_returned = was_returned OR taker NOT NULL, (status, taker, last_taker)"
     " = (SELECT status, run, coalesce(run, last_taker) FROM signals WHERE number = fired.number)"
     " WHERE EXISTS (SELECT 1 FROM signals s WHERE number = fired.number"
     " AND (run IS NOT taker OR s.status <> fired.status))"},
    {"new signals", NULL,
     "INSERT INTO fired SELECT number, body, name, key, at, due, is_broadcast, status, run, run, 0, step(), step()"
     " FROM signals WHERE " IS_NEW("fired")},
    {"new events", NULL,
     "INSERT INTO logged SELECT number, name, parm1, parm2, at FROM events"
     " WHERE " IS_NEW("logged")},
    {"new audit rows", NULL,
     "INSERT INTO trail SELECT number, reason, action, at, run_id, step() FROM audit"
     " WHERE " IS_NEW("trail")},
    {"new tokens", NULL, "INSERT OR IGNORE INTO issued SELECT hash, number, step(), 0, nullif(due, 0) FROM tokens"},
    {"revoked tokens", NULL,
     "UPDATE issued SET gone = step() WHERE NOT gone AND NOT EXISTS (SELECT 1 FROM tokens WHERE hash = issued.hash)"},
    {"effects of no run", NULL, "INSERT OR IGNORE INTO owed SELECT number FROM effects WHERE run = 0"},
    {"leases that may have been released", "report",
     "UPDATE leases SET until = 0 WHERE id IN (SELECT arguments ->> '$.release[0]' FROM new_answers)"},
    {"leases", "take",
     "INSERT INTO leases SELECT value ->> 'id', rtrim(value ->> 'id', '0123456789'), a.step,"
     " now() + (arguments ->> 'lease'), rtrim(value ->> 'task', '_'), arguments ->> 'queue'"
     " FROM new_answers a CROSS JOIN json_each(reply, '$.items') WHERE kind = 'take'"},
};

// clang-format on

static void keep(struct simulation *s, const struct query *book) {
    if (ledger_is_due(s, book))
        ledger_query(s, book->sql);
}

void remember(struct simulation *s) {
    for (size_t i = 0; i < COUNT_OF(bookkeeping); i++)
        keep(s, &bookkeeping[i]);
    for (const struct query *each = stage.bookkeeping; each && each->name; each++)
        keep(s, each);
    read_new_entries(s);
    for (const struct query *each = monitoring_bookkeeping; each->name; each++)
        keep(s, each);
}
