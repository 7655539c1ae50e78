/* Statistics of a flow's steps, and of runs over time. */
#include "engine/operations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/agenda.h"
#include "engine/callers.h"
#include "engine/foreign.h"
#include "engine/gauges.h"
#include "engine/operations/page.h"
#include "engine/releases.h"
#include "engine/stats_sheets.h"
#include "engine/turn.h"

enum { SINCE = PAGE_PARAM_COUNT, UNTIL, LAST, FLOW, VERSION };

// clang-format off
#define SPAN_PARAMS \
    PAGE_PARAMS_UP_TO("100000", 100000), /* a page takes no less work than the whole */ \
    [SINCE] = {"since", PARAM_TIME, "Only what has happened from this time on."}, \
    [UNTIL] = {"until", PARAM_TIME, "Only what has happened before this time."}, \
    [LAST] = {"last", PARAM_DURATION, "In place of since: the length of the span.", .is_positive = true}
// clang-format on

/* `usual_ms` is its length if the call gives no beginning, or 0 for all time. False if it has refused. */
static bool read_span(struct turn *turn, struct call *call, int64_t usual_ms, struct time_span *span) {
    int64_t length_ms = call->arguments[LAST] ? call_integer(call, LAST) : usual_ms;
    span->until_ms = call->arguments[UNTIL] ? call_integer(call, UNTIL) : TIME_NEVER;
    span->since_ms = call->arguments[SINCE] ? call_integer(call, SINCE)
                     : length_ms
                         ? time_clamp((call->arguments[UNTIL] ? span->until_ms : turn->now_ms) - length_ms)
                         : TIME_MIN_MS;
    if (call->arguments[SINCE] && call->arguments[LAST])
        return call_refuse(call, 422, "give either since or last");
    return span->since_ms < span->until_ms || call_refuse(call, 422, "since must be before until");
}

static void emit_span(struct time_span span, struct buffer *out) {
    emit_time(out, "since", span.since_ms <= TIME_MIN_MS ? TIME_NEVER : span.since_ms);
    emit_time(out, "until", span.until_ms > TIME_MAX_MS ? TIME_NEVER : span.until_ms);
}

static void emit_percentile(const struct figures *figures, const char *key, int64_t percent,
                            struct buffer *out) {
    if (figures->bin_count > 0)
        emit_integer(out, key, figures_percentile_ms(figures, percent));
    else
        emit_value(out, key, NULL);
}

static void emit_figures(const struct figures *figures, const char *finished, struct buffer *out) {
    emit_integer(out, "started", figures->counts[FIGURE_STARTED]);
    emit_integer(out, finished, figures->counts[FIGURE_FINISHED]);
    emit_integer(out, "failed", figures->counts[FIGURE_FAILED]);
    emit_integer(out, "cancelled", figures->counts[FIGURE_CANCELLED]);
    emit_percentile(figures, "median_ms", 50, out);
    emit_percentile(figures, "p95_ms", 95, out);
}

/* From a step's id to an int64_t. */
static struct map read_by_step(struct turn *turn, enum gauge_kind kind, struct sheet_key key) {
    struct gauge_rows gauges = gauges_read(turn, kind, key.flow);
    struct map counts = {.arena = turn->arena};
    for (const struct gauge_row *row = gauges.items; gauges.count > 0; row++, gauges.count--) {
        if (key.version && row->version != key.version)
            continue;
        int64_t *count = map_get(&counts, row->detail);
        if (!count)
            map_put(&counts, row->detail, count = ARENA_NEW(turn->arena, int64_t));
        *count += row->value;
    }
    return counts;
}

static int64_t count_at(const struct map *counts, const char *id) {
    const int64_t *count = map_get(counts, id);
    return count ? *count : 0;
}

/* The steps of the newest version come first, in its order. Others are listed only if they have figures. */
static void emit_steps(struct turn *turn, const struct flow *newest, struct sheet *sum, struct page *page) {
    struct buffer *out = page->out;
    struct map present = read_by_step(turn, GAUGE_AT_STEP, sum->key),
               failed = read_by_step(turn, GAUGE_FAILED_AT_STEP, sum->key), ids = {.arena = turn->arena};
    for (size_t i = 0; newest && i < newest->step_count; i++) {
        const struct step *step = newest->steps[i];
        if (map_get(&sum->figures, step->id) ||
            (step->type && (!sum->key.version || sum->key.version == newest->version)))
            map_put(&ids, step->id, turn);
    }
    for (size_t i = 0; i < sum->figures.count; i++)
        if (!text_equal(sum->figures.entries[i].text, RUNS_ON_SHEET))
            map_put(&ids, sum->figures.entries[i].text, turn);
    for (size_t i = 0; i < present.count; i++)
        map_put(&ids, present.entries[i].text, turn);
    for (size_t i; ids.entries && page_next_index(page, ids.count, &i);) {
        const char *id = ids.entries[i].text;
        emit_object(out, NULL);
        emit_text(out, "task", id);
        emit_figures(sheet_figures(sum, id), "finished", out);
        emit_integer(out, "waiting", MAX_OF(count_at(&present, id) - count_at(&failed, id), 0));
        emit_integer(out, "failed_runs", count_at(&failed, id));
        emit_object_end(out);
    }
}

static const struct param_spec flow_params[] = {
    SPAN_PARAMS,
    [FLOW] = {"name", PARAM_NAME, "The flow.", .is_required = true},
    [VERSION] = {"version", PARAM_COUNT, "Only this version; by default all."},
};

static void describe_flow(struct turn *turn, struct call *call) {
    const struct definition *flow = release_find_flow(turn, call, call_text(call, FLOW));
    int64_t version = call_integer(call, VERSION);
    struct time_span span;
    if (!flow || !read_span(turn, call, 0, &span))
        return;
    if (version > flow->version) {
        call_refuse(call, 404, "there is no version %lld of the %s \"%s\"", (long long)version,
                    definition_kind_name(DEFINITION_FLOW), flow->name);
        return;
    }
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    struct sheet *sum = sheets_read(turn, flow->name, version, &span);
    struct buffer *out = page->out;
    emit_steps(turn, flow_or_outline(turn, release_newest(turn), flow->name), sum, page);
    page_end_list(page);
    emit_text(out, "flow", flow->name);
    emit_value(out, "version", call->arguments[VERSION]);
    emit_span(span, out);
    emit_object(out, "runs");
    emit_figures(sheet_figures(sum, RUNS_ON_SHEET), "completed", out);
    emit_object_end(out);
    emit_object_end(out);
}

const struct operation flow_stats_operation = {"Says for each step of a flow how often it has run and "
                                               "failed, how long it takes, and how many wait there.",
                                               ACCESS_READ, describe_flow, PARAM_LIST_OF(flow_params),
                                               .limits = LIMITS_CHECKED};

static void emit_unfinished(struct turn *turn, const struct call *call, struct buffer *out) {
    struct gauge_rows gauges = gauges_read(turn, GAUGE_RUNS, call_text(call, FLOW));
    emit_object(out, "unfinished");
    for (enum run_status status = RUN_RUNNING; status <= RUN_CANCELLED; status++)
        if (!run_status_is_final(status))
            emit_integer(out, run_status_name(status), gauges_count_runs(gauges, call, status));
    emit_object_end(out);
}

static const struct param_spec series_params[] = {
    SPAN_PARAMS, [FLOW] = {"flow", PARAM_NAME, "Only the runs of this flow."}};

static void describe_runs(struct turn *turn, struct call *call) {
    const char *flow = call_text(call, FLOW);
    struct time_span span;
    if ((flow && !release_find_flow(turn, call, flow)) || !read_span(turn, call, DAY_MS, &span))
        return;
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    struct series series = sheets_read_series(turn, call, flow, &span);
    struct buffer *out = page->out;
    for (size_t i; page_next_index(page, series.count, &i);) {
        emit_object(out, NULL);
        emit_time(out, "at", time_clamp(span.since_ms + (int64_t)i * series.period_ms));
        emit_integer(out, "started", series.periods[i].started);
        emit_integer(out, "completed", series.periods[i].completed);
        emit_integer(out, "failed", series.periods[i].failed);
        emit_integer(out, "cancelled", series.periods[i].cancelled);
        emit_object_end(out);
    }
    page_end_list(page);
    emit_span(span, out);
    emit_integer(out, "period_ms", series.period_ms);
    emit_unfinished(turn, call, out);
    emit_integer(out, "timer_lateness_ms", agenda_lateness_ms(turn));
    emit_object_end(out);
}

const struct operation run_stats_operation = {
    "Counts the runs that have started, ended and failed in each period; by default of the last day.",
    ACCESS_READ, describe_runs, PARAM_LIST_OF(series_params), .limits = LIMITS_CHECKED};
