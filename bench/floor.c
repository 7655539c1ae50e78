/* What SQLite can do with no engine on top: a row for a run, ten for its history, and an update, with 64 runs
 * to a synced commit. Usage: floor FILE SECONDS. It prints runs per second. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RUNS_PER_COMMIT = 64, ENTRIES = 10 };

static sqlite3 *database;

static void expect(int outcome, int wanted) {
    if (outcome == wanted)
        return;
    (void)fprintf(stderr, "floor: %s\n", sqlite3_errmsg(database));
    exit(1);
}

static void run_text(const char *sql) {
    expect(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
}

static sqlite3_stmt *prepared(const char *sql) {
    sqlite3_stmt *statement;
    expect(sqlite3_prepare_v2(database, sql, -1, &statement, NULL), SQLITE_OK);
    return statement;
}

static void run_for(sqlite3_stmt *statement, long run) {
    sqlite3_bind_int64(statement, 1, run);
    expect(sqlite3_step(statement), SQLITE_DONE);
    sqlite3_reset(statement);
}

static double seconds_since(struct timespec then) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)(now.tv_sec - then.tv_sec) + (double)(now.tv_nsec - then.tv_nsec) / 1e9;
}

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    expect(sqlite3_open(arguments[1], &database), SQLITE_OK);
    run_text("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
             "CREATE TABLE runs (number INTEGER PRIMARY KEY, flow TEXT, status INTEGER);"
             "CREATE TABLE history (run INTEGER, entry INTEGER, body BLOB, PRIMARY KEY (run, entry)) WITHOUT "
             "ROWID");
    sqlite3_stmt *start = prepared("INSERT INTO runs VALUES (?, 'count', 1)");
    sqlite3_stmt *note = prepared("INSERT INTO history VALUES (?, ?, zeroblob(64))");
    sqlite3_stmt *end = prepared("UPDATE runs SET status = 4 WHERE number = ?");
    struct timespec began;
    clock_gettime(CLOCK_MONOTONIC, &began);
    long runs = 0;
    while (seconds_since(began) < strtod(arguments[2], NULL)) {
        run_text("BEGIN IMMEDIATE");
        do {
            run_for(start, ++runs);
            for (int entry = 0; entry < ENTRIES; entry++) {
                sqlite3_bind_int(note, 2, entry);
                run_for(note, runs);
            }
            run_for(end, runs);
        } while (runs % RUNS_PER_COMMIT != 0);
        run_text("COMMIT");
    }
    printf("%.0f\n", (double)runs / seconds_since(began));
    return 0;
}
