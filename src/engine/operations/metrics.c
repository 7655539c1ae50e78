/* Prometheus's text format. Counters and histograms are this engine's own since its start; gauges of runs and
 * queues are the store's. */
#include "engine/operations.h"

#include "base/text.h"
#include "engine/agenda.h"
#include "engine/callers.h"
#include "engine/flights.h"
#include "engine/gauges.h"
#include "engine/outage.h"
#include "engine/queues.h"
#include "engine/state.h"
#include "engine/stats_sheets.h"
#include "engine/tally.h"
#include "engine/turn.h"
#include "engine/watch.h"

static const char *const counters[COUNTER_COUNT][2] = {
    [COUNT_SIGNALS] = {"signals_total", "Signals accepted."},
    [COUNT_STEPS] = {"steps_total", "Steps and commands worked through."},
    [COUNT_COMMITS] = {"commits_total", "Write transactions committed."},
    [COUNT_FAILED_COMMITS] = {"rollbacks_total", "Write transactions that failed or had to be tried again."},
};

/* Each name also exists with flow_ before it, and then has that label. */
static const char *const run_counters[FIGURE_COUNT][2] = {
    [FIGURE_STARTED] = {"runs_started_total", "Runs started."},
    [FIGURE_FINISHED] = {"runs_completed_total", "Runs completed."},
    [FIGURE_FAILED] = {"runs_failed_total", "Failures of runs."},
    [FIGURE_CANCELLED] = {"runs_cancelled_total", "Runs cancelled."},
};

static const enum run_status unfinished[] = {RUN_RUNNING, RUN_WAITING, RUN_PAUSED, RUN_FAILED};

struct family {
    struct buffer *out;
    const char *name;
};

static struct family begin_family(struct buffer *out, const char *name, const char *type, const char *help) {
    buffer_format(out, "# HELP tarry_%s %s\n# TYPE tarry_%s %s\n", name, help, name, type);
    return (struct family){out, name};
}

/* `labels` may be NULL. */
static void add_sample(struct family family, const char *suffix, const char *labels, struct number value) {
    buffer_format(family.out, "tarry_%s%s%s%s%s ", family.name, suffix, labels ? "{" : "",
                  labels ? labels : "", labels ? "}" : "");
    number_write(family.out, value);
    buffer_add_char(family.out, '\n');
}

static void add_count(struct family family, const char *labels, int64_t count) {
    add_sample(family, "", labels, number_from_integer(count));
}

static struct number in_seconds(double duration_ms) {
    return number_from_real(duration_ms / 1000);
}

/* The labels `before`, which may be NULL, and one more. */
static const char *with_label(struct arena *arena, const char *before, const char *name, const char *value) {
    struct buffer out = {.arena = arena};
    buffer_format(&out, "%s%s%s=\"", before ? before : "", before ? "," : "", name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            buffer_add_char(&out, '\\');
        buffer_add(&out, *value == '\n' ? "n" : value, 1);
    }
    buffer_add_char(&out, '"');
    return buffer_text(&out);
}

struct labelled_meter {
    const char *labels;
    const struct meter *meter;
};

struct labelled_meters {
    struct labelled_meter *items;
    size_t count;
};

static struct labelled_meters meters_for(struct turn *turn, const struct call *call, bool are_of_steps) {
    const struct map *flows = tally_meters(turn->engine);
    struct labelled_meters found = {0};
    for (size_t i = 0; i < flows->count; i++) {
        const struct map *meters = flows->entries[i].value;
        const char *labels = with_label(turn->arena, NULL, "flow", flows->entries[i].text);
        for (size_t j = 0; call_reaches(call, flows->entries[i].text) && j < meters->count; j++) {
            const char *step = meters->entries[j].text;
            if (are_of_steps != text_equal(step, RUNS_ON_SHEET))
                *ARENA_PUSH(turn->arena, found.items, found.count) = (struct labelled_meter){
                    are_of_steps ? with_label(turn->arena, labels, "task", step) : labels,
                    meters->entries[j].value};
        }
    }
    return found;
}

static void add_counts(struct family family, struct labelled_meters meters, enum figure figure) {
    for (size_t i = 0; i < meters.count; i++)
        add_count(family, meters.items[i].labels, meters.items[i].meter->counts[figure]);
}

static void add_histograms(struct arena *arena, struct family family, struct labelled_meters meters) {
    for (const struct labelled_meter *each = meters.items; meters.count > 0; each++, meters.count--) {
        struct number all = number_from_integer(each->meter->counts[FIGURE_FINISHED]);
        int64_t count = 0;
        for (size_t i = 0; i < METER_BOUNDS; i++)
            add_sample(family, "_bucket",
                       arena_format(arena, "%s,le=\"%s\"", each->labels, meter_bounds[i].seconds),
                       number_from_integer(count += each->meter->up_to[i]));
        add_sample(family, "_bucket", with_label(arena, each->labels, "le", "+Inf"), all);
        add_sample(family, "_sum", each->labels, in_seconds(each->meter->total_ms));
        add_sample(family, "_count", each->labels, all);
    }
}

static void add_meters(struct turn *turn, const struct call *call, struct buffer *out) {
    struct labelled_meters runs = meters_for(turn, call, false), steps = meters_for(turn, call, true);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const char *name = run_counters[figure][0], *help = run_counters[figure][1];
        int64_t sum = 0;
        for (size_t i = 0; i < runs.count; i++)
            sum += runs.items[i].meter->counts[figure];
        add_count(begin_family(out, name, "counter", help), NULL, sum);
        add_counts(begin_family(out, arena_format(turn->arena, "flow_%s", name), "counter", help), runs,
                   figure);
    }
    add_histograms(turn->arena,
                   begin_family(out, "run_duration_seconds", "histogram", "How long completed runs took."),
                   runs);
    add_counts(begin_family(out, "step_failures_total", "counter", "Tries of steps that failed."), steps,
               FIGURE_FAILED);
    add_histograms(turn->arena,
                   begin_family(out, "step_duration_seconds", "histogram", "How long finished steps took."),
                   steps);
}

static void add_runs(struct turn *turn, const struct call *call, struct buffer *out) {
    struct gauge_rows gauges = gauges_read(turn, GAUGE_RUNS, NULL);
    struct family family = begin_family(out, "runs", "gauge", "Runs that have not ended.");
    for (size_t i = 0; i < COUNT_OF(unfinished); i++)
        add_count(family, with_label(turn->arena, NULL, "status", run_status_name(unfinished[i])),
                  gauges_count_runs(gauges, call, unfinished[i]));
    family = begin_family(out, "flow_runs", "gauge", "Runs that have not ended.");
    for (const struct gauge_row *row = gauges.items; gauges.count > 0; row++, gauges.count--)
        if (call_reaches(call, row->name))
            add_count(family,
                      with_label(turn->arena, with_label(turn->arena, NULL, "flow", row->name), "status",
                                 row->detail),
                      row->value);
}

static void add_queues(struct turn *turn, const struct call *call, struct buffer *out) {
    struct queue_states queues = queues_read(turn, call);
    const char **labels = ARENA_ARRAY(turn->arena, const char *, queues.count);
    struct family family = begin_family(out, "queue_depth", "gauge", "Work that waits for a worker.");
    for (size_t i = 0; i < queues.count; i++)
        add_count(family, labels[i] = with_label(turn->arena, NULL, "queue", queues.items[i].name),
                  queues.items[i].depth);
    family = begin_family(out, "queue_leases", "gauge", "Work that workers have taken.");
    for (size_t i = 0; i < queues.count; i++)
        add_count(family, labels[i], queues.items[i].lease_count);
    family = begin_family(out, "queue_oldest_seconds", "gauge",
                          "How long the oldest work has waited for a worker.");
    for (size_t i = 0; i < queues.count; i++) {
        queue_find_oldest(turn, &queues.items[i]);
        add_sample(family, "", labels[i],
                   in_seconds((double)(turn->now_ms - MIN_OF(queues.items[i].oldest_ms, turn->now_ms))));
    }
    family =
        begin_family(out, "queue_unasked_seconds", "gauge", "How long ago a worker last asked for work.");
    for (size_t i = 0; i < queues.count; i++)
        if (queues.items[i].asked_ms != TIME_NEVER)
            add_sample(family, "", labels[i],
                       in_seconds((double)MAX_OF(turn->now_ms - queues.items[i].asked_ms, 0)));
}

static void add_engine(struct turn *turn, struct buffer *out) {
    const struct engine *engine = turn->engine;
    for (enum counter i = 0; i < COUNTER_COUNT; i++)
        add_count(begin_family(out, counters[i][0], "counter", counters[i][1]), NULL, tally_total(engine, i));
    add_sample(
        begin_family(out, "timer_lateness_seconds", "gauge", "How long the most overdue timer has been due."),
        "", NULL, in_seconds((double)agenda_lateness_ms(turn)));
    add_count(begin_family(out, "effects_in_flight", "gauge", "Calls, mails and scripts under way."), NULL,
              flights_under_way(engine));
    add_count(begin_family(out, "held_requests", "gauge", "Requests that wait for a run or for work."), NULL,
              (int64_t)watches_count(engine));
    add_count(begin_family(out, "store_failing", "gauge", "1 while the store cannot be written."), NULL,
              outage_cause(engine) != NULL);
}

static void report(struct turn *turn, struct call *call) {
    struct buffer *out = call_reply(call, 200);
    value_put_text(call->reply_headers = value_new_object(&call->arena), "Content-Type",
                   "text/plain; version=0.0.4; charset=utf-8");
    if (!call_is_limited(call))
        add_engine(turn, out);
    add_runs(turn, call, out);
    add_queues(turn, call, out);
    add_meters(turn, call, out);
}

const struct operation metrics_operation = {"Gives figures for Prometheus.", ACCESS_READ, report,
                                            .limits = LIMITS_CHECKED};
