#include "fixture.h"

#include "store/open.h"
#include "store/ops/runs.h"

#include <libpq-fe.h>
#include <stdlib.h>
#include <unistd.h>

struct store *store;
static const char *path;

static const char *empty_database(void) {
    static bool is_created;
    const char *server = getenv("TEST_POSTGRES");
    if (!server)
        fail_msg("run this under scripts/with-postgres");
    const char *url = arena_format(scratch, "%s/suite%d", server, (int)getpid());
    PGconn *connection = PQconnectdb(is_created ? url : arena_format(scratch, "%s/postgres", server));
    PQclear(PQexec(connection, is_created ? "SET client_min_messages = error; DROP SCHEMA tarry CASCADE"
                                          : arena_format(scratch, "CREATE DATABASE suite%d", (int)getpid())));
    PQfinish(connection);
    is_created = true;
    return url;
}

/* The only place that knows which database it is. */
static void connect_store(bool is_new) {
    struct error error;
    if (is_new)
        path = getenv("TEST_ON_POSTGRES") ? empty_database()
                                          : arena_format(scratch, "%s/store", scratch_folder());
    store = getenv("TEST_ON_POSTGRES") ? store_open_postgres(path, is_new, &error)
                                       : store_open_sqlite(path, is_new, &error);
    if (!store)
        fail_msg("%s", error.message);
}

static void close_store(void *unused) {
    (void)unused;
    if (store)
        store->methods->close(store);
    store = NULL;
}

void open_store(void) {
    close_store(NULL);
    connect_store(true);
    arena_defer(scratch, close_store, NULL);
    begin_writing();
}

void reopen_store(void) {
    close_store(NULL);
    connect_store(false);
    begin_writing();
}

void begin_writing(void) {
    store->methods->begin(store, true);
}

void commit_store(void) {
    store->methods->commit(store);
}

static void execute(void *batch) {
    store->methods->execute(store, batch, scratch);
}

struct op *do_op(int64_t now_ms, const struct op *op) {
    struct op *copy = memcpy(arena_allocate(scratch, op->type->bytes), op, op->type->bytes);
    struct error error;
    copy->now_ms = now_ms;
    if (!attempt(execute, copy, &error))
        fail_msg("%s: %s", op->type->name, error.message);
    return copy;
}

struct error failure_of(struct op *batch) {
    struct error error;
    assert_false(attempt(execute, batch, &error));
    return error;
}

static void show_row(const struct op_shape *shape, const void *row, const char *fields, struct buffer *out) {
    struct slots slots = shape_slots(scratch, shape, 0);
    char *names = arena_text(scratch, fields);
    for (const char *name; (name = strsep(&names, " "));) {
        size_t i = 0;
        while (i < slots.count && !text_equal(slots.items[i].name, name))
            i++;
        assert_true(i < slots.count);
        const struct slot *slot = &slots.items[i];
        if (slot->kind == FIELD_TEXT)
            buffer_add_text(out, slot_text(slot, row) ? slot_text(slot, row) : "-");
        else
            buffer_add_integer(out, slot_integer(slot, row));
        buffer_add_text(out, names ? " " : "");
    }
}

const char *shown_of(const struct op *op, const char *fields) {
    const struct op_field *result = op->type->results()->fields;
    const char *colon = strchr(fields, ':');
    if (colon) {
        while (result->name && !text_starts_with(fields, arena_format(scratch, "%s:", result->name)))
            result++;
        fields = colon + 2;
    }
    assert_non_null(result->name);
    struct any_rows rows = {(void *)op, 1};
    const struct op_shape *shape = op->type->results();
    if (result->kind == FIELD_ONE || result->kind == FIELD_MANY) {
        memcpy(&rows, (const char *)op + result->offset,
               result->kind == FIELD_ONE ? sizeof rows.items : sizeof rows);
        shape = result->row();
    }
    struct buffer out = {.arena = scratch};
    for (size_t i = 0; rows.items && i < rows.count; i++) {
        buffer_add_text(&out, i > 0 ? ", " : "");
        show_row(shape, (const char *)rows.items + i * shape->bytes, fields, &out);
    }
    return buffer_text(&out);
}

static void set_argument(const struct slot *slot, struct op *op, bool is_set) {
    if (slot->kind == FIELD_TEXT)
        slot_set_text(slot, op, is_set ? "[\"1\"]" : NULL);
    else if (slot->kind == FIELD_BLOB)
        slot_set_blob(slot, op, (struct blob){"x", is_set});
    else
        slot_set_integer(slot, op, is_set);
}

void each_variant(void (*check)(struct op *op, void *context), void *context) {
    for (const struct op_type *const *each = op_types; each < op_types_end; each++) {
        const struct op_type *type = *each;
        struct slots arguments = shape_slots(scratch, type->arguments(), type->arguments_offset),
                     switches = script_switches(scratch, type, type->sql);
        for (uint64_t variant = 0; variant < (uint64_t)1 << switches.count; variant++) {
            struct op *op = arena_allocate(scratch, type->bytes);
            op->type = type;
            for (size_t i = 0; i < arguments.count; i++)
                set_argument(&arguments.items[i], op, true);
            for (size_t i = 0; i < switches.count; i++)
                set_argument(&switches.items[i], op, variant >> i & 1);
            check(op, context);
        }
    }
}

void add_run(int64_t number, const char *label, const char *flow, const char *key, int64_t status) {
    DO(add_run, .number = number, .label = label, .flow = flow, .key = key, .status = status, .version = 2,
       .release = 3, .started_ms = 100, .state = "{}");
}
