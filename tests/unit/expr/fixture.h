/* A fixed world for expressions, and checks of whole tables against it. fixture.c has its variables. */
#pragma once

#include "expr/template.h"
#include "support/testing.h"

/* `outcome` is the result as JSON, with ' standing for ", or else a part of the error's message. */
struct example {
    const char *source, *outcome;
};

/* Adds or replaces a variable until the test ends. */
void fixture_set(const char *name, json_t *value);
struct evaluation fixture_evaluation(void);

typedef const struct expression *fixture_parser(struct parsing *parsing, const char *text);

/* Parses and evaluates. NULL if either fails. */
json_t *fixture_evaluate(const char *source, struct error *error);
json_t *fixture_evaluate_in(fixture_parser *parse, const char *source, struct error *error);

void check_value(const struct example *example, const json_t *value, const struct error *error);
void check_failure(const struct example *example, const json_t *value, const struct error *error);
void check_examples(fixture_parser *parse, const struct example *examples, size_t count, bool should_fail);

#define assert_values(examples) check_examples(expression_parse, examples, COUNT_OF(examples), false)
#define assert_failures(examples) check_examples(expression_parse, examples, COUNT_OF(examples), true)
