/* What the SQLite driver does for speed must make no difference, and the list of a run's tables must be
 * whole. */
#include "fixture.h"

#include "base/limits.h"
#include "store/open.h"
#include "store/ops/owned.h"
#include "store/ops/records.h"
#include "store/ops/signals.h"
#include "store/ops/work.h"
#include "store/sqlite/inside.h"

#include <stdlib.h>
#include <sys/stat.h>

static void close_it(void *opened) {
    ((struct store *)opened)->methods->close(opened);
}

static struct sqlite_store *opened(const char *path) {
    struct error error;
    struct store *made = store_open_sqlite(path, true, &error);
    assert_non_null(made);
    arena_defer(scratch, close_it, made);
    return (struct sqlite_store *)made;
}

static int add_row(void *out, int count, char **values, char **names) {
    (void)names;
    for (int i = 0; i < count; i++)
        buffer_format(out, "%s%c", values[i] ? values[i] : "-", i + 1 < count ? ' ' : '\n');
    return 0;
}

static const char *selected(struct sqlite_store *s, const char *sql) {
    struct buffer out = {.arena = scratch};
    assert_int_equal(sqlite3_exec(s->database, sql, add_row, &out, NULL), SQLITE_OK);
    return buffer_text(&out);
}

static struct op *kept(const struct op *op, int64_t number) {
    struct op *copy = memcpy(arena_allocate(scratch, op->type->bytes), op, op->type->bytes);
    copy->now_ms = copy->drawn = number;
    return copy;
}

static struct op *random_op(uint64_t *seed, int64_t number) {
    static const char *const keys[] = {NULL, "a", "a", "b", "b", "c"};
#define BELOW(limit) ((int64_t)seeded_below(seed, limit))
#define KEPT(name, ...) kept(&NEW_OP(name, __VA_ARGS__)->op, number)
    const char *name = BELOW(2) ? "x" : "y", *key = keys[BELOW(COUNT_OF(keys))];
    int64_t span_ms = 1 + BELOW(30), limit = 1 + BELOW(3), earlier = number - BELOW(10);
    const char *flow = BELOW(2) ? "f" : "g", *flows = BELOW(5) ? NULL : "[\"f*\"]";
    struct wait_row wait = {{number, 2, 3, "t"}, flow, name, key, BELOW(4) != 0, number + span_ms};
    switch (BELOW(8)) {
    case 0:
        return KEPT(look_back, .wait = wait, .since = span_ms % 2 * BELOW((size_t)number));
    case 1:
        return KEPT(open_wait, .wait = wait);
    case 2:
        return KEPT(offer_work,
                    .work = {wait.address, name, number, number + span_ms, BELOW(2), 0, limit, "1"});
    case 3:
        return KEPT(take_work, .queue = name, .lease_ms = span_ms, .limit = limit,
                    .room_bytes = 1 + BELOW(6));
    case 4:
        return KEPT(finish_work, .lease = {earlier, 2, BELOW(2)});
    case 5:
        return KEPT(drain_fanout, .signal = earlier, .wake_limit = limit);
    default:
        return KEPT(fire_signal, .name = name, .key = key, .likeness = 7, .payload = "1",
                    .flow_patterns = flows, .is_broadcast = BELOW(8) == 0, .expires_ms = number + span_ms,
                    .wake_limit = limit);
    }
}

static int by_run(const void *a, const void *b) {
    return (int)(((const struct leased_work *)a)->lease.run - ((const struct leased_work *)b)->lease.run);
}

/* Of the operations that have a shortcut. */
static const char *rows_of(struct op *op) {
    if (op->type == &take_work_type) {
        struct take_work_op *taken = take_work_from(op);
        if (taken->leased.count > 1)
            qsort(taken->leased.items, taken->leased.count, sizeof *taken->leased.items, by_run);
        return shown(taken, "run activation lease_count run_label task size_bytes input");
    }
    if (op->type == &fire_signal_type)
        return arena_format(scratch, "%s%s", shown_of(op, "taker: run activation part task"),
                            shown_of(op, "woken: number run"));
    return op->type == &look_back_type     ? shown_of(op, "number payload")
           : op->type == &finish_work_type ? shown_of(op, "run activation part task queue")
                                           : "";
}

TEST(a_shortcut_gives_and_leaves_what_its_script_does) {
    static const char everything[] =
        "SELECT * FROM signals; SELECT * FROM waits; SELECT * FROM fanouts; SELECT * FROM work";
    struct map with_rows = {.arena = scratch};
    for (uint64_t round = 1; round <= 30; round++) {
        struct sqlite_store *quick = opened(NULL), *plain = opened(NULL);
        uint64_t seed = round;
        for (int64_t number = 1; number <= 150; number++) {
            struct op *ours = random_op(&seed, number), *theirs = kept(ours, number);
            if (!sqlite_take_shortcut(quick, ours, scratch))
                sqlite_run_op(quick, ours, scratch);
            else if (*rows_of(ours))
                map_put(&with_rows, ours->type->name, ours);
            sqlite_run_op(plain, theirs, scratch);
            assert_string_equal(rows_of(ours), rows_of(theirs));
            if (ours->type == &fire_signal_type)
                assert_string_equal(shown_of(ours, "number fanout_count fanout_has_consumer"),
                                    shown_of(theirs, "number fanout_count fanout_has_consumer"));
        }
        assert_string_equal(selected(quick, everything), selected(plain, everything));
    }
    assert_int_equal(with_rows.count, 4);
}

/* In order, and one to a line. */
static const char *tables_with(struct sqlite_store *s, const char *column) {
    return selected(s, arena_format(scratch,
                                    "SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE "
                                    "t.type = 'table' AND c.name = '%s' ORDER BY 1",
                                    column));
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

TEST(every_table_with_a_run_is_listed_as_a_runs_own) {
    const char **names = NULL;
    size_t count = 0;
    for (const char *const *table = run_tables; *table; table++)
        *ARENA_PUSH(scratch, names, count) = *table;
    assert_non_null(names);
    qsort(names, count, sizeof *names, by_name);
    struct buffer listed = {.arena = scratch};
    for (size_t i = 0; i < count; i++)
        buffer_format(&listed, "%s\n", names[i]);
    assert_string_equal(buffer_text(&listed), tables_with(opened(NULL), "run"));
}

TEST(every_row_of_a_task_is_renamed_and_every_deadline_moved) {
    static const struct {
        const char *column;
        const struct op_type *type;
    } rows[] = {{"task", &rename_task_type}, {"deadline", &move_deadline_type}};
    EACH_ROW(rows) {
        char *names = arena_text(scratch, tables_with(opened(NULL), row->column));
        assert_true(*names);
        for (const char *name; *(name = strsep(&names, "\n"));)
            if (!text_equal(name, "signals"))
                assert_contains(row->type->sql,
                                arena_format(scratch, "UPDATE %s SET %s =", name, row->column));
    }
}

static void put_record(struct sqlite_store *s, const char *key, size_t bytes) {
    s->store.methods->begin(&s->store, true);
    s->store.methods->execute(&s->store, &NEW_OP(put_record, .key = key, .body = repeated("x", bytes))->op,
                              scratch);
}

/* A transaction that outgrows the cache writes to the WAL before it commits. */
TEST(what_was_rolled_back_is_never_written_over_another_connections_commit) {
    const char *path = arena_format(scratch, "%s/store", scratch_folder());
    struct sqlite_store *first = opened(path), *second = opened(path);
    put_record(first, "dropped", 9 * MIB);
    first->store.methods->rollback(&first->store);
    put_record(second, "kept", 3 * MIB);
    second->store.methods->commit(&second->store);
    assert_string_equal(
        selected(first, "SELECT key FROM records WHERE body NOT GLOB '*[^x]*'; PRAGMA integrity_check"),
        "kept\nok\n");
}

TEST(most_commits_leave_the_size_of_the_wal_alone) {
    const char *path = arena_format(scratch, "%s/store", scratch_folder());
    struct sqlite_store *s = opened(path);
    struct stat before = {0}, after;
    int growths = 0;
    for (int i = 0; i < 100; i++, before = after) {
        put_record(s, arena_format(scratch, "%d", i), 10);
        s->store.methods->commit(&s->store);
        assert_int_equal(stat(arena_format(scratch, "%s-wal", path), &after), 0);
        growths += after.st_size != before.st_size;
    }
    assert_in_range(growths, 2, 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_shortcut_gives_and_leaves_what_its_script_does),
        UNIT(every_table_with_a_run_is_listed_as_a_runs_own),
        UNIT(every_row_of_a_task_is_renamed_and_every_deadline_moved),
        UNIT(what_was_rolled_back_is_never_written_over_another_connections_commit),
        UNIT(most_commits_leave_the_size_of_the_wal_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
