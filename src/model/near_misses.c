/* Warns of a variable that a flow reads and never sets, if its name is one slip from one that it sets. Any
 * name may come as input, so names that commonly differ on purpose are let pass. */
#include "base/text.h"
#include "model/grammar.h"
#include "model/reading.h"

enum { LETTERS_MIN = 4, WORK_MAX = 200000 }; /* pairs of names that are compared, in one flow */

struct names {
    struct map set;
    struct map in_scripts; /* any word of a script may be a variable that it sets */
};

static void add_name(struct map *names, const char *stem, const char *suffix) {
    if (stem)
        map_put(names, arena_format(names->arena, "%s%s", stem, suffix ? suffix : ""), names);
}

static void add_words(struct map *words, const char *source) {
    for (const char *at = source; at && *at; at += *at != '\0') {
        const char *begin = at;
        while (is_ascii_letter(*at) || is_digit(*at) || *at == '_' || (unsigned char)*at >= 0x80)
            at++;
        if (at > begin)
            map_put(words, arena_copy(words->arena, begin, (size_t)(at - begin)), words);
    }
}

static void add_names_of_task(struct names *names, const struct step *step) {
    const struct activity_type *type = step->type;
    for (size_t i = 0; i < type->params.count; i++) {
        for (const struct argument *argument = step->config.arguments[i]; argument;
             argument = argument->next) {
            if (type->sets_named)
                add_name(&names->set, argument->name, "");
            if (type->params.specs[i].type == PARAM_SOURCE)
                add_words(&names->in_scripts, json_string_value(argument->constant));
        }
    }
    for (const struct output_spec *output = type->outputs;
         output && output < type->outputs + type->output_count; output++) {
        const struct param_spec *stem = output->stem ? param_find(type->params, output->stem) : NULL;
        json_t *given = stem ? config_constant(&step->config, (size_t)(stem - type->params.specs)) : NULL;
        add_name(&names->set, stem ? json_string_value(given) : step->id, output->suffix);
    }
    if (type->source && !map_get(&names->in_scripts, type->source)) {
        map_put(&names->in_scripts, type->source, names); /* so that it is read once */
        add_words(&names->in_scripts, type->source);
    }
}

static void add_names_of_step(struct names *names, const struct step *step) {
    struct param_list attributes = step->kind->element.attributes;
    for (size_t i = 0; i < attributes.count; i++)
        if (attributes.specs[i].names_variable)
            add_name(&names->set, step_text(step, i), "");
    if (step->catch) {
        add_name(&names->set, step->id, "_error");
        add_name(&names->set, step->id, "_error_code");
    }
    if (step->type)
        add_names_of_task(names, step);
}

/* Like order and orders, line1 and line2, or price_a and price_b. */
static bool differs_on_purpose(const char *a, const char *b) {
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    if (same > 0 && a[same - 1] == '_' && strlen(a + same) == 1)
        return true;
    return is_digit(a[same]) || is_digit(b[same]) || (!a[same] && text_equal(b + same, "s")) ||
           (!b[same] && text_equal(a + same, "s"));
}

static const char *near_miss(const char *name, const struct map *set) {
    for (size_t i = 0; i < set->count; i++) {
        const char *known = set->entries[i].text;
        struct suggestion near = {.typed = name};
        suggest_consider(&near, known);
        if (near.best && near.distance <= 1 && strlen(known) >= LETTERS_MIN &&
            !differs_on_purpose(name, known))
            return known;
    }
    return NULL;
}

void near_misses_check(struct reading *r, const struct flow *flow) {
    struct names names = {{.arena = r->arena}, {.arena = r->arena}};
    for (size_t i = 0; i < json_array_size(flow->inputs); i++)
        add_name(&names.set, value_text_at(json_array_get(flow->inputs, i), "name"), "");
    for (size_t i = 0; i < flow->step_count; i++) {
        if (flow->steps[i]->is_flawed)
            return;
        add_names_of_step(&names, flow->steps[i]);
    }
    for (size_t i = 0, work = 0; i < flow->reads.count && work < WORK_MAX; i++) {
        const char *name = flow->reads.entries[i].text;
        const struct argument *reader = flow->reads.entries[i].value;
        if (map_get(&names.set, name) || map_get(&names.in_scripts, name))
            continue;
        const char *known = near_miss(name, &names.set);
        work += names.set.count;
        if (known)
            report_warning(r->found, reader->position, "unknown-variable",
                           "no step sets the variable \"%s\"; did you mean \"%s\"?", name, known);
    }
}
