/* A batch of operations on PostgreSQL: the locks that keep engines apart, and the operations that go as sets.
 *
 * Firing a signal, and opening or closing a wait, lock the name shared and the name with the key alone, so
 * signals with different keys do not wait for each other. A wait without a key locks the whole name to open,
 * and while there is one, signals of that name also take its lock. A batch takes its locks first, in one
 * order. Where engines still block each other, a lock times out and that turn is tried again. */
#include "store/postgres/inside.h"

// clang-format off

/* The server's table of locks is small, so past this many a transaction locks whole names. */
enum { KEY_LOCKS_MAX = 600 };

#define HASH(text) "hashtextextended(" text ", 0)"
#define LOCK_NAMES(rows) "SELECT pg_advisory_xact_lock(" HASH("name") ") FROM (SELECT DISTINCT name FROM " rows \
    " ORDER BY name) AS names;"
#define DRAW "SELECT nextval('numbers');"

/* `flag`: the whole name. An item without a name stands for the wait of its task. */
static const char lock_keys[] =
    "WITH wanted AS (SELECT coalesce(i.name, w.name) AS name, coalesce(i.key, w.key, '') AS key, i.flag"
    " FROM unnest(:name, :key, :flag, :run, :activation) AS i (name, key, flag, run, activation)"
    " LEFT JOIN waits w ON i.name IS NULL AND w.run = i.run AND w.activation = i.activation)"
    " SELECT CASE WHEN is_alone THEN pg_advisory_xact_lock(id) ELSE pg_advisory_xact_lock_shared(id) END AS locked"
    " FROM (SELECT id, bool_or(is_alone) AS is_alone FROM"
    "  (SELECT 1 AS rank, " HASH("name") " AS id, flag = 1 AS is_alone FROM wanted UNION ALL"
    "   SELECT 2, " HASH("name || chr(10) || key") ", true FROM wanted WHERE flag = 0) AS each"
    "  WHERE id IS NOT NULL GROUP BY rank, id ORDER BY rank, id) AS sorted;";

#define RUNS_BY_NUMBER \
    "SELECT item, r.* FROM (SELECT * FROM unnest(:number) WITH ORDINALITY AS i (wanted, item) ORDER BY wanted) AS i," \
    " LATERAL (SELECT " RUN_COLUMNS ", body FROM runs WHERE number = wanted"

enum family { ALONE, READS_RUNS, SAVES_RUNS };

/* Neighbouring operations of one family do not affect each other, so those of each kind go as one statement. */
static const struct way {
    enum family family;
    const char *for_set;
    const char *before;
    enum { NO_KEY, FIRES, OPENS, CLOSES } key;
} ways[OP_KIND_COUNT] = {
    [OP_FIND_RUN] = {READS_RUNS,
        "SELECT item, number FROM unnest(:label) WITH ORDINALITY AS i (wanted, item),"
        " LATERAL (SELECT number FROM runs WHERE label = wanted LIMIT 1) AS r;"},
    [OP_GET_RUN] = {READS_RUNS, RUNS_BY_NUMBER " LIMIT 1) AS r;"},
    [OP_LOCK_RUN] = {READS_RUNS, RUNS_BY_NUMBER " FOR UPDATE OF runs) AS r;"},
    [OP_ADD_RUN] = {SAVES_RUNS,
        "INSERT INTO runs (number, label, flow, version, release, key, status, parent, part, activation, at, ended_at,"
        " revision, record, body) SELECT number, label, flow, version, release, key, status, parent, part, activation,"
        " at, CASE WHEN flag <> 0 THEN ended_at END, 1, reader, body FROM unnest(:number, :label, :flow, :version,"
        " :release, :key, :status, :parent, :part, :activation, :at, :flag, :ended_at, :reader, :body) AS i (number,"
        " label, flow, version, release, key, status, parent, part, activation, at, flag, ended_at, reader, body);"},
    [OP_UPDATE_RUN] = {SAVES_RUNS,
        "UPDATE runs r SET revision = r.revision + 1, body = i.body, status = coalesce(nullif(i.status, 0), r.status),"
        " ended_at = CASE WHEN i.flag <> 0 THEN i.ended_at ELSE r.ended_at END,"
        " release = coalesce(nullif(i.release, 0), r.release),"
        " version = CASE WHEN i.release <> 0 THEN i.version ELSE r.version END"
        " FROM unnest(:number, :revision, :status, :flag, :ended_at, :release, :version, :body)"
        " AS i (number, revision, status, flag, ended_at, release, version, body)"
        " WHERE r.number = ANY (:number) AND r.number = i.number AND r.revision = i.revision;"},
    [OP_PUT_PART] = {SAVES_RUNS,
        "INSERT INTO parts (run, number, body) SELECT * FROM unnest(:run, :first, :body)"
        " ON CONFLICT (run, number) DO UPDATE SET body = excluded.body;"},
    [OP_ADD_HISTORY] = {SAVES_RUNS,
        "INSERT INTO history (run, last, first, at, body) SELECT * FROM unnest(:run, :last, :first, :now, :body);"},
    [OP_PUT_TIMER] = {SAVES_RUNS,
        "INSERT INTO timers (run, activation, part, task, due, is_job)"
        " SELECT * FROM unnest(:run, :activation, :part, :task, :due, :flag)"
        " ON CONFLICT (run, activation) DO UPDATE SET due = excluded.due, is_job = excluded.is_job;"},

    [OP_ADD_DEFINITION] = {.before = DRAW},
    [OP_JOIN_THROTTLE] = {.before = DRAW},
    [OP_FIRE_SIGNAL] = {.key = FIRES, .before =
        "SELECT nextval('numbers'), (SELECT pg_advisory_xact_lock(" HASH(":name || chr(10)") ")"
        " WHERE EXISTS (SELECT 1 FROM waits WHERE name = :name AND key = ''));"},
    [OP_OPEN_WAIT] = {.key = OPENS, .before = DRAW},
    [OP_LOOK_BACK] = {.key = OPENS, .before = DRAW},
    [OP_EXPIRE_WAIT] = {.key = CLOSES},
    [OP_DROP_WAIT] = {.key = CLOSES},
    [OP_SUSPEND_WAITS] = {.before = LOCK_NAMES("waits WHERE run = :run")},
    [OP_STRIP_RUN] = {.before = LOCK_NAMES("waits WHERE run = :number")},
    [OP_RETURN_SIGNAL] = {.before = LOCK_NAMES("signals WHERE number = :signal")},
    [OP_EXPIRE_SIGNALS] = {.before = LOCK_NAMES(
        "(SELECT name, status FROM signals WHERE due <= :now ORDER BY due LIMIT :amount) AS due WHERE status = 1")},
    [OP_LOCK_RECORD] = {.before = "SELECT pg_advisory_xact_lock(hashtextextended(:key, 1));"},
};

// clang-format on

struct op_list {
    struct op **items;
    size_t count;
};

static void lock_signal_keys(struct postgres_store *s, struct op *op) {
    struct op_list locks = {0};
    for (; op; op = op->next) {
        if (!ways[op->kind].key)
            continue;
        struct op *lock = *ARENA_PUSH(&s->scratch, locks.items, locks.count) =
            ARENA_NEW(&s->scratch, struct op);
        lock->in = (struct record){.run = op->in.run,
                                   .activation = op->in.activation,
                                   .flag = ++s->key_locks > KEY_LOCKS_MAX ||
                                           (ways[op->kind].key == OPENS && !op->in.key)};
        if (ways[op->kind].key != CLOSES) {
            lock->in.name = op->in.name;
            lock->in.key = op->in.key;
        }
    }
    if (locks.count > 0)
        pipeline_send_plain(s, lock_keys, true, locks.items, locks.count);
}

static void send_alone(struct postgres_store *s, struct op *op) {
    unsigned variant = script_variant(&s->switches[op->kind], &op->in);
    struct statement *statements = map_get_number(&s->variants[op->kind], variant);
    if (!statements) {
        struct buffer sql = {.arena = &s->scratch};
        script_expand(postgres_dialect(&s->scratch, scripts[op->kind].sql), &op->in, &sql);
        statements = statements_parse(s, buffer_text(&sql), scripts[op->kind].draws_number, false);
        map_put_number(&s->variants[op->kind], variant, statements);
    }
    struct op **one = ARENA_NEW(&s->scratch, struct op *);
    *one = op;
    if (ways[op->kind].before)
        pipeline_send_plain(s, ways[op->kind].before, false, one, 1);
    pipeline_send(s, statements, one, 1);
    /* A run that is started from now on has to come after this signal. */
    if (op->kind == OP_FIRE_SIGNAL)
        s->numbers_used = s->numbers.row_count;
}

/* Returns the first operation that it has not sent. */
static struct op *send_sets(struct postgres_store *s, struct op *op) {
    struct op_list sets[OP_KIND_COUNT] = {0};
    for (enum family family = ways[op->kind].family; op && ways[op->kind].family == family; op = op->next)
        *ARENA_PUSH(&s->scratch, sets[op->kind].items, sets[op->kind].count) = op;
    for (size_t kind = 0; kind < OP_KIND_COUNT; kind++)
        if (sets[kind].count > 0)
            pipeline_send_plain(s, ways[kind].for_set, true, sets[kind].items, sets[kind].count);
    return op;
}

void batch_execute(struct store *store, struct op *op, struct arena *arena) {
    struct postgres_store *s = (struct postgres_store *)store;
    lock_signal_keys(s, op);
    while (op) {
        if (ways[op->kind].family) {
            op = send_sets(s, op);
        } else {
            send_alone(s, op);
            op = op->next;
        }
    }
    pipeline_finish(s, arena);
}
