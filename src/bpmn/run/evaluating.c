#include "bpmn/run/evaluating.h"

const struct param_spec process_value_param = {"value", PARAM_EXPRESSION, .keeps_empty = true},
                        process_condition_param = {"condition", PARAM_CONDITION};

static bool evaluate(struct thread *thread, json_t *locals, const struct argument *argument,
                     const struct param_spec *spec, json_t **value, struct error *error) {
    struct thread view = *thread;
    const char *name;
    json_t *local;
    if (locals)
        view.frame = frame_new(thread->run, thread->frame);
    json_object_foreach(locals, name, local) {
        struct variable *variable = ARENA_NEW(thread->run->arena, struct variable);
        *variable = (struct variable){name, local};
        map_put(&view.frame->variables, name, variable);
    }
    struct evaluator evaluator;
    struct evaluation *evaluation = evaluator_open(&evaluator, &view);
    bool is_valid = argument_evaluate(argument, spec, evaluation, value);
    evaluator_close(&evaluator);
    if (!is_valid)
        *error = evaluation->error;
    return is_valid;
}

bool process_evaluate(struct thread *thread, json_t *locals, const struct argument *argument, json_t **value,
                      struct error *error) {
    return evaluate(thread, locals, argument, &process_value_param, value, error);
}

bool process_test(struct thread *thread, json_t *locals, const struct argument *condition, bool *truth,
                  struct error *error) {
    json_t *value = NULL;
    bool is_valid = evaluate(thread, locals, condition, &process_condition_param, &value, error);
    *truth = json_is_true(value);
    return is_valid;
}

void process_fail(struct thread *thread, const struct error *error) {
    step_fail(thread, failure_of(thread->run, error));
}
