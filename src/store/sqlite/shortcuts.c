/* The busiest operations, done a second way. Their scripts decide everything within a statement, as
 * PostgreSQL needs. On SQLite that means temporary tables, and a look followed by a plain write takes about
 * half as long. Each gives the same rows and leaves the same store as its script. */
#include "store/sqlite/inside.h"

struct shortcut {
    struct sqlite_store *store;
    struct op *op;
    struct arena *arena;
};

/* Adds its rows to those of the operation. */
static void give(struct shortcut s, const char *script) {
    sqlite_run_script(s.store, script, &s.op->in, s.op, s.arena);
}

/* Returns the first row, or NULL. */
static struct record *run_with(struct shortcut s, const char *script, struct record *in) {
    struct op found = {0};
    sqlite_run_script(s.store, script, in, &found, s.arena);
    return found.rows;
}

/* For a signal that can wake one wait at most: none observes it or lacks its key, and no fan-out is under
 * way. */
static bool fire_signal(struct shortcut s) {
    struct record in = s.op->in;
    if (in.flag ||
        run_with(s,
                 "SELECT 1 AS flag WHERE EXISTS (SELECT 1 FROM fanouts WHERE name = :name)"
                 " [key: OR EXISTS (SELECT 1 FROM waits WHERE name = :name AND key = '' AND mode < 2)]",
                 &in))
        return false;
    struct record *taker =
        run_with(s,
                 "SELECT run, activation, part, task, mode AS flag FROM waits WHERE name = :name"
                 " AND key = coalesce(:key, '') AND mode < 2 AND due > :now ORDER BY mode, number LIMIT 1",
                 &in);
    if (taker && taker->flag == WAIT_OBSERVES)
        return false;
    ARENA_PUSH(s.arena, s.op->rows, s.op->row_count)->signal = in.number;
    in.run = 0;
    if (taker) {
        *ARENA_PUSH(s.arena, s.op->rows, s.op->row_count) = *taker;
        run_with(s, "DELETE FROM waits WHERE " OF_TASK, taker);
        in.run = taker->run;
        in.activation = taker->activation;
        in.task = taker->task;
    }
    run_with(s,
             "INSERT INTO signals (number, label, name, key, at, due, is_broadcast, likeness, status, run,"
             " activation, task, body) VALUES (:number, :label, :name, coalesce(:key, ''), :now, :due, 0, "
             ":version,"
             " [run: 2, :run, :activation, :task][!run: 1, NULL, NULL, NULL], :body)",
             &in);
    return true;
}

static bool look_back(struct shortcut s) {
    give(s, "SELECT number AS signal, body FROM signals WHERE number = (" OLDEST_STORED ")");
    if (s.op->row_count == 0) {
        give(s, "INSERT INTO waits (run, activation, part, task, name, key, mode, number, since, due, "
                "reader) VALUES"
                " (:run, :activation, :part, :task, :name, coalesce(:key, ''), :mode, :number, :since, :due, "
                ":reader)");
    } else if (s.op->in.mode) {
        struct record in = s.op->in;
        in.signal = s.op->rows[0].signal;
        run_with(s,
                 "UPDATE signals SET status = 2, run = :run, activation = :activation, task = :task"
                 " WHERE number = :signal",
                 &in);
    }
    return true;
}

static bool take_work(struct shortcut s) {
    struct op *op = s.op;
    const struct statement *offers = sqlite_begin_rows(
        s.store,
        "SELECT run, activation, task, attempt + 1 AS version, size AS span, body,"
        " (SELECT label FROM runs WHERE runs.number = work.run) AS run_label FROM work"
        " WHERE queue = :name AND due <= :now AND deadline > :now ORDER BY due, run, activation",
        &op->in, s.arena);
    for (int64_t room = op->in.last;
         room > 0 && (int64_t)op->row_count < op->in.amount && sqlite_add_row(s.store, offers, op, s.arena);)
        room -= MAX_OF(op->rows[op->row_count - 1].span, 0);
    sqlite_end_rows(s.store, offers);
    for (size_t i = 0; i < op->row_count; i++) {
        struct record in = op->in;
        in.run = op->rows[i].run;
        in.activation = op->rows[i].activation;
        run_with(s, "UPDATE work SET attempt = attempt + 1, lease_ms = :span, due = :due WHERE " OF_TASK,
                 &in);
    }
    return true;
}

static bool finish_work(struct shortcut s) {
    give(s, "SELECT run, activation, part, task FROM work WHERE " IS_LEASED);
    if (s.op->row_count > 0)
        give(s, "DELETE FROM work WHERE " OF_TASK);
    return true;
}

bool sqlite_take_shortcut(struct sqlite_store *store, struct op *op, struct arena *arena) {
    static bool (*const shortcuts[OP_KIND_COUNT])(struct shortcut) = {
        [OP_FIRE_SIGNAL] = fire_signal,
        [OP_LOOK_BACK] = look_back,
        [OP_TAKE_WORK] = take_work,
        [OP_FINISH_WORK] = finish_work,
    };
    return shortcuts[op->kind] && shortcuts[op->kind]((struct shortcut){store, op, arena});
}
