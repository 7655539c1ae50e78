/* Every suite but those of SQLite knows only `struct store`, so that it holds for each database. */
#pragma once

#include "store/script.h"
#include "store/store.h"
#include "support/testing.h"

extern struct store *store; /* the one opened last */

/* Opens an empty store, which lives as long as `scratch`, and begins a transaction that may write. */
void open_store(void);

void begin_writing(void);
void commit_store(void);
void reopen_store(void); /* without a commit; then begins a transaction */

/* Carries out one operation, given its arguments, and yields it with its results. DO is at the time 0. */
#define AT(now_ms, name, ...) name##_from(do_op(now_ms, &NEW_OP(name, __VA_ARGS__)->op))
#define DO(name, ...) AT(0, name, __VA_ARGS__)
struct op *do_op(int64_t now_ms, const struct op *op);
struct error failure_of(struct op *batch); /* the batch must escape */

/* The named fields of each row of a result, such as "1 a, 2 b" for "timers: run task". Without the name of a
 * result it is the operation's first, or its single values if that is one. NULL shows as "-". */
#define shown(done, fields) shown_of(&(done)->op, fields)
const char *shown_of(const struct op *op, const char *fields);
#define assert_rows(done, fields, expected) assert_string_equal(shown(done, fields), expected)

/* Calls `check` with an operation of each type, in each of its variants. Arguments are 1 or ["x"] unless they
 * must be unset. */
void each_variant(void (*check)(struct op *op, void *context), void *context);

/* The types of all operations. */
extern const struct op_type *const op_types[] __asm__("__start_store_ops");
extern const struct op_type *const op_types_end[] __asm__("__stop_store_ops");

void add_run(int64_t number, const char *label, const char *flow, const char *key, int64_t status);
