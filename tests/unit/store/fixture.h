/* Every suite but those of SQLite knows only `struct store`, so that it holds for each database. */
#pragma once

#include "store/store.h"
#include "support/testing.h"

extern struct store *store; /* the one opened last */

/* Opens an empty store, which lives as long as `scratch`, and begins a transaction that may write. */
void open_store(void);

void begin_writing(void);
void commit_store(void);
void reopen_store(void); /* without a commit; then begins a transaction */

/* Carries out one operation, given the fields of its record. */
#define DO(kind, ...) do_op(kind, (struct record){__VA_ARGS__})
struct op *do_op(enum op_kind kind, struct record in);
enum error_kind failure_of(struct op *batch); /* the batch must escape */

/* The named fields of each row, such as "1 a, 2 b" for "run task". NULL shows as "-". */
const char *shown(const struct op *op, const char *fields);
#define assert_rows(op, fields, expected) assert_string_equal(shown(op, fields), expected)

void add_run(int64_t number, const char *label, const char *flow, const char *key, int64_t status);
