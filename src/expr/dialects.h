/* The expression languages of BPMN models. They are parsed into the trees of tarry's own, and evaluated as
 * those. */
#pragma once

#include "expr/expression.h"

/* A process's business key is this variable. */
#define BUSINESS_KEY "businessKey"

/* Camunda 7's: a text with ${...} or #{...} in it. One that is nothing else keeps its value's type. `text`
 * must outlive the result, here and below. NULL on failure. */
const struct expression *juel_parse(struct parsing *parsing, const char *text);

/* Likewise, but ${execution.setVariable('name', value)} gives the value, and the name in `*variable`. */
const struct expression *juel_parse_setting(struct parsing *parsing, const char *text, const char **variable);

/* Camunda 8's FEEL, without the = before it. */
const struct expression *feel_parse(struct parsing *parsing, const char *text);
/* Its name, if the expression is just a variable or a path into one. */
const char *feel_root_variable(const struct expression *expression);
