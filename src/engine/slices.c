#include "engine/slices.h"

#include "engine/blame.h"
#include "engine/crowding.h"
#include "engine/foreign.h"
#include "engine/portions.h"
#include "engine/state.h"
#include "engine/tally.h"
#include "engine/turn.h"

enum {
    TURN_STEPS = 20000,
    TURN_BYTES = 32 * 1024 * 1024,
    SLICE_STEPS = 2000,
    SLICE_BYTES = 8 * 1024 * 1024,
    STEPS_IN_A_FULL_TURN = 32,  /* so that a short run is not put off by long ones */
    STEPS_IN_A_LAST_RESORT = 4, /* as each may bring in another large run */
    ROUNDS_MAX = 200,
    LIVES_MAX = 4096,
    STEPS_BETWEEN_LOOKS = 32, /* at the clock */
    BYTES_BETWEEN_LOOKS = 32 * 1024,
    TIME_MIN_US = 400,
    TIME_MAX_US = 20000,
    TIME_FOR_EACH_US = 30, /* more than it takes to load and save one */
};

struct slices {
    struct budget budget; /* of all runs together */
    bool were_put_off;
    int64_t continuation_count, spent_us;
};

static struct slices *room(struct turn *turn) {
    return TURN_ROOM(turn, slices, .budget = {TURN_STEPS, TURN_BYTES});
}

struct budget slice_budget(const struct turn *turn) {
    int64_t steps = turn->engine->options.slice_steps ? turn->engine->options.slice_steps : SLICE_STEPS;
    return (struct budget){
        turn->portion == PORTION_LAST_RESORT ? MIN_OF(steps, STEPS_IN_A_LAST_RESORT) : steps, SLICE_BYTES};
}

bool slices_were_put_off(const struct turn *turn) {
    return turn->slices && turn->slices->were_put_off;
}

/* A manual clock is for tests, which must go the same way each time. */
void slice_note_continuation(struct turn *turn, int64_t run, int64_t due_ms) {
    if (turn->engine->options.has_manual_clock)
        return;
    live_find(turn, run)->continued_ms = due_ms;
    room(turn)->continuation_count++;
}

/* See chores.c for why a real timer is a millisecond later. */
int64_t slice_continuation_ms(const struct turn *turn, const struct live *live, int64_t asked_ms) {
    if (turn->rests_runs)
        return turn->now_ms + MINUTE_MS;
    return live->continued_ms && !live->has_had_time && !live->lack ? live->continued_ms : asked_ms - 1;
}

/* Slices that were much shorter than a commit would leave the engine doing little else. */
static int64_t time_us(struct turn *turn) {
    int64_t wanted_us =
        MAX_OF(2 * crowding_commit_us(turn->engine), room(turn)->continuation_count * TIME_FOR_EACH_US);
    return MIN_OF(MAX_OF(wanted_us, TIME_MIN_US), TIME_MAX_US);
}

static void work_by_the_clock(struct turn *turn, struct live *live) {
    struct slices *slices = room(turn);
    struct budget *left = &live->budget;
    while (slices->spent_us < time_us(turn) && left->steps > 0 && left->bytes > 0 &&
           run_has_work(live->run)) {
        const struct budget given = {MIN_OF(left->steps, STEPS_BETWEEN_LOOKS), BYTES_BETWEEN_LOOKS};
        struct budget rest = given;
        int64_t began_us = steady_clock_us();
        run_work(live->run, &rest);
        slices->spent_us += steady_clock_us() - began_us;
        left->steps -= given.steps - rest.steps;
        left->bytes -= given.bytes - rest.bytes;
        live->has_had_time = true;
    }
}

void slice_work(struct turn *turn, struct live *live) {
    struct budget *shared = &room(turn)->budget;
    if (live->lack)
        foreign_note(turn, live);
    turn->slices->were_put_off |= shared->bytes <= 0 && live->budget.bytes == SLICE_BYTES;
    if (live->lack || turn->rests_runs || (live->is_new && turn->blame->defers_new_runs) ||
        turn->rounds > ROUNDS_MAX || lives_count(turn) > LIVES_MAX || shared->bytes <= 0)
        live->budget.steps = 0;
    else if (shared->steps <= 0)
        live->budget.steps = MIN_OF(live->budget.steps, STEPS_IN_A_FULL_TURN);
    struct budget before = live->budget;
    if (live->continued_ms && !run_status_is_final(live_status(live)))
        work_by_the_clock(turn, live);
    else
        run_work(live->run, &live->budget);
    shared->steps -= before.steps - live->budget.steps;
    shared->bytes -= before.bytes - live->budget.bytes;
    tally_add(turn, COUNT_STEPS, before.steps - live->budget.steps);
}
