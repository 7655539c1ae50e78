/* What the files that parse FEEL share. */
#pragma once

#include "expr/feel/feel.h"
#include "expr/parser.h"

/* parse.c */
struct expression *feel_parse_any(struct parser *p);

/* words.c */
const char *feel_without_comments(struct arena *arena, const char *text); /* which become spaces */
bool feel_sees_keyword(const struct parser *p, const char *at);
const char *feel_parse_word(struct parser *p, const char *wanted); /* or anything between backticks */
const char *feel_parse_name(struct parser *p, const char *wanted); /* of several words */
struct expression *feel_parse_string(struct parser *p);

/* invoking.c. A call that is made here gives null if it fails. */
struct expression *feel_call(struct parser *p, const struct function *function, const char *begin,
                             const struct expression *first);
const struct function *feel_function_at(const struct parser *p, struct suggestion *near); /* or NULL */
struct expression *feel_parse_call(struct parser *p, const struct function *function);
