/* Makes steps as the reader of flows would have, had somebody written them. */
#include "bpmn/read/reader.h"

#include "base/text.h"
#include "bpmn/run/passages.h"
#include "expr/building.h"
#include "steps/registry.h"

static struct attribute *default_attributes(struct reader *b, const struct element_spec *spec) {
    struct attribute *attributes = ARENA_ARRAY(b->r->arena, struct attribute, spec->attributes.count);
    for (size_t i = 0; i < spec->attributes.count; i++)
        attributes[i].value = param_fallback(b->r->arena, &spec->attributes.specs[i], NULL);
    return attributes;
}

/* Keys are stored, so a role is never renamed. Several of one role are numbered from the second. */
static const char *key_for(struct reader *b, struct piece *piece, const char *role) {
    const char *key = arena_format(b->r->arena, "%s#%s", piece->node.id, role);
    size_t *count = map_get(&b->roles, key);
    if (!count)
        map_put(&b->roles, key, count = ARENA_NEW(b->r->arena, size_t));
    return ++*count == 1 ? key : arena_format(b->r->arena, "%s%zu", key, *count);
}

struct argument *constant_of(struct reader *b, const struct xml_element *at, const char *text) {
    return text ? argument_of(b, at, NULL,
                              expression_of_constant(b->r->arena, value_from_text(b->r->arena, text)))
                : NULL;
}

struct step *chain_add(struct reader *b, struct chain *chain, struct piece *piece,
                       const struct step_kind *kind, const char *role) {
    struct flow *flow = b->r->flow;
    struct step *step = ARENA_NEW(b->r->arena, struct step);
    *step = (struct step){kind,
                          piece->node.id,
                          flow->step_count,
                          piece->xml->position,
                          flow,
                          chain->list,
                          .description = constant_of(b, piece->xml, attribute_text(b, piece->xml, "name")),
                          .attributes = default_attributes(b, &kind->element),
                          .key = role ? key_for(b, piece, role) : NULL,
                          .is_silent = role != NULL,
                          .element = &piece->node};
    if (role && kind != &task_kind)
        step->description = NULL;
    *ARENA_PUSH(b->r->arena, flow->steps, flow->step_count) = step;
    map_put(&flow->ids, step_key(step), step);
    piece->main = role ? piece->main : step;
    if (chain->last)
        chain->last->after = step;
    chain->first = chain->first ? chain->first : step;
    chain->list->first = chain->list->first ? chain->list->first : step;
    return chain->last = step;
}

struct config config_new(struct reader *b, struct param_list params, const char *id) {
    struct config config = {ARENA_ARRAY(b->r->arena, struct argument *, params.count),
                            ARENA_ARRAY(b->r->arena, json_t *, params.count)};
    for (size_t i = 0; i < params.count; i++)
        config.fallbacks[i] = param_fallback(b->r->arena, &params.specs[i], id);
    return config;
}

struct step *chain_add_task(struct reader *b, struct chain *chain, struct piece *piece,
                            const struct activity_type *type, const char *role) {
    struct step *task = chain_add(b, chain, piece, &task_kind, role);
    task->type = type;
    task->config = config_new(b, type->params, task->id);
    return task;
}

void config_give(struct reader *b, struct config *config, struct param_list params, const char *name,
                 struct argument *argument) {
    const struct param_spec *spec = param_find(params, name);
    json_t *constant =
        argument && spec->type != PARAM_CONDITION ? expression_constant(argument->expression) : NULL;
    struct error error;
    if (constant && !param_convert(b->r->arena, spec, constant, &argument->constant, &error))
        report_error(b->r->found, argument->position, "bad-value", "%s", error.message);
    else if (argument)
        config->arguments[spec - params.specs] = argument;
}

/* Later checks leave a task alone that lacks something. */
void task_give(struct reader *b, struct step *task, const char *name, struct argument *argument) {
    const struct param_spec *spec = param_find(task->type->params, name);
    config_give(b, &task->config, task->type->params, name, argument);
    task->is_flawed |= spec->is_required && !task->config.arguments[spec - task->type->params.specs];
}

void block_give(struct step *block, const char *name, struct attribute attribute) {
    struct param_list specs = block->kind->element.attributes;
    ((struct attribute *)block->attributes)[param_find(specs, name) - specs.specs] = attribute;
}

void lead_to(struct reader *b, const struct step **place, const struct node *to) {
    *ARENA_PUSH(b->r->arena, b->leads, b->lead_count) = (struct lead){place, to};
}

void chain_add_goto(struct reader *b, struct chain *chain, struct piece *from, const struct node *to) {
    lead_to(b, (const struct step **)&chain_add(b, chain, from, &goto_kind, "goto")->target, to);
}

void chain_add_assignments(struct reader *b, struct chain *chain, struct piece *piece, const char *role,
                           struct assignments assignments) {
    struct assignments *own = ARENA_NEW(b->r->arena, struct assignments);
    *own = assignments;
    if (own->first || !role)
        chain_add(b, chain, piece, &assign_kind, role)->own = own;
}

struct step_list *list_new(struct reader *b, struct step *owner) {
    struct step_list *list = ARENA_NEW(b->r->arena, struct step_list);
    *list = (struct step_list){.owner = owner, .is_thread = true};
    return list;
}

struct chain chain_inside(struct reader *b, struct step *block) {
    struct step_list *list = list_new(b, block);
    *(block->last_list ? &block->last_list->next : &block->lists) = list;
    block->last_list = list;
    block->list_count++;
    return (struct chain){list};
}

struct chain chain_of_watch(struct reader *b, struct step *scope, bool interrupts) {
    const struct element_spec *const *watch = scope_kind.element.parts;
    while (!text_equal((*watch)->name, "watch"))
        watch++;
    struct attribute *attributes = default_attributes(b, *watch);
    attributes[param_find((*watch)->attributes, "interrupt") - (*watch)->attributes.specs].value =
        json_boolean(interrupts);
    struct chain chain = chain_inside(b, scope);
    chain.list->spec = *watch;
    chain.list->attributes = attributes;
    if (scope->list_count == WATCHERS_MAX + 2) {
        b->r->found->task = scope->id;
        report_error(b->r->found, scope->position, "limit",
                     "an element can wait for at most %d events at once", WATCHERS_MAX);
    }
    return chain;
}

/* What the standard calls an error is thrown. These are failures of the machinery, for an operator to mend.
 */
static const char *const no_errors[] = {"worker_failed", "lapsed", "limit", "bad_value", NO_WAY_ON, NULL};

struct chain chain_of_catch(struct reader *b, struct step *step, const char *code) {
    struct step_list *catch = list_new(b, step), **link = &step->catch;
    catch->results = ARENA_ARRAY(b->r->arena, const char *, 2);
    catch->results[0] = code;
    catch->spared = no_errors;
    while (*link)
        link = &(*link)->next;
    *link = catch;
    return (struct chain){catch};
}
