/* What the parsers of tarry's expressions and of the dialects share. Private to src/expr/. All that can fail
 * set the parsing's error and return NULL or false. */
#pragma once

#include "expr/tree.h"

struct parser {
    struct parsing *parsing;
    struct arena *arena;
    const char *text, *at;
    const char *token_end; /* of the last token taken */
    int depth;
    bool is_bare;       /* outside any placeholder */
    const char **reads; /* the names of variables; NULL where a `for` has turned out to give one */
    size_t read_count;
    bool minds_case; /* as the dialects do, whose names may also have a $ */
    bool compares_with_one_sign;
};

void *parser_refuse(struct parser *p, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
void *parser_unexpected(struct parser *p, const char *wanted);
void *parser_unclosed_text(struct parser *p);
bool parser_descend(struct parser *p); /* the caller takes one from `depth` afterwards */

size_t parser_name_length(const struct parser *p, const char *at);
void parser_advance(struct parser *p, size_t length); /* and past the space after that */
bool parser_sees(const struct parser *p, const char *token);
bool parser_take(struct parser *p, const char *token);
bool parser_expect(struct parser *p, const char *token);
const char *parser_word(struct parser *p, const char *wanted);
struct expression *parser_word_constant(struct parser *p); /* true, false or null; else NULL, and no error */
struct expression *parser_number(struct parser *p);        /* as in JSON */
struct expression *parser_loose_number(struct parser *p);  /* also 007 and .5 */

/* New nodes, whose source is from `begin` to the last token taken. */
struct expression *parser_node(struct parser *p, enum node_kind kind, const char *begin);
struct expression *parser_constant(struct parser *p, const char *begin, json_t *value);
struct expression *parser_text(struct parser *p, const char *begin, const char *text);
struct expression *parser_variable(struct parser *p, const char *begin, const char *name);
struct expression *parser_call(struct parser *p, const struct function *function, const char *begin);
struct expression *parser_apply(struct parser *p, const struct function *function, const char *begin,
                                const struct expression *operand); /* a call with its first operand */

/* Checks the number of a call's arguments, and what else can be known of them. */
struct expression *parser_check_call(struct parser *p, struct expression *call);
/* For a name that a dialect does not offer. */
const char *parser_advice(struct parser *p, const struct suggestion *near);
void *parser_unknown_function(struct parser *p, const struct suggestion *near);

/* These return the node, and NULL if that or the operand is NULL. */
struct expression *parser_add(struct parser *p, struct expression *node, const struct expression *operand);
struct expression *parser_close(struct parser *p, struct expression *node, const char *closer);
