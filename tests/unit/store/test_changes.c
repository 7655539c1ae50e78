/* Every kind of change, in made-up formats that follow the newest. */
#include "store/formats/changes.h"
#include "store/postgres/inside.h"
#include "store/postgres/schema.h"
#include "store/sqlite/schema.h"
#include "support/testing.h"

#include <stdlib.h>
#include <unistd.h>

static const char *place; /* a path or an address */

static bool is_on_postgres(void) {
    return getenv("TEST_ON_POSTGRES");
}

static void choose_empty_place(void) {
    static int count;
    place = arena_format(scratch, "%s/store", scratch_folder());
    if (!is_on_postgres())
        return;
    const char *server = getenv("TEST_POSTGRES"),
               *name = arena_format(scratch, "changes%d_%d", (int)getpid(), count++);
    assert_non_null(server);
    PGconn *connection = connection_open(arena_format(scratch, "%s/postgres", server), 0);
    connection_run(connection, arena_format(scratch, "CREATE DATABASE %s", name));
    PQfinish(connection);
    place = arena_format(scratch, "%s/%s", server, name);
}

struct visit {
    const struct format *format;
    const char *question;
    int64_t answer;
    sqlite3 *file;
    PGconn *connection;
};

static void open_and_ask(void *context) {
    struct visit *visit = context;
    if (is_on_postgres()) {
        visit->connection = connection_open(place, 0);
        postgres_prepare_schema(visit->connection, scratch, STORE_MAY_CREATE, visit->format);
        visit->answer = connection_integer(visit->connection, visit->question);
    } else {
        assert_int_equal(sqlite3_open(place, &visit->file), SQLITE_OK);
        sqlite_prepare_schema(visit->file, scratch, true, visit->format);
        visit->answer = sqlite_integer(visit->file, visit->question);
    }
}

/* What a tarry whose newest format is this one finds: a number, or why it cannot. */
static const char *asked(const struct format *format, const char *question) {
    struct visit visit = {format, question};
    struct error error;
    bool is_answered = attempt(open_and_ask, &visit, &error);
    assert_int_equal(sqlite3_close(visit.file), SQLITE_OK);
    PQfinish(visit.connection);
    return is_answered ? arena_format(scratch, "%lld", (long long)visit.answer)
                       : arena_text(scratch, error.message);
}

static void make_store(void) {
    choose_empty_place();
    assert_string_equal(asked(newest_format, "SELECT count(*) FROM store"), "1");
}

static struct format *following(const struct format *before, const struct change *changes, size_t count) {
    struct format *format = ARENA_NEW(scratch, struct format);
    *format = (struct format){before->version + 1, before, changes, count};
    return format;
}

#define FOLLOWING(before, changes) following(before, changes, COUNT_OF(changes))
#define ADD_NOTES "INSERT INTO notes VALUES (1, 'it''s'), (2, NULL), (3, 'Köln')"

static const struct change adding[] = {
    {ADD_TABLE, "notes", COLUMNS({"number", INTEGER, KEY}, {"body", TEXT, OPTIONAL})},
    {ADD_INDEX, "notes", .index = {"notes_by_body", "body", .then = "number"}},
    {CONVERT, .sqlite = ADD_NOTES, .postgres = ADD_NOTES},
    {ADD_TABLE, "scraps", COLUMNS({"name", TEXT, KEY})},
    {ADD_INDEX, "scraps", .index = {"scraps_by_length", "(length(name))"}},
};

static void count_bytes(struct migration *m) {
    struct texts page;
    for (const char *last = "0";
         (page =
              m->query(m, m->arena,
                       "SELECT number, body FROM notes WHERE number > $1 ORDER BY number LIMIT 2", &last, 1))
             .row_count;) {
        for (const char **row = page.cells; row < page.cells + 2 * page.row_count; row += 2) {
            const char *arguments[] = {last = row[0],
                                       row[1] ? arena_format(m->arena, "%zu", strlen(row[1])) : NULL};
            m->query(m, m->arena, "UPDATE notes SET bytes = $2 WHERE number = $1", arguments, 2);
        }
    }
}

static const struct change altering[] = {
    {DROP_TABLE, "scraps"},
    {DROP_INDEX, .index = {"runs_by_status"}},
    {REBUILD_TABLE, "notes",
     COLUMNS({"number", INTEGER, KEY, .source = "number * 10"}, {"body", TEXT, OPTIONAL})},
    {ADD_INDEX, "notes", .index = {"notes_by_body", "body"}},
    {ADD_COLUMNS, "notes", COLUMNS({"bytes", INTEGER, OPTIONAL}, {"mood", TEXT, .fallback = "'calm'"})},
    {CONVERT, "count bytes", .code = count_bytes},
};

TEST(a_store_opens_again_after_tables_were_dropped_and_rebuilt) {
    const struct format *first = FOLLOWING(newest_format, adding), *second = FOLLOWING(first, altering);
    make_store();
    assert_string_equal(asked(first, "SELECT count(*) FROM scraps"), "0");
    assert_string_equal(asked(second, "SELECT sum(number * bytes) FROM notes WHERE mood = 'calm'"), "190");
    assert_string_equal(asked(second, "SELECT number FROM notes WHERE bytes IS NULL"), "20");
    assert_contains(asked(second, "SELECT count(*) FROM scraps"), "scraps");
    assert_contains(asked(first, "SELECT 1"), "use a newer tarry");
}

/* A number that depends on all its tables, columns and indexes. */
static const char *schema_of(const struct format *format) {
    return asked(format,
                 is_on_postgres()
                     ? "SELECT hashtext(string_agg(relname || '.' || attname, ' ' ORDER BY relname, attnum)) "
                       "FROM pg_class c"
                       " JOIN pg_attribute ON attrelid = c.oid WHERE relnamespace = 'tarry'::regnamespace"
                     : "SELECT sum(length(t.name || coalesce(c.name, t.sql, ''))) FROM sqlite_schema t"
                       " LEFT JOIN pragma_table_info(t.name) c");
}

TEST(a_new_store_has_the_shape_of_an_upgraded_one_and_is_spared_conversions) {
    const struct format *last = FOLLOWING(FOLLOWING(newest_format, adding), altering);
    make_store();
    const char *before = schema_of(newest_format), *upgraded = schema_of(last);
    assert_string_not_equal(before, upgraded);
    choose_empty_place();
    assert_string_equal(schema_of(last), upgraded);
    assert_string_equal(asked(last, "SELECT count(*) FROM notes WHERE mood = 'calm'"), "0");
}

static void stumble(struct migration *m) {
    m->query(m, m->arena, "INSERT INTO notes (number) VALUES (1)", NULL, 0);
}

TEST(code_that_fails_leaves_the_old_format_whole) {
    static const struct change failing[] = {{DROP_TABLE, "scraps"}, {CONVERT, "stumble", .code = stumble}};
    const struct format *first = FOLLOWING(newest_format, adding);
    make_store();
    assert_string_equal(asked(first, "SELECT count(*) FROM notes"), "3");
    assert_contains(asked(FOLLOWING(first, failing), "SELECT 1"),
                    arena_format(scratch, "the upgrade from format %d to %d has failed: ", first->version,
                                 first->version + 1));
    assert_string_equal(asked(first, "SELECT count(*) FROM scraps"), "0");
}

TEST(a_draft_is_refused_by_a_later_draft_and_by_the_release) {
    struct format *early = following(newest_format, adding, COUNT_OF(adding) - 2),
                  *late = FOLLOWING(newest_format, adding), *released = FOLLOWING(newest_format, adding);
    early->is_draft = late->is_draft = true;
    make_store();
    assert_string_equal(asked(early, "SELECT 1"), "1");
    const struct format *others[] = {late, released, FOLLOWING(released, altering)};
    EACH_ROW(others)
        assert_contains(asked(*row, "SELECT 1"), "another draft of format");
    assert_string_equal(asked(early, "SELECT count(*) FROM notes"), "3");
}

/* If this fails, put the change into a new format: stores that have this one would never get it. */
TEST(the_changes_of_a_released_format_stay_as_they_are) {
    struct format hashed = format_2;
    hashed.is_draft = true;
    choose_empty_place();
    assert_string_equal(asked(&hashed, "SELECT draft FROM store"), "524910511894462");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_store_opens_again_after_tables_were_dropped_and_rebuilt),
        UNIT(a_new_store_has_the_shape_of_an_upgraded_one_and_is_spared_conversions),
        UNIT(code_that_fails_leaves_the_old_format_whole),
        UNIT(a_draft_is_refused_by_a_later_draft_and_by_the_release),
        UNIT(the_changes_of_a_released_format_stay_as_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
