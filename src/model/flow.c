#include "model/flow.h"

#include "base/text.h"
#include "model/grammar.h"

const struct param_spec description_param = {
    "description", PARAM_TEXT, "What the step is for; shown in the history.", .alias = "beschreibung"};
const struct param_spec flow_key_param = {"key", PARAM_NAME, "The business key by which people find a run."};

const char *step_type_name(const struct step *step) {
    return step->type ? step->type->name : step->kind->element.name;
}

const char *step_key(const struct step *step) {
    return !step ? NULL : step->key ? step->key : step->id;
}

const char *step_text(const struct step *step, size_t attribute) {
    return json_string_value(step->attributes[attribute].value);
}

int64_t step_integer(const struct step *step, size_t attribute) {
    return json_integer_value(step->attributes[attribute].value);
}

const struct step_list *step_thread_list(const struct step *step) {
    const struct step_list *list = step->list;
    while (list->owner && !list->is_thread)
        list = list->owner->list;
    return list;
}

const struct step *step_block(const struct step *step) {
    const struct step_list *list = step_thread_list(step);
    return list->use ? NULL : list->owner;
}

const struct step *step_undone(const struct step *step) {
    while (step && !step->list->use)
        step = step->list->owner;
    return step ? step->list->owner : NULL;
}

/* A star at its end stands for any rest. */
static bool code_matches(const char *pattern, const char *code) {
    return text_ends_with(pattern, "*") ? strncmp(pattern, code, strlen(pattern) - 1) == 0
                                        : text_equal(pattern, code);
}

static bool spares(const struct step_list *catch, const char *code) {
    for (const char *const *spared = catch->spared; spared && *spared; spared++)
        if (text_equal(*spared, code))
            return true;
    return false;
}

const struct step_list *step_catch(const struct step *step, const char *code) {
    const struct step_list *otherwise = NULL;
    for (const struct step_list *catch = step->catch; catch; catch = catch->next) {
        if (!*catch->results && !spares(catch, code))
            otherwise = catch;
        for (const char **pattern = catch->results; *pattern; pattern++)
            if (code_matches(*pattern, code))
                return catch;
    }
    return otherwise;
}

const struct step_list *step_route(const struct step *step, const char *result) {
    const struct step_list *otherwise = NULL;
    for (const struct step_list *on = step->lists; on; on = on->next) {
        for (const char **named = on->results; *named; named++) {
            if (text_equal(*named, result))
                return on;
            if (text_equal(*named, "*"))
                otherwise = on;
        }
    }
    return otherwise;
}

json_t *config_constant(const struct config *config, size_t param) {
    return config->arguments[param] ? config->arguments[param]->constant : config->fallbacks[param];
}

static json_t *evaluate_attributes(const struct argument *argument, struct param_list specs,
                                   struct evaluation *evaluation) {
    json_t **values = config_evaluate(argument->attributes, specs, evaluation);
    json_t *all = values ? value_new_object(evaluation->arena) : NULL;
    for (size_t i = 0; all && i < specs.count; i++)
        if (values[i])
            value_put(all, specs.specs[i].name, values[i]);
    return all;
}

bool argument_evaluate(const struct argument *argument, const struct param_spec *spec,
                       struct evaluation *evaluation, json_t **value) {
    if ((*value = argument->constant))
        return true;
    bool truth;
    if (spec->type == PARAM_CONDITION && expression_test(argument->expression, evaluation, &truth))
        *value = json_boolean(truth);
    else if (spec->type != PARAM_CONDITION && argument->expression)
        *value = expression_evaluate(argument->expression, evaluation);
    else if (argument->attributes)
        *value = evaluate_attributes(argument, *spec->attributes, evaluation);
    else if (argument->template)
        *value = template_render(argument->template, evaluation);
    if (!*value)
        return error_set(&evaluation->error, evaluation->error.kind, "%s: %s",
                         argument->name ? argument->name : spec->name, evaluation->error.message);
    return param_convert(evaluation->arena, spec, *value, value, &evaluation->error);
}

static json_t *evaluate_named(const struct argument *argument, const struct param_spec *spec,
                              struct evaluation *evaluation) {
    json_t *all = value_new_object(evaluation->arena), *value;
    for (; argument; argument = argument->next) {
        if (!argument_evaluate(argument, spec, evaluation, &value))
            return NULL;
        if (value)
            value_put(all, argument->name, value);
    }
    return all;
}

json_t **config_evaluate(const struct config *config, struct param_list params,
                         struct evaluation *evaluation) {
    json_t **values = ARENA_ARRAY(evaluation->arena, json_t *, params.count);
    for (size_t i = 0; i < params.count; i++) {
        const struct param_spec *spec = &params.specs[i];
        const struct argument *argument = config->arguments[i];
        if (argument && !spec->is_deferred) {
            if (spec->is_named ? !(values[i] = evaluate_named(argument, spec, evaluation))
                               : !argument_evaluate(argument, spec, evaluation, &values[i]))
                return NULL;
        }
        if (!values[i])
            values[i] = config->fallbacks[i];
    }
    return values;
}

const char *trigger_text(const struct trigger *trigger, size_t param) {
    return json_string_value(config_constant(&trigger->config, param));
}

const struct trigger *flow_trigger(const struct flow *flow, const struct trigger_type *type) {
    const struct trigger *trigger = flow->triggers;
    while (trigger && trigger->type != type)
        trigger = trigger->next;
    return trigger;
}
