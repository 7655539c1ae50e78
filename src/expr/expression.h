/* Expressions: parsed once into a tree, evaluated any number of times. docs/expressions.md has the language.
 */
#pragma once

#include "base/map.h"
#include "base/stored_file.h"
#include "base/suggest.h"
#include "base/value.h"

struct calendar;
struct catalogue; /* which holds the calendars */
struct expression;

/* Where parsing happens. After a failure, `error_offset` is the byte of the text at which it was found. */
struct parsing {
    struct arena *arena; /* owns the result */
    struct map *reads;   /* optional: gets the name of each variable read, with `reader` as its value */
    void *reader;
    struct map *needs; /* optional: gets the settings and secrets that have constant names */
    /* Optional: refuses the constant name of a calendar that there is not. */
    bool (*check_calendar)(const struct catalogue *catalogue, const char *name, struct arena *arena,
                           struct error *error);
    const struct catalogue *catalogue;
    struct error error;
    size_t error_offset;
    size_t arena_max_bytes; /* optional: it gives up once the arena has more */
    bool takes_secret;      /* a template may have {{secret()}} */
};

#define SETTING_PREFIX "TARRY_SETTING_"
#define SECRET_PREFIX "TARRY_SECRET_"

/* Makes the engine's variable for that name a key of `needs`, unless either is NULL. */
void needs_add(struct map *needs, const char *prefix, const json_t *name);

/* What an expression can see. */
struct environment {
    json_t *(*variable)(void *owner, const char *name); /* NULL if there is none */
    void (*suggest_variable)(void *owner, struct suggestion *suggestion);
    const char *(*setting)(void *owner, const char *name); /* NULL if there is none */
    void *owner;
    const char *run_id;
    int64_t now_ms;
    /* Optional. NULL on failure. */
    const struct calendar *(*calendar)(struct catalogue *catalogue, const char *name, struct arena *arena,
                                       struct error *error);
    struct catalogue *catalogue;
    struct file_access files;
    const char *(*secret)(void *owner, const char *name); /* optional; NULL if there is none */
    int64_t (*list_length)(void *owner,
                           const char *name); /* optional; 0 unless it is known without reading */
};

/* A name that hides any variable, such as that of a `for` while its pass lasts. */
struct binding {
    const char *name;
    json_t *value;
    const struct binding *outer;
    bool shows_fields; /* those of the value hide variables too */
};

struct evaluation {
    struct arena *arena; /* owns the result, unless that is a constant or a variable's own value */
    const struct environment *environment;
    size_t work_bytes; /* grows with the data handled, so that callers can bound their slices */
    struct error error;
    const struct binding *bindings; /* the innermost */
    const json_t *markup; /* the latest result of to_xml, which a template of markup does not escape */
    bool has_forgiven;    /* FEEL has made null of `error` */
    bool must_fail;       /* it may not */
};

/* Parses all of `text` as a bare expression, in which `{{x}}` means `(x)`. NULL on failure. */
const struct expression *expression_parse(struct parsing *parsing, const char *text);

/* Parses the placeholder whose `{{` is at `*offset`, and moves that past its `}}`. NULL on failure. */
const struct expression *expression_parse_placeholder(struct parsing *parsing, const char *text,
                                                      size_t *offset);

/* NULL on failure. */
json_t *expression_evaluate(const struct expression *expression, struct evaluation *evaluation);

/* Evaluates a condition, which must yield true or false or one of their other spellings. */
bool expression_test(const struct expression *expression, struct evaluation *evaluation, bool *truth);

/* The `x` of `name + x` or `(name ?? []) + x`, and NULL for any other expression. */
const struct expression *expression_addend(const struct expression *sum, const char *name);
