/* A batch of operations on PostgreSQL: the locks that keep engines apart, and the operations that go as sets.
 *
 * Firing a signal, and opening or closing a wait, lock the name shared and the name with the key alone, so
 * signals with different keys do not wait for each other. A wait without a key matches them all, so whoever
 * opens one, or finds one open, locks the whole name. A batch takes its locks first, in one order. Where
 * engines still block each other, a lock times out and that turn is tried again. */
#include "store/postgres/inside.h"

// clang-format off

/* The server's table of locks is small. Names share 512 locks, and past this many keys a transaction locks
 * whole names. Past this many records it asks for solitude, in which it needs no locks. */
enum { KEY_LOCKS_MAX = 600, RECORD_LOCKS_MAX = 600 };

#define HASH(text) "hashtextextended(" text ", 0)"
#define NAME_LOCK HASH("name") " & 511"
#define LOCK_NAMES(rows) \
    "SELECT pg_advisory_xact_lock(id) FROM (SELECT DISTINCT " NAME_LOCK " AS id FROM " rows " ORDER BY id) AS names;"
#define KEYLESS_WAIT(name) "(SELECT 1 FROM waits WHERE name = " name " AND key = '' AND mode < 2 LIMIT 1)"

/* `flag`: the whole name. An item without a name stands for the wait of its task. */
static const char lock_keys[] =
    "WITH wanted AS (SELECT coalesce(i.name, w.name) AS name, coalesce(i.key, w.key, '') AS key, i.flag"
    " FROM unnest(:name, :key, :flag, :run, :activation) AS i (name, key, flag, run, activation)"
    " LEFT JOIN waits w ON i.name IS NULL AND w.run = i.run AND w.activation = i.activation)"
    " SELECT CASE WHEN is_alone THEN pg_advisory_xact_lock(id) ELSE pg_advisory_xact_lock_shared(id) END AS locked"
    " FROM (SELECT id, bool_or(is_alone) AS is_alone FROM"
    "  (SELECT 1 AS rank, " NAME_LOCK " AS id, max(flag) = 1 OR " KEYLESS_WAIT("wanted.name") " IS NOT NULL AS is_alone"
    "   FROM wanted GROUP BY name UNION ALL"
    "   SELECT 2, " HASH("name || chr(10) || key") ", true FROM wanted WHERE flag = 0) AS each"
    "  WHERE id IS NOT NULL GROUP BY rank, id ORDER BY rank, id) AS sorted;";

#define RUNS_BY_NUMBER \
    "SELECT item, r.* FROM (SELECT * FROM unnest(:number) WITH ORDINALITY AS i (wanted, item) ORDER BY wanted) AS i," \
    " LATERAL (SELECT " RUN_COLUMNS ", body FROM runs WHERE number = wanted"

enum family { ALONE, READS_RUNS, SAVES_RUNS };

/* Neighbouring operations of one family do not affect each other, so those of each kind go as one statement.
 * A statement may write a row only once: of several for one row, the last counts. */
static const struct way {
    enum family family;
    const char *for_set;
    const char *lock;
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
        "INSERT INTO parts (run, number, body) SELECT DISTINCT ON (run, number) run, number, body"
        " FROM unnest(:run, :first, :body) WITH ORDINALITY AS i (run, number, body, item) ORDER BY run, number, item DESC"
        " ON CONFLICT (run, number) DO UPDATE SET body = excluded.body;"},
    [OP_ADD_HISTORY] = {SAVES_RUNS,
        "INSERT INTO history (run, last, first, at, body) SELECT * FROM unnest(:run, :last, :first, :now, :body);"},
    [OP_PUT_TIMER] = {SAVES_RUNS,
        "INSERT INTO timers (run, activation, part, task, due, is_job)"
        " SELECT DISTINCT ON (run, activation) run, activation, part, task, due, flag"
        " FROM unnest(:run, :activation, :part, :task, :due, :flag) WITH ORDINALITY"
        " AS i (run, activation, part, task, due, flag, item) ORDER BY run, activation, item DESC"
        " ON CONFLICT (run, activation) DO UPDATE SET due = excluded.due, is_job = excluded.is_job;"},

    /* For a wait without a key that was opened while the batch waited for its locks. */
    [OP_FIRE_SIGNAL] = {.key = FIRES, .lock =
        "SELECT pg_advisory_xact_lock(" HASH(":name || chr(10)") ") FROM " KEYLESS_WAIT(":name") " AS keyless;"},
    [OP_OPEN_WAIT] = {.key = OPENS},
    [OP_LOOK_BACK] = {.key = OPENS},
    [OP_EXPIRE_WAIT] = {.key = CLOSES},
    [OP_DROP_WAIT] = {.key = CLOSES},
    [OP_MOVE_DEADLINE] = {.key = CLOSES},
    [OP_SUSPEND_WAITS] = {.lock = LOCK_NAMES("waits WHERE run = :run")},
    [OP_STRIP_RUN] = {.lock = LOCK_NAMES("waits WHERE run = :number")},
    [OP_RETURN_SIGNAL] = {.lock = LOCK_NAMES("signals WHERE number = :signal")},
    [OP_EXPIRE_SIGNALS] = {.lock = LOCK_NAMES(
        "(SELECT name, status FROM signals WHERE due <= :now AND number NOT IN (SELECT signal FROM fanouts)"
        " ORDER BY due LIMIT :amount) AS due WHERE status = 1")},
    [OP_LOCK_RECORD] = {.lock = "SELECT pg_advisory_xact_lock(hashtextextended(:key, 1));"},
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
        statements = statements_parse(s, postgres_for_encoding(s->connection, &s->scratch, buffer_text(&sql)),
                                      scripts[op->kind].draws_number, false);
        map_put_number(&s->variants[op->kind], variant, statements);
    }
    struct op **one = ARENA_NEW(&s->scratch, struct op *);
    *one = op;
    if (ways[op->kind].lock && !s->store.wants_solitude)
        pipeline_send_plain(s, ways[op->kind].lock, false, one, 1);
    /* Under the locks, so that the numbers of rivals are in the order of their commits. */
    if (scripts[op->kind].draws_number)
        pipeline_send_plain(s, "SELECT nextval('numbers');", false, one, 1);
    pipeline_send(s, statements, one, 1);
}

static void count_record_locks(struct postgres_store *s, const struct op *op) {
    for (; op; op = op->next)
        if (op->kind == OP_LOCK_RECORD && ++s->record_locks > RECORD_LOCKS_MAX)
            escape(ERROR_CONFLICT, "there are too many records to lock");
}

/* A run that is started from now on has to come after the signals that this transaction has seen. */
static void skip_earlier_numbers(struct postgres_store *s, const struct op *op) {
    for (; op; op = op->next)
        while (op->row_count > 0 && s->numbers_used < s->numbers.row_count &&
               s->numbers.rows[s->numbers_used].number < op->rows[0].signal)
            s->numbers_used++;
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

void batch_execute(struct store *store, struct op *first, struct arena *arena) {
    struct postgres_store *s = (struct postgres_store *)store;
    if (!store->wants_solitude) {
        count_record_locks(s, first);
        lock_signal_keys(s, first);
    }
    for (struct op *op = first; op;) {
        if (ways[op->kind].family) {
            op = send_sets(s, op);
        } else {
            send_alone(s, op);
            op = op->next;
        }
    }
    pipeline_finish(s, arena);
    skip_earlier_numbers(s, first);
}
