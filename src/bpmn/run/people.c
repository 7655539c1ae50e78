/* It remembers what an approval does, whose handlers see to mails, handovers and cancels. */
#include "bpmn/run/people.h"

#include "activities/registry.h"
#include "base/limits.h"
#include "base/mailbox.h"
#include "base/people.h"
#include "base/text.h"
#include "base/time_pattern.h"
#include "bpmn/bpmn.h"
#include "bpmn/run/evaluating.h"
#include "bpmn/run/passing.h"
#include "bpmn/timers.h"
#include "model/fields.h"

static const struct user_task_plan *plan_of(const struct activation *task) {
    return task_step(task)->own;
}

/* As in core/task.h, what returns false or NULL has failed the task. An absent argument gives JSON's null. */
static json_t *evaluate(struct activation *task, const struct argument *argument) {
    json_t *value = NULL;
    struct error error;
    if (!argument || process_evaluate(task->thread, NULL, argument, &value, &error))
        return value ? value : json_null();
    task_fail_with(task, &error);
    return NULL;
}

/* Camunda's performers are written user(ann) and group(buyers). */
static const char *approver_named(struct arena *arena, const char *name, bool is_group) {
    bool is_marked =
        (text_starts_with(name, "user(") || text_starts_with(name, "group(")) && text_ends_with(name, ")");
    if (is_marked) {
        const char *inside = strchr(name, '(') + 1;
        is_group = *name == 'g';
        name = text_trim(arena, arena_copy(arena, inside, strlen(inside) - 1));
    }
    return is_group && !name_is_group(name) ? arena_format(arena, GROUP_PREFIX "%s", name) : name;
}

static bool add_names(struct activation *task, json_t *names, const struct argument *argument,
                      bool are_groups) {
    struct arena *arena = task_arena(task);
    json_t *lists = evaluate(task, argument), *list, *name;
    struct error error;
    size_t i, j;
    json_array_foreach(lists, i, list) {
        if (!(list = names_read_any(arena, argument->name, list, &error)))
            return task_fail_with(task, &error);
        json_array_foreach(list, j, name)
            value_append(names,
                         value_from_text(arena, approver_named(arena, json_string_value(name), are_groups)));
    }
    return lists != NULL;
}

/* Candidates are asked only if it has no assignee. */
static json_t *find_approvers(struct activation *task) {
    const struct user_task_plan *plan = plan_of(task);
    struct arena *arena = task_arena(task);
    json_t *names = value_new_list(arena), *approvers = value_new_list(arena), *name;
    const char *identity;
    struct error error;
    if (!add_names(task, names, plan->assignees, false))
        return NULL;
    if (json_array_size(names) == 0 &&
        !(add_names(task, names, plan->users, false) && add_names(task, names, plan->groups, true)))
        return NULL;
    if (!(names = names_read_any(arena, "candidates", names, &error))) {
        task_fail_with(task, &error);
        return NULL;
    }
    names = names_by_identity(arena, names);
    json_object_foreach(names, identity, name)
        value_append(approvers, name);
    if (json_array_size(approvers) == 0)
        value_append(approvers, value_from_text(arena, ANYONE));
    return approvers;
}

static json_t *as_day(struct arena *arena, const struct form_field *field, json_t *value) {
    const char *text = value_as_text(arena, value);
    struct error error;
    int64_t time_ms;
    if (timestamp_parse(text, &time_ms, &error) ||
        time_pattern_read(text, field->date_pattern, zone_load(arena, "UTC", &error), &time_ms, &error))
        return value_from_text(arena, arena_format(arena, "%.10s", timestamp_format(time_ms).text));
    return value;
}

json_t *form_field_declare(struct arena *arena, const struct form_field *field, const char *label,
                           json_t *fallback) {
    json_t *declared = value_keep(arena, json_copy(field->declared));
    value_put_text(declared, "label", *label ? text_shorten(arena, label, NAME_MAX_BYTES) : NULL);
    if (fallback && *value_as_text(arena, fallback))
        value_put(declared, "default", field->date_pattern ? as_day(arena, field, fallback) : fallback);
    return declared;
}

/* A field begins with the variable of its name, unless that is of another kind. One that can only be read is
 * a line of the details. */
static bool add_field(struct activation *task, const struct form_field *field, json_t *declared,
                      struct buffer *details) {
    struct arena *arena = task_arena(task);
    struct variable *variable = frame_find(task->thread->frame, field->name);
    json_t *label = evaluate(task, field->label),
           *value = variable ? variable_value(task->thread->run, variable) : NULL;
    struct error error;
    if (!label)
        return false;
    const char *text = value_as_text(arena, label);
    if (value &&
        (json_is_null(value) ||
         (!field->is_read_only &&
          !field_declare(arena, field->name, form_field_declare(arena, field, text, value), &error))))
        value = NULL;
    if (!value && !(value = evaluate(task, field->fallback)))
        return false;
    if (field->is_read_only)
        buffer_format(details, "%s%s: %s", details->length ? "\n" : "", *text ? text : field->name,
                      text_shorten(arena, value_as_text(arena, value), KIB));
    else
        value_put(declared, field->name, form_field_declare(arena, field, text, value));
    return true;
}

static bool add_form(struct activation *task, json_t *terms, struct buffer *details) {
    const struct user_task_plan *plan = plan_of(task);
    json_t *declared = value_new_object(task_arena(task));
    struct error error;
    for (size_t i = 0; i < plan->field_count; i++)
        if (!add_field(task, &plan->fields[i], declared, details))
            return false;
    json_t *form = fields_form(task_arena(task), declared, &error);
    if (form && plan->field_count > 0)
        value_put(terms, "form", form);
    return form || task_fail_with(task, &error);
}

bool due_date_read(const char *text, int64_t now_ms, int64_t *due_ms, struct error *error) {
    struct timer_due due;
    bool is_read = timer_next(ascii_lower(*text) == 'p' ? TIMER_DURATION : TIMER_DATE, text, now_ms, -1,
                              now_ms, &due, error);
    *due_ms = due.time_ms;
    return is_read;
}

static bool add_due_date(struct activation *task, json_t *terms) {
    json_t *due = evaluate(task, plan_of(task)->due);
    const char *text = due ? value_as_text(task_arena(task), due) : "";
    struct error error;
    int64_t due_ms;
    if (!*text)
        return due != NULL;
    if (!due_date_read(text, task_now_ms(task), &due_ms, &error))
        return task_fail_with(task, &error);
    value_put_text(terms, "due", timestamp_format(due_ms).text);
    return true;
}

static void ask(struct activation *task) {
    struct arena *arena = task_arena(task);
    struct buffer details = {.arena = arena};
    json_t *terms = value_new_object(arena), *approvers = find_approvers(task),
           *title = approvers ? evaluate(task, plan_of(task)->title) : NULL,
           *documentation = title ? evaluate(task, plan_of(task)->details) : NULL;
    if (!documentation)
        return;
    value_add_text(&details, documentation);
    value_put(terms, "is_task", json_true());
    if (!add_form(task, terms, &details) || !add_due_date(task, terms) || !task_park(task))
        return;
    if (strlen(value_to_json(arena, terms)) * json_array_size(approvers) > DOCUMENT_MAX_BYTES) {
        task_fail_with(task, &(struct error){ERROR_LIMIT, REQUESTS_ARE_TOO_LARGE});
        return;
    }
    value_put(task_memory(task), "approvers", approvers);
    task_request(task,
                 (struct request){
                     REQUEST_ASK_APPROVERS,
                     .approval = {approvers, text_shorten(arena, value_as_text(arena, title), KIB),
                                  text_shorten(arena, buffer_text(&details), 64 * KIB), TIME_NEVER, terms}});
}

/* A field that was left empty sets its variable too. */
static json_t *variables_of(struct activation *task, json_t *given) {
    const struct user_task_plan *plan = plan_of(task);
    struct arena *arena = task_arena(task);
    json_t *variables = value_new_object(arena), *types = value_new_object(arena);
    if (plan->field_count == 0)
        return given;
    for (size_t i = 0; i < plan->field_count; i++) {
        const struct form_field *field = &plan->fields[i];
        json_t *value = json_object_get(given, field->name), *type = value_new_object(arena);
        if (!field->is_read_only)
            value_put(variables, field->name, value ? value : json_null());
        value_put_text(type, "type", field->camunda_type);
        if (value && field->camunda_type)
            value_put(types, field->name, type);
    }
    value_put(variables, VARIABLE_TYPES, types);
    return variables;
}

static void on_reply(struct activation *task, json_t *reply) {
    const char *by = value_text_at(reply, "decided_by"), *comment = value_text_or_empty(reply, "comment");
    if (!by) {
        stored_expect(!json_object_get(reply, "decision"), "a decision is by nobody");
        approval_activity.handlers->on_reply(task, reply);
        return;
    }
    task_credit(task, by);
    if (*comment)
        task_log(task, arena_format(task_arena(task), "%s has completed the task: %s", by, comment));
    task_request(task, (struct request){REQUEST_SETTLE_APPROVALS});
    if (passing_take(task, variables_of(task, json_object_get(reply, "fields")),
                     plan_of(task)->keeps_results))
        task_finish(task, NULL);
}

static void withdraw(struct activation *task) {
    approval_activity.handlers->on_cancel(task);
}

static void describe(const struct activation *task, struct buffer *out) {
    approval_activity.handlers->describe(task, out);
}

static bool is_sound(const json_t *memory) {
    return !json_object_get(memory, "decisions") && approval_activity.handlers->is_sound(memory);
}

const struct activity_type user_task = {
    "user_task", .handlers = &(const struct handlers){ask, .on_reply = on_reply, withdraw, describe,
                                                      .is_sound = is_sound}};
