#include "model/reading.h"

#include "base/limits.h"
#include "base/memory_limit.h"
#include "base/text.h"
#include "model/calendar.h"

enum { PLACEHOLDER_BYTES = 256 }; /* of the least, once it is parsed */

bool reading_may_go_on(struct reading *r, struct position at, size_t more_bytes) {
    size_t *bytes = &r->catalogue->new_bytes;
    if (!r->is_new)
        return true;
    if (is_over_memory_limit(*bytes, VALUE_MEMORY_MAX_BYTES))
        return false;
    *bytes += r->arena->total_bytes - r->counted_bytes + more_bytes;
    r->counted_bytes = r->arena->total_bytes;
    if (is_over_memory_limit(*bytes, VALUE_MEMORY_MAX_BYTES))
        report_error(r->found, at, "limit",
                     "from here on the definitions would be over the limit of %zu MiB of memory; "
                     "pass large data as input or in a record",
                     memory_limit(VALUE_MEMORY_MAX_BYTES) / MIB);
    return !is_over_memory_limit(*bytes, VALUE_MEMORY_MAX_BYTES);
}

static const char *advice_on(struct reading *r, struct param_list specs, const char *name) {
    return diagnostics_are_full(r->found) ? "" : param_advice(r->arena, specs, name);
}

/* Namespace declarations and schema locations are for editors. */
static bool is_for_editors(const char *attribute) {
    return text_starts_with(attribute, "xml") || strchr(attribute, ':');
}

/* XML refuses a repeated attribute, but not one in another letter case or under its alias. */
static const struct xml_attribute *attribute_for(struct reading *r, const struct xml_element *element,
                                                 const struct param_spec *spec) {
    const struct xml_attribute *first = NULL;
    for (size_t i = 0; i < element->attribute_count; i++) {
        const struct xml_attribute *attribute = &element->attributes[i];
        if (!param_find((struct param_list){spec, 1}, attribute->name))
            continue;
        if (first)
            report_error(r->found, attribute->position, "bad-value", "%s is given twice; remove one",
                         spec->name);
        else
            first = attribute;
    }
    return first;
}

static void note_secret(struct reading *r, const struct param_spec *spec, const json_t *name) {
    if (spec->names_secret)
        needs_add(r->needs, SECRET_PREFIX, name);
}

void read_attributes(struct reading *r, const struct xml_element *element, struct param_list specs,
                     json_t **values) {
    for (size_t i = 0; i < element->attribute_count; i++) {
        const struct xml_attribute *attribute = &element->attributes[i];
        if (!param_find(specs, attribute->name) && !is_for_editors(attribute->name))
            report_error(r->found, attribute->position, "unknown-param", "<%s> has no attribute \"%s\"%s",
                         element->name, attribute->name, advice_on(r, specs, attribute->name));
    }
    for (size_t i = 0; i < specs.count; i++) {
        const struct param_spec *spec = &specs.specs[i];
        const struct xml_attribute *attribute = attribute_for(r, element, spec);
        json_t *text = attribute ? value_from_text(r->arena, text_trim(r->arena, attribute->value)) : NULL;
        struct error error;
        if (spec->is_deferred)
            values[i] = NULL;
        else if (param_convert(r->arena, spec, text, &values[i], &error))
            values[i] = values[i] ? values[i] : param_fallback(r->arena, spec, NULL);
        else if (!attribute || error.kind == ERROR_MISSING)
            report_error(r->found, element->position, "missing-param", "<%s> needs the attribute %s=\"...\"",
                         element->name, spec->name);
        else
            report_error(r->found, attribute->position, "bad-value", "%s", error.message);
        note_secret(r, spec, text);
    }
}

static enum template_style style_of(const struct param_spec *spec) {
    if (spec->type == PARAM_VALUE || spec->type == PARAM_OBJECT || spec->type == PARAM_LIST)
        return TEMPLATE_JSON;
    if (spec->type == PARAM_XML || spec->type == PARAM_HTML)
        return spec->type == PARAM_XML ? TEMPLATE_XML : TEMPLATE_HTML;
    return spec->type == PARAM_KEY ? TEMPLATE_KEY : spec->type == PARAM_URL ? TEMPLATE_URL : TEMPLATE_TEXT;
}

/* A long expression is stopped by its parser instead. */
static size_t foresee_memory(const struct param_spec *spec, const char *text) {
    size_t length = strlen(text), placeholder_count = 0;
    for (const char *at = text; spec->type != PARAM_SOURCE && *at; at++)
        placeholder_count += at[0] == '{' && at[1] == '{';
    bool is_json = style_of(spec) == TEMPLATE_JSON && (*text == '[' || (*text == '{' && text[1] != '{'));
    return placeholder_count * PLACEHOLDER_BYTES + (is_json ? value_memory_of_json(text, length) : length);
}

/* `holder` is the element whose text it is, or NULL for an attribute. */
static struct argument *read_argument(struct reading *r, const struct param_spec *spec, const char *written,
                                      struct position at, const struct xml_element *holder) {
    const char *text = text_trim(r->arena, written);
    if ((!*text && !spec->keeps_empty) ||
        (r->is_new && !reading_may_go_on(r, at, foresee_memory(spec, text))))
        return NULL;
    struct argument *argument = ARENA_NEW(r->arena, struct argument);
    argument->position = at;
    struct parsing parsing = {.arena = r->arena,
                              .reads = r->flow ? &r->flow->reads : NULL,
                              .reader = argument,
                              .needs = r->needs,
                              .takes_secret = spec->takes_secret,
                              .check_calendar = r->is_deploying ? catalogue_check_calendar : NULL,
                              .catalogue = r->catalogue};
    if (r->is_new)
        parsing.arena_max_bytes =
            r->counted_bytes + memory_limit(VALUE_MEMORY_MAX_BYTES) - r->catalogue->new_bytes;
    if (spec->type == PARAM_SOURCE)
        argument->constant = value_from_text(r->arena, text);
    else if (spec->type == PARAM_CONDITION || spec->type == PARAM_EXPRESSION)
        argument->expression = expression_parse(&parsing, text);
    else
        argument->template = template_parse(&parsing, text, style_of(spec));
    if (!argument->constant && !argument->expression && !argument->template) {
        size_t offset = text_leading_space(written) + parsing.error_offset;
        report_error(r->found, holder ? xml_text_position(holder, offset) : at,
                     parsing.error.kind == ERROR_LIMIT ? "limit" : "bad-expression", "%s: %s", spec->name,
                     parsing.error.message);
        return NULL;
    }
    if (argument->template && template_json_problem(argument->template))
        report_warning(r->found, at, "not-json", "%s looks like JSON but is taken as text: %s", spec->name,
                       template_json_problem(argument->template));
    json_t *constant = argument->template ? template_constant(argument->template) : NULL;
    if (!constant)
        return argument;
    argument->template = NULL;
    if (!param_convert(r->arena, spec, constant, &argument->constant, &parsing.error))
        report_error(r->found, at, "bad-value", "%s", parsing.error.message);
    note_secret(r, spec, argument->constant);
    return argument->constant ? argument : NULL;
}

struct argument *read_attribute_argument(struct reading *r, const struct xml_element *element,
                                         const char *name, const struct param_spec *spec) {
    const struct xml_attribute *attribute = xml_attribute(element, name);
    return attribute ? read_argument(r, spec, attribute->value, attribute->position, NULL) : NULL;
}

static const struct param_spec name_attribute[] = {{"name", PARAM_NAME, .is_required = true}};

/* All of the attributes but the name may hold placeholders. */
static struct argument *read_attributed_argument(struct reading *r, const struct xml_element *element,
                                                 struct param_list specs) {
    struct param_spec *all = ARENA_ARRAY(r->arena, struct param_spec, specs.count + 1);
    json_t **values = ARENA_ARRAY(r->arena, json_t *, specs.count + 1);
    struct config *config = ARENA_NEW(r->arena, struct config);
    *config = (struct config){ARENA_ARRAY(r->arena, struct argument *, specs.count),
                              ARENA_ARRAY(r->arena, json_t *, specs.count)};
    all[0] = name_attribute[0];
    for (size_t i = 0; i < specs.count; i++) {
        const struct param_spec *spec = &specs.specs[i];
        const char *written = spec->alias && !xml_attribute(element, spec->name) ? spec->alias : spec->name;
        all[i + 1] = *spec;
        all[i + 1].is_deferred = true;
        config->arguments[i] = read_attribute_argument(r, element, written, spec);
        config->fallbacks[i] = param_fallback(r->arena, spec, NULL);
    }
    read_attributes(r, element, (struct param_list){all, specs.count + 1}, values);
    expect_empty(r, element);
    if (!values[0])
        return NULL;
    struct argument *argument = ARENA_NEW(r->arena, struct argument);
    *argument =
        (struct argument){json_string_value(values[0]), .attributes = config, .position = element->position};
    return argument;
}

static void check_name(struct reading *r, const struct xml_element *element, const char *name) {
    if (name && strstr(name, "{{"))
        report_error(r->found, element->position, "bad-value", "the name of a <%s> cannot hold a placeholder",
                     element->name);
}

struct argument *read_element_argument(struct reading *r, const struct xml_element *element,
                                       const struct param_spec *spec) {
    if (spec->attributes) {
        struct argument *argument = read_attributed_argument(r, element, *spec->attributes);
        check_name(r, element, argument ? argument->name : NULL);
        return argument;
    }
    json_t *name = NULL;
    read_attributes(r, element, (struct param_list){name_attribute, spec->is_named}, &name);
    if (element->children) {
        report_error(r->found, element->children->position, "unknown-element",
                     "<%s> holds text, not <%s>; to pass XML, put it in <![CDATA[ ... ]]>", element->name,
                     element->children->name);
        return NULL;
    }
    check_name(r, element, json_string_value(name));
    struct argument *argument = read_argument(r, spec, element->text, element->text_position, element);
    bool uses_alias = spec->alias && keyword_equal(element->name, spec->alias);
    if (argument)
        argument->name = uses_alias && !spec->is_named ? spec->alias : json_string_value(name);
    return argument;
}

void report_stray_text(struct reading *r, const struct xml_element *element) {
    if (element->text[text_leading_space(element->text)])
        report_warning(r->found, element->text_position, "stray-text",
                       "the text \"%s\" in <%s> means nothing; remove it or make it a <!-- comment -->",
                       text_shorten(r->arena, text_trim(r->arena, element->text), 40), element->name);
}

void report_unknown_element(struct reading *r, const struct xml_element *element, const char *parent,
                            const char *known) {
    if (diagnostics_are_full(r->found)) {
        r->found->error_count++;
        return;
    }
    struct suggestion near = {.typed = element->name};
    for (const char **name = text_split_list(r->arena, known); *name; name++)
        suggest_consider(&near, *name);
    const char *advice = near.best ? suggest_phrase(r->arena, &near)
                         : *known  ? arena_format(r->arena, "; it may hold %s", known)
                                   : "; it holds nothing";
    const struct activity_type *type = catalogue_activity(r->catalogue, element->name);
    if (type && strstr(known, "task"))
        advice = arena_format(r->arena, "; write <task type=\"%s\" id=\"...\">", type->name);
    report_error(r->found, element->position, "unknown-element", "<%s> does not belong in %s%s",
                 element->name, parent, advice);
}

void expect_empty(struct reading *r, const struct xml_element *element) {
    report_stray_text(r, element);
    for (const struct xml_element *child = element->children; child; child = child->next)
        report_unknown_element(r, child, arena_format(r->arena, "<%s>", element->name), "");
}

static void report_missing(struct reading *r, const struct config *config, struct config_reading how,
                           const bool *is_wrong) {
    for (size_t i = 0; i < how.params.count; i++) {
        const struct param_spec *spec = &how.params.specs[i];
        config->fallbacks[i] = param_fallback(r->arena, spec, how.id);
        if (spec->is_required && !config->arguments[i] && !is_wrong[i])
            report_error(r->found, how.position, "missing-param", "%s needs <%s%s>. %s", how.owner,
                         spec->name, spec->is_named ? " name=\"...\"" : "",
                         spec->description ? spec->description : "");
    }
}

struct config read_config(struct reading *r, const struct xml_element *element, struct config_reading how) {
    size_t count = how.params.count;
    struct config config = {ARENA_ARRAY(r->arena, struct argument *, count),
                            ARENA_ARRAY(r->arena, json_t *, count)};
    struct argument **last = ARENA_ARRAY(r->arena, struct argument *, count);
    bool *is_wrong = ARENA_ARRAY(r->arena, bool, count);
    if (element)
        report_stray_text(r, element);
    for (const struct xml_element *child = element ? element->children : NULL; child; child = child->next) {
        const struct param_spec *spec = param_find(how.params, child->name);
        if (!spec && how.description && param_find((struct param_list){&description_param, 1}, child->name)) {
            struct argument *description = read_element_argument(r, child, &description_param);
            *how.description = description ? description : *how.description;
            continue;
        }
        if (!spec) {
            report_error(r->found, child->position, "unknown-param", "%s has no parameter <%s>%s", how.owner,
                         child->name, advice_on(r, how.params, child->name));
            continue;
        }
        size_t i = (size_t)(spec - how.params.specs), errors = r->found->error_count;
        struct argument *argument = read_element_argument(r, child, spec);
        is_wrong[i] |= r->found->error_count > errors;
        if (argument && last[i] && !spec->is_named)
            report_error(r->found, child->position, "bad-value", "%s is given twice; remove one", spec->name);
        else if (argument)
            last[i] = *(last[i] ? &last[i]->next : &config.arguments[i]) = argument;
    }
    report_missing(r, &config, how, is_wrong);
    return config;
}
