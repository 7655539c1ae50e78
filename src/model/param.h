/* Typed parameters. One description and one conversion serve task parameters, XML attributes and the
 * arguments of the API, so all three accept the same spellings and give the same reasons. */
#pragma once

#include "base/value.h"

enum param_type {
    /* These convert to text. */
    PARAM_TEXT,
    PARAM_NAME,   /* one line of at most 256 bytes */
    PARAM_KEY,    /* at most 1 KiB; an empty placeholder is an error */
    PARAM_URL,    /* placeholders are percent-encoded */
    PARAM_XML,    /* placeholders are escaped */
    PARAM_HTML,   /* likewise */
    PARAM_SOURCE, /* placeholders are not expanded */
    PARAM_CHOICE, /* the name of one of `choices` */
    /* These convert to integers. */
    PARAM_COUNT,    /* a positive whole number, up to `maximum` if that is set */
    PARAM_DURATION, /* milliseconds */
    PARAM_DAYS,     /* milliseconds, from a positive number of days */
    PARAM_TIME,
    /* And the others. */
    PARAM_NUMBER,
    PARAM_BOOLEAN,
    PARAM_VALUE,  /* any JSON value; in a flow, a JSON template */
    PARAM_OBJECT, /* likewise, but an object */
    PARAM_LIST,
    PARAM_CONDITION,  /* a bare expression that yields true or false */
    PARAM_EXPRESSION, /* a bare expression */
};

struct choice {
    const char *name;
    const char *other_spellings; /* separated by commas, or NULL */
};

struct param_spec {
    const char *name;
    enum param_type type;
    const char *description;
    const char *alias;
    const char *fallback;         /* as a user would write it; "{id}" stands for the task's id */
    const struct choice *choices; /* ended by a zeroed one */
    int64_t maximum;
    bool is_required;
    bool is_positive;    /* a duration that must not be zero */
    bool is_named;       /* any number of them, each with a `name` attribute; converts to an object */
    bool is_deferred;    /* the activity evaluates it itself, when it needs to */
    bool keeps_empty;    /* empty text and null are values, not an absence */
    bool keeps_text;     /* a duration that converts to its text, since to a calendar 1d is not 24h */
    bool takes_secret;   /* {{secret()}} may stand in it */
    bool names_secret;   /* its value is the NAME of a variable TARRY_SECRET_NAME */
    bool names_variable; /* an attribute of a step: the step sets the variable of that name */
    /* Of a named parameter whose element has these in place of text. It converts to an object of them. */
    const struct param_list *attributes;
};

struct param_list {
    const struct param_spec *specs;
    size_t count;
};

#define PARAM_LIST_OF(array)                                                                                 \
    { array, COUNT_OF(array) }

/* Checks `value`, which may be NULL, and gives its converted form, or NULL where it is absent. The
 * message of an error begins with the parameter's name. */
bool param_convert(struct arena *arena, const struct param_spec *spec, json_t *value, json_t **converted,
                   struct error *error);

/* The converted default, or NULL if there is none. `id` may be NULL. */
json_t *param_fallback(struct arena *arena, const struct param_spec *spec, const char *id);

/* Finds a parameter by its name or alias, in any letter case. NULL if there is none. */
const struct param_spec *param_find(struct param_list list, const char *name);

/* For an unknown name: a near miss, or else the names that are known. */
const char *param_advice(struct arena *arena, struct param_list list, const char *name);

const char *param_type_name(enum param_type type);

/* Writes the list as the member `key`, for editors and references. */
void param_list_emit(struct param_list list, struct buffer *out, const char *key);
