/* The n-th write, truncation or sync fails while the frozen store of format 1 is upgraded. */
#include "rig.h"

#include "base/limits.h"
#include "store/formats/format.h"
#include "store/open.h"

#include <sqlite3.h>
#include <zlib.h>

#ifndef FROZEN_STORES
#define FROZEN_STORES "tests/formats"
#endif

static struct buffer thawed(void) {
    struct buffer file = {.arena = scratch};
    gzFile packed = gzopen(FROZEN_STORES "/1/sqlite.db.gz", "rb");
    assert_non_null(packed);
    file.length = gzfread(buffer_reserve(&file, MIB), 1, MIB, packed);
    assert_true(gzeof(packed));
    assert_int_equal(gzclose(packed), Z_OK);
    return file;
}

static int add_row(void *out, int count, char **values, char **names) {
    (void)names;
    for (int i = 0; i < count; i++)
        buffer_format(out, "%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
    return 0;
}

static const char *selected(sqlite3 *database, const char *sql) {
    struct buffer out = {.arena = scratch};
    assert_int_equal(sqlite3_exec(database, sql, add_row, &out, NULL), SQLITE_OK);
    return buffer_text(&out);
}

/* The format, the schema and every row. The files stay as they are. */
static const char *contents(void) {
    sqlite3 *database;
    assert_int_equal(sqlite3_open(STORE_PATH, &database), SQLITE_OK);
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    assert_string_equal(selected(database, "PRAGMA integrity_check"), "ok\n");
    const char *rows =
        selected(database, "SELECT 'SELECT * FROM ' || name || ';' FROM sqlite_schema WHERE type = 'table'");
    const char *all =
        selected(database, TEXT("PRAGMA user_version; SELECT sql FROM sqlite_schema; %s", rows));
    sqlite3_close(database);
    return all;
}

static void restore(const struct buffer *file) {
    disk_clear();
    disk_put(STORE_PATH, file);
}

static bool open_and_close(void) {
    struct error error;
    struct store *store = store_open_sqlite(STORE_PATH, false, &error);
    if (store)
        store->methods->close(store);
    else
        assert_int_equal(error.kind, ERROR_STORE);
    return store;
}

static void fail_each(struct disk_faults faults, enum crash crash) {
    struct buffer frozen = thawed();
    restore(&frozen);
    const char *before = contents();
    assert_true(open_and_close());
    const char *after = contents();
    assert_true(text_starts_with(before, "1\n"));
    assert_true(text_starts_with(after, TEXT("%d\n", newest_format->version)));
    int old_count = 0, new_count = 0;
    for (bool has_struck = true; has_struck;) {
        restore(&frozen);
        faults.countdown = rig_next_write(faults.countdown, 20);
        disk_faults = faults;
        bool was_opened = open_and_close();
        has_struck = disk_faults.failed_count > 0;
        disk_faults = (struct disk_faults){0};
        disk_crash(crash, (uint64_t)faults.countdown);
        const char *left = contents();
        bool is_old = !was_opened && text_equal(left, before);
        if (!is_old && !text_equal(left, after))
            fail_msg("after write %lld the store is neither", (long long)faults.countdown);
        ++*(is_old ? &old_count : &new_count);
        assert_true(open_and_close());
        assert_true(text_equal(contents(), after));
    }
    print_message("%d faults left the old format, and %d the new\n", old_count, new_count - 1);
    assert_true(old_count > 3 && new_count > 5);
}

TEST(once) {
    fail_each((struct disk_faults){.length = 1}, CRASH_OF_PROCESS);
}

TEST(as_the_disk_is_full) {
    fail_each((struct disk_faults){.length = INT64_MAX, .is_full = true}, CRASH_OF_PROCESS);
}

TEST(as_the_power_is_cut) {
    fail_each((struct disk_faults){.length = INT64_MAX}, CRASH_DROPS);
}

TEST(as_the_power_is_cut_and_writes_are_torn) {
    fail_each((struct disk_faults){.length = INT64_MAX}, CRASH_TEARS);
}

TEST(a_failed_upgrade_says_why_and_gives_its_space_back) {
    struct buffer frozen = thawed();
    struct error error;
    restore(&frozen);
    disk_faults = (struct disk_faults){6, 1, .is_full = true};
    assert_null(store_open_sqlite(STORE_PATH, false, &error));
    assert_contains(
        error.message,
        TEXT("the upgrade from format 1 to %d has failed: database or disk is full", newest_format->version));
    assert_int_equal(disk_get(scratch, STORE_PATH "-wal").length, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(once),
        UNIT(as_the_disk_is_full),
        UNIT(as_the_power_is_cut),
        UNIT(as_the_power_is_cut_and_writes_are_torn),
        UNIT(a_failed_upgrade_says_why_and_gives_its_space_back),
    };
    rig_install();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
