/* The formats of a store, and the way from an older one to a newer, on either database. Functions escape on
 * failure. A NULL format is that of a database without a store. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

enum database { ON_BOTH, ON_SQLITE, ON_POSTGRES };

struct format {
    int version;
    const struct format *before;
    const struct change *changes;
    size_t change_count;
    bool is_draft; /* it has not been released, so its changes may still be edited */
};

extern const struct format *const newest_format;

/* The format of a store that has this version, among `known` and those before it. Messages call the store
 * `name`. */
const struct format *format_find(const struct format *known, int64_t version, const char *name);

/* The names of its tables, ended by NULL. */
const char **format_tables(struct arena *arena, const struct format *format, enum database database);

/* The query for the mark that format_check_draft wants. */
const char *format_draft_query(const struct format *format);

/* Refuses a store that has the format's version, but was made by other changes. */
void format_check_draft(struct arena *arena, const struct format *format, int64_t mark, const char *name);

struct texts {
    const char **cells; /* row after row; NULL for SQL's NULL */
    size_t row_count;
};

/* A transaction in which nobody else writes, and which has no time limit. */
struct migration {
    enum database database;
    void *connection;
    struct arena *arena;
    void (*run)(struct migration *migration, const char *sql); /* any number of statements */
    /* One statement, in which $1, $2 and so on stand for the arguments. The arena gets all its rows, so a
     * large table is read in pages, by its key. */
    struct texts (*query)(struct migration *migration, struct arena *arena, const char *sql,
                          const char *const *arguments, int argument_count);
    /* For migration_report. */
    const struct format *format;
    size_t change;
    int64_t told_ms;
};

/* For a change that goes through many rows, with how many it has done. */
void migration_report(struct migration *migration, size_t row_count);

/* Makes the changes. Noting the new version and committing are left to the caller. */
void format_migrate(struct migration *migration, const struct format *from, const struct format *to);

/* Escapes with the reason why that has failed. */
_Noreturn void format_escape(const struct format *from, const struct format *to, const struct error *reason);
