/* The engine's time, and the manual clock's way from deadline to deadline. */
#include "engine/internal.h"
#include "engine/operations.h"

#include "base/emit.h"

enum { ADVANCE };

int64_t engine_now_ms(const struct engine *engine) {
    if (engine->options.has_manual_clock)
        return engine->options.clock_ms;
    return engine->clock_offset_ms ? steady_clock_ms() + engine->clock_offset_ms : wall_clock_ms();
}

int64_t clock_begin_turn(struct engine *engine) {
    if (!engine->store->is_shared || engine->options.has_manual_clock)
        return engine_now_ms(engine);
    engine->clock_offset_ms = engine->store->now_ms - steady_clock_ms();
    return engine->store->now_ms;
}

int64_t engine_next_due_ms(const struct engine *engine) {
    return chores_due_ms(engine);
}

void engine_set_clock(struct engine *engine, int64_t now_ms) {
    engine->options.clock_ms = now_ms;
}

static void write_time(void *context) {
    struct engine *engine = context;
    struct buffer *out = call_reply(engine->clock_moves.first, 200);
    emit_object(out, NULL);
    emit_time(out, "now", engine->options.clock_ms);
    emit_object_end(out);
}

/* Returns true once the call has its answer. */
static bool move(struct engine *engine, struct call *call) {
    int64_t *now_ms = &engine->options.clock_ms;
    struct error error;
    if (engine->clock_target_ms == TIME_NEVER)
        engine->clock_target_ms = *now_ms + call_integer(call, ADVANCE);
    if (engine->clock_target_ms > TIME_MAX_MS)
        return !call_refuse(call, 422, "the clock cannot go past the year 9999");
    if (engine->is_failing || call->is_abandoned)
        return !call_refuse(call, 503, "the clock has stopped at %s: %s", timestamp_format(*now_ms).text,
                            engine->is_failing ? engine->failure.message : "the caller has gone");
    if (chores_due_ms(engine) <= *now_ms || engine->flights.all)
        return false;
    if (*now_ms < engine->clock_target_ms) {
        *now_ms = MIN_OF(MAX_OF(engine->agenda.timer_ms, *now_ms), engine->clock_target_ms);
        return false;
    }
    if (!attempt(write_time, engine, &error))
        call_refuse(call, 503, "%s", error.message);
    return true;
}

bool clock_step(struct engine *engine) {
    struct call *call = engine->clock_moves.first;
    if (call && !engine->is_draining && move(engine, call)) {
        engine->clock_target_ms = TIME_NEVER;
        call_list_take(&engine->clock_moves);
        call->answered(call);
        return true;
    }
    return call && !engine->flights.all;
}

static void advance(struct turn *turn, struct call *call) {
    if (turn->engine->options.has_manual_clock && !turn->engine->options.is_passive)
        call->disposition = CALL_MOVES_CLOCK;
    else
        call_refuse(call, 409, "this engine runs on real time; start it with --clock TIME to move its clock");
}

static const struct param_spec params[] = {
    [ADVANCE] = {"advance", PARAM_DURATION, "How far. With 0s it only waits until the engine is idle.",
                 .is_required = true},
};

const struct operation advance_clock_operation = {"Moves the manual clock from deadline to deadline.",
                                                  ACCESS_WRITE, advance, PARAM_LIST_OF(params)};
