/* The busiest operations, done a second way. Their scripts decide everything within a statement, as
 * PostgreSQL needs. On SQLite that means temporary tables, and a look followed by a plain write takes about
 * half as long. Each gives the same results and leaves the same store as its script. */
#include "store/ops/signals.h"
#include "store/ops/sql.h"
#include "store/ops/work.h"
#include "store/sqlite/inside.h"

struct shortcut {
    struct sqlite_store *store;
    struct op *op;
    struct arena *arena;
};

/* With the arguments and results of the operation itself. */
static void run_script(struct shortcut s, const char *const *script) {
    sqlite_run_script(s.store, script, s.op, s.arena);
}

static void run_step(struct shortcut s, struct op *step) {
    step->now_ms = s.op->now_ms;
    sqlite_run_op(s.store, step, s.arena);
}

// clang-format off

DRIVER_OP(check_crowd, (text, name) (text, key), (flag, is_crowded),
    "SELECT 1 AS is_crowded WHERE EXISTS (SELECT 1 FROM fanouts WHERE name = :name)"
    " [key: OR EXISTS (SELECT 1 FROM waits WHERE name = :name AND key = '' AND mode < 2)];");

/* An observer, if there is one. */
DRIVER_OP(first_match, (text, name) (text, key), (group, task_address, address) (flag, consumes),
    "SELECT " TASK_COLUMNS ", mode AS consumes FROM waits WHERE name = :name AND key = coalesce(:key, '')"
    " AND mode < 2 AND due > :now ORDER BY mode, number LIMIT 1;");

DRIVER_OP(add_signal,
    (integer, number) (text, label) (text, name) (text, key) (integer, expires_ms) (integer, likeness) (text, payload)
    (text, sender) (flag, is_taken) (group, task_address, taker), NO_FIELDS,
    "INSERT INTO signals (number, label, name, key, at, due, is_broadcast, likeness, status, run, activation, task,"
    " sender, body) VALUES (:number, :label, :name, coalesce(:key, ''), :now, :expires_ms, 0, :likeness,"
    " [is_taken: 2, :run, :activation, :task][!is_taken: 1, NULL, NULL, NULL], :sender, :payload);");

static const char *const find_stored =
    "signal <- SELECT number, sender, body AS payload FROM signals WHERE number = (" OLDEST_STORED ");";
static const char *const add_wait =
    "INSERT INTO waits (" TASK_COLUMNS ", flow, name, key, mode, number, since, due, reader) VALUES"
    " (" TASK_VALUES ", :flow, :name, coalesce(:key, ''), :consumes, " DRAWN ", :since, :deadline_ms, :reader);";

DRIVER_OP(consume_signal, (integer, number) (group, task_address, taker), NO_FIELDS,
    "UPDATE signals SET status = 2, run = :run, activation = :activation, task = :task WHERE number = :number;");

static const char *const find_offers =
    "leased <- SELECT run, activation, attempt + 1 AS lease_count, " LABEL_OF("work.run") " AS run_label, task,"
    " size AS size_bytes, body AS input, traceparent, tracestate"
    " FROM work WHERE queue = :queue AND lease_ms = 0 AND deadline > :now"
    IN_WORK_LIMITS " ORDER BY due, run, activation;";

DRIVER_OP(begin_lease, (integer, run) (integer, activation) (integer, lease_ms), NO_FIELDS,
    "UPDATE work SET attempt = attempt + 1, lease_ms = :lease_ms, due = :now + :lease_ms, worker = NULL WHERE " OF_TASK ";");

static const char *const finish_if_leased =
    "work <- SELECT " TASK_COLUMNS ", queue FROM work WHERE " IS_LEASED ";"
    ONLY_AFTER_ROWS "DELETE FROM work WHERE " OF_TASK ";";

// clang-format on

/* For a signal that can wake one wait at most: none observes it or lacks its key, and no fan-out is under
 * way. */
static bool fire_signal(struct shortcut s, struct fire_signal_op *op) {
    const struct fire_signal_in *in = &op->in;
    if (in->is_broadcast || in->flow_patterns)
        return false;
    struct check_crowd_op *crowd = NEW_OP(check_crowd, .name = in->name, .key = in->key);
    run_step(s, &crowd->op);
    if (crowd->is_crowded)
        return false;
    struct first_match_op *match = NEW_OP(first_match, .name = in->name, .key = in->key);
    run_step(s, &match->op);
    if (match->address.task && !match->consumes)
        return false;
    op->number = op->op.drawn;
    if (match->consumes) {
        *(op->taker = ARENA_NEW(s.arena, struct task_address)) = match->address;
        run_step(s, &NEW_OP(drop_wait, .run = op->taker->run, .activation = op->taker->activation)->op);
    }
    run_step(s,
             &NEW_OP(add_signal, .number = op->number, .label = in->label, .name = in->name, .key = in->key,
                     .expires_ms = in->expires_ms, .likeness = in->likeness, .payload = in->payload,
                     .sender = in->sender, .is_taken = match->consumes, .taker = match->address)
                  ->op);
    return true;
}

static void look_back(struct shortcut s, struct look_back_op *op) {
    run_script(s, &find_stored);
    if (!op->signal)
        run_script(s, &add_wait);
    else if (op->in.wait.consumes)
        run_step(s, &NEW_OP(consume_signal, .number = op->signal->number, .taker = op->in.wait.address)->op);
}

static void take_work(struct shortcut s, struct take_work_op *op) {
    const struct statement *offers = sqlite_begin_rows(s.store, &find_offers, s.op);
    for (int64_t room = op->in.room_bytes; room > 0 && (int64_t)op->leased.count < op->in.limit &&
                                           sqlite_add_row(s.store, offers, s.op, s.arena);)
        room -= MAX_OF(op->leased.items[op->leased.count - 1].size_bytes, 0);
    sqlite_end_rows(s.store, offers);
    for (size_t i = 0; i < op->leased.count; i++) {
        const struct work_lease *lease = &op->leased.items[i].lease;
        run_step(s, &NEW_OP(begin_lease, .run = lease->run, .activation = lease->activation,
                            .lease_ms = op->in.lease_ms)
                         ->op);
    }
}

bool sqlite_take_shortcut(struct sqlite_store *store, struct op *op, struct arena *arena) {
    struct shortcut s = {store, op, arena};
    if (op->type == &fire_signal_type)
        return fire_signal(s, (struct fire_signal_op *)op);
    if (op->type == &look_back_type)
        look_back(s, (struct look_back_op *)op);
    else if (op->type == &take_work_type)
        take_work(s, (struct take_work_op *)op);
    else if (op->type == &finish_work_type)
        run_script(s, &finish_if_leased);
    else
        return false;
    return true;
}
