#include "engine/audit_csv.h"

#include "expr/csv_cell.h"

static const char *const columns[] = {"at",     "by",     "action",  "run", "flow",
                                      "target", "reason", "details", "id"};

static void end_cell(struct buffer *out, size_t column, char separator) {
    if (column + 1 < COUNT_OF(columns))
        buffer_add_char(out, separator);
    else
        buffer_add_text(out, "\r\n");
}

void audit_csv_add_heading(struct buffer *out, char separator) {
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        buffer_add_text(out, columns[i]);
        end_cell(out, i, separator);
    }
}

void audit_csv_add_row(struct buffer *out, const json_t *item, char separator) {
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const json_t *value = json_object_get(item, columns[i]);
        if (json_is_string(value) || json_object_size(value) > 0)
            csv_add_cell(out, value_as_text(out->arena, value), separator);
        end_cell(out, i, separator);
    }
}
