#include "engine/firings.h"

#include "base/text.h"
#include "engine/batch.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/notices.h"
#include "engine/platform.h"
#include "engine/releases.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "model/platform.h"
#include "store/ops/schedules.h"

#include <assert.h>

enum { QUEUED_MAX = 100 };

struct firing {
    int64_t at_ms;
    enum overlap overlap;
};

/* A flow, and its firings that are due in this turn. */
struct line {
    const char *flow;
    struct firing *due;
    size_t due_count;
};

struct firings {
    struct map lines; /* by flow */
};

struct start {
    struct turn *turn;
    const char *flow;
    int64_t at_ms;
    struct live *live;
};

static void try_start(void *context) {
    struct start *start = context;
    struct turn *turn = start->turn;
    struct error error;
    if (!catalogue_find(release_newest(turn), DEFINITION_FLOW, start->flow))
        return;
    json_t *input = value_new_object(turn->arena);
    value_put_text(input, "scheduled_at", timestamp_format(start->at_ms).text);
    start->live =
        live_start(turn, release_newest(turn), NULL, (struct beginning){start->flow, input}, &error);
}

/* NULL if the flow is gone or damaged. */
static struct live *start_run(struct turn *turn, const char *flow, int64_t at_ms) {
    struct start start = {turn, flow, at_ms};
    struct error error;
    if (!attempt(try_start, &start, &error)) {
        if (error.kind != ERROR_DAMAGED)
            escape_with(&error);
        engine_log(turn->engine, "the schedule of %s cannot start it: %s", flow, error.message);
    }
    return start.live;
}

static void log_firing(struct turn *turn, const char *event, const char *flow, int64_t at_ms,
                       const char *why) {
    json_t *facts = turn_notice(turn, event);
    value_put_text(facts, "flow", flow);
    value_put_text(facts, "scheduled_at", timestamp_format(at_ms).text);
    value_put_text(facts, "message", why);
}

static void skip(struct turn *turn, const char *flow, int64_t at_ms, const char *why) {
    log_firing(turn, "schedule_skipped", flow, at_ms, why);
    const char *message =
        arena_format(turn->arena, "no run was started for %s: %s", timestamp_format(at_ms).text, why);
    platform_fire(turn,
                  (struct platform_event){SCHEDULE_SKIPPED_EVENT, flow, message,
                                          arena_format(turn->arena, "schedule of %s", flow), .flow = flow});
}

static const char *describe_run(struct turn *turn, int64_t number, const char *label,
                                enum run_status status) {
    return arena_format(turn->arena, "run %s %s", id_text(turn, number, label),
                        status == RUN_FAILED   ? "has failed; retry or cancel it"
                        : status == RUN_PAUSED ? "is paused"
                                               : "is still going on");
}

/* The run that is in the way, in words, or NULL. The store knows nothing yet of what this turn has done. */
static const char *find_obstacle(struct turn *turn, const struct lock_firings_op *stored) {
    for (size_t i = 0; i < lives_count(turn); i++) {
        struct live *live = lives_at(turn, i);
        if (live->row.flow && text_equal(live->row.flow, stored->in.flow) &&
            !run_status_is_final(live_status(live)))
            return describe_run(turn, live->number, live->row.label, live_status(live));
    }
    for (size_t i = 0; i < stored->runs.count; i++) {
        const struct open_run *run = &stored->runs.items[i];
        if (!live_find(turn, run->number))
            return describe_run(turn, run->number, run->label, (enum run_status)run->status);
    }
    return NULL;
}

static const char *start_alone(struct turn *turn, const char *flow, int64_t at_ms) {
    const struct live *live = start_run(turn, flow, at_ms);
    return live ? describe_run(turn, live->number, NULL, RUN_RUNNING) : NULL;
}

static void decide(struct turn *turn, const struct line *line) {
    struct store *store = turn->engine->store;
    const char *flow = line->flow;
    const struct lock_firings_op *stored =
        TURN_QUERY(turn, lock_firings, .flow = flow, .limit = (int64_t)lives_count(turn) + 1);
    const char *obstacle = find_obstacle(turn, stored);
    size_t queued = stored->firings.count;
    for (size_t i = 0; !obstacle && i < stored->firings.count; i++, queued--) {
        TURN_QUERY(turn, drop_firing, .flow = flow, .firing = stored->firings.items[i]);
        obstacle = start_alone(turn, flow, stored->firings.items[i].at_ms);
    }
    for (const struct firing *firing = line->due; firing && firing < line->due + line->due_count; firing++) {
        if (!obstacle) {
            obstacle = start_alone(turn, flow, firing->at_ms);
        } else if (firing->overlap == OVERLAP_SKIP) {
            skip(turn, flow, firing->at_ms, obstacle);
        } else if (queued >= QUEUED_MAX) {
            skip(turn, flow, firing->at_ms,
                 arena_format(turn->arena, "%d firings are queued, and %s", QUEUED_MAX, obstacle));
        } else {
            queued++;
            TURN_QUERY(turn, add_firing, .flow = flow,
                       .firing = {firing->at_ms, store->methods->next_number(store)});
            log_firing(turn, "schedule_queued", flow, firing->at_ms, obstacle);
        }
    }
}

static struct line *line_of(struct turn *turn, const char *flow) {
    assert(turn->phase < PHASE_SAVE);
    struct firings *firings = TURN_ROOM(turn, firings, .lines.arena = turn->arena);
    struct line *line = map_get(&firings->lines, flow);
    if (!line) {
        map_put(&firings->lines, flow, line = ARENA_NEW(turn->arena, struct line));
        line->flow = flow;
    }
    return line;
}

void firings_add(struct turn *turn, const char *flow, int64_t at_ms, enum overlap overlap) {
    if (overlap == OVERLAP_ALLOW) {
        start_run(turn, flow, at_ms);
        return;
    }
    struct line *line = line_of(turn, flow);
    *ARENA_PUSH(turn->arena, line->due, line->due_count) = (struct firing){at_ms, overlap};
}

void firings_start_at(struct turn *turn, const struct trigger *timer) {
    live_start(turn, release_newest(turn), NULL, (struct beginning){timer->flow->name, .entry = timer->entry},
               &(struct error){0});
}

void firings_attend_to(struct turn *turn, const char *flow) {
    line_of(turn, flow);
}

void firings_drop(struct turn *turn, const char *flow) {
    const struct lock_firings_op *stored = TURN_QUERY(turn, lock_firings, .flow = flow, .limit = 1);
    for (size_t i = 0; i < stored->firings.count; i++) {
        TURN_QUERY(turn, drop_firing, .flow = flow, .firing = stored->firings.items[i]);
        skip(turn, flow, stored->firings.items[i].at_ms, "the flow has no schedule that queues any more");
    }
}

bool firings_settle(struct turn *turn) {
    assert(!batch_is_pending(turn));
    struct firings *firings = turn->firings;
    turn->firings = NULL;
    for (size_t i = 0; firings && i < firings->lines.count; i++)
        decide(turn, firings->lines.entries[i].value);
    return firings != NULL;
}
