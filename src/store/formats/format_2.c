/* Format 2, which is released: nothing here may change. docs/format.md explains the tables. */
#include "store/formats/changes.h"
#include "store/formats/marking.h"

#include "base/people.h"

static void identify_approvers(struct migration *migration) {
    const char *last = "";
    migration->run(migration, "UPDATE approvals SET identity = approver");
    for (struct texts page;
         (page = migration->query(migration, migration->arena,
                                  "SELECT DISTINCT approver FROM approvals WHERE approver > $1"
                                  " ORDER BY approver LIMIT 1000",
                                  &last, 1))
             .row_count;) {
        for (size_t i = 0; i < page.row_count; i++) {
            const char *names[] = {page.cells[i], name_identity(migration->arena, page.cells[i])};
            if (strcmp(names[0], names[1]) != 0)
                migration->query(migration, migration->arena,
                                 "UPDATE approvals SET identity = $2 WHERE approver = $1", names, 2);
        }
        last = page.cells[page.row_count - 1];
    }
}

// clang-format off

/* PostgreSQL adds a key in place. It replaces whatever an operator has done for lack of one. */
#define ADD_KEY(table, columns) \
    "ALTER TABLE " table " DROP CONSTRAINT IF EXISTS " table "_pkey, ADD PRIMARY KEY (" columns ")," \
    " REPLICA IDENTITY DEFAULT"

/* Of unfinished runs, of work, and of the steps in marks. `find` gives the position of one text in another. */
#define FIRST_GAUGES(find) \
    "INSERT INTO gauges (kind, name, version, detail, value) SELECT 2, flow, 0," \
    " CASE status WHEN 1 THEN 'running' WHEN 2 THEN 'waiting' WHEN 3 THEN 'paused' ELSE 'failed' END, count(*)" \
    " FROM runs WHERE status IN (1, 2, 3, 5) GROUP BY flow, status" \
    " UNION ALL SELECT 3, queue, 0, '', count(*) FROM work GROUP BY queue" \
    " UNION ALL SELECT kind, flow, version, substr(rest, 1, " find "(rest, '\n') - 1) AS task, count(*) FROM" \
    " (SELECT CASE substr(mark, 1, 1) WHEN 'p' THEN 1 ELSE 5 END AS kind, flow, version," \
    "  substr(mark, length(flow) + 4) AS rest FROM marks JOIN runs ON number = run) AS placed" \
    " WHERE substr(rest, 1, 1) <> '\n' GROUP BY kind, flow, version, task"

static const struct change changes[] = {
    /* Every table has a primary key, without which PostgreSQL refuses to change the rows of a published one. */
    {REBUILD_TABLE, "store", COLUMNS({"tag", TEXT, KEY}, {"link_key", TEXT}, {"numbers_used", INTEGER}),
        .postgres = ADD_KEY("store", "tag")},
    {REBUILD_TABLE, "parts", COLUMNS({"run", INTEGER, KEY}, {"number", INTEGER, KEY}, {"body", TEXT}),
        .has_large_rows = true,
        .postgres = ADD_KEY("parts", "run, number") ", DROP CONSTRAINT parts_run_number_key"},
    {REBUILD_TABLE, "records", COLUMNS({"key", TEXT, KEY}, {"body", TEXT}),
        .has_large_rows = true,
        .postgres = ADD_KEY("records", "key") ", DROP CONSTRAINT records_key_key"},
    {REBUILD_TABLE, "format", COLUMNS({"version", INTEGER, KEY}), .only = ON_POSTGRES,
        .postgres = ADD_KEY("format", "version")},

    {ADD_COLUMNS, "store", COLUMNS({"draft", INTEGER, .fallback = "0"})},

    {ADD_TABLE, "locks", COLUMNS(
        {"run", INTEGER, KEY}, {"activation", INTEGER, KEY}, {"part", INTEGER}, {"task", TEXT},
        {"key", TEXT}, {"number", INTEGER}, {"most", INTEGER}, {"ticket", INTEGER}, {"is_held", INTEGER})},
    {ADD_INDEX, "locks", .index = {"locks_by_key", "key, is_held, number"}},
    {ADD_TABLE, "lock_keys", COLUMNS({"key", TEXT, KEY}, {"holders", INTEGER})},

    {ADD_COLUMNS, "work", COLUMNS({"lapses", INTEGER, .fallback = "0"}, {"max_lapses", INTEGER, .fallback = "0"})},
    {ADD_COLUMNS, "work", COLUMNS({"traceparent", TEXT, OPTIONAL}, {"tracestate", TEXT, OPTIONAL})},
    {ADD_COLUMNS, "work", COLUMNS({"worker", TEXT, OPTIONAL}, {"failure", TEXT, OPTIONAL})},
    {DROP_INDEX, "work", .index = {"work_by_queue"}},
    {ADD_INDEX, "work", .index = {"work_on_offer", "queue, due", .then = "run, activation", .where = "lease_ms = 0"}},
    {ADD_INDEX, "work", .index = {"work_leased", "due", .then = "run, activation", .where = "lease_ms <> 0"}},

    {ADD_COLUMNS, "definitions", COLUMNS({"shares", INTEGER, .fallback = "0"})},
    {ADD_COLUMNS, "releases", COLUMNS(
        {"actor", TEXT, OPTIONAL}, {"reason", TEXT, OPTIONAL}, {"restores", INTEGER, .fallback = "0"},
        {"changes", TEXT, OPTIONAL})},

    {ADD_TABLE, "answers", COLUMNS(
        {"id", TEXT, KEY}, {"caller", TEXT, KEY}, {"fingerprint", TEXT}, {"status", INTEGER}, {"shown_run", INTEGER},
        {"due", INTEGER}, {"body", TEXT}), .has_large_rows = true},
    {ADD_INDEX, "answers", .index = {"answers_by_due", "due"}},

    {ADD_COLUMNS, "schedules", COLUMNS({"since", INTEGER, .fallback = "0"})},
    {ADD_TABLE, "firings", COLUMNS({"flow", TEXT, KEY}, {"at", INTEGER, KEY}, {"number", INTEGER, KEY})},

    {ADD_TABLE, "files", COLUMNS(
        {"id", TEXT, KEY}, {"status", INTEGER}, {"due", INTEGER, OPTIONAL}, {"maker", TEXT, OPTIONAL},
        {"name", TEXT}, {"type", TEXT}, {"size", INTEGER}, {"sha256", TEXT})},
    {ADD_INDEX, "files", .index = {"files_by_due", "due", .where = "due IS NOT NULL"}},
    {ADD_TABLE, "chunks", COLUMNS({"file", TEXT, KEY}, {"number", INTEGER, KEY}, {"bytes", BLOB}),
        .has_large_rows = true},
    {ADD_TABLE, "holdings", COLUMNS(
        {"file", TEXT, KEY}, {"run", INTEGER, KEY}, {"signal", INTEGER, KEY}, {"record", TEXT, KEY})},
    {ADD_INDEX, "holdings", .index = {"holdings_by_run", "run"}},

    {ADD_COLUMNS, "runs", COLUMNS({"folded_key", TEXT, OPTIONAL})},
    {CONVERT, "fold keys", .code = fold_stored_keys},
    {ADD_INDEX, "runs", .index = {"runs_by_folded_key", "(coalesce(folded_key, lower(key)))", .then = "number",
        .where = "key IS NOT NULL"}},
    {ADD_INDEX, "runs", .index = {"runs_by_start", "at", .then = "number"}},
    {ADD_INDEX, "runs", .index = {"failed_runs_by_start", "status, flow, at", .then = "number",
        .where = "status = 5"}},
    {ADD_INDEX, "runs", .index = {"runs_by_version", "flow, version", .then = "number"}},
    /* Without completed runs, so that one which ends in its first turn has an index less to pay for. */
    {DROP_INDEX, "runs", .index = {"runs_by_status"}, .only = ON_SQLITE},
    {ADD_INDEX, "runs", .index = {"runs_by_status", "status", .then = "number", .where = "status <> 4"},
        .only = ON_SQLITE},
    {ADD_INDEX, "runs", .index = {"runs_by_parent", "parent", .then = "number", .where = "parent <> 0"}},
    {ADD_TABLE, "marks", COLUMNS({"run", INTEGER, KEY}, {"mark", TEXT, KEY}, {"since", INTEGER})},
    {CONVERT, "mark runs", .code = mark_stored_runs},
    {ADD_INDEX, "marks", .index = {"marks_by_text", "mark, since", .then = "run"}},
    {ADD_TABLE, "bulks", COLUMNS(
        {"number", INTEGER, KEY}, {"at", INTEGER}, {"due", INTEGER}, {"ended_at", INTEGER, OPTIONAL}, {"actor", TEXT},
        {"reason", TEXT, OPTIONAL}, {"total", INTEGER}, {"done", INTEGER}, {"failed", INTEGER}, {"passed", INTEGER},
        {"refused", INTEGER}, {"refusals", TEXT}, {"body", TEXT})},
    {ADD_INDEX, "bulks", .index = {"bulks_by_due", "due", .where = "ended_at IS NULL"}},
    {ADD_TABLE, "bulk_runs", COLUMNS({"bulk", INTEGER, KEY}, {"number", INTEGER, KEY})},

    {ADD_COLUMNS, "approvals", COLUMNS(
        {"identity", TEXT, .fallback = "''"}, {"terms", TEXT, OPTIONAL}, {"decided_by", TEXT, OPTIONAL},
        {"channel", TEXT, OPTIONAL}, {"fields", TEXT, OPTIONAL}, {"handovers", INTEGER, .fallback = "0"},
        {"first_approver", TEXT, OPTIONAL})},
    {CONVERT, "identify_approvers", .code = identify_approvers},
    {DROP_INDEX, "approvals", .index = {"approvals_by_approver"}},
    {DROP_INDEX, "approvals", .index = {"approvals_of_approver"}, .only = ON_POSTGRES},
    {ADD_INDEX, "approvals", .index = {"approvals_by_identity", "identity, status", .then = "number"}},
    {ADD_TABLE, "people", COLUMNS(
        {"identity", TEXT, KEY}, {"language", TEXT, OPTIONAL}, {"zone", TEXT, OPTIONAL}, {"deputy", TEXT, OPTIONAL},
        {"deputy_identity", TEXT, OPTIONAL}, {"first_day", TEXT, OPTIONAL}, {"last_day", TEXT, OPTIONAL},
        {"deputy_flows", TEXT, OPTIONAL})},
    {ADD_INDEX, "people", .index = {"people_by_deputy", "deputy_identity, last_day"}},

    {ADD_TABLE, "audit", COLUMNS(
        {"number", INTEGER, KEY}, {"at", INTEGER}, {"actor", TEXT}, {"action", TEXT}, {"run_id", TEXT, OPTIONAL},
        {"flow", TEXT, OPTIONAL}, {"target", TEXT, OPTIONAL}, {"reason", TEXT, OPTIONAL}, {"details", TEXT, OPTIONAL})},
    {ADD_INDEX, "audit", .index = {"audit_by_time", "at", .then = "number", .where = "number + 0 > 0"}},
    {ADD_INDEX, "audit", .index = {"audit_by_run", "run_id, at", .then = "number", .where = "run_id IS NOT NULL"}},
    {ADD_INDEX, "audit", .index = {"audit_by_flow", "flow, at", .then = "number", .where = "flow IS NOT NULL"}},
    {ADD_INDEX, "audit", .index = {"audit_by_actor", "actor, at", .then = "number"}},
    {ADD_INDEX, "audit", .index = {"audit_by_action", "action, at", .then = "number"}},
    {ADD_COLUMNS, "signals", COLUMNS({"sender", TEXT, OPTIONAL})},

    {ADD_COLUMNS, "tokens", COLUMNS(
        {"is_session", INTEGER, .fallback = "0"}, {"due", INTEGER, .fallback = "0"}, {"rights", TEXT, OPTIONAL})},
    {ADD_INDEX, "tokens", .index = {"sessions_by_due", "due", .where = "is_session = 1"}},
    {ADD_COLUMNS, "signals", COLUMNS({"flows", TEXT, OPTIONAL})},
    {ADD_COLUMNS, "waits", COLUMNS({"flow", TEXT, OPTIONAL})},
    {ADD_COLUMNS, "events", COLUMNS({"flow", TEXT, OPTIONAL})},

    {ADD_TABLE, "stat_deltas", COLUMNS({"number", INTEGER, KEY}, {"at", INTEGER}, {"sheets", TEXT}, {"gauges", TEXT})},
    {ADD_TABLE, "stat_sheets", COLUMNS(
        {"flow", TEXT, KEY}, {"span", INTEGER, KEY}, {"at", INTEGER, KEY}, {"version", INTEGER, KEY},
        {"piece", INTEGER, KEY}, {"started", INTEGER}, {"completed", INTEGER}, {"failed", INTEGER},
        {"cancelled", INTEGER}, {"body", TEXT}), .has_large_rows = true},
    {ADD_INDEX, "stat_sheets", .index = {"stat_sheets_by_time", "span, at"}},
    {ADD_TABLE, "gauges", COLUMNS(
        {"kind", INTEGER, KEY}, {"name", TEXT, KEY}, {"version", INTEGER, KEY}, {"detail", TEXT, KEY},
        {"value", INTEGER})},
    {CONVERT, "gauges", .sqlite = FIRST_GAUGES("instr"), .postgres = FIRST_GAUGES("strpos")},
};

const struct format format_2 = {2, &format_1, changes, COUNT_OF(changes)};
