#include "engine/filter.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/turn.h"

enum { NO_RUN = -1 };

static bool read_statuses(struct call *call, const char *text, unsigned *statuses) {
    static const struct param_spec spec = {"status", PARAM_CHOICE, .choices = run_status_choices};
    const char **names = text_split_list(&call->arena, text ? text : "");
    if (text && !*names)
        return call_refuse(call, 422, "status names no status");
    for (; *names; names++) {
        struct error error;
        json_t *name;
        if (!param_convert(&call->arena, &spec, value_from_text(&call->arena, *names), &name, &error))
            return call_refuse(call, 422, "%s", error.message);
        for (enum run_status status = RUN_RUNNING; name && status <= RUN_CANCELLED; status++)
            *statuses |= (unsigned)text_equal(json_string_value(name), run_status_name(status)) << status;
    }
    return true;
}

static struct window read_window(const struct call *call, size_t after, size_t before) {
    return (struct window){call->arguments[after] || call->arguments[before],
                           call->arguments[after] ? call_integer(call, after) : TIME_MIN_MS,
                           call->arguments[before] ? call_integer(call, before) - 1 : TIME_MAX_MS};
}

const json_t *flows_asked_for(struct turn *turn, const struct call *call, const char *flow) {
    if (!flow) {
        const char *reached = call_flows(turn, call);
        return reached ? value_try_parse(turn->arena, reached, strlen(reached)) : NULL;
    }
    json_t *flows = value_new_list(turn->arena);
    if (call_reaches(call, flow))
        value_append(flows, value_from_text(turn->arena, flow));
    return flows;
}

static void read_step(struct turn *turn, const struct call *call, size_t first, struct filter *filter) {
    const char *task = call_text(call, first + FILTER_TASK), *cause = call_text(call, first + FILTER_CAUSE);
    bool has_span = call->arguments[first + FILTER_WAITING_FOR],
         has_time = call->arguments[first + FILTER_WAITING_SINCE];
    filter->at_step_by_ms = has_time ? call_integer(call, first + FILTER_WAITING_SINCE) : TIME_MAX_MS;
    if (has_span)
        filter->at_step_by_ms =
            MIN_OF(filter->at_step_by_ms, turn->now_ms - call_integer(call, first + FILTER_WAITING_FOR));
    if (task || cause || has_span || has_time)
        filter->step = (struct mark){cause ? MARK_FAILURE : MARK_PLACE, NULL, task, cause};
}

static const char *folded(struct turn *turn, const char *text) {
    return text ? text_folded(turn->arena, text) : NULL;
}

bool filter_read(struct turn *turn, struct call *call, size_t first, struct filter *filter) {
    const char *variable = call_text(call, first + FILTER_VARIABLE),
               *value = call_text(call, first + FILTER_VALUE);
    const char *parent = call_text(call, first + FILTER_PARENT),
               *search = call_text(call, first + FILTER_SEARCH);
    if (!variable != !value)
        return call_refuse(call, 422, "variable and value go together");
    *filter = (struct filter){
        .flows = flows_asked_for(turn, call, call_text(call, first + FILTER_FLOW)),
        .key = call_text(call, first + FILTER_KEY),
        .key_prefix = folded(turn, call_text(call, first + FILTER_KEY_PREFIX)),
        .search = folded(turn, search),
        .searched_run = search ? id_find_run(turn, text_trim(turn->arena, search)) : 0,
        .variable = {variable ? MARK_VARIABLE : 0, NULL, variable, folded(turn, value)},
        .parent = parent ? id_find_run(turn, parent) : 0,
        .version = call_integer(call, first + FILTER_VERSION),
        .started = read_window(call, first + FILTER_STARTED_AFTER, first + FILTER_STARTED_BEFORE),
        .ended = read_window(call, first + FILTER_ENDED_AFTER, first + FILTER_ENDED_BEFORE)};
    if (parent && !filter->parent)
        filter->parent = NO_RUN;
    read_step(turn, call, first, filter);
    unsigned statuses = 0;
    if (!read_statuses(call, call_text(call, first + FILTER_STATUS), &statuses))
        return false;
    filter_set_statuses(filter, statuses);
    return true;
}

void filter_set_statuses(struct filter *filter, unsigned statuses) {
    filter->statuses = statuses;
    if (filter->step.kind && statuses == 1 << RUN_FAILED)
        filter->step.kind = MARK_FAILURE;
}

/* A run's flow, key, parent and start never change, and are left out. */
json_t *filter_to_json(struct arena *arena, const struct filter *filter) {
    json_t *stored = value_new_object(arena);
    value_put_integer(stored, "statuses", filter->statuses);
    value_put_integer(stored, "version", filter->version);
    value_put(stored, "is_at_step", json_boolean(filter->step.kind));
    value_put(stored, "has_failed", json_boolean(filter->step.kind == MARK_FAILURE));
    value_put_text(stored, "task", filter->step.name);
    value_put_text(stored, "cause", filter->step.detail);
    value_put_integer(stored, "at_step_by", filter->at_step_by_ms);
    value_put_text(stored, "variable", filter->variable.name);
    value_put_text(stored, "value", filter->variable.detail);
    return stored;
}

struct filter filter_from_json(const json_t *stored) {
    const char *variable = value_text_at(stored, "variable");
    enum mark_kind step_kind = value_flag_at(stored, "has_failed") ? MARK_FAILURE : MARK_PLACE;
    return (struct filter){
        .statuses = (unsigned)value_integer_at(stored, "statuses"),
        .version = value_integer_at(stored, "version"),
        .step = {value_flag_at(stored, "is_at_step") ? step_kind : 0, NULL, value_text_at(stored, "task"),
                 value_text_at(stored, "cause")},
        .at_step_by_ms = value_integer_at(stored, "at_step_by"),
        .variable = {variable ? MARK_VARIABLE : 0, NULL, variable, value_text_at(stored, "value")}};
}

static bool fits(const char *text, const char *wanted) {
    return !wanted || (text && text_equal(text, wanted));
}

bool mark_fits(struct mark mark, struct mark pattern) {
    return mark.kind == pattern.kind && fits(mark.name, pattern.name) && fits(mark.detail, pattern.detail);
}

struct map suspects_load(struct turn *turn, struct arena *arena, const struct filter *filter,
                         const struct index_entry *entries, size_t count) {
    struct map suspects = {.arena = arena};
    struct buffer numbers = {.arena = arena};
    if (count == 0)
        return suspects;
    emit_list(&numbers, NULL);
    for (size_t i = 0; i < count; i++)
        emit_integer(&numbers, NULL, entries[i].number);
    emit_list_end(&numbers);
    const struct outline_runs_op *op =
        TURN_QUERY_IN(turn, arena, outline_runs, .numbers = buffer_text(&numbers),
                      .has_marks = filter->step.kind || filter->variable.kind);
    for (const struct run_outline *run = op->runs.items; run < op->runs.items + op->runs.count; run++) {
        struct suspect *suspect = ARENA_NEW(arena, struct suspect);
        bool is_key_asked = run->key && (filter->search || filter->key_prefix);
        *suspect =
            (struct suspect){run, is_key_asked ? text_change_case(arena, run->key, false) : NULL, TIME_NEVER};
        map_put_number(&suspects, run->number, suspect);
    }
    for (size_t i = 0; i < op->marks.count; i++) {
        const struct mark_row *row = &op->marks.items[i];
        struct suspect *suspect = map_get_number(&suspects, row->run);
        if (!suspect || !row->mark)
            continue;
        struct mark mark = mark_read(arena, row->mark);
        suspect->has_variable |= mark_fits(mark, filter->variable);
        if (mark_fits(mark, filter->step))
            suspect->at_step_ms = MIN_OF(suspect->at_step_ms, row->since_ms);
    }
    return suspects;
}

static bool is_among(const char *flow, const json_t *flows) {
    for (size_t i = 0; i < json_array_size(flows); i++)
        if (fits(flow, json_string_value(json_array_get(flows, i))))
            return true;
    return !flows;
}

static bool is_within(int64_t time_ms, struct window window) {
    return !window.is_set || (time_ms >= window.from_ms && time_ms <= window.to_ms);
}

bool filter_admits(const struct filter *filter, const struct suspect *suspect) {
    const struct run_outline *run = suspect->run;
    const char *key = suspect->folded_key;
    bool is_known = run->status >= RUN_RUNNING && run->status <= RUN_CANCELLED;
    return (!filter->statuses || (is_known && filter->statuses >> run->status & 1)) &&
           is_among(run->flow, filter->flows) && fits(run->key, filter->key) &&
           (!filter->key_prefix || (key && text_starts_with(key, filter->key_prefix))) &&
           (!filter->search || run->number == filter->searched_run || (key && strstr(key, filter->search))) &&
           (!filter->step.kind || suspect->at_step_ms <= filter->at_step_by_ms) &&
           (!filter->variable.kind || suspect->has_variable) &&
           (!filter->parent || run->parent == filter->parent) &&
           (!filter->version || run->version == filter->version) &&
           is_within(run->started_ms, filter->started) &&
           (!filter->ended.is_set || run_status_is_final((enum run_status)run->status)) &&
           is_within(run->ended_ms, filter->ended);
}
