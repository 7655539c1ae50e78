#include "expr/calls.h"

#include "expr/csv_cell.h"
#include "expr/csv_rows.h"

static const struct option_spec OPTIONS[] = {
    {"separator", OPTION_TEXT}, {"columns", OPTION_TEXTS}, {"bom", OPTION_FLAG}, {0}};

struct sheet {
    struct invocation *call;
    struct buffer out, cell;
    char separator;
};

static bool add_cell(struct sheet *s, size_t column, const json_t *value) {
    s->cell.length = 0;
    if (value)
        value_add_text(&s->cell, value);
    buffer_add(&s->out, &s->separator, column > 0);
    csv_add_cell(&s->out, buffer_text(&s->cell), s->separator);
    return text_fits(s->call, s->out.length);
}

/* A list is written as it is, and an object in the order of `columns`. */
static bool add_row(struct sheet *s, const json_t *row, const json_t *columns) {
    for (size_t i = 0; i < json_array_size(json_is_array(row) ? row : columns); i++) {
        const char *name = json_is_array(row) ? NULL : json_string_value(json_array_get(columns, i));
        if (!evaluation_spend(s->call->evaluation, name ? strlen(name) : 0) ||
            !add_cell(s, i, name ? json_object_get(row, name) : json_array_get(row, i)))
            return false;
    }
    buffer_add_text(&s->out, "\r\n");
    return true;
}

/* The names of all fields, in the order in which they first appear. */
static json_t *all_columns(struct invocation *call, const json_t *rows) {
    struct arena *arena = call->evaluation->arena;
    json_t *columns = value_new_list(arena), *seen = value_new_object(arena), *row, *member;
    const char *name;
    size_t index;
    json_array_foreach(rows, index, row) {
        json_object_foreach(row, name, member) {
            if (json_object_get(seen, name))
                continue;
            if (json_array_size(columns) == CSV_CELLS_MAX)
                return call_fail(call, ERROR_LIMIT, "row %zu is over the limit of %d columns", index + 1,
                                 CSV_CELLS_MAX);
            value_put(seen, name, json_true());
            value_append(columns, value_from_text(arena, name));
        }
    }
    return columns;
}

json_t *function_to_csv(struct invocation *call) {
    struct evaluation *e = call->evaluation;
    struct sheet s = {call, {.arena = e->arena}, {.arena = e->arena}, ','};
    json_t *rows = list_argument(call, 0), *options = rows ? options_argument(call, 1, OPTIONS) : NULL, *row;
    size_t index;
    if (!options)
        return NULL;
    if (!csv_separator_option(options, &s.separator, &e->error))
        return call_fail(call, ERROR_INVALID, "%s", e->error.message);
    json_t *columns = json_object_get(options, "columns");
    if (!columns && !(columns = all_columns(call, rows)))
        return NULL;
    buffer_add_text(&s.out, value_flag_at(options, "bom") ? CSV_BOM : "");
    if (json_array_size(columns) > 0 && !add_row(&s, columns, NULL))
        return NULL;
    json_array_foreach(rows, index, row) {
        if (!json_is_object(row) && !json_is_array(row))
            return call_fail(call, ERROR_INVALID, "row %zu is %s, not an object or a list", index + 1,
                             value_describe(e->arena, row));
        if (!add_row(&s, row, columns))
            return NULL;
    }
    return text_result(call, buffer_text(&s.out));
}
