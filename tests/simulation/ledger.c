/* The ledger is a second connection to the store, so it sees only what is committed. Its own tables are
 * temporary ones beside the store's, and one query can join both.
 *
 * Nearly all the time of a seed would go into its queries. So it stays open from seed to seed, and a query is
 * asked only when its answer can have changed. */
#include "simulation.h"

#include "base/text.h"
#include "store/open.h"

struct topic {
    int64_t round; /* in which it last came up */
    bool is_named;
};

struct topics {
    struct topic **items;
    size_t count;
};

static struct {
    struct arena arena;
    sqlite3 *database;
    struct simulation *s;
    struct buffer empty_store;
    const char *emptying;  /* SQL */
    struct map statements; /* by their SQL */
    struct map topics;     /* by name */
    struct map concerns;   /* the topics of each query */
    sqlite3 *engine_database;
    int64_t round, crash_round;
} ledger = {.round = 1};

static struct topic *topic_named(const char *name) {
    struct topic *topic = map_get(&ledger.topics, name);
    if (!topic)
        map_put(&ledger.topics, arena_text(&ledger.arena, name),
                topic = ARENA_NEW(&ledger.arena, struct topic));
    return topic;
}

void ledger_note(const char *topic) {
    topic_named(topic)->round = ledger.round;
}

void ledger_end_step(void) {
    ledger.round++;
}

const char *ledger_unknown_topic(void) {
    for (size_t i = 0; i < ledger.topics.count; i++) {
        const struct topic *topic = ledger.topics.entries[i].value;
        if (topic->is_named && !topic->round)
            return ledger.topics.entries[i].text;
    }
    return NULL;
}

static struct topic *add_topic(struct topics *topics, const char *name) {
    struct topic *topic = topic_named(name);
    for (size_t i = 0; i < topics->count; i++)
        if (topics->items[i] == topic)
            return topic;
    return *ARENA_PUSH(&ledger.arena, topics->items, topics->count) = topic;
}

static int on_access(void *topics, int kind, const char *table, const char *name, const char *database,
                     const char *view) {
    (void)database, (void)view;
    if (topics && (kind == SQLITE_READ || kind == SQLITE_FUNCTION))
        add_topic(topics, kind == SQLITE_READ ? table : name);
    return SQLITE_OK;
}

static struct topics *find_topics(struct simulation *s, const struct query *query) {
    struct topics *topics = ARENA_NEW(&ledger.arena, struct topics);
    for (char *rest = arena_text(&ledger.arena, query->topics); rest;)
        add_topic(topics, strsep(&rest, " "))->is_named = true;
    sqlite3_set_authorizer(ledger.database, on_access, query->topics ? NULL : topics);
    ledger_statement(s, query->sql);
    sqlite3_set_authorizer(ledger.database, NULL, NULL);
    if (topics->count == 0)
        violation(s, "this would never be asked: %s", query->sql);
    return topics;
}

/* A crash can change any table. */
bool ledger_is_due(struct simulation *s, const struct query *query) {
    struct topics *topics = map_get_number(&ledger.concerns, (intptr_t)query);
    if (!topics)
        map_put_number(&ledger.concerns, (intptr_t)query, topics = find_topics(s, query));
    for (size_t i = 0; i < topics->count; i++)
        if (topics->items[i]->round == ledger.round)
            return true;
    return !query->topics && ledger.crash_round == ledger.round;
}

void ledger_forget_cache(void) {
    sqlite3_db_release_memory(ledger.database);
    ledger.crash_round = ledger.round;
}

void forget_engine_cache(void) {
    sqlite3_db_release_memory(ledger.engine_database);
}

const char *number_text(struct simulation *s, int64_t number) {
    struct buffer text = {.arena = &s->arena};
    buffer_add_integer(&text, number);
    return buffer_text(&text);
}

sqlite3_stmt *ledger_statement(struct simulation *s, const char *sql) {
    sqlite3_stmt *statement = map_get_number(&ledger.statements, (intptr_t)sql);
    if (statement)
        return statement;
    if (sqlite3_prepare_v2(ledger.database, sql, -1, &statement, NULL) != SQLITE_OK)
        violation(s, "%s: %s", sql, sqlite3_errmsg(ledger.database));
    map_put_number(&ledger.statements, (intptr_t)sql, statement);
    return statement;
}

const char *ledger_query(struct simulation *s, const char *sql, ...) {
    sqlite3_stmt *statement = ledger_statement(s, sql);
    struct buffer row = {.arena = &s->arena};
    va_list parameters;
    va_start(parameters, sql);
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++)
        sqlite3_bind_text(statement, i, va_arg(parameters, const char *), -1, SQLITE_STATIC);
    va_end(parameters);
    bool has_row = sqlite3_step(statement) == SQLITE_ROW;
    for (int i = 0; has_row && i < sqlite3_column_count(statement); i++) {
        const char *text = (const char *)sqlite3_column_text(statement, i);
        buffer_add_text(&row, i ? " " : "");
        buffer_add_text(&row, text ? text : "NULL");
    }
    if (sqlite3_reset(statement) != SQLITE_OK)
        violation(s, "%s: %s", sql, sqlite3_errmsg(ledger.database));
    return has_row ? buffer_text(&row) : NULL;
}

struct buffer ledger_image(struct simulation *s) {
    sqlite3_int64 length;
    char *pages = (char *)sqlite3_serialize(ledger.database, "main", &length, 0);
    if (!pages)
        violation(s, "the store cannot be read: %s", sqlite3_errmsg(ledger.database));
    arena_defer(&s->arena, sqlite3_free, pages);
    return (struct buffer){.data = pages, .length = (size_t)length};
}

static void on_change(void *owner, sqlite3 *database, int kind, const char *schema, const char *table,
                      sqlite3_int64 old_key, sqlite3_int64 new_key) {
    (void)owner, (void)database, (void)kind, (void)schema, (void)old_key, (void)new_key;
    ledger_note(table);
}

/* The engine would checkpoint too rarely for most seeds to see it. A long calm needs one all the same, or
 * its log would outgrow the disk. */
static int on_commit(void *owner, sqlite3 *database, const char *schema, int pages) {
    (void)owner;
    if (ledger.s && (ledger.s->is_calm ? pages > 4000 : pages > 20 && one_in(ledger.s, 40))) {
        ledger_note("checkpoint");
        sqlite3_wal_checkpoint(database, schema);
    }
    return SQLITE_OK;
}

/* The driver's own setting of checkpoints removes the hook, so it is put in with each change. */
static void on_engine_change(void *owner, sqlite3 *database, int kind, const char *schema, const char *table,
                             sqlite3_int64 old_key, sqlite3_int64 new_key) {
    sqlite3_wal_hook(database, on_commit, NULL);
    on_change(owner, database, kind, schema, table, old_key, new_key);
}

static int on_connection(sqlite3 *database, const char **problem, const void *routines) {
    (void)problem, (void)routines;
    sqlite3_preupdate_hook(database, on_engine_change, NULL);
    ledger.engine_database = database;
    return SQLITE_OK;
}

static void give_field(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count, (void)arguments;
    const size_t *offset = sqlite3_user_data(context);
    sqlite3_result_int64(context, *(int64_t *)((char *)ledger.s + *offset));
}

static void add_functions(void) {
    static struct {
        const char *name;
        size_t offset;
    } fields[] = {{"step", offsetof(struct simulation, step)},
                  {"overlap", offsetof(struct simulation, overlap)},
                  {"margin", offsetof(struct simulation, margin_ms)},
                  {"is_shared", offsetof(struct simulation, is_shared)},
                  {"now", offsetof(struct simulation, now_ms)},
                  {"latest", offsetof(struct simulation, latest_ms)},
                  {"may_go_back", offsetof(struct simulation, may_go_back)},
                  {"went_back", offsetof(struct simulation, went_back)},
                  {"retention", offsetof(struct simulation, retention_ms)}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        sqlite3_create_function(ledger.database, fields[i].name, 0, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                &fields[i].offset, give_field, NULL, NULL);
}

static void run_script(struct simulation *s, const char *sql) {
    if (sqlite3_exec(ledger.database, sql, NULL, NULL, NULL) != SQLITE_OK)
        violation(s, "the ledger: %s", sqlite3_errmsg(ledger.database));
}

void ledger_open(void) {
    struct simulation *s = &(struct simulation){0};
    struct error error;
    ledger.statements.arena = ledger.topics.arena = ledger.concerns.arena = &ledger.arena;
    struct store *made = store_open_sqlite(STORE_PATH, true, &error);
    if (!made)
        violation(s, "%s", error.message);
    made->methods->close(made);
    sqlite3_open(STORE_PATH, &ledger.database);
    add_functions();
    /* These are all that is random in a store. */
    run_script(s, "UPDATE store SET tag = 'r', link_key = 'k'; PRAGMA wal_checkpoint(TRUNCATE)");
    run_script(s, ledger_schema);
    ledger.empty_store = disk_get(&ledger.arena, STORE_PATH);
    ledger.emptying =
        arena_text(&ledger.arena, ledger_query(s, "SELECT group_concat('DELETE FROM ' || name, ';')"
                                                  " FROM temp.sqlite_schema WHERE type = 'table'"));
    sqlite3_preupdate_hook(ledger.database, on_change, NULL);
    disk_spare_readers();
    sqlite3_auto_extension((void (*)(void))on_connection);
    arena_free(&s->arena);
}

void ledger_begin(struct simulation *s) {
    ledger.s = s;
    s->is_shared = stage.member_count > 1;
    s->margin_ms = stage.has_manual_clock ? 0 : 1;
    s->places.arena = s->repeating.arena = s->shapes.arena = s->games.arena = &s->arena;
    disk_clear();
    disk_put(STORE_PATH, &ledger.empty_store);
    ledger_forget_cache();
    sqlite3_preupdate_hook(ledger.database, NULL, NULL);
    run_script(s, ledger.emptying);
    sqlite3_preupdate_hook(ledger.database, on_change, NULL);
}
