#include "store/sqlite/schema.h"

#include "store/store.h"

#include <stdio.h>
#include <string.h>

#define APPLICATION_ID 0x74617272 /* "tarr" */

// clang-format off

/* Entry n takes a store from format n to n + 1. A released entry never changes. */
static const char *const migrations[STORE_FORMAT_VERSION] = {
    "CREATE TABLE store (tag TEXT NOT NULL, link_key TEXT NOT NULL, numbers_used INTEGER NOT NULL);"
    "INSERT INTO store VALUES ('r' || substr(lower(hex(randomblob(3))), 1, 5), hex(randomblob(32)), 0);"

    "CREATE TABLE definitions (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL,"
    " version INTEGER NOT NULL, body TEXT NOT NULL, UNIQUE (kind, name, version));"
    "CREATE TABLE releases (number INTEGER PRIMARY KEY, at INTEGER NOT NULL, body TEXT NOT NULL);"

    "CREATE TABLE runs (number INTEGER PRIMARY KEY, label TEXT, flow TEXT NOT NULL, version INTEGER NOT NULL,"
    " release INTEGER NOT NULL, key TEXT, status INTEGER NOT NULL, parent INTEGER NOT NULL,"
    " part INTEGER NOT NULL, activation INTEGER NOT NULL, at INTEGER NOT NULL,"
    " ended_at INTEGER, revision INTEGER NOT NULL, message TEXT, record TEXT, body TEXT NOT NULL);"
    "CREATE INDEX runs_by_record ON runs (record) WHERE record IS NOT NULL AND ended_at IS NULL;"
    "CREATE UNIQUE INDEX runs_by_label ON runs (label) WHERE label IS NOT NULL;"
    "CREATE INDEX runs_by_key ON runs (key) WHERE key IS NOT NULL;"
    "CREATE INDEX runs_by_status ON runs (status);"
    "CREATE INDEX runs_by_flow ON runs (flow, status);"
    "CREATE INDEX runs_by_end ON runs (ended_at) WHERE ended_at IS NOT NULL;"
    "CREATE TABLE parts (run INTEGER NOT NULL, number INTEGER NOT NULL, body TEXT NOT NULL, UNIQUE (run, number));"
    "CREATE TABLE history (run INTEGER, last INTEGER, first INTEGER NOT NULL, at INTEGER NOT NULL,"
    " body TEXT NOT NULL, PRIMARY KEY (run, last)) WITHOUT ROWID;"

    "CREATE TABLE timers (run INTEGER, activation INTEGER, part INTEGER NOT NULL, task TEXT, due INTEGER NOT NULL,"
    " is_job INTEGER NOT NULL, PRIMARY KEY (run, activation)) WITHOUT ROWID;"
    "CREATE INDEX timers_by_due ON timers (due);"

    "CREATE TABLE signals (number INTEGER PRIMARY KEY, label TEXT, name TEXT NOT NULL, key TEXT NOT NULL,"
    " at INTEGER NOT NULL, due INTEGER NOT NULL, is_broadcast INTEGER NOT NULL, status INTEGER NOT NULL,"
    " run INTEGER, activation INTEGER, task TEXT, body TEXT NOT NULL);"
    "CREATE UNIQUE INDEX signals_by_label ON signals (label) WHERE label IS NOT NULL;"
    "CREATE INDEX signals_by_name ON signals (name, status);"
    "CREATE INDEX signals_by_key ON signals (name, key, status) WHERE status = 1;"
    "CREATE INDEX signals_by_due ON signals (due);"
    "CREATE TABLE waits (run INTEGER, activation INTEGER, part INTEGER NOT NULL, task TEXT NOT NULL,"
    " name TEXT NOT NULL, key TEXT NOT NULL, mode INTEGER NOT NULL, number INTEGER NOT NULL,"
    " since INTEGER NOT NULL, due INTEGER NOT NULL, reader TEXT, PRIMARY KEY (run, activation)) WITHOUT ROWID;"
    "CREATE INDEX waits_by_signal ON waits (name, key, mode, number, due);"
    "CREATE TABLE fanouts (name TEXT, key TEXT, mode INTEGER, signal INTEGER, since INTEGER NOT NULL,"
    " at INTEGER NOT NULL, PRIMARY KEY (name, key, mode, signal)) WITHOUT ROWID;"
    "CREATE INDEX fanouts_by_signal ON fanouts (signal);"
    "CREATE TABLE receipts (run INTEGER, reader TEXT, signal INTEGER NOT NULL, PRIMARY KEY (run, reader))"
    " WITHOUT ROWID;"

    "CREATE TABLE effects (number INTEGER PRIMARY KEY, run INTEGER NOT NULL, activation INTEGER NOT NULL,"
    " part INTEGER NOT NULL, task TEXT, kind TEXT NOT NULL, lane TEXT NOT NULL, owner INTEGER NOT NULL,"
    " due INTEGER NOT NULL, attempt INTEGER NOT NULL, size INTEGER NOT NULL, body TEXT NOT NULL);"
    "CREATE INDEX effects_by_due ON effects (due) WHERE due > 0;"
    "CREATE INDEX effects_by_run ON effects (run, activation);"
    "CREATE INDEX effects_by_owner ON effects (owner, lane);"
    "CREATE TABLE work (run INTEGER, activation INTEGER, part INTEGER NOT NULL, task TEXT NOT NULL,"
    " queue TEXT NOT NULL, due INTEGER NOT NULL, deadline INTEGER NOT NULL, attempt INTEGER NOT NULL,"
    " lease_ms INTEGER NOT NULL, size INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, activation))"
    " WITHOUT ROWID;"
    "CREATE INDEX work_by_queue ON work (queue, due);"

    "CREATE TABLE throttles (key TEXT PRIMARY KEY, due INTEGER NOT NULL, last INTEGER NOT NULL,"
    " most INTEGER NOT NULL, span INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX throttles_by_due ON throttles (due);"
    "CREATE TABLE passes (key TEXT, number INTEGER, at INTEGER NOT NULL, PRIMARY KEY (key, number)) WITHOUT ROWID;"
    "CREATE TABLE throttled (run INTEGER, activation INTEGER, part INTEGER NOT NULL, task TEXT NOT NULL,"
    " key TEXT NOT NULL, number INTEGER NOT NULL, most INTEGER NOT NULL, span INTEGER NOT NULL,"
    " PRIMARY KEY (run, activation)) WITHOUT ROWID;"
    "CREATE INDEX throttled_by_key ON throttled (key, number);"
    "CREATE TABLE schedules (flow TEXT, cron TEXT, zone TEXT, due INTEGER NOT NULL,"
    " PRIMARY KEY (flow, cron, zone)) WITHOUT ROWID;"
    "CREATE INDEX schedules_by_due ON schedules (due);"

    "CREATE TABLE approvals (number INTEGER PRIMARY KEY, run INTEGER NOT NULL, activation INTEGER NOT NULL,"
    " part INTEGER NOT NULL, task TEXT NOT NULL, approver TEXT NOT NULL, status INTEGER NOT NULL,"
    " at INTEGER NOT NULL, deadline INTEGER NOT NULL, ended_at INTEGER, comment TEXT, title TEXT NOT NULL,"
    " details TEXT NOT NULL);"
    "CREATE INDEX approvals_by_run ON approvals (run, activation);"
    "CREATE INDEX approvals_by_approver ON approvals (approver, status);"
    "CREATE INDEX approvals_by_status ON approvals (status);"
    "CREATE TABLE records (key TEXT NOT NULL UNIQUE, body TEXT NOT NULL);"
    "CREATE TABLE events (number INTEGER PRIMARY KEY, name TEXT NOT NULL, at INTEGER NOT NULL,"
    " status INTEGER NOT NULL, pending INTEGER NOT NULL, failures INTEGER NOT NULL, source TEXT NOT NULL,"
    " message TEXT, parm1 TEXT, parm2 TEXT);"
    "CREATE INDEX events_by_name ON events (name, status);"
    "CREATE INDEX events_by_status ON events (status);",
};

// clang-format on

void sqlite_escape(sqlite3 *database) {
    int code = sqlite3_errcode(database) & 0xff, cause = sqlite3_system_errno(database);
    bool has_cause = cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    escape(code == SQLITE_NOMEM ? ERROR_MEMORY : ERROR_STORE, "%s%s%s", sqlite3_errmsg(database),
           has_cause ? ": " : "", has_cause ? strerror(cause) : "");
}

void sqlite_run(sqlite3 *database, const char *sql) {
    if (sqlite3_exec(database, sql, NULL, NULL, NULL) != SQLITE_OK)
        sqlite_escape(database);
}

sqlite3_int64 sqlite_integer(sqlite3 *database, const char *sql) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK)
        sqlite_escape(database);
    int outcome = sqlite3_step(statement);
    sqlite3_int64 value = outcome == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    if (sqlite3_finalize(statement) != SQLITE_OK)
        sqlite_escape(database);
    if (outcome != SQLITE_ROW)
        escape(ERROR_STORE, "the store is damaged: nothing answers \"%s\"", sql);
    return value;
}

void sqlite_prepare_schema(sqlite3 *database, const char *name, bool may_create) {
    sqlite3_int64 version = sqlite_integer(database, "PRAGMA user_version");
    sqlite3_int64 application = sqlite_integer(database, "PRAGMA application_id");
    bool is_empty =
        !version && !application && sqlite_integer(database, "SELECT count(*) FROM sqlite_schema") == 0;
    if (is_empty ? !may_create : application != APPLICATION_ID || version < 1)
        escape(ERROR_INVALID, "%s is not a tarry store", name);
    if (version > STORE_FORMAT_VERSION)
        escape(ERROR_INVALID, "%s has format %lld, and this tarry knows formats up to %d; use a newer tarry",
               name, version, STORE_FORMAT_VERSION);
    sqlite_run(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    if (version == STORE_FORMAT_VERSION)
        return;
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID,
             STORE_FORMAT_VERSION);
    sqlite_run(database, "BEGIN IMMEDIATE");
    for (; version < STORE_FORMAT_VERSION; version++)
        sqlite_run(database, migrations[version]);
    sqlite_run(database, stamp);
    sqlite_run(database, "COMMIT");
}
