#include "engine/indexes.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/batch.h"
#include "engine/turn.h"
#include "store/ops/releases.h"

enum { MARKS_AT_ONCE = 1000 };

bool index_serves(enum run_index index, const struct filter *filter) {
    const bool serves[INDEX_COUNT] = {[INDEX_FOLDED_KEY] = filter->key_prefix,
                                      [INDEX_STEP] = filter->step.kind,
                                      [INDEX_VARIABLE] = filter->variable.kind,
                                      [INDEX_END] = filter->ended.is_set,
                                      [INDEX_START] = filter->started.is_set,
                                      [INDEX_KEY] = filter->key,
                                      [INDEX_PARENT] = filter->parent,
                                      [INDEX_VERSION] = filter->version,
                                      [INDEX_PLAIN] = filter->flows || filter->statuses};
    return serves[index];
}

static const json_t *flows_or_all(struct turn *turn, const json_t *flows) {
    if (flows)
        return flows;
    const struct flow_names_op *op = TURN_QUERY(turn, flow_names);
    json_t *all = value_new_list(turn->arena);
    for (size_t i = 0; i < op->flows.count; i++)
        value_append(all, value_from_text(turn->arena, op->flows.items[i].name));
    return all;
}

static void add_marks_in_use(struct turn *turn, json_t *found, struct mark pattern, size_t limit) {
    const char *low = mark_text(turn->arena, pattern), *high = text_after_prefix(turn->arena, low);
    for (size_t count = MARKS_AT_ONCE; count == MARKS_AT_ONCE && json_array_size(found) < limit;) {
        const struct list_marks_op *op =
            TURN_QUERY(turn, list_marks, .low = low, .high = high, .limit = MARKS_AT_ONCE);
        count = op->marks.count;
        for (size_t i = 0; i < count; i++)
            if (mark_fits(mark_read(turn->arena, op->marks.items[i].mark), pattern))
                value_append(found, value_from_text(turn->arena, op->marks.items[i].mark));
        low = count > 0 ? arena_format(turn->arena, "%s\1", op->marks.items[count - 1].mark) : low;
    }
}

json_t *marks_in_use(struct turn *turn, const json_t *flows, struct mark pattern, size_t limit) {
    json_t *found = value_new_list(turn->arena);
    if (!flows)
        add_marks_in_use(turn, found, pattern, limit);
    for (size_t i = 0; i < json_array_size(flows); i++) {
        pattern.flow = json_string_value(json_array_get(flows, i));
        add_marks_in_use(turn, found, pattern, limit);
    }
    return found;
}

/* Where only the flow is open, there is no need to look which marks there are. */
static const json_t *marks_to_walk(struct turn *turn, const json_t *flows, struct mark pattern) {
    if (!pattern.name || (pattern.kind == MARK_FAILURE && !pattern.detail))
        return marks_in_use(turn, flows, pattern, SIZE_MAX);
    json_t *marks = value_new_list(turn->arena);
    flows = flows_or_all(turn, flows);
    for (size_t i = 0; i < json_array_size(flows); i++) {
        pattern.flow = json_string_value(json_array_get(flows, i));
        value_append(marks, value_from_text(turn->arena, mark_text(turn->arena, pattern)));
    }
    return marks;
}

static const char *lanes_of(struct walk *walk) {
    const struct filter *filter = walk->filter;
    if (walk->lanes)
        return walk->lanes;
    const json_t *lanes = walk->index == INDEX_STEP ? marks_to_walk(walk->turn, filter->flows, filter->step)
                          : walk->index == INDEX_VARIABLE
                              ? marks_to_walk(walk->turn, filter->flows, filter->variable)
                          : walk->index == INDEX_PLAIN ? filter->flows
                                                       : flows_or_all(walk->turn, filter->flows);
    walk->lane_count = json_array_size(lanes);
    return walk->lanes = lanes ? value_to_json(walk->turn->arena, lanes) : NULL;
}

static const char *statuses_of(struct arena *arena, unsigned statuses) {
    struct buffer list = {.arena = arena};
    emit_list(&list, NULL);
    for (enum run_status status = RUN_RUNNING; status <= RUN_CANCELLED; status++)
        if (statuses >> status & 1)
            emit_integer(&list, NULL, status);
    emit_list_end(&list);
    return statuses ? buffer_text(&list) : NULL;
}

static struct number_range numbers_of(const struct walk *walk, int64_t limit) {
    bool ends_at_last = walk->is_descending && walk->last.number;
    return (struct number_range){walk->is_descending ? 0 : walk->last.number,
                                 ends_at_last ? walk->last.number : INT64_MAX, walk->is_descending, limit};
}

static struct time_range times_of(const struct walk *walk, struct window window, int64_t limit) {
    struct time_range range = {window.is_set ? window.from_ms : INT64_MIN,
                               window.is_set ? window.to_ms : INT64_MAX, numbers_of(walk, limit)};
    if (!walk->last.number)
        return range;
    /* A bound that is counted from now may have passed it. */
    if (walk->is_descending && walk->last.time_ms > range.to_ms)
        range.numbers.before = INT64_MAX;
    else if (!walk->is_descending && walk->last.time_ms < range.from_ms)
        range.numbers.after = 0;
    else
        *(walk->is_descending ? &range.to_ms : &range.from_ms) = walk->last.time_ms;
    return range;
}

#define ENTRIES(name, ...) entries_in(&TURN_QUERY_IN(walk->turn, arena, name, __VA_ARGS__)->entries)

static struct entries entries_in(const void *result) {
    struct entries entries;
    memcpy(&entries, result, sizeof entries);
    return entries;
}

static struct entries read_keys(struct walk *walk, struct arena *arena, int64_t limit) {
    const char *prefix = walk->filter->key_prefix;
    const char *low = walk->skips_whole_key ? arena_format(arena, "%s\1", prefix) : prefix;
    const char *high = walk->takes_whole_key ? prefix : text_after_prefix(arena, prefix);
    if (walk->last.number)
        *(walk->is_descending ? &high : &low) = walk->last.folded_key;
    return ENTRIES(runs_by_folded_key, .range = numbers_of(walk, limit), .low = low, .high = high);
}

static bool wants_only_failed(const struct filter *filter) {
    return filter->statuses == 1 << RUN_FAILED;
}

static struct entries read_entries(struct walk *walk, struct arena *arena, int64_t limit) {
    const struct filter *f = walk->filter;
    struct number_range numbers = numbers_of(walk, limit);
    switch (walk->index) {
    case INDEX_FOLDED_KEY:
        return read_keys(walk, arena, limit);
    case INDEX_STEP:
        return ENTRIES(runs_by_mark, .marks = lanes_of(walk),
                       .range = times_of(walk, (struct window){true, INT64_MIN, f->at_step_by_ms}, limit));
    case INDEX_VARIABLE: /* such a mark has the time of the run's start */
        return ENTRIES(runs_by_mark, .marks = lanes_of(walk), .range = times_of(walk, f->started, limit));
    case INDEX_END:
        return ENTRIES(runs_by_end, .range = times_of(walk, f->ended, limit));
    case INDEX_START:
        if (wants_only_failed(f))
            return ENTRIES(failed_runs_by_start, .flows = lanes_of(walk),
                           .range = times_of(walk, f->started, limit));
        return ENTRIES(runs_by_start, .range = times_of(walk, f->started, limit));
    case INDEX_KEY:
        return ENTRIES(runs_by_key, .range = numbers, .key = f->key);
    case INDEX_PARENT:
        return ENTRIES(runs_by_parent, .range = numbers, .parent = f->parent);
    case INDEX_VERSION:
        return ENTRIES(runs_by_version, .range = numbers, .flows = lanes_of(walk), .version = f->version);
    case INDEX_PLAIN:
    case INDEX_COUNT:
        break;
    }
    return ENTRIES(runs_by_number, .range = numbers, .flows = lanes_of(walk),
                   .statuses = statuses_of(arena, f->statuses),
                   .has_completed = f->statuses >> RUN_COMPLETED & 1);
}

struct entries walk_on(struct walk *walk, struct arena *arena, int64_t limit) {
    struct entries entries = read_entries(walk, arena, limit);
    if (entries.count > 0) {
        walk->last = entries.items[entries.count - 1];
        walk->last.folded_key = arena_text(walk->turn->arena, walk->last.folded_key);
    }
    return entries;
}

static bool covers(enum run_index index, enum run_index other, const struct filter *filter) {
    bool is_by_flow = index == INDEX_STEP || index == INDEX_VARIABLE || index == INDEX_VERSION;
    return index == other || (index == INDEX_VARIABLE && other == INDEX_START) ||
           (is_by_flow && other == INDEX_PLAIN && !filter->statuses) ||
           (index == INDEX_START && other == INDEX_PLAIN && wants_only_failed(filter)) ||
           (index == INDEX_STEP && other == INDEX_PLAIN && filter->step.kind == MARK_FAILURE &&
            filter->statuses >> RUN_FAILED & 1);
}

bool walk_is_exact(const struct walk *walk) {
    const struct filter *filter = walk->filter;
    for (enum run_index other = 0; other < INDEX_COUNT; other++)
        if (index_serves(other, filter) && !covers(walk->index, other, filter))
            return false;
    bool may_repeat = walk->index == INDEX_STEP && filter->step.kind == MARK_PLACE && !filter->step.name;
    return !filter->search && !(may_repeat && walk->lane_count > 1);
}

struct index_entry entry_of(enum run_index index, const struct suspect *suspect) {
    const struct run_outline *run = suspect->run;
    return (struct index_entry){run->number,
                                index == INDEX_STEP                               ? suspect->at_step_ms
                                : index == INDEX_END                              ? run->ended_ms
                                : index == INDEX_START || index == INDEX_VARIABLE ? run->started_ms
                                                                                  : 0,
                                index == INDEX_FOLDED_KEY ? suspect->folded_key : NULL};
}

int entries_compare(const void *a, const void *b) {
    const struct index_entry *first = a, *second = b;
    int by_key = first->folded_key && second->folded_key ? strcmp(first->folded_key, second->folded_key) : 0;
    if (by_key || first->time_ms != second->time_ms)
        return by_key ? by_key : first->time_ms < second->time_ms ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}
