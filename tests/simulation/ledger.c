/* The ledger is a second connection to the store, so it sees only what is committed. Its own tables are
 * temporary ones beside the store's, and one query can join both. */
#include "simulation.h"

#include "base/value.h"
#include "core/history.h"

// clang-format off

static const char *const schema =
    "PRAGMA temp_store = MEMORY;"
    "UPDATE store SET tag = 'r';" /* the only thing in a store that is random */
    "CREATE TEMP TABLE now (step INTEGER, ms INTEGER, is_idle INTEGER, false_alarms INTEGER);"
    "INSERT INTO now VALUES (0, 0, 0, 0);"
    /* `sent` is the step before it. `status`, `reply` and `step` are NULL until it is answered. */
    "CREATE TEMP TABLE calls (number INTEGER PRIMARY KEY, kind, arguments, document, sent INTEGER,"
    " status INTEGER, reply, step INTEGER);"
    "CREATE INDEX temp.calls_by_kind ON calls (kind, status);"
    "CREATE INDEX temp.calls_by_step ON calls (step);"
    /* History entries. A `place` is a task in one pass. `began` is the time of its last "started", and
     * `previous` and `previous_until` are of its entry before. `asked` is the description: see flows.c. */
    "CREATE TEMP TABLE entries (run INTEGER, number INTEGER, step INTEGER, at INTEGER, place, type, event,"
    " result, asked, variables, payload, until INTEGER, began INTEGER, previous, previous_until INTEGER,"
    " task TEXT, message TEXT, previous_message TEXT, PRIMARY KEY (run, number));"
    "CREATE INDEX temp.entries_by_step ON entries (step);"
    "CREATE INDEX temp.entries_by_place ON entries (run, place, number);"
    "CREATE INDEX temp.entries_by_payload ON entries (payload) WHERE payload IS NOT NULL;"
    "CREATE INDEX temp.entries_of_throttles ON entries (began) WHERE type = 'throttle';"
    /* Tasks that have begun and have no outcome. One whose child has failed counts, as it may go on. */
    "CREATE TEMP TABLE open_tasks (run INTEGER, place, task TEXT, type, asked, step INTEGER,"
    " PRIMARY KEY (run, place));"
    /* Each time that an `effect` was begun, and every effect of no run that there ever was. */
    "CREATE TEMP TABLE performed (number INTEGER PRIMARY KEY, effect INTEGER, run INTEGER,"
    " activation INTEGER, task TEXT, lane TEXT, body, outcome, is_under_way INTEGER, is_abandoned INTEGER);"
    "CREATE INDEX temp.performed_by_run ON performed (run, activation);"
    "CREATE INDEX temp.performed_under_way ON performed (effect) WHERE is_under_way;"
    "CREATE TEMP TABLE owed (effect INTEGER PRIMARY KEY);"
    /* As workers were told. `work` is the id without its attempt. */
    "CREATE TEMP TABLE leases (id TEXT, work TEXT, run TEXT, task TEXT, step INTEGER, until INTEGER);"
    /* Every signal that there ever was. Payloads are unique. */
    "CREATE TEMP TABLE fired (number INTEGER PRIMARY KEY, payload TEXT UNIQUE, name TEXT, key TEXT,"
    " at INTEGER, due INTEGER, is_broadcast INTEGER, taker INTEGER, was_returned INTEGER);"
    "CREATE TEMP TABLE endings (run INTEGER PRIMARY KEY, status, revision);"
    "CREATE TEMP VIEW run_states AS SELECT *, coalesce(label, 'r-' || number) AS id,"
    " '[0, \"running\", \"waiting\", \"paused\", \"completed\", \"failed\", \"cancelled\"]' ->> status"
    " AS state FROM runs;"
    "CREATE TEMP VIEW new_entries AS SELECT * FROM entries WHERE step = (SELECT step FROM now);"
    "CREATE TEMP VIEW new_answers AS SELECT * FROM calls WHERE step = (SELECT step FROM now);"
    "CREATE TEMP VIEW listeners AS SELECT o.*, id, state, body FROM open_tasks o CROSS JOIN run_states r"
    " ON r.number = o.run WHERE type IN ('event_wait', 'condition_wait', 'ticket');"
    "CREATE TEMP VIEW deadlines AS SELECT due FROM timers UNION ALL SELECT due FROM throttles"
    " UNION ALL SELECT due FROM schedules UNION ALL SELECT due FROM effects WHERE due > 0;"
    /* What tasks have outside their run. */
    "CREATE TEMP VIEW holdings AS SELECT run, task, 'effect' AS what FROM effects WHERE run"
    " UNION ALL SELECT run, task, 'work' FROM work UNION ALL SELECT run, task, 'place' FROM throttled"
    " UNION ALL SELECT run, task, 'approval' FROM approvals WHERE status = 1;"
    /* Commands that wait in a run's queue. */
    "CREATE TEMP VIEW queued AS SELECT run, body FROM parts WHERE number >= 1 << 60;";

static const char *const bookkeeping[] = {
    "INSERT INTO fired SELECT number, body, name, key, at, due, is_broadcast, run, 0 FROM signals s"
    " WHERE NOT EXISTS (SELECT 1 FROM fired WHERE number = s.number)",
    "UPDATE fired SET taker = coalesce(s.run, taker), was_returned = was_returned OR taker IS NOT NULL"
    " FROM signals s WHERE s.number = fired.number AND s.run IS NOT taker",
    "INSERT OR IGNORE INTO endings SELECT number, status, revision FROM runs WHERE ended_at IS NOT NULL",
    "DELETE FROM open_tasks WHERE (run, place) IN (SELECT run, place FROM new_entries)",
    "INSERT INTO open_tasks SELECT run, place, task, type, asked, step FROM new_entries e"
    " WHERE (event IN ('started', 'waiting', 'log') OR (event = 'failed' AND task GLOB 'child*'))"
    " AND number = (SELECT max(number) FROM entries WHERE run = e.run AND place = e.place)",
    "INSERT OR IGNORE INTO owed SELECT number FROM effects WHERE run = 0",
    "DELETE FROM owed WHERE effect IN (SELECT effect FROM performed WHERE run = 0)",
    "INSERT INTO leases SELECT value ->> 'id', rtrim(value ->> 'id', '0123456789'), value ->> 'run',"
    " value ->> 'task', a.step, ms + (arguments ->> 'lease')"
    " FROM now CROSS JOIN new_answers a CROSS JOIN json_each(reply, '$.items') WHERE kind = 'take'",
};

static const char *const new_chunks =
    "SELECT run, first, h.at, h.body FROM runs r CROSS JOIN history h ON run = r.number"
    " AND last > coalesce((SELECT max(number) FROM entries WHERE run = r.number), 0)";

static const char *const add_entry =
    "INSERT INTO entries SELECT ?1, ?2, (SELECT step FROM now), ?3, e.place, ?4 ->> 'type', ?4 ->> 'event',"
    " ?4 ->> 'result', nullif(?4 ->> 'description', ''), ?4 -> 'variables',"
    " iif(?4 ->> 'result' = 'received', ?4 ->> '$.variables.got', NULL),"
    " round((julianday(?4 ->> 'until') - julianday('1970-01-01')) * 86400000),"
    " iif(?4 ->> 'event' = 'started', ?3, p.began), p.event, p.until,"
    " ?4 ->> 'task', ?4 ->> 'message', p.message"
    " FROM (SELECT (?4 ->> 'task') || coalesce(?4 -> 'pass', '') AS place) e LEFT JOIN entries p"
    " ON p.run = ?1"
    " AND p.number = (SELECT max(number) FROM entries WHERE run = ?1 AND place = e.place)";

// clang-format on

const char *number_text(struct simulation *s, int64_t number) {
    return arena_format(&s->arena, "%lld", (long long)number);
}

static sqlite3_stmt *prepared(struct simulation *s, const char *sql) {
    sqlite3_stmt *statement = map_get_number(&s->statements, (intptr_t)sql);
    if (statement)
        return statement;
    if (sqlite3_prepare_v2(s->ledger, sql, -1, &statement, NULL) != SQLITE_OK)
        violation(s, "%s: %s", sql, sqlite3_errmsg(s->ledger));
    map_put_number(&s->statements, (intptr_t)sql, statement);
    return statement;
}

const char *ledger_query(struct simulation *s, const char *sql, ...) {
    sqlite3_stmt *statement = prepared(s, sql);
    struct buffer row = {.arena = &s->arena};
    va_list parameters;
    va_start(parameters, sql);
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++)
        sqlite3_bind_text(statement, i, va_arg(parameters, const char *), -1, SQLITE_STATIC);
    va_end(parameters);
    bool has_row = sqlite3_step(statement) == SQLITE_ROW;
    for (int i = 0; has_row && i < sqlite3_column_count(statement); i++) {
        const char *text = (const char *)sqlite3_column_text(statement, i);
        buffer_format(&row, "%s%s", i ? " " : "", text ? text : "NULL");
    }
    if (sqlite3_reset(statement) != SQLITE_OK)
        violation(s, "%s: %s", sql, sqlite3_errmsg(s->ledger));
    return has_row ? buffer_text(&row) : NULL;
}

void ledger_open(struct simulation *s) {
    s->statements.arena = &s->arena;
    if (sqlite3_open_v2(s->path, &s->ledger, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
            SQLITE_OK ||
        sqlite3_exec(s->ledger, schema, NULL, NULL, NULL) != SQLITE_OK)
        violation(s, "cannot open the ledger: %s", sqlite3_errmsg(s->ledger));
}

void ledger_close(struct simulation *s) {
    for (size_t i = 0; i < s->statements.count; i++)
        sqlite3_finalize(s->statements.entries[i].value);
    sqlite3_close(s->ledger);
}

static void read_chunk(struct simulation *s, sqlite3_stmt *chunk) {
    struct arena arena = {0};
    const char *run = number_text(s, sqlite3_column_int64(chunk, 0));
    json_t *entries = history_decode(&arena, (const char *)sqlite3_column_text(chunk, 3)), *entry;
    size_t i;
    json_array_foreach(entries, i, entry) {
        const char *text = value_as_text(&arena, entry);
        narrate(s, "run %s: %.300s", run, text);
        ledger_query(s, add_entry, run, number_text(s, sqlite3_column_int64(chunk, 1) + (int64_t)i),
                     number_text(s, sqlite3_column_int64(chunk, 2)), text);
    }
    arena_free(&arena);
}

void ledger_update(struct simulation *s, bool is_idle) {
    ledger_query(s, "UPDATE now SET step = ?, ms = ?, is_idle = ?, false_alarms = ?", number_text(s, s->step),
                 number_text(s, s->now_ms), is_idle ? "1" : "0", number_text(s, s->faults.false_alarms));
    sqlite3_stmt *chunks = prepared(s, new_chunks);
    while (sqlite3_step(chunks) == SQLITE_ROW)
        read_chunk(s, chunks);
    sqlite3_reset(chunks);
    for (size_t i = 0; i < COUNT_OF(bookkeeping); i++)
        ledger_query(s, bookkeeping[i]);
}
