/* Prepares scripts, binds records to them, and reads their rows. */
#include "base/text.h"
#include "store/sqlite/inside.h"
#include "store/sqlite/schema.h"

#define ONLY_AFTER_ROWS "-- only after rows"

struct prepared_script {
    struct switches switches;
    struct map variants;
};

static void finalize(void *prepared) {
    sqlite3_finalize(prepared);
}

static const struct field *known_field(const char *name) {
    const struct field *field = name ? field_find(name, strlen(name)) : NULL;
    if (!field)
        escape(name ? ERROR_STORE : ERROR_MEMORY, "a record has no field %s", name ? name : "");
    return field;
}

static struct statement *describe(struct arena *arena, sqlite3_stmt *prepared) {
    arena_defer(arena, finalize, prepared);
    struct statement *statement = ARENA_NEW(arena, struct statement);
    statement->prepared = prepared;
    statement->parameter_count = sqlite3_bind_parameter_count(prepared);
    statement->column_count = sqlite3_column_count(prepared);
    statement->parameters = ARENA_ARRAY(arena, const struct field *, (size_t)statement->parameter_count);
    statement->columns = ARENA_ARRAY(arena, const struct field *, (size_t)statement->column_count);
    for (int i = 0; i < statement->parameter_count; i++)
        statement->parameters[i] = known_field(sqlite3_bind_parameter_name(prepared, i + 1) + 1);
    for (int i = 0; i < statement->column_count; i++)
        statement->columns[i] = known_field(sqlite3_column_name(prepared, i));
    return statement;
}

static struct statement *prepare(struct sqlite_store *s, const char *sql) {
    struct statement *first = NULL, **link = &first;
    while (*sql) {
        bool needs_rows = text_starts_with(sql, ONLY_AFTER_ROWS);
        sqlite3_stmt *prepared;
        if (sqlite3_prepare_v3(s->database, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, &sql) != SQLITE_OK)
            sqlite_escape(s->database);
        if (prepared) {
            *link = describe(&s->arena, prepared);
            (*link)->needs_rows = needs_rows;
            link = &(*link)->next;
        }
    }
    return first;
}

static void read_row(sqlite3 *database, const struct statement *statement, struct record *row,
                     struct arena *arena) {
    for (int i = 0; i < statement->column_count; i++) {
        const struct field *field = statement->columns[i];
        if (!field->is_text) {
            *field_integer(field, row) = sqlite3_column_int64(statement->prepared, i);
        } else if (sqlite3_column_type(statement->prepared, i) != SQLITE_NULL) {
            const char *text = (const char *)sqlite3_column_text(statement->prepared, i);
            if (!text)
                sqlite_escape(database);
            size_t length = (size_t)sqlite3_column_bytes(statement->prepared, i);
            *field_text(field, row) = utf8_valid_prefix(text, length) == length
                                          ? arena_copy(arena, text, length)
                                          : utf8_repair(arena, text, length);
        }
    }
}

static const struct statement *statements_for(struct sqlite_store *s, const char *text, struct record *in,
                                              struct arena *arena) {
    struct prepared_script *script = map_get_number(&s->scripts, (intptr_t)text);
    if (!script) {
        script = ARENA_NEW(&s->arena, struct prepared_script);
        *script = (struct prepared_script){script_switches(text), {.arena = &s->arena}};
        map_put_number(&s->scripts, (intptr_t)text, script);
    }
    unsigned variant = script_variant(&script->switches, in);
    struct statement *first = map_get_number(&script->variants, variant);
    if (!first) {
        struct buffer sql = {.arena = arena};
        script_expand(text, in, &sql);
        first = prepare(s, buffer_text(&sql));
        map_put_number(&script->variants, variant, first);
    }
    return first;
}

static const struct statement *bind_record(struct sqlite_store *s, const struct statement *statement,
                                           struct record *in) {
    for (int i = 0; i < statement->parameter_count; i++) {
        const struct field *field = statement->parameters[i];
        if ((field->is_text
                 ? sqlite3_bind_text(statement->prepared, i + 1, *field_text(field, in), -1, SQLITE_STATIC)
                 : sqlite3_bind_int64(statement->prepared, i + 1, *field_integer(field, in))) != SQLITE_OK)
            sqlite_escape(s->database);
    }
    return statement;
}

const struct statement *sqlite_begin_rows(struct sqlite_store *s, const char *script, struct record *in,
                                          struct arena *arena) {
    return bind_record(s, statements_for(s, script, in, arena), in);
}

bool sqlite_add_row(struct sqlite_store *s, const struct statement *statement, struct op *out,
                    struct arena *arena) {
    int outcome = sqlite3_step(statement->prepared);
    if (outcome == SQLITE_ROW)
        read_row(s->database, statement, ARENA_PUSH(arena, out->rows, out->row_count), arena);
    else if (outcome != SQLITE_DONE)
        sqlite_escape(s->database);
    return outcome == SQLITE_ROW;
}

void sqlite_end_rows(struct sqlite_store *s, const struct statement *statement) {
    if (sqlite3_reset(statement->prepared) != SQLITE_OK)
        sqlite_escape(s->database);
}

void sqlite_run_script(struct sqlite_store *s, const char *script, struct record *in, struct op *out,
                       struct arena *arena) {
    size_t rows_before = out->row_count;
    for (const struct statement *each = statements_for(s, script, in, arena); each; each = each->next) {
        if (each->needs_rows && out->row_count == rows_before)
            break;
        rows_before = out->row_count;
        bind_record(s, each, in);
        while (sqlite_add_row(s, each, out, arena))
            continue;
        sqlite_end_rows(s, each);
    }
}
