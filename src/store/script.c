#include "store/script.h"

#include <assert.h>

static const struct field fields[] = {
#define X(field) {#field, offsetof(struct record, field), false},
    RECORD_INTEGERS(X)
#undef X
#define X(field) {#field, offsetof(struct record, field), true},
        RECORD_TEXTS(X)
#undef X
};

const struct field *field_find(const char *name, size_t length) {
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (strlen(fields[i].name) == length && memcmp(fields[i].name, name, length) == 0)
            return &fields[i];
    return NULL;
}

static bool is_set(const struct field *field, struct record *record) {
    return field->is_text ? *field_text(field, record) != NULL : *field_integer(field, record) != 0;
}

static const struct field *switch_at(const char *bracket) {
    const char *name = bracket + 1 + (bracket[1] == '!');
    const struct field *field = field_find(name, strcspn(name, ":"));
    assert(field);
    return field;
}

struct switches script_switches(const char *sql) {
    struct switches switches = {0};
    for (const char *bracket = strchr(sql, '['); bracket; bracket = strchr(bracket + 1, '[')) {
        size_t i = 0;
        while (i < switches.count && switches.fields[i] != switch_at(bracket))
            i++;
        assert(i < SWITCHES_MAX);
        if (i == switches.count)
            switches.fields[switches.count++] = switch_at(bracket);
    }
    return switches;
}

unsigned script_variant(const struct switches *switches, struct record *record) {
    unsigned variant = 0;
    for (size_t i = 0; i < switches->count; i++)
        variant |= (unsigned)is_set(switches->fields[i], record) << i;
    return variant;
}

void script_expand(const char *sql, struct record *record, struct buffer *out) {
    int skipped_depth = 0;
    for (; *sql; sql++) {
        if (*sql == '[') {
            if (skipped_depth > 0 || is_set(switch_at(sql), record) == (sql[1] == '!'))
                skipped_depth++;
            sql += strcspn(sql, ":");
        } else if (*sql == ']') {
            skipped_depth -= skipped_depth > 0;
        } else if (skipped_depth == 0) {
            buffer_add_char(out, *sql);
        }
    }
}
