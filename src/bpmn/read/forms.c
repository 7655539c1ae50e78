/* Camunda 7's form fields. */
#include "bpmn/read/reader.h"

#include "base/limits.h"
#include "base/text.h"
#include "bpmn/run/people.h"
#include "expr/building.h"
#include "model/fields.h"

static const struct {
    const char *name, *type, *camunda_type;
} kinds[] = {{"string", "text"},
             {"enum", "text"},
             {"boolean", "boolean"},
             {"long", "number", "Long"},
             {"date", "date", "Date"}};

static const struct {
    const char *name, *member;
} bounds[] = {{"min", "min"}, {"max", "max"}, {"minlength", "min_length"}, {"maxlength", "max_length"}};

static void read_kind(struct reader *b, const struct xml_element *xml, struct form_field *field) {
    const char *name = attribute_text(b, xml, "type");
    size_t i = 0;
    while (name && i < COUNT_OF(kinds) && !keyword_equal(name, kinds[i].name))
        i++;
    if (i == COUNT_OF(kinds)) {
        refuse(b, xml,
               "a form field of the type %.60s cannot be shown; choose string, long, boolean, date or enum",
               name);
        i = 0;
    }
    value_put_text(field->declared, "type", kinds[i].type);
    field->camunda_type = kinds[i].camunda_type;
    if (text_equal(kinds[i].type, "number"))
        value_put(field->declared, "is_whole", json_true());
    if (text_equal(kinds[i].type, "date"))
        field->date_pattern = "%d/%m/%Y";
    if (!text_equal(kinds[i].name, "enum"))
        return;
    json_t *choices = value_new_object(b->r->arena);
    EACH_CHILD(choice, xml) {
        const char *id = attribute_text(b, choice, "id"), *label = attribute_text(b, choice, "name");
        if (xml_is(choice, "value") && id)
            value_put_text(choices, id, label ? label : id);
    }
    value_put(field->declared, "choices", choices);
}

static void read_constraint(struct reader *b, const struct xml_element *xml, struct form_field *field) {
    const char *name = attribute_text(b, xml, "name"), *config = attribute_text(b, xml, "config");
    struct number number;
    if (!name)
        return;
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        if (!keyword_equal(name, bounds[i].name))
            continue;
        if (config && number_parse(config, strlen(config), &number) && number.is_integer)
            value_put_integer(field->declared, bounds[i].member, number.integer);
        else
            find_fault(b, xml, "the constraint %s needs a whole number as its config", bounds[i].name);
        return;
    }
    if (keyword_equal(name, "required"))
        value_put(field->declared, "required", json_true());
    else if (keyword_equal(name, "readonly"))
        field->is_read_only = true;
    else
        refuse(b, xml, "the constraint %.60s cannot be checked; test the value in a gateway after the task",
               name);
}

static void check_field(struct reader *b, const struct xml_element *xml, const struct form_field *field) {
    struct arena *arena = b->r->found->arena;
    json_t *fallback = field->fallback ? expression_constant(field->fallback->expression) : NULL;
    struct error error;
    if (!field->is_read_only &&
        !field_declare(arena, field->name, form_field_declare(arena, field, "", fallback), &error))
        find_fault(b, xml, "%s", error.message);
}

/* A <camunda:formField>, or the <camunda:formProperty> that came before those. */
static void read_field(struct reader *b, const struct xml_element *xml, struct user_task_plan *plan) {
    bool is_old = xml_is(xml, "formProperty");
    const char *fallback = attribute_text(b, xml, is_old ? "default" : "defaultValue");
    struct form_field field = {attribute_text(b, xml, attribute_text(b, xml, "variable") ? "variable" : "id"),
                               value_new_object(b->r->arena),
                               read_value(b, xml, "label", attribute_text(b, xml, is_old ? "name" : "label")),
                               .is_read_only = !attribute_flag(b, xml, "writable", true)};
    for (size_t i = 0; field.name && i < plan->field_count; i++)
        if (text_equal(plan->fields[i].name, field.name))
            find_fault(b, xml, "the field \"%s\" is declared twice; remove one", field.name);
    if (!field.name || strlen(field.name) > NAME_MAX_BYTES) {
        find_fault(b, xml, "this <%s> needs an id", xml->name);
        return;
    }
    if (attribute_text(b, xml, "expression"))
        refuse(b, xml, "a form field sets the variable that its id names; remove its expression");
    value_put(field.declared, "required", json_boolean(attribute_flag(b, xml, "required", false)));
    read_kind(b, xml, &field);
    const struct xml_element *validation = child_named(xml, "validation");
    EACH_CHILD(constraint, validation)
    read_constraint(b, constraint, &field);
    bool is_checkbox = text_equal(value_text_at(field.declared, "type"), "boolean") &&
                       !value_flag_at(field.declared, "required");
    field.fallback = read_value(b, xml, "defaultValue", fallback ? fallback : is_checkbox ? "false" : NULL);
    check_field(b, xml, &field);
    *ARENA_PUSH(b->r->arena, plan->fields, plan->field_count) = field;
}

static void read_fields(struct reader *b, const struct xml_element *parent, const char *name,
                        struct user_task_plan *plan) {
    EACH_CHILD(xml, parent) {
        if (!xml_is(xml, name) || vendor_of(&b->document, xml) != VENDOR_CAMUNDA)
            continue;
        if (plan->field_count == FIELDS_MAX) {
            report_error(b->r->found, xml->position, "limit", "there can be at most %d fields", FIELDS_MAX);
            return;
        }
        read_field(b, xml, plan);
    }
}

bool names_form(struct reader *b, const struct xml_element *element) {
    return camunda_text(b, element, "formKey") || camunda_text(b, element, "formRef") ||
           camunda_text(b, element, "formHandlerClass") ||
           extension_named(b, element, VENDOR_ZEEBE, "formDefinition");
}

void form_read(struct reader *b, const struct xml_element *task, struct user_task_plan *plan) {
    read_fields(b, extension_named(b, task, VENDOR_CAMUNDA, "formData"), "formField", plan);
    read_fields(b, child_named(task, "extensionElements"), "formProperty", plan);
    if (names_form(b, task))
        warn_of(
            b, task,
            "an embedded, deployed or external form cannot be shown; give the task form fields, or complete "
            "it with the variables that the form would set");
}
