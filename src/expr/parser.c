#include "expr/parser.h"

#include "base/limits.h"
#include "base/memory_limit.h"
#include "base/text.h"

/* A chain like `a + b + c` nests nothing as written, but makes the tree one level higher per operator. */
enum { HEIGHT_MAX = 1024 };

void *parser_refuse(struct parser *p, enum error_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&p->parsing->error, kind, format, arguments);
    va_end(arguments);
    p->parsing->error_offset = (size_t)(p->at - p->text);
    return NULL;
}

/* Any letters make a name, but not the punctuation and spaces that word processors put in. */
size_t parser_name_length(const struct parser *p, const char *at) {
    size_t length = 0;
    while (is_ascii_letter(at[length]) || is_digit(at[length]) || at[length] == '_' ||
           (at[length] == '$' && p->minds_case) ||
           ((unsigned char)at[length] >= 0x80 && !text_starts_with(at + length, "\xe2\x80") &&
            !text_lookalike(p->arena, at + length)))
        length++;
    return length;
}

void *parser_unexpected(struct parser *p, const char *wanted) {
    const char *lookalike = text_lookalike(p->arena, p->at), *next = p->at;
    if (!*p->at)
        return parser_refuse(p, ERROR_INVALID, "expected %s, but the text ends here", wanted);
    if (lookalike)
        return parser_refuse(p, ERROR_INVALID, "%s", lookalike);
    if (p->at[0] == ',' && p->at > p->text && is_digit(p->at[-1]) && is_digit(p->at[1]))
        return parser_refuse(p, ERROR_INVALID, "a number has no comma; write it like 1500 or 1.5");
    utf8_next(&next);
    if (p->at[0] == '=' && !p->compares_with_one_sign)
        return parser_refuse(p, ERROR_INVALID, "write == to compare two values");
    size_t length =
        text_starts_with(p->at, "}}") ? 2 : MAX_OF(parser_name_length(p, p->at), (size_t)(next - p->at));
    return parser_refuse(p, ERROR_INVALID, "expected %s, but found \"%.*s\"", wanted, (int)MIN_OF(length, 40),
                         p->at);
}

void parser_advance(struct parser *p, size_t length) {
    p->token_end = p->at + length;
    p->at = p->token_end + text_leading_space(p->token_end);
}

bool parser_sees(const struct parser *p, const char *token) {
    return (p->minds_case ? text_starts_with : keyword_starts_with)(p->at, token) &&
           (!is_ascii_letter(*token) || parser_name_length(p, p->at) == strlen(token));
}

bool parser_take(struct parser *p, const char *token) {
    bool seen = parser_sees(p, token);
    if (seen)
        parser_advance(p, strlen(token));
    return seen;
}

bool parser_expect(struct parser *p, const char *token) {
    return parser_take(p, token) || parser_unexpected(p, token);
}

struct expression *parser_node(struct parser *p, enum node_kind kind, const char *begin) {
    struct expression *node = ARENA_NEW(p->arena, struct expression);
    *node =
        (struct expression){.kind = kind, .source = begin, .source_length = (size_t)(p->token_end - begin)};
    return node;
}

struct expression *parser_add(struct parser *p, struct expression *node, const struct expression *operand) {
    if (!node || !operand)
        return NULL;
    *ARENA_PUSH(p->arena, node->operands, node->operand_count) = operand;
    node->source_length = (size_t)(p->token_end - node->source);
    node->height = MAX_OF(node->height, operand->height + 1);
    if (p->parsing->arena_max_bytes && p->arena->total_bytes > p->parsing->arena_max_bytes)
        return parser_refuse(p, ERROR_LIMIT, "it would be over the limit of %zu MiB of memory",
                             memory_limit(VALUE_MEMORY_MAX_BYTES) / MIB);
    if (node->height > HEIGHT_MAX)
        return parser_refuse(p, ERROR_LIMIT, "an expression may chain at most %d operators", HEIGHT_MAX);
    return node;
}

struct expression *parser_close(struct parser *p, struct expression *node, const char *closer) {
    if (!node || !parser_expect(p, closer))
        return NULL;
    node->source_length = (size_t)(p->token_end - node->source);
    return node;
}

struct expression *parser_constant(struct parser *p, const char *begin, json_t *value) {
    struct expression *node = parser_node(p, NODE_CONSTANT, begin);
    node->constant = value;
    return node;
}

struct expression *parser_number(struct parser *p) {
    const char *begin = p->at;
    size_t length = number_scan(begin);
    struct number number;
    if (is_digit(begin[length]))
        return parser_refuse(p, ERROR_INVALID,
                             "a number cannot begin with 0; put it in quotes if it is text");
    if (!number_parse(begin, length, &number))
        return parser_refuse(p, ERROR_INVALID, "this number is too large; integers have 64 bits");
    parser_advance(p, length);
    return parser_constant(p, begin, value_from_number(p->arena, number));
}

bool parser_descend(struct parser *p) {
    return p->depth++ <= VALUE_NESTING_MAX ||
           parser_refuse(p, ERROR_LIMIT, "an expression may nest at most %d deep", VALUE_NESTING_MAX);
}

struct expression *parser_call(struct parser *p, const struct function *function, const char *begin) {
    struct expression *node = parser_node(p, NODE_CALL, begin);
    node->function = function;
    return node;
}

struct expression *parser_apply(struct parser *p, const struct function *function, const char *begin,
                                const struct expression *operand) {
    return parser_add(p, parser_call(p, function, begin), operand);
}

struct expression *parser_text(struct parser *p, const char *begin, const char *text) {
    return parser_constant(p, begin, value_from_text(p->arena, text));
}

struct expression *parser_variable(struct parser *p, const char *begin, const char *name) {
    struct expression *node = parser_node(p, NODE_VARIABLE, begin);
    node->name = name;
    return node;
}

const char *parser_word(struct parser *p, const char *wanted) {
    size_t length = is_digit(*p->at) ? 0 : parser_name_length(p, p->at);
    if (length == 0)
        return parser_unexpected(p, wanted);
    const char *word = arena_copy(p->arena, p->at, length);
    parser_advance(p, length);
    return word;
}

struct expression *parser_word_constant(struct parser *p) {
    const char *begin = p->at;
    if (parser_take(p, "true"))
        return parser_constant(p, begin, json_true());
    if (parser_take(p, "false"))
        return parser_constant(p, begin, json_false());
    return parser_take(p, "null") ? parser_constant(p, begin, json_null()) : NULL;
}

struct expression *parser_loose_number(struct parser *p) {
    static const char digits[] = "0123456789";
    const char *begin = p->at, *first = begin + strspn(begin, "0"), *end = begin + strspn(begin, digits);
    bool has_whole = first < end;
    if (*end == '.' && is_digit(end[1]))
        end += 1 + strspn(end + 1, digits);
    if (ascii_lower(*end) == 'e') {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        end = is_digit(*exponent) ? exponent + strspn(exponent, digits) : end;
    }
    const char *json = arena_format(p->arena, "%s%.*s", has_whole ? "" : "0", (int)(end - first), first);
    struct number number;
    if (!number_parse(json, strlen(json), &number))
        return parser_refuse(p, ERROR_INVALID, "this number is too large; integers have 64 bits");
    parser_advance(p, (size_t)(end - begin));
    return parser_constant(p, begin, value_from_number(p->arena, number));
}

void *parser_unclosed_text(struct parser *p) {
    bool has_typographic = strstr(p->at, "”") || strstr(p->at, "“") || strstr(p->at, "’");
    return parser_refuse(p, ERROR_INVALID, "this text has no closing quote%s",
                         has_typographic ? "; a typographic one does not count" : "");
}

struct expression *parser_check_call(struct parser *p, struct expression *call) {
    if (!call)
        return NULL;
    const struct function *function = call->function;
    if (call->operand_count < function->arguments_min || call->operand_count > function->arguments_max)
        return parser_refuse(p, ERROR_INVALID, "wrong number of arguments; write %s", function->usage);
    const char *text = function->check ? json_string_value(call->operands[1]->constant) : NULL;
    return !text || function->check(p->arena, text, &p->parsing->error) ? call : NULL;
}

const char *parser_advice(struct parser *p, const struct suggestion *near) {
    return near->best ? suggest_phrase(p->arena, near)
                      : "; work it out in a worker or a script task, and use the variable that this sets";
}

void *parser_unknown_function(struct parser *p, const struct suggestion *near) {
    return parser_refuse(p, ERROR_INVALID, "the function %.60s is not offered%s", near->typed,
                         parser_advice(p, near));
}
