#include "engine/stats_sheets.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/turn.h"

enum { DROPS_PER_FOLD = 512 };

/* Each length is a multiple of the one before. Periods are counted from 1970, in UTC. */
static const struct {
    int64_t span_ms, kept_ms;
} grains[] = {{MINUTE_MS, 3 * HOUR_MS}, {HOUR_MS, 35 * DAY_MS}, {DAY_MS, 400 * DAY_MS}, {30 * DAY_MS}};

enum { COARSEST = COUNT_OF(grains) - 1 };

static int64_t round_down(int64_t time_ms, size_t grain) {
    int64_t rest_ms = time_ms % grains[grain].span_ms;
    return time_ms - rest_ms - (rest_ms < 0 ? grains[grain].span_ms : 0);
}

static int64_t round_up(int64_t time_ms, size_t grain) {
    return round_down(time_ms + grains[grain].span_ms - 1, grain);
}

/* Whole periods of the next length go at once. */
static int64_t kept_since_ms(const struct turn *turn, size_t grain) {
    return grain == COARSEST ? INT64_MIN : round_down(turn->now_ms - grains[grain].kept_ms, grain + 1);
}

static size_t finest_grain_at(const struct turn *turn, int64_t time_ms) {
    size_t grain = 0;
    while (time_ms < kept_since_ms(turn, grain))
        grain++;
    return grain;
}

struct sheet *sheet_in(struct map *sheets, struct sheet_key key) {
    struct sheet *first = map_get(sheets, key.flow), *sheet = first;
    while (sheet && (sheet->key.piece != key.piece || sheet->key.version != key.version ||
                     sheet->key.at_ms != key.at_ms))
        sheet = sheet->next;
    if (!sheet) {
        sheet = ARENA_NEW(sheets->arena, struct sheet);
        *sheet = (struct sheet){key, {.arena = sheets->arena}, first};
        map_put(sheets, key.flow, sheet);
    }
    return sheet;
}

struct figures *sheet_figures(struct sheet *sheet, const char *step) {
    struct figures *figures = map_get(&sheet->figures, step);
    if (!figures)
        map_put(&sheet->figures, step, figures = ARENA_NEW(sheet->figures.arena, struct figures));
    return figures;
}

static void emit_body(const struct sheet *sheet, struct buffer *out) {
    emit_object(out, NULL);
    for (size_t i = 0; i < sheet->figures.count; i++)
        figures_emit(sheet->figures.entries[i].value, sheet->figures.entries[i].text, out);
    emit_object_end(out);
}

static void add_body(struct sheet *sheet, json_t *body) {
    const char *step;
    json_t *stored;
    json_object_foreach(body, step, stored)
        figures_add_stored(sheet->figures.arena, sheet_figures(sheet, step), stored);
}

/* Damaged figures are lost, and nothing else is held up by them. */
static json_t *parse(struct turn *turn, const char *text) {
    return text ? value_parse_own(turn->arena, text, strlen(text), &(struct error){0}) : NULL;
}

const char *sheets_encode(const struct map *sheets) {
    struct buffer out = {.arena = sheets->arena};
    emit_list(&out, NULL);
    for (size_t i = 0; i < sheets->count; i++) {
        for (const struct sheet *sheet = sheets->entries[i].value; sheet; sheet = sheet->next) {
            emit_list(&out, NULL);
            emit_text(&out, NULL, sheet->key.flow);
            emit_integer(&out, NULL, sheet->key.version);
            emit_integer(&out, NULL, sheet->key.piece);
            emit_body(sheet, &out);
            emit_list_end(&out);
        }
    }
    emit_list_end(&out);
    return buffer_text(&out);
}

/* The sheets of minutes that these deltas make up, of one flow or of all. */
static struct map decode(struct turn *turn, const struct delta_row *deltas, size_t count, const char *flow) {
    struct map sheets = {.arena = turn->arena};
    for (const struct delta_row *delta = deltas; count > 0; delta++, count--) {
        json_t *all = parse(turn, delta->sheets), *each;
        size_t i;
        json_array_foreach(all, i, each) {
            struct sheet_key key = {json_string_value(json_array_get(each, 0)), MINUTE_MS,
                                    round_down(time_clamp(delta->at_ms), 0),
                                    json_integer_value(json_array_get(each, 1)),
                                    json_integer_value(json_array_get(each, 2))};
            if (key.flow && (!flow || text_equal(flow, key.flow)))
                add_body(sheet_in(&sheets, key), json_array_get(each, 3));
        }
    }
    return sheets;
}

static void add_sheet(struct sheet *sum, const struct sheet *more) {
    for (size_t i = 0; i < more->figures.count; i++)
        figures_add(sum->figures.arena, sheet_figures(sum, more->figures.entries[i].text),
                    more->figures.entries[i].value);
}

static struct run_counts runs_on(const struct sheet *sheet) {
    const struct figures *runs = map_get(&sheet->figures, RUNS_ON_SHEET);
    return runs ? (struct run_counts){runs->counts[FIGURE_STARTED], runs->counts[FIGURE_FINISHED],
                                      runs->counts[FIGURE_FAILED], runs->counts[FIGURE_CANCELLED]}
                : (struct run_counts){0};
}

static void on_stored(struct turn *turn, struct get_sheet_op *op, void *context) {
    const struct sheet *more = context;
    struct sheet sum = {more->key, {.arena = turn->arena}};
    struct buffer body = {.arena = turn->arena};
    add_body(&sum, parse(turn, op->body));
    add_sheet(&sum, more);
    emit_body(&sum, &body);
    TURN_QUEUE(turn, put_sheet, .key = sum.key, .runs = runs_on(&sum), .body = buffer_text(&body));
}

void sheets_fold(struct turn *turn, const struct delta_row *deltas, size_t count) {
    struct map sheets = decode(turn, deltas, count, NULL);
    for (size_t grain = 0; grain <= COARSEST; grain++) {
        struct map coarser = {.arena = turn->arena};
        for (size_t i = 0; i < sheets.count; i++) {
            for (struct sheet *sheet = sheets.entries[i].value; sheet; sheet = sheet->next) {
                struct sheet_key key = sheet->key;
                if (key.at_ms >= kept_since_ms(turn, grain))
                    TURN_QUEUE_THEN(turn, get_sheet, on_stored, sheet, .key = key);
                if (grain == COARSEST)
                    continue;
                key.span_ms = grains[grain + 1].span_ms;
                key.at_ms = round_down(key.at_ms, grain + 1);
                add_sheet(sheet_in(&coarser, key), sheet);
            }
        }
        if (grain < COARSEST)
            TURN_QUEUE(turn, drop_old_sheets, .span_ms = grains[grain].span_ms,
                       .before_ms = kept_since_ms(turn, grain), .limit = DROPS_PER_FOLD);
        sheets = coarser;
    }
}

static struct map read_unfolded(struct turn *turn, const char *flow) {
    const struct read_deltas_op *op = TURN_QUERY(turn, read_deltas, .wants_sheets = true);
    return decode(turn, op->deltas.items, op->deltas.count, flow);
}

/* Adds the whole periods of this grain that lie in the span, and shorter ones for what is left at its ends.
 */
static void cover(struct turn *turn, struct sheet *sum, size_t grain, struct time_span span) {
    if (span.since_ms >= span.until_ms)
        return;
    struct time_span inner = {round_up(span.since_ms, grain), round_down(span.until_ms, grain)};
    if (inner.since_ms < inner.until_ms) {
        const struct read_sheets_op *op =
            TURN_QUERY(turn, read_sheets, .flow = sum->key.flow, .version = sum->key.version,
                       .range = {grains[grain].span_ms, inner.since_ms, inner.until_ms});
        for (size_t i = 0; i < op->sheets.count; i++)
            add_body(sum, parse(turn, op->sheets.items[i].body));
    } else {
        inner = (struct time_span){span.until_ms, span.until_ms};
    }
    if (grain > 0) {
        cover(turn, sum, grain - 1, (struct time_span){span.since_ms, inner.since_ms});
        cover(turn, sum, grain - 1, (struct time_span){inner.until_ms, span.until_ms});
    }
}

struct sheet *sheets_read(struct turn *turn, const char *flow, int64_t version, struct time_span *span) {
    struct sheet *sum = ARENA_NEW(turn->arena, struct sheet);
    *sum = (struct sheet){{flow, .version = version}, {.arena = turn->arena}};
    bool is_open = span->until_ms == TIME_NEVER;
    span->since_ms = round_down(span->since_ms, finest_grain_at(turn, span->since_ms));
    span->until_ms = is_open ? round_up(TIME_MAX_MS, COARSEST)
                             : round_up(span->until_ms, finest_grain_at(turn, span->until_ms));
    cover(turn, sum, COARSEST, *span);
    struct map unfolded = read_unfolded(turn, flow);
    for (const struct sheet *sheet = map_get(&unfolded, flow); sheet; sheet = sheet->next)
        if (sheet->key.at_ms >= span->since_ms && sheet->key.at_ms < span->until_ms &&
            (!version || sheet->key.version == version))
            add_sheet(sum, sheet);
    return sum;
}

static void add_runs(struct series *series, struct time_span span, int64_t at_ms, struct run_counts more) {
    if (at_ms < span.since_ms || at_ms >= span.until_ms)
        return;
    struct run_counts *sum = &series->periods[(at_ms - span.since_ms) / series->period_ms];
    sum->started += more.started;
    sum->completed += more.completed;
    sum->failed += more.failed;
    sum->cancelled += more.cancelled;
}

struct series sheets_read_series(struct turn *turn, const struct call *call, const char *flow,
                                 struct time_span *span) {
    int64_t until_ms =
        span->until_ms == TIME_NEVER ? MAX_OF(turn->now_ms, span->since_ms) + 1 : span->until_ms;
    size_t grain = finest_grain_at(turn, span->since_ms);
    while (grain < COARSEST && round_up(until_ms, grain) - round_down(span->since_ms, grain) >
                                   SERIES_PERIODS_MAX * grains[grain].span_ms)
        grain++;
    struct series series = {grains[grain].span_ms};
    span->until_ms = round_up(until_ms, grain);
    span->since_ms =
        MAX_OF(round_down(span->since_ms, grain), span->until_ms - SERIES_PERIODS_MAX * series.period_ms);
    series.count = (size_t)(MAX_OF(span->until_ms - span->since_ms, 0) / series.period_ms);
    series.periods = ARENA_ARRAY(turn->arena, struct run_counts, series.count);
    const struct read_periods_op *op =
        TURN_QUERY(turn, read_periods, .flow = flow, .flows = call_flows(turn, call),
                   .range = {series.period_ms, span->since_ms, span->until_ms});
    for (size_t i = 0; i < op->periods.count; i++)
        add_runs(&series, *span, op->periods.items[i].at_ms, op->periods.items[i].runs);
    struct map unfolded = read_unfolded(turn, flow);
    for (size_t i = 0; i < unfolded.count; i++)
        for (const struct sheet *sheet = unfolded.entries[i].value; sheet; sheet = sheet->next)
            if (call_reaches(call, sheet->key.flow))
                add_runs(&series, *span, sheet->key.at_ms, runs_on(sheet));
    return series;
}
