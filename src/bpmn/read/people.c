/* Whom a user task is for, and what it tells them. */
#include "bpmn/read/reader.h"

#include "base/text.h"
#include "bpmn/run/people.h"
#include "expr/building.h"

struct names {
    const char *what;
    const struct expression **items;
    size_t count;
};

static void add(struct reader *b, struct names *names, const struct argument *argument) {
    if (argument)
        *ARENA_PUSH(b->r->arena, names->items, names->count) = argument->expression;
}

/* Camunda 7 writes it on the task, and Camunda 8 on one of its extensions. */
static struct argument *read_setting(struct reader *b, const struct xml_element *task, const char *extension,
                                     const char *name) {
    const struct xml_element *zeebe = extension_named(b, task, VENDOR_ZEEBE, extension);
    return zeebe ? read_value(b, zeebe, name, attribute_text(b, zeebe, name))
                 : read_value(b, task, name, camunda_text(b, task, name));
}

static struct argument *read_performer(struct reader *b, const struct xml_element *role) {
    const struct xml_element *assignment = child_named(role, "resourceAssignmentExpression"),
                             *expression = assignment ? assignment->children : NULL;
    const char *reference = own_text(b, child_named(role, "resourceRef"));
    const struct xml_element *resource = referred_in(&b->document.globals, reference);
    if (reference && !resource)
        find_fault(b, role, "%s names \"%.200s\", which this document does not define", "resourceRef",
                   reference);
    if (child_named(role, "resourceParameterBinding"))
        refuse(b, role, "a resource cannot be looked up by parameters; name an assignee or candidate groups");
    if (resource)
        return constant_of(b, role,
                           attribute_text(b, resource, attribute_text(b, resource, "name") ? "name" : "id"));
    return read_value(b, expression, role->name, own_text(b, expression));
}

static const struct argument *as_list(struct reader *b, const struct xml_element *task, struct names names) {
    return names.count == 0
               ? NULL
               : argument_of(b, task, names.what, expression_of_list(b->r->arena, names.items, names.count));
}

static void read_people(struct reader *b, const struct xml_element *task, struct user_task_plan *plan) {
    struct names assignees = {"assignee"}, users = {"candidateUsers"}, groups = {"candidateGroups"};
    add(b, &assignees, read_setting(b, task, "assignmentDefinition", assignees.what));
    add(b, &users, read_setting(b, task, "assignmentDefinition", users.what));
    add(b, &groups, read_setting(b, task, "assignmentDefinition", groups.what));
    EACH_CHILD(role, task) {
        if (xml_is(role, "humanPerformer"))
            add(b, &assignees, read_performer(b, role));
        else if (xml_is(role, "potentialOwner") || xml_is(role, "performer"))
            add(b, &groups, read_performer(b, role));
    }
    plan->assignees = as_list(b, task, assignees);
    plan->users = as_list(b, task, users);
    plan->groups = as_list(b, task, groups);
}

static const struct argument *read_due_date(struct reader *b, const struct xml_element *task) {
    const struct argument *due = read_setting(b, task, "taskSchedule", "dueDate");
    const char *text = due ? json_string_value(expression_constant(due->expression)) : NULL;
    struct error error;
    if (text && !due_date_read(text, 0, &(int64_t){0}, &error))
        find_fault(b, task, "%s: %s", "dueDate", error.message);
    if (read_setting(b, task, "taskSchedule", "followUpDate") ||
        read_setting(b, task, "priorityDefinition", "priority"))
        warn_of(
            b, task,
            "requests have no priority or follow-up date; to remind somebody, draw a timer on the boundary");
    return due;
}

/* Text for people is never FEEL, even if it begins with =. */
static const struct argument *read_prose(struct reader *b, const struct xml_element *at, const char *name,
                                         const char *text) {
    return b->document.vendor == VENDOR_CAMUNDA ? read_value(b, at, name, text) : constant_of(b, at, text);
}

/* Modellers break a name to fit it into its shape. */
static const char *title_of(struct reader *b, const struct piece *piece) {
    const char *name = attribute_text(b, piece->xml, "name");
    char *title = arena_text(b->r->arena, name ? name : piece->node.id);
    for (char *at = title; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    return title;
}

void user_task_make(struct reader *b, struct chain *chain, struct piece *piece,
                    const struct xml_element *xml) {
    const struct xml_element *documentation = child_named(xml, "documentation");
    struct user_task_plan *plan = ARENA_NEW(b->r->arena, struct user_task_plan);
    chain_add_task(b, chain, piece, &user_task, NULL)->own = plan;
    read_people(b, xml, plan);
    plan->title = read_prose(b, xml, "name", title_of(b, piece));
    plan->details = read_prose(b, documentation, "documentation", own_text(b, documentation));
    plan->due = read_due_date(b, xml);
    plan->keeps_results = child_named(extension_named(b, piece->xml, VENDOR_ZEEBE, "ioMapping"), "output");
    form_read(b, xml, plan);
}
