/* Text to tree, by precedence climbing. */
#include "expr/parser.h"

#include "base/limits.h"
#include "base/text.h"

enum level { LEVEL_OR = 1, LEVEL_AND, LEVEL_COMPARE, LEVEL_DEFAULT, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_UNARY };

struct infix {
    const char *spelling;
    enum node_kind kind;
    enum level level;
};

/* A spelling comes before any that it begins with. */
static const struct infix INFIXES[] = {
    {"or", NODE_OR, LEVEL_OR},
    {"||", NODE_OR, LEVEL_OR},
    {"and", NODE_AND, LEVEL_AND},
    {"&&", NODE_AND, LEVEL_AND},
    {"==", NODE_EQUAL, LEVEL_COMPARE},
    {"!=", NODE_UNEQUAL, LEVEL_COMPARE},
    {"<=", NODE_LESS_EQUAL, LEVEL_COMPARE},
    {">=", NODE_GREATER_EQUAL, LEVEL_COMPARE},
    {"<", NODE_LESS, LEVEL_COMPARE},
    {">", NODE_GREATER, LEVEL_COMPARE},
    {"in", NODE_IN, LEVEL_COMPARE},
    {"??", NODE_DEFAULT, LEVEL_DEFAULT},
    {"+", NODE_ADD, LEVEL_SUM},
    {"-", NODE_SUBTRACT, LEVEL_SUM},
    {"*", NODE_MULTIPLY, LEVEL_PRODUCT},
    {"/", NODE_DIVIDE, LEVEL_PRODUCT},
    {"%", NODE_REMAINDER, LEVEL_PRODUCT},
};

static struct expression *parse_choice(struct parser *p);
static struct expression *parse_level(struct parser *p, enum level level);

/* Either kind of quote is rewritten as a JSON string, so that Jansson reads the escapes. */
static struct expression *parse_string(struct parser *p) {
    const char *begin = p->at, *c = begin + 1;
    struct buffer json = {.arena = p->arena};
    buffer_add_char(&json, '"');
    for (; *c != *begin; c++) {
        if (!*c)
            return parser_unclosed_text(p);
        if (p->is_bare && text_starts_with(c, "{{"))
            return parser_refuse(p, ERROR_INVALID,
                                 "a placeholder cannot stand inside quotes here; write the "
                                 "variable on its own, as in name == \"x\"");
        if (c[0] == '\\' && c[1] == '\'')
            buffer_add_char(&json, *++c);
        else if (c[0] == '\\' && c[1])
            buffer_add(&json, c++, 2);
        else if (*c == '"' || (unsigned char)*c < 0x20)
            buffer_format(&json, "\\u%04x", (unsigned)*c);
        else
            buffer_add_char(&json, *c);
    }
    buffer_add_char(&json, '"');
    struct error ignored;
    json_t *value = value_parse_exact(p->arena, json.data, json.length, &ignored);
    if (!value)
        return parser_refuse(p, ERROR_INVALID, "this text has a bad escape; write a backslash as \\\\");
    parser_advance(p, (size_t)(c + 1 - begin));
    return parser_constant(p, begin, value);
}

static void forget_reads(struct parser *p, size_t from, size_t to, const char *name) {
    for (size_t i = from; i < to; i++)
        if (p->reads[i] && text_equal(p->reads[i], name))
            p->reads[i] = NULL;
}

static struct expression *parse_for(struct parser *p) {
    static const char *const keywords[] = {"true", "false", "null", "and", "or", "not", "in"};
    struct expression *loop = parser_node(p, NODE_FOR, p->token_end);
    bool is_name = parser_name_length(p, p->at) > 0 && !is_digit(*p->at);
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        is_name = is_name && !parser_sees(p, keywords[i]);
    if (!is_name)
        return parser_unexpected(p, "a name for the items");
    loop->name = arena_copy(p->arena, p->at, parser_name_length(p, p->at));
    parser_advance(p, strlen(loop->name));
    return parser_expect(p, "in") ? parser_add(p, loop, parse_choice(p)) : NULL;
}

/* `for` and `if` are keywords only here, after a whole expression, where no name could stand. The name of a
 * `for` holds in later clauses, and in the item, whose reads are those from `item_begin` to `item_end`. */
static struct expression *parse_clauses(struct parser *p, struct expression *node, size_t item_begin,
                                        size_t item_end) {
    bool is_loop = parser_take(p, "for");
    if (!is_loop && !parser_take(p, "if"))
        return parser_close(p, node, "]");
    const struct expression *clause = !parser_descend(p) ? NULL : is_loop ? parse_for(p) : parse_choice(p);
    size_t later = p->read_count;
    if (!clause || !parser_add(p, node, clause) || !parse_clauses(p, node, item_begin, item_end))
        return NULL;
    p->depth--;
    if (is_loop) {
        forget_reads(p, item_begin, item_end, clause->name);
        forget_reads(p, later, p->read_count, clause->name);
    }
    return node;
}

static struct expression *parse_items(struct parser *p, struct expression *node, const char *closer) {
    size_t first_read = p->read_count;
    if (!parser_sees(p, closer)) {
        do {
            node = parser_add(p, node, parse_choice(p));
            if (node && node->kind == NODE_LIST && node->operand_count == 1 && parser_sees(p, "for")) {
                node->kind = NODE_COMPREHENSION;
                return parse_clauses(p, node, first_read, p->read_count);
            }
            if (node && parser_sees(p, "for"))
                return parser_refuse(p, ERROR_INVALID,
                                     "a for needs brackets of its own, as in sum([x.n for x in list])");
            if (node && node->kind == NODE_OBJECT)
                node = parser_expect(p, ":") ? parser_add(p, node, parse_choice(p)) : NULL;
        } while (node && parser_take(p, ","));
    }
    return parser_close(p, node, closer);
}

static void note_read(struct parser *p, const char *name) {
    if (p->parsing->reads && name)
        *ARENA_PUSH(p->arena, p->reads, p->read_count) = name;
}

void needs_add(struct map *needs, const char *prefix, const json_t *name) {
    if (needs && json_string_length(name) > 0)
        map_put(needs, arena_format(needs->arena, "%s%s", prefix, json_string_value(name)), needs);
}

static bool check_calendar(struct parser *p, const struct expression *name) {
    struct parsing *parsing = p->parsing;
    if (!parsing->check_calendar || !name->constant ||
        parsing->check_calendar(parsing->catalogue, value_as_text(p->arena, name->constant), p->arena,
                                &parsing->error))
        return true;
    parsing->error_offset = (size_t)(name->source - p->text);
    return false;
}

static struct expression *parse_call(struct parser *p, const char *begin, const char *name) {
    struct expression *node = parser_node(p, NODE_CALL, begin);
    struct suggestion near = {.typed = name};
    if (!(node->function = function_find(name, &near))) {
        p->at = begin;
        return parser_refuse(p, ERROR_INVALID, "there is no function \"%.60s\"%s", name,
                             suggest_phrase(p->arena, &near));
    }
    if (!parse_items(p, node, ")"))
        return NULL;
    if (node->operand_count < node->function->arguments_min ||
        node->operand_count > node->function->arguments_max) {
        p->at = begin;
        return parser_refuse(p, ERROR_INVALID, "wrong number of arguments; write %s", node->function->usage);
    }
    if (node->function->takes_calendar && !check_calendar(p, node->operands[CALENDAR_ARGUMENT]))
        return NULL;
    if (text_equal(node->function->name, "var"))
        note_read(p, json_string_value(node->operands[0]->constant));
    if (text_equal(node->function->name, "setting"))
        needs_add(p->parsing->needs, SETTING_PREFIX, node->operands[0]->constant);
    if (text_equal(node->function->name, "hmac_secret"))
        needs_add(p->parsing->needs, SECRET_PREFIX, node->operands[1]->constant);
    return node;
}

static struct expression *parse_name(struct parser *p) {
    const char *begin = p->at;
    struct expression *literal = parser_word_constant(p);
    if (literal)
        return literal;
    if (parser_name_length(p, begin) == 0 || parser_sees(p, "and") || parser_sees(p, "or") ||
        parser_sees(p, "in"))
        return parser_unexpected(p, "a value");
    const char *name = arena_copy(p->arena, begin, parser_name_length(p, begin));
    parser_advance(p, strlen(name));
    if (parser_take(p, "("))
        return parse_call(p, begin, name);
    struct expression *node = parser_node(p, NODE_VARIABLE, begin);
    node->name = name;
    note_read(p, name);
    return node;
}

static struct expression *parse_enclosed(struct parser *p, const char *closer) {
    struct expression *inner = parse_choice(p);
    return inner && parser_expect(p, closer) ? inner : NULL;
}

static struct expression *parse_primary(struct parser *p) {
    const char *begin = p->at;
    if (*begin == '"' || *begin == '\'')
        return parse_string(p);
    if (number_scan(begin) > 0)
        return parser_number(p);
    if (parser_take(p, "("))
        return parse_enclosed(p, ")");
    if (p->is_bare && parser_take(p, "{{")) {
        p->is_bare = false;
        struct expression *inner = parse_enclosed(p, "}}");
        p->is_bare = true;
        return inner;
    }
    if (parser_take(p, "["))
        return parse_items(p, parser_node(p, NODE_LIST, begin), "]");
    if (parser_take(p, "{"))
        return parse_items(p, parser_node(p, NODE_OBJECT, begin), "}");
    return parse_name(p);
}

static struct expression *parse_field(struct parser *p) {
    const char *begin = p->at;
    size_t length = parser_name_length(p, begin);
    if (length == 0)
        return parser_unexpected(p, "a field's name");
    parser_advance(p, length);
    return parser_constant(p, begin, value_from_text(p->arena, arena_copy(p->arena, begin, length)));
}

static struct expression *parse_path(struct parser *p) {
    const char *begin = p->at;
    struct expression *node = parse_primary(p);
    while (node && (parser_sees(p, ".") || parser_sees(p, "["))) {
        bool is_field = parser_sees(p, ".");
        parser_advance(p, 1);
        node = parser_add(p, parser_node(p, NODE_INDEX, begin), node);
        node = parser_add(p, node, is_field ? parse_field(p) : parse_enclosed(p, "]"));
    }
    return node;
}

static struct expression *parse_unary(struct parser *p) {
    const char *begin = p->at;
    bool is_not = parser_take(p, "not") || parser_take(p, "!");
    if (!is_not && (number_scan(begin) > 0 || !parser_take(p, "-")))
        return parse_path(p);
    if (!parser_descend(p))
        return NULL;
    struct expression *node = parser_node(p, is_not ? NODE_NOT : NODE_NEGATE, begin);
    node->name = is_not ? "not" : "-";
    node = parser_add(p, node, parse_level(p, is_not ? LEVEL_COMPARE : LEVEL_UNARY));
    p->depth--;
    return node;
}

static const struct infix *next_infix(const struct parser *p) {
    for (size_t i = 0; i < COUNT_OF(INFIXES); i++)
        if (parser_sees(p, INFIXES[i].spelling))
            return &INFIXES[i];
    return NULL;
}

/* Parses operands joined by operators of `level` or any that binds tighter. */
static struct expression *parse_level(struct parser *p, enum level level) {
    const char *begin = p->at;
    struct expression *left = parse_unary(p);
    bool has_compared = false;
    for (const struct infix *infix; left && (infix = next_infix(p)) && infix->level >= level;) {
        if (infix->level == LEVEL_COMPARE && has_compared)
            return parser_refuse(p, ERROR_INVALID, "comparisons cannot be chained; write a < b and b < c");
        has_compared = infix->level == LEVEL_COMPARE;
        parser_advance(p, strlen(infix->spelling));
        struct expression *node = parser_node(p, infix->kind, begin);
        node->name = infix->spelling;
        node = parser_add(p, node, left);
        left = parser_add(p, node, parse_level(p, infix->level + 1));
    }
    return left;
}

static struct expression *parse_choice(struct parser *p) {
    const char *begin = p->at;
    if (!parser_descend(p))
        return NULL;
    struct expression *node = parse_level(p, LEVEL_OR);
    if (node && parser_take(p, "?")) {
        node = parser_add(p, parser_node(p, NODE_CHOICE, begin), node);
        node = parser_add(p, node, parse_enclosed(p, ":"));
        node = node ? parser_add(p, node, parse_choice(p)) : NULL;
    }
    p->depth--;
    return node;
}

static void report_reads(const struct parser *p) {
    for (size_t i = 0; i < p->read_count; i++)
        if (p->reads[i])
            map_put(p->parsing->reads, p->reads[i], p->parsing->reader);
}

const struct expression *expression_parse(struct parsing *parsing, const char *text) {
    struct parser p = {
        .parsing = parsing, .arena = parsing->arena, .text = text, .at = text, .is_bare = true};
    parser_advance(&p, 0);
    const struct expression *expression = parse_choice(&p);
    report_reads(&p);
    return expression && *p.at ? parser_unexpected(&p, "an operator or the end") : expression;
}

const struct expression *expression_parse_placeholder(struct parsing *parsing, const char *text,
                                                      size_t *offset) {
    struct parser p = {.parsing = parsing, .arena = parsing->arena, .text = text, .at = text + *offset};
    parser_advance(&p, 2);
    const struct expression *expression = parse_enclosed(&p, "}}");
    report_reads(&p);
    *offset = (size_t)(p.token_end - text);
    return expression;
}
