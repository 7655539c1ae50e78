#include "store/formats/changes.h"

#include "base/timestamp.h"
#include "store/open.h"

#include <assert.h>
#include <sodium.h>
#include <string.h>

const struct format *const newest_format = &format_2;

const struct format *format_find(const struct format *known, int64_t version, const char *name) {
    if (version > known->version)
        escape(ERROR_INVALID, "%s has format %lld, and this tarry knows formats up to %d; use a newer tarry",
               name, (long long)version, known->version);
    while (known && known->version != version)
        known = known->before;
    return known;
}

const char **format_tables(struct arena *arena, const struct format *format, enum database database) {
    struct map tables = shape_of(arena, format, database).tables;
    const char **names = ARENA_ARRAY(arena, const char *, tables.count + 1);
    for (size_t i = 0, count = 0; i < tables.count; i++)
        if (tables.entries[i].value)
            names[count++] = tables.entries[i].text;
    return names;
}

/* 0 for a released format. That of a draft is a hash of its changes, so nobody has to remember to raise it,
 * and it is the same on both databases, so that a store can be copied. Of code it knows only the name. */
static int64_t draft_mark(struct arena *arena, const struct format *format) {
    if (!format->is_draft)
        return 0;
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    for (const struct change *c = format->changes; c < format->changes + format->change_count; c++) {
        for (enum database database = ON_SQLITE; database <= ON_POSTGRES; database++) {
            const char *text = change_sql(arena, c, database);
            text = text ? text : c->name;
            text = text && change_applies(c, database) ? text : "";
            crypto_hash_sha256_update(&state, (const unsigned char *)text, strlen(text) + 1);
        }
    }
    unsigned char hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_final(&state, hash);
    int64_t mark = 1;
    for (size_t i = 0; i < 6; i++)
        mark = mark << 8 | hash[i];
    return mark;
}

static bool has_draft_column(const struct format *format) {
    return format != &format_1;
}

const char *format_draft_query(const struct format *format) {
    return has_draft_column(format) ? "SELECT draft FROM store" : "SELECT 0";
}

void format_check_draft(struct arena *arena, const struct format *format, int64_t mark, const char *name) {
    if (mark != draft_mark(arena, format))
        escape(
            ERROR_INVALID,
            "%s was made by a tarry with another draft of format %d, and there is no upgrade from a draft; "
            "use that tarry, or begin with a new store or a backup of format %d",
            name, format->version, format->version - 1);
}

static void make_change(struct migration *migration, const struct change *change) {
    const char *sql = change_sql(migration->arena, change, migration->database);
    assert(sql || (change->kind == CONVERT && change->code));
    if (sql)
        migration->run(migration, sql);
    else
        change->code(migration);
}

static void make_each(struct migration *migration, const struct map *changes) {
    for (size_t i = 0; i < changes->count; i++)
        if (changes->entries[i].value)
            make_change(migration, changes->entries[i].value);
}

/* Each scenario makes a store, and going through all changes would take it several times as long. */
static void create(struct migration *migration, const struct format *format) {
    struct shape shape = shape_of(migration->arena, format, migration->database);
    make_each(migration, &shape.tables);
    make_each(migration, &shape.indexes);
    make_each(migration, &shape.seeds);
}

static struct {
    void (*tell)(void *owner, const char *progress);
    void *owner;
} watcher;

void store_watch_upgrades(void (*tell)(void *owner, const char *progress), void *owner) {
    watcher.tell = tell;
    watcher.owner = owner;
}

void migration_report(struct migration *migration, size_t row_count) {
    const struct format *format = migration->format;
    if (!watcher.tell || steady_clock_ms() - migration->told_ms < SECOND_MS)
        return;
    migration->told_ms = steady_clock_ms();
    const char *rows = row_count ? arena_format(migration->arena, ", %zu rows so far", row_count) : "";
    watcher.tell(watcher.owner, arena_format(migration->arena, "to format %d: step %zu of %zu (%s)%s",
                                             format->version, migration->change + 1, format->change_count,
                                             format->changes[migration->change].name, rows));
}

static void upgrade(struct migration *migration, const struct format *from, const struct format *to) {
    migration->told_ms = steady_clock_ms();
    for (const struct format *each = from; (migration->format = each = format_after(each, to));)
        for (migration->change = 0; migration->change < each->change_count; migration->change++) {
            migration_report(migration, 0);
            if (change_applies(&each->changes[migration->change], migration->database))
                make_change(migration, &each->changes[migration->change]);
        }
}

void format_migrate(struct migration *migration, const struct format *from, const struct format *to) {
    if (from)
        upgrade(migration, from, to);
    else
        create(migration, to);
    if (has_draft_column(to))
        migration->run(migration, arena_format(migration->arena, "UPDATE store SET draft = %lld",
                                               (long long)draft_mark(migration->arena, to)));
}

void format_escape(const struct format *from, const struct format *to, const struct error *reason) {
    if (!from)
        escape_with(reason);
    escape(reason->kind, "the upgrade from format %d to %d has failed: %s", from->version, to->version,
           reason->message);
}
