/* Values that a person is asked for. A flow declares each with a <field>; a *form* is the list of those
 * declarations as the API gives it, and is all that it takes to draw the inputs and to check the answers. */
#pragma once

#include "model/flow.h"

extern const struct param_list field_attributes;

#define FIELD_PARAM(description)                                                                             \
    { "field", PARAM_OBJECT, description, .is_named = true, .attributes = &field_attributes }

/* One item of a form, from an object of the attributes. NULL on failure. */
json_t *field_declare(struct arena *arena, const char *name, const json_t *written, struct error *error);

/* The value in the field's type, if it is among the choices. NULL on failure. */
json_t *field_convert(struct arena *arena, const json_t *field, json_t *value, struct error *error);

/* From the value of a FIELD_PARAM, which may be NULL. Each item has `name`, `type`, `label` and `required`,
 * and may have `description`, `default` and `choices`, a list of `value` and `label`. Those of a process may
 * also have `is_whole`, `min`, `max`, `min_length` and `max_length`. NULL on failure. */
json_t *fields_form(struct arena *arena, json_t *declared, struct error *error);

/* Reports what is wrong with the arguments of a FIELD_PARAM, as far as the definition decides it. */
void fields_check(const struct argument *first, struct diagnostics *found);

extern const struct choice language_choices[]; /* in which people can be asked */

/* A day as people write it, in the form 2027-12-31. NULL on failure. */
const char *date_read(struct arena *arena, const char *name, const char *written, struct error *error);

enum field_fault {
    FIELD_IS_UNKNOWN,
    FIELD_IS_MISSING,
    FIELD_IS_NO_CHOICE,
    FIELD_IS_MISTYPED,
    FIELD_IS_TOO_LONG
};

struct field_problem {
    enum field_fault fault;
    const char *name;
    const json_t *field; /* NULL if it is unknown */
    struct error error;
};

/* Checks and converts the members of `given`, which may be NULL. Empty text and null are no answer. Only if
 * it `is_complete` do defaults apply, and must required fields be there. NULL on failure. */
json_t *fields_accept(struct arena *arena, const json_t *form, json_t *given, bool is_complete,
                      struct field_problem *problem);
