/* A user task is a request to people, which they complete. */
#pragma once

#include "core/task.h"

struct form_field {
    const char *name;
    json_t *declared; /* as for fields_form, without a label and a default */
    const struct argument *label, *fallback;
    const char *date_pattern; /* of its default, or NULL */
    const char *camunda_type; /* where the value does not tell it, or NULL */
    bool is_read_only;
};

/* The `own` of the task. Each argument may be NULL. The first three give names: lists, or text with commas.
 */
struct user_task_plan {
    const struct argument *assignees, *users, *groups;
    const struct argument *title, *details, *due;
    struct form_field *fields;
    size_t field_count;
    bool keeps_results; /* as of a struct exchange */
};

extern const struct activity_type user_task;

/* As field_declare takes it. `fallback` may be NULL. */
json_t *form_field_declare(struct arena *arena, const struct form_field *field, const char *label,
                           json_t *fallback);

/* A time, a day, or a duration from `now_ms`. */
bool due_date_read(const char *text, int64_t now_ms, int64_t *due_ms, struct error *error);
