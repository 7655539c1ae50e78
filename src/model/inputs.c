#include "model/inputs.h"

#include "base/limits.h"
#include "base/suggest.h"
#include "base/text.h"
#include "model/fields.h"
#include "model/reading.h"

enum { NAME, TYPE, LABEL, REQUIRED, CHOICES, DEFAULT, EXAMPLE, DESCRIPTION };

static const struct choice types[] = {
    {"text", "string,choice"}, {"number"}, {"boolean"}, {"date"}, {"object"}, {"list"}, {"file"}, {0}};

static const struct param_spec attributes[] = {
    [NAME] = {"name", PARAM_NAME, "The variable that gets it.", .is_required = true},
    [TYPE] = {"type", PARAM_CHOICE, "The kind of value.", .fallback = "text", .choices = types},
    [LABEL] = {"label", PARAM_NAME, "What people see in place of its name."},
    [REQUIRED] = {"required", PARAM_BOOLEAN, "Whether it must be filled in."},
    [CHOICES] =
        {"choices", PARAM_TEXT,
         "The values to choose from: separated by commas, a list, or an object with a label for each."},
    [DEFAULT] = {"default", PARAM_TEXT, "Its value if none is given."},
    [EXAMPLE] = {"example", PARAM_TEXT, "A value to try the flow with."},
    [DESCRIPTION] = {"description", PARAM_TEXT, "A hint that is shown with it.", .alias = "beschreibung"},
};

const struct param_list input_attributes = PARAM_LIST_OF(attributes);

static const json_t *find(const struct flow *flow, const char *name) {
    json_t *input;
    size_t i;
    json_array_foreach(flow->inputs, i, input)
        if (text_equal(name, value_text_or_empty(input, "name")))
            return input;
    return NULL;
}

static json_t *declare(struct arena *arena, json_t **values, struct error *error) {
    const char *name = json_string_value(values[NAME]), *choices = json_string_value(values[CHOICES]);
    json_t *written = value_new_object(arena), *input, *example;
    if (strpbrk(name, " .;,[{"))
        return error_null(error, ERROR_INVALID, "an input is named as a variable is, and \"%s\" is none",
                          name);
    if (choices && strchr("[{", *choices) &&
        !(values[CHOICES] = value_parse(arena, choices, strlen(choices), VALUE_NESTING_MAX, error)))
        return error_null(error, error->kind, "%s: %s", attributes[CHOICES].name, error->message);
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (values[i])
            value_put(written, attributes[i].name, values[i]);
    if (!(input = field_declare(arena, name, written, error)) || !values[EXAMPLE])
        return input;
    if (!(example = field_convert(arena, input, values[EXAMPLE], error)))
        return error_null(error, error->kind, "the example of %s", arena_text(arena, error->message));
    value_put(input, "example", example);
    return input;
}

void flow_input_read(struct reading *r, const struct xml_element *element) {
    json_t *values[COUNT_OF(attributes)] = {0}, *input;
    size_t errors = r->found->error_count;
    struct error error;
    read_attributes(r, element, input_attributes, values);
    expect_empty(r, element);
    if (r->found->error_count > errors)
        return;
    if (find(r->flow, json_string_value(values[NAME])))
        report_error(r->found, element->position, "duplicate-id",
                     "the input \"%s\" is declared twice; remove one", json_string_value(values[NAME]));
    else if (json_array_size(r->flow->inputs) == FIELDS_MAX)
        report_error(r->found, element->position, "limit", "a flow can have at most %d inputs", FIELDS_MAX);
    else if (!(input = declare(r->arena, values, &error)))
        report_error(r->found, element->position, "bad-value", "%s", error.message);
    else
        value_append(r->flow->inputs = r->flow->inputs ? r->flow->inputs : value_new_list(r->arena), input);
}

const char *inputs_first_needed(const struct flow *flow, const char *given) {
    json_t *input;
    size_t i;
    json_array_foreach(flow->inputs, i, input)
        if (value_flag_at(input, "required") && !json_object_get(input, "default") &&
            !text_equal(value_text_or_empty(input, "name"), given))
            return value_text_or_empty(input, "name");
    return NULL;
}

static bool comes_from_trigger(const struct flow *flow, const char *name) {
    for (const struct trigger *trigger = flow->triggers; trigger; trigger = trigger->next)
        for (const char *const *given = trigger->type->variables; *given; given++)
            if (text_equal(name, *given))
                return true;
    return false;
}

/* Or else a slip in the name of an optional input would go unnoticed. */
static bool knows_all(struct arena *arena, const struct flow *flow, json_t *given, struct error *error) {
    const char *name;
    json_t *value, *input;
    size_t i;
    json_object_foreach(given, name, value) {
        if (find(flow, name) || comes_from_trigger(flow, name))
            continue;
        struct suggestion near = {.typed = name};
        struct buffer known = {.arena = arena};
        json_array_foreach(flow->inputs, i, input) {
            suggest_consider(&near, value_text_or_empty(input, "name"));
            buffer_format(&known, "%s%s", i ? ", " : "; known are ", value_text_or_empty(input, "name"));
        }
        return error_set(error, ERROR_INVALID, "the flow takes no \"%s\"%s", text_shorten(arena, name, 60),
                         near.best ? suggest_phrase(arena, &near)
                                   : text_shorten(arena, buffer_text(&known), 200));
    }
    return true;
}

static bool is_absent(const json_t *value) {
    const char *text = json_string_value(value);
    return !value || json_is_null(value) || (text && !text[text_leading_space(text)]);
}

static bool report_missing(struct arena *arena, const json_t *input, struct error *error) {
    const char *name = value_text_or_empty(input, "name");
    json_t *example = json_object_get(input, "example");
    return example ? error_set(error, ERROR_MISSING, "%s is missing; an example is %s", name,
                               text_shorten(arena, value_as_text(arena, example), 100))
                   : error_set(error, ERROR_MISSING, "%s is missing", name);
}

static bool accept(struct arena *arena, const json_t *input, json_t *variables, const json_t *data,
                   struct error *error) {
    const char *name = value_text_or_empty(input, "name");
    json_t *value = json_object_get(variables, name), *fallback = json_object_get(input, "default");
    value = value ? value : json_object_get(data, name);
    /* Text may be another system's, so it is neither trimmed nor held to the length of a person's answer. */
    bool is_kept = json_is_string(value) && text_equal(value_text_or_empty(input, "type"), "text") &&
                   !json_object_get(input, "choices");
    if (!is_absent(value))
        value = is_kept ? value : field_convert(arena, input, value, error);
    else if (fallback)
        value = value_keep(arena, json_deep_copy(fallback)); /* the flow's own may be gone before the run's */
    else if (value_flag_at(input, "required"))
        return report_missing(arena, input, error);
    else if (!is_kept)
        value = json_null();
    if (value)
        value_put(variables, name, value);
    return value != NULL;
}

json_t *inputs_accept(struct arena *arena, const struct flow *flow, json_t *given, const json_t *data,
                      struct error *error) {
    if (!flow->inputs)
        return given ? given : value_new_object(arena);
    if (!knows_all(arena, flow, given, error))
        return NULL;
    json_t *variables = given ? value_keep(arena, json_copy(given)) : value_new_object(arena), *input;
    size_t i;
    json_array_foreach(flow->inputs, i, input)
        if (!accept(arena, input, variables, data, error))
            return NULL;
    return variables;
}
