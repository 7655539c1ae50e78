#include "engine/schedules.h"

#include "activities/schedule.h"
#include "base/cron.h"
#include "base/text.h"
#include "bpmn/run/starts.h"
#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/firings.h"
#include "engine/foreign.h"
#include "engine/portions.h"
#include "engine/releases.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "store/ops/schedules.h"

enum { SCHEDULES_PER_TURN = 64 };

static const char *identity_of(struct turn *turn, const struct schedule_key *schedule) {
    return arena_format(turn->arena, "%s\n%s\n%s", schedule->flow, schedule->cron, schedule->zone);
}

static void put(struct turn *turn, struct schedule_key schedule, int64_t due_ms) {
    agenda_note_timer(turn, due_ms);
    TURN_QUERY(turn, put_schedule, .schedule = schedule, .due_ms = due_ms, .armed_ms = turn->now_ms);
}

/* Its `flow` is NULL unless the trigger is a schedule or a timer. */
static struct schedule_key key_of(struct turn *turn, struct catalogue *catalogue,
                                  const struct trigger *trigger) {
    if (trigger->type == &timer_trigger)
        return (struct schedule_key){trigger->flow->name, timer_start_text(trigger),
                                     arena_format(turn->arena, "#%s", trigger->entry->id)};
    if (trigger->type != &schedule_trigger)
        return (struct schedule_key){0};
    return (struct schedule_key){trigger->flow->name, trigger_text(trigger, SCHEDULE_CRON),
                                 schedule_zone_name(catalogue, trigger)};
}

/* After downtime that makes up for one firing, not for each. */
static void put_next_firing(struct turn *turn, struct schedule_key schedule) {
    struct cron cron;
    struct error error;
    const struct zone *zone =
        cron_parse(schedule.cron, &cron, &error) ? zone_load(turn->arena, schedule.zone, &error) : NULL;
    if (!zone)
        engine_log(turn->engine, "the schedule of %s is looked at again in an hour: %s", schedule.flow,
                   error.message);
    put(turn, schedule, zone ? cron_next(&cron, zone, turn->now_ms) : turn->now_ms + HOUR_MS);
}

void schedules_update(struct turn *turn, struct catalogue *catalogue) {
    struct list_schedules_op *stored = TURN_QUERY(turn, list_schedules);
    struct map known = {.arena = turn->arena}, wanted = {.arena = turn->arena},
               queuing = {.arena = turn->arena};
    for (size_t i = 0; i < stored->schedules.count; i++)
        map_put(&known, identity_of(turn, &stored->schedules.items[i]), stored);
    size_t index = 0;
    for (const struct flow *flow; (flow = release_next(catalogue, DEFINITION_FLOW, &index));) {
        for (const struct trigger *trigger = flow->triggers; trigger; trigger = trigger->next) {
            struct schedule_key schedule = key_of(turn, catalogue, trigger);
            bool is_timer = trigger->type == &timer_trigger;
            if (!schedule.flow)
                continue;
            map_put(&wanted, identity_of(turn, &schedule), stored);
            if (!is_timer && schedule_overlap(trigger) == OVERLAP_QUEUE)
                map_put(&queuing, flow->name, stored);
            if (map_get(&known, identity_of(turn, &schedule)))
                continue;
            if (is_timer)
                put(turn, schedule, timer_start_first_ms(trigger, turn->now_ms));
            else
                put_next_firing(turn, schedule);
        }
    }
    for (size_t i = 0; i < stored->schedules.count; i++)
        if (!map_get(&wanted, identity_of(turn, &stored->schedules.items[i])))
            TURN_QUERY(turn, drop_schedule, .schedule = stored->schedules.items[i]);
    for (size_t i = 0; i < stored->queues.count; i++)
        if (!map_get(&queuing, stored->queues.items[i].flow))
            firings_drop(turn, stored->queues.items[i].flow);
}

struct arrival {
    struct turn *turn;
    const struct due_schedule *due;
    int64_t next_ms; /* of a timer */
};

static bool is_trigger_of(struct turn *turn, const struct trigger *trigger,
                          const struct schedule_key *schedule) {
    struct schedule_key own = key_of(turn, release_newest(turn), trigger);
    return own.flow && text_equal(own.cron, schedule->cron) && text_equal(own.zone, schedule->zone);
}

/* One that is through keeps its row, so that the next release does not arm it again. */
static void fire_timer(void *context) {
    struct arrival *arrival = context;
    struct turn *turn = arrival->turn;
    const struct schedule_key *schedule = &arrival->due->schedule;
    if (!catalogue_find(release_newest(turn), DEFINITION_FLOW, schedule->flow))
        return;
    const struct trigger *trigger = flow_or_outline(turn, release_newest(turn), schedule->flow)->triggers;
    while (trigger && !is_trigger_of(turn, trigger, schedule))
        trigger = trigger->next;
    if (!trigger)
        return;
    arrival->next_ms = timer_start_next_ms(trigger, time_clamp(arrival->due->armed_ms), turn->now_ms);
    firings_start_at(turn, trigger);
}

/* Triggers with the same times share a row, and fire once if any of them would. */
static void fire(void *context) {
    struct turn *turn = ((struct arrival *)context)->turn;
    const struct due_schedule *due = ((struct arrival *)context)->due;
    const struct schedule_key *schedule = &due->schedule;
    struct error error;
    if (!catalogue_find(release_newest(turn), DEFINITION_FLOW, schedule->flow) ||
        !zone_load(turn->arena, schedule->zone, &error))
        return;
    const struct flow *flow = flow_or_outline(turn, release_newest(turn), schedule->flow);
    const struct trigger *first = NULL;
    int64_t first_ms = TIME_NEVER;
    for (const struct trigger *trigger = flow->triggers; trigger; trigger = trigger->next) {
        int64_t time_ms = MAX_OF(due->due_ms, TIME_MIN_MS);
        if (!is_trigger_of(turn, trigger, schedule))
            continue;
        if (!schedule_skip_days_off(release_newest(turn), trigger, turn->arena, &time_ms, turn->now_ms,
                                    &error))
            escape(ERROR_DAMAGED, "%s", error.message);
        first = time_ms < first_ms ? trigger : first;
        first_ms = MIN_OF(first_ms, time_ms);
    }
    if (first)
        firings_add(turn, schedule->flow, first_ms, schedule_overlap(first));
}

static void on_due(struct turn *turn, struct due_schedules_op *op, void *context) {
    (void)context;
    for (size_t i = 0; i < op->schedules.count; i++) {
        const struct due_schedule *due = &op->schedules.items[i];
        struct error error;
        struct arrival arrival = {turn, due, turn->now_ms + HOUR_MS};
        bool is_timer = *due->schedule.zone == '#';
        if (!attempt(is_timer ? fire_timer : fire, &arrival, &error)) {
            if (error.kind != ERROR_DAMAGED)
                escape_with(&error);
            engine_log(turn->engine, "the schedule of %s cannot start it: %s", due->schedule.flow,
                       error.message);
        }
        if (is_timer)
            put(turn, due->schedule, arrival.next_ms);
        else
            put_next_firing(turn, due->schedule);
    }
    for (size_t i = 0; i < op->queues.count; i++)
        firings_attend_to(turn, op->queues.items[i].flow);
}

void schedules_take_due(struct turn *turn, int64_t due_ms) {
    TURN_QUEUE_THEN(turn, due_schedules, on_due, NULL, .due_by_ms = due_ms,
                    .limit = turn_share(turn, SCHEDULES_PER_TURN));
}
