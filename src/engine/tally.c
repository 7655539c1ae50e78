#include "engine/tally.h"

#include "engine/state.h"
#include "engine/stats_sheets.h"
#include "engine/turn.h"

const struct meter_bound meter_bounds[METER_BOUNDS] = {
    {10, "0.01"},      {100, "0.1"},           {500, "0.5"},
    {SECOND_MS, "1"},  {5 * SECOND_MS, "5"},   {15 * SECOND_MS, "15"},
    {MINUTE_MS, "60"}, {5 * MINUTE_MS, "300"}, {15 * MINUTE_MS, "900"},
    {HOUR_MS, "3600"}, {DAY_MS, "86400"},      {7 * DAY_MS, "604800"}};

struct totals {
    int64_t counts[COUNTER_COUNT];
    struct map meters;
    size_t step_meter_count;
};

struct reading {
    struct meter *meter;
    const struct figures *figures;
};

struct tally {
    int64_t counts[COUNTER_COUNT];
    struct reading *readings;
    size_t reading_count;
};

void tally_open(struct engine *engine) {
    engine->totals = ARENA_NEW(&engine->lasting, struct totals);
    engine->totals->meters.arena = &engine->lasting;
}

void tally_add(struct turn *turn, enum counter counter, int64_t amount) {
    TURN_ROOM(turn, tally, 0)->counts[counter] += amount;
}

/* The meters are made here, since the commit must need no memory. */
void tally_add_sheet(struct turn *turn, const struct sheet *sheet) {
    struct tally *tally = TURN_ROOM(turn, tally, 0);
    struct totals *totals = turn->engine->totals;
    struct arena *lasting = totals->meters.arena;
    struct map *meters = map_get(&totals->meters, sheet->key.flow);
    if (!meters) {
        meters = ARENA_NEW(lasting, struct map);
        meters->arena = lasting;
        map_put(&totals->meters, arena_text(lasting, sheet->key.flow), meters);
    }
    for (size_t i = 0; i < sheet->figures.count; i++) {
        const char *step = sheet->figures.entries[i].text;
        struct meter *meter = map_get(meters, step);
        if (!meter && (!*step || totals->step_meter_count < STEP_METERS_MAX)) {
            map_put(meters, arena_text(lasting, step), meter = ARENA_NEW(lasting, struct meter));
            totals->step_meter_count += *step != '\0';
        }
        if (meter)
            *ARENA_PUSH(turn->arena, tally->readings, tally->reading_count) =
                (struct reading){meter, sheet->figures.entries[i].value};
    }
}

static void advance(struct meter *meter, const struct figures *figures) {
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        meter->counts[i] += figures->counts[i];
    for (size_t i = 0, bound = 0; i < figures->bin_count; i++) {
        const struct bin *bin = &figures->bins[i];
        while (bound < METER_BOUNDS && bin->total_ms / bin->count > meter_bounds[bound].duration_ms)
            bound++;
        if (bound < METER_BOUNDS)
            meter->up_to[bound] += bin->count;
        meter->total_ms += (double)bin->total_ms;
    }
}

void tally_commit(const struct turn *turn) {
    struct totals *totals = turn->engine->totals;
    const struct tally *tally = turn->tally;
    totals->counts[COUNT_COMMITS] += turn->will_write;
    for (size_t i = 0; tally && i < COUNTER_COUNT; i++)
        totals->counts[i] += tally->counts[i];
    for (size_t i = 0; tally && i < tally->reading_count; i++)
        advance(tally->readings[i].meter, tally->readings[i].figures);
}

void tally_rollback(const struct turn *turn) {
    turn->engine->totals->counts[COUNT_FAILED_COMMITS] += turn->will_write;
}

int64_t tally_total(const struct engine *engine, enum counter counter) {
    return engine->totals->counts[counter];
}

const struct map *tally_meters(const struct engine *engine) {
    return &engine->totals->meters;
}
