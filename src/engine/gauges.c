#include "engine/gauges.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/turn.h"

#include <assert.h>

/* Above any time or count, and far from overflowing. */
#define VALUE_MAX (INT64_C(1) << 50)

struct entry {
    struct gauge_row row;
    struct entry *next; /* with the same name and detail */
};

struct gauges {
    struct map names; /* each leads to a map by detail */
    struct entry **entries;
    size_t count;
};

static int64_t bounded(int64_t value) {
    return MAX_OF(MIN_OF(value, VALUE_MAX), -VALUE_MAX);
}

static void add(struct gauges *gauges, struct gauge_row row) {
    struct arena *arena = gauges->names.arena;
    struct map *details = map_get(&gauges->names, row.name);
    if (!details) {
        map_put(&gauges->names, row.name, details = ARENA_NEW(arena, struct map));
        details->arena = arena;
    }
    struct entry *first = map_get(details, row.detail), *entry = first;
    while (entry && (entry->row.kind != row.kind || entry->row.version != row.version))
        entry = entry->next;
    row.value = bounded(row.value);
    if (!entry) {
        entry = *ARENA_PUSH(arena, gauges->entries, gauges->count) = ARENA_NEW(arena, struct entry);
        *entry = (struct entry){row, first};
        map_put(details, row.detail, entry);
    } else if (row.kind == GAUGE_ASKED) {
        entry->row.value = MAX_OF(entry->row.value, row.value);
    } else {
        entry->row.value = bounded(entry->row.value + row.value);
    }
}

void gauge_add(struct turn *turn, struct gauge gauge, int64_t amount) {
    assert(turn->will_write);
    if (gauge.name) /* a damaged row may have none */
        add(TURN_ROOM(turn, gauges, .names.arena = turn->arena),
            (struct gauge_row){gauge.kind, gauge.name, gauge.version, gauge.detail ? gauge.detail : "",
                               amount});
}

const char *gauges_take_changes(struct turn *turn) {
    const struct gauges *gauges = turn->gauges;
    struct buffer out = {.arena = turn->arena};
    turn->gauges = NULL;
    for (size_t i = 0; gauges && i < gauges->count; i++) {
        const struct gauge_row *row = &gauges->entries[i]->row;
        if (row->value == 0)
            continue;
        if (out.length == 0)
            emit_list(&out, NULL);
        emit_list(&out, NULL);
        emit_integer(&out, NULL, row->kind);
        emit_text(&out, NULL, row->name);
        emit_integer(&out, NULL, row->version);
        emit_text(&out, NULL, row->detail);
        emit_integer(&out, NULL, row->value);
        emit_list_end(&out);
    }
    if (out.length == 0)
        return NULL;
    emit_list_end(&out);
    return buffer_text(&out);
}

/* What cannot be read is passed over. */
static struct gauges decode(struct turn *turn, const struct delta_row *deltas, size_t count) {
    struct gauges gauges = {.names.arena = turn->arena};
    for (const struct delta_row *delta = deltas; count > 0; delta++, count--) {
        const char *text = delta->gauges ? delta->gauges : "";
        json_t *all = *text ? value_parse_own(turn->arena, text, strlen(text), &(struct error){0}) : NULL,
               *each;
        size_t i;
        json_array_foreach(all, i, each) {
            struct gauge_row row = {
                json_integer_value(json_array_get(each, 0)), json_string_value(json_array_get(each, 1)),
                json_integer_value(json_array_get(each, 2)), json_string_value(json_array_get(each, 3)),
                json_integer_value(json_array_get(each, 4))};
            if (row.name && row.detail)
                add(&gauges, row);
        }
    }
    return gauges;
}

void gauges_fold(struct turn *turn, const struct delta_row *deltas, size_t count) {
    struct gauges gauges = decode(turn, deltas, count);
    bool has_asked = false;
    for (size_t i = 0; i < gauges.count; i++) {
        const struct gauge_row *row = &gauges.entries[i]->row;
        has_asked |= row->kind == GAUGE_ASKED;
        if (row->value != 0)
            TURN_QUEUE(turn, move_gauge, .gauge = *row, .keeps_most = row->kind == GAUGE_ASKED);
    }
    if (has_asked)
        TURN_QUEUE(turn, drop_low_gauges, .kind = GAUGE_ASKED, .below = turn->now_ms - ASKED_KEPT_MS);
}

static int by_key(const void *a, const void *b) {
    const struct gauge_row *first = a, *second = b;
    int order = strcmp(first->name, second->name);
    order = order ? order : (first->version > second->version) - (first->version < second->version);
    return order ? order : strcmp(first->detail, second->detail);
}

struct gauge_rows gauges_read(struct turn *turn, enum gauge_kind kind, const char *name) {
    const struct read_deltas_op *unfolded = TURN_QUERY(turn, read_deltas);
    const struct read_gauges_op *folded = TURN_QUERY(turn, read_gauges, .kind = kind, .name = name);
    struct gauges gauges = decode(turn, unfolded->deltas.items, unfolded->deltas.count);
    struct gauge_rows rows = {0};
    for (size_t i = 0; i < folded->gauges.count; i++)
        if (folded->gauges.items[i].name && folded->gauges.items[i].detail)
            add(&gauges, folded->gauges.items[i]);
    for (size_t i = 0; i < gauges.count; i++) {
        const struct gauge_row *row = &gauges.entries[i]->row;
        if (row->kind == kind && row->value > 0 && (!name || text_equal(name, row->name)))
            *ARENA_PUSH(turn->arena, rows.items, rows.count) = *row;
    }
    ROWS_SORT(rows, by_key);
    return rows;
}

int64_t gauges_count_runs(struct gauge_rows gauges, const struct call *call, enum run_status status) {
    int64_t count = 0;
    for (size_t i = 0; i < gauges.count; i++)
        if (text_equal(gauges.items[i].detail, run_status_name(status)) &&
            call_reaches(call, gauges.items[i].name))
            count = bounded(count + gauges.items[i].value);
    return count;
}
