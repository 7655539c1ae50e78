#include "engine/stats.h"

#include "engine/batch.h"
#include "engine/gauges.h"
#include "engine/portions.h"
#include "engine/state.h"
#include "engine/stats_sheets.h"
#include "engine/tally.h"
#include "engine/turn.h"

/* A delta weighs 1, and as much again for each WEIGHT_BYTES of its length. */
enum { WEIGHT_BYTES = 1024, WEIGHT_TO_FOLD = 64, DELTAS_PER_FOLD = 256 };

/* The deltas that this engine has written since it last folded. */
struct unfolded {
    int64_t weight;
};

struct stats {
    struct map sheets;
    struct map steps;         /* leads from a step's address to its figures on one of those */
    struct unfolded unfolded; /* as it will be after the commit */
};

static struct stats *room(struct turn *turn) {
    return TURN_ROOM(turn, stats, {turn->arena}, {turn->arena}, *turn->engine->stats);
}

static struct figures *figures_of_step(struct turn *turn, const struct step *step) {
    struct stats *stats = room(turn);
    struct figures *figures = map_get_number(&stats->steps, (intptr_t)step);
    if (!figures) {
        struct sheet_key key = {step->flow->name, .version = step->flow->version,
                                .piece = (int64_t)(step->index / STEPS_PER_PIECE)};
        figures = sheet_figures(sheet_in(&stats->sheets, key), step->id);
        map_put_number(&stats->steps, (intptr_t)step, figures);
    }
    return figures;
}

static void count(struct turn *turn, struct figures *figures, enum figure figure, int64_t began_ms) {
    figures->counts[figure]++;
    if (figure == FIGURE_FINISHED)
        figures_add_duration(turn->arena, figures, turn->now_ms - time_clamp(began_ms));
}

void stats_count_step(void *turn, const struct step *step, enum history_event event, int64_t began_ms) {
    enum figure figure = event == HISTORY_STARTED                               ? FIGURE_STARTED
                         : event == HISTORY_FINISHED                            ? FIGURE_FINISHED
                         : event == HISTORY_FAILED || event == HISTORY_RETRYING ? FIGURE_FAILED
                         : event == HISTORY_CANCELLED                           ? FIGURE_CANCELLED
                                                                                : FIGURE_COUNT;
    if (figure != FIGURE_COUNT)
        count(turn, figures_of_step(turn, step), figure, began_ms);
}

static void count_run(struct turn *turn, const struct run_row *row, enum figure figure) {
    struct sheet_key key = {row->flow, .version = row->version};
    if (row->flow)
        count(turn, sheet_figures(sheet_in(&room(turn)->sheets, key), RUNS_ON_SHEET), figure,
              row->started_ms);
}

void stats_count_start(struct turn *turn, const struct live *live) {
    count_run(turn, &live->row, FIGURE_STARTED);
}

void stats_count_status(struct turn *turn, const struct live *live) {
    if (live->known_status == RUN_COMPLETED)
        count_run(turn, &live->row, FIGURE_FINISHED);
    else if (live->known_status == RUN_FAILED)
        count_run(turn, &live->row, FIGURE_FAILED);
    else if (live->known_status == RUN_CANCELLED)
        count_run(turn, &live->row, FIGURE_CANCELLED);
}

static void count_unfinished(struct turn *turn, const char *flow, enum run_status status, int64_t amount) {
    if (status && !run_status_is_final(status))
        gauge_add(turn, (struct gauge){GAUGE_RUNS, flow, .detail = run_status_name(status)}, amount);
}

void stats_count_saved(struct turn *turn, const struct live *live) {
    if (!live->is_changed || live->row.status == live->loaded_status)
        return;
    count_unfinished(turn, live->row.flow, live->loaded_status, -1);
    count_unfinished(turn, live->row.flow, (enum run_status)live->row.status, 1);
}

/* NULL if there are none. */
static const char *take_sheets(struct turn *turn) {
    struct stats *stats = turn->stats;
    if (!stats || stats->sheets.count == 0)
        return NULL;
    for (size_t i = 0; i < stats->sheets.count; i++)
        for (const struct sheet *sheet = stats->sheets.entries[i].value; sheet; sheet = sheet->next)
            tally_add_sheet(turn, sheet);
    const char *text = sheets_encode(&stats->sheets);
    stats->sheets = stats->steps = (struct map){.arena = turn->arena};
    return text;
}

/* An engine before this one may have left any number of deltas. */
void stats_open(struct engine *engine) {
    engine->stats = ARENA_NEW(&engine->lasting, struct unfolded);
    engine->stats->weight = WEIGHT_TO_FOLD;
}

void stats_store(struct turn *turn) {
    const char *sheets = take_sheets(turn), *gauges = gauges_take_changes(turn);
    if (!sheets && !gauges)
        return;
    sheets = sheets ? sheets : "[]";
    gauges = gauges ? gauges : "[]";
    TURN_QUEUE(turn, add_delta, .sheets = sheets, .gauges = gauges);
    room(turn)->unfolded.weight += 1 + (int64_t)((strlen(sheets) + strlen(gauges)) / WEIGHT_BYTES);
}

void stats_commit(const struct turn *turn) {
    if (turn->stats)
        *turn->engine->stats = turn->stats->unfolded;
}

bool stats_are_to_be_folded(const struct engine *engine) {
    return engine->stats->weight >= WEIGHT_TO_FOLD;
}

static void on_taken(struct turn *turn, struct take_deltas_op *op, void *context) {
    (void)context;
    room(turn)->unfolded.weight = (int64_t)op->deltas.count == op->in.limit ? WEIGHT_TO_FOLD : 0;
    if (op->deltas.count == 0)
        return;
    sheets_fold(turn, op->deltas.items, op->deltas.count);
    gauges_fold(turn, op->deltas.items, op->deltas.count);
}

void stats_fold(struct turn *turn) {
    if (stats_are_to_be_folded(turn->engine))
        TURN_QUEUE_THEN(turn, take_deltas, on_taken, NULL, .limit = turn_share(turn, DELTAS_PER_FOLD));
}
