#include "bpmn/run/starts.h"

#include "bpmn/run/evaluating.h"
#include "core/plain.h"

static const struct param_spec timer_params[] = {[TIMER_DURATION] = {"timeDuration", PARAM_NAME},
                                                 [TIMER_DATE] = {"timeDate", PARAM_NAME},
                                                 [TIMER_CYCLE] = {"timeCycle", PARAM_NAME}};

const struct trigger_type timer_trigger = {"timer", .params = PARAM_LIST_OF(timer_params)};

static enum timer_form form_of(const struct trigger *trigger) {
    return trigger_text(trigger, TIMER_CYCLE)  ? TIMER_CYCLE
           : trigger_text(trigger, TIMER_DATE) ? TIMER_DATE
                                               : TIMER_DURATION;
}

const char *timer_start_text(const struct trigger *trigger) {
    return trigger_text(trigger, form_of(trigger));
}

static struct timer_due due_after(const struct trigger *trigger, int64_t armed_ms, int64_t last,
                                  int64_t now_ms) {
    struct timer_due due;
    return timer_next(form_of(trigger), timer_start_text(trigger), armed_ms, last, now_ms, &due,
                      &(struct error){0})
               ? due
               : (struct timer_due){TIME_NEVER};
}

int64_t timer_start_next_ms(const struct trigger *trigger, int64_t armed_ms, int64_t now_ms) {
    struct timer_due due = due_after(trigger, armed_ms, -1, now_ms);
    return due.time_ms > now_ms ? due.time_ms : due_after(trigger, armed_ms, due.index, now_ms).time_ms;
}

/* A date that has passed fires at once, but a cycle does not make up for the time before its deployment. */
int64_t timer_start_first_ms(const struct trigger *trigger, int64_t now_ms) {
    struct timer_due due = due_after(trigger, now_ms, -1, now_ms);
    return due.time_ms >= now_ms || form_of(trigger) != TIMER_CYCLE
               ? due.time_ms
               : timer_start_next_ms(trigger, now_ms, now_ms);
}

static const struct param_spec condition_params[] = {
    [CONDITION_TRIGGER_TEST] = {"condition", PARAM_CONDITION, .is_deferred = true},
    [CONDITION_TRIGGER_IS_NEEDED] = {"is_needed", PARAM_BOOLEAN}};

const struct trigger_type condition_trigger = {"condition", .params = PARAM_LIST_OF(condition_params)};

bool condition_start_test(const struct world *world, struct catalogue *catalogue,
                          const struct trigger *trigger, json_t *variables, bool *holds,
                          struct error *error) {
    struct evaluation *evaluation = plain_evaluation(world, catalogue, variables);
    json_t *value = NULL;
    bool is_valid = argument_evaluate(trigger->config.arguments[CONDITION_TRIGGER_TEST],
                                      &process_condition_param, evaluation, &value);
    *holds = is_valid && json_is_true(value);
    return is_valid || evaluation->error.kind == ERROR_MISSING ||
           error_set(error, evaluation->error.kind, "%s: %s", trigger->entry->id, evaluation->error.message);
}

bool start_choose_entry(const struct world *world, struct catalogue *catalogue, const struct flow *flow,
                        json_t *input, const struct step **entry, struct error *error) {
    bool is_needed = false, holds = false;
    *entry = NULL;
    for (const struct trigger *trigger = flow->triggers; trigger && !holds; trigger = trigger->next) {
        if (trigger->type != &condition_trigger ||
            !json_is_true(config_constant(&trigger->config, CONDITION_TRIGGER_IS_NEEDED)))
            continue;
        is_needed = true;
        if (!condition_start_test(world, catalogue, trigger, input, &holds, error))
            return false;
        *entry = trigger->entry;
    }
    return holds || !is_needed ||
           error_set(error, ERROR_INVALID, "it meets the condition of no start event of %s", flow->name);
}
