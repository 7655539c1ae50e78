/* The grammar of FEEL, as Camunda 8 has it. */
#include "expr/dialects.h"

#include "base/text.h"
#include "expr/feel/grammar.h"
#include "expr/feel/temporal.h"

enum level { LEVEL_OR, LEVEL_AND, LEVEL_COMPARE, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_POWER };

/* A spelling comes before any that it begins with. */
static const struct infix {
    const char *spelling;
    enum level level;
    const struct function *function;
    enum node_kind operation;
} INFIXES[] = {
    {"or", LEVEL_OR, &feel_or},
    {"and", LEVEL_AND, &feel_and},
    {"=", LEVEL_COMPARE, &feel_compare, NODE_EQUAL},
    {"!=", LEVEL_COMPARE, &feel_compare, NODE_UNEQUAL},
    {"<=", LEVEL_COMPARE, &feel_compare, NODE_LESS_EQUAL},
    {">=", LEVEL_COMPARE, &feel_compare, NODE_GREATER_EQUAL},
    {"<", LEVEL_COMPARE, &feel_compare, NODE_LESS},
    {">", LEVEL_COMPARE, &feel_compare, NODE_GREATER},
    {"in", LEVEL_COMPARE, &feel_with_input},
    {"between", LEVEL_COMPARE, &feel_with_input},
    {"instance", LEVEL_COMPARE, &feel_instance_of},
    {"+", LEVEL_SUM, &feel_calculate, NODE_ADD},
    {"-", LEVEL_SUM, &feel_calculate, NODE_SUBTRACT},
    {"**", LEVEL_POWER, &feel_power},
    {"*", LEVEL_PRODUCT, &feel_calculate, NODE_MULTIPLY},
    {"/", LEVEL_PRODUCT, &feel_calculate, NODE_DIVIDE},
};

static struct expression *parse_level(struct parser *p, enum level level);

static const struct infix *infix_at(const struct parser *p) {
    for (const struct infix *infix = INFIXES; infix < INFIXES + COUNT_OF(INFIXES); infix++)
        if (parser_sees(p, infix->spelling))
            return infix;
    return NULL;
}

static struct expression *operation(struct parser *p, const char *begin, const char *spelling,
                                    const struct expression *left, const struct expression *right) {
    const struct infix *infix = INFIXES;
    while (!text_equal(infix->spelling, spelling))
        infix++;
    struct expression *node = feel_call(p, infix->function, begin, left);
    if (node) {
        node->operation = infix->operation;
        node->name = infix->spelling;
    }
    return parser_add(p, node, right);
}

static struct expression *parse_enclosed(struct parser *p, const char *closer) {
    struct expression *inner = feel_parse_any(p);
    return inner && parser_expect(p, closer) ? inner : NULL;
}

static struct expression *parse_list(struct parser *p, const char *begin) {
    struct expression *list = parser_node(p, NODE_LIST, begin);
    while (list && !parser_sees(p, "]") && (list->operand_count == 0 || parser_take(p, ",")))
        list = parser_add(p, list, feel_parse_any(p));
    if (list && parser_sees(p, ".."))
        return parser_refuse(p, ERROR_INVALID, "a range can stand only after in, as in x in [1..10]");
    return parser_close(p, list, "]");
}

static struct expression *parse_key(struct parser *p) {
    const char *begin = p->at, *name;
    if (*begin == '"')
        return feel_parse_string(p);
    name = feel_sees_keyword(p, begin) ? feel_parse_word(p, "a field's name")
                                       : feel_parse_name(p, "a field's name");
    return name ? parser_text(p, begin, name) : NULL;
}

static struct expression *parse_context(struct parser *p, const char *begin) {
    struct expression *context = parser_call(p, &feel_context, begin);
    while (context && !parser_sees(p, "}") && (context->operand_count == 0 || parser_take(p, ","))) {
        context = parser_add(p, context, parse_key(p));
        context = context && parser_expect(p, ":") ? parser_add(p, context, feel_parse_any(p)) : NULL;
    }
    return parser_close(p, context, "}");
}

static struct expression *parse_if(struct parser *p, const char *begin) {
    struct expression *condition = feel_call(p, &feel_is_true, begin, parse_enclosed(p, "then"));
    struct expression *choice = parser_add(p, parser_node(p, NODE_CHOICE, begin), condition);
    choice = choice ? parser_add(p, choice, parse_enclosed(p, "else")) : NULL;
    return choice ? parser_add(p, choice, feel_parse_any(p)) : NULL;
}

static struct expression *loop_over(struct parser *p, const char *begin, const char *name,
                                    const struct expression *list) {
    struct expression *loop = parser_node(p, NODE_FOR, begin);
    loop->name = name;
    return parser_add(p, loop, list);
}

/* After for, some or every. Each name makes it one deeper. */
static struct expression *parse_loops(struct parser *p, const char *begin, const char *before_item) {
    struct expression *loops =
        parser_add(p, parser_node(p, NODE_COMPREHENSION, begin), parser_constant(p, begin, json_null()));
    int depth = p->depth;
    do {
        const char *name = parser_descend(p) ? feel_parse_name(p, "a name for the items") : NULL;
        struct expression *list = name && parser_expect(p, "in") ? feel_parse_any(p) : NULL;
        if (list && parser_take(p, "..")) {
            list = feel_call(p, &feel_count_between, list->source, list);
            list = parser_add(p, list, feel_parse_any(p));
        }
        loops = parser_add(p, loops, loop_over(p, begin, name, list));
    } while (loops && parser_take(p, ","));
    if (!loops || !parser_expect(p, before_item) || !parser_add(p, loops, feel_parse_any(p)))
        return NULL;
    p->depth = depth;
    loops->operands[0] = loops->operands[--loops->operand_count];
    loops->is_forgiven = true;
    return loops;
}

static struct expression *parse_temporal(struct parser *p, const char *begin) {
    struct expression *text = *p->at == '"' ? feel_parse_string(p) : parser_unexpected(p, "a text");
    struct evaluation evaluation = {p->arena};
    struct temporal temporal;
    if (!text)
        return NULL;
    json_t *value = temporal_read(json_string_value(text->constant), &evaluation, &temporal)
                        ? temporal_value(&(struct invocation){&evaluation}, temporal)
                        : NULL;
    return value ? parser_constant(p, begin, value)
                 : parser_refuse(p, ERROR_INVALID, "%s", evaluation.error.message);
}

static struct expression *parse_name(struct parser *p) {
    const char *begin = p->at;
    const struct function *function = feel_function_at(p, NULL);
    if (function)
        return feel_parse_call(p, function);
    struct suggestion near = {.typed = feel_parse_name(p, "a value")};
    if (!near.typed)
        return NULL;
    if (parser_sees(p, "(")) {
        feel_function_at(p, &near);
        return parser_unknown_function(p, &near);
    }
    struct expression *variable = parser_variable(p, begin, near.typed);
    variable->is_forgiven = true;
    return variable;
}

static struct expression *parse_primary(struct parser *p) {
    const char *begin = p->at;
    if (*begin == '"')
        return feel_parse_string(p);
    if (*begin == '\'')
        return parser_refuse(p, ERROR_INVALID, "FEEL has its texts in double quotes");
    if (is_digit(begin[*begin == '.']))
        return parser_loose_number(p);
    if (parser_take(p, "@"))
        return parse_temporal(p, begin);
    if (parser_take(p, "("))
        return parse_enclosed(p, ")");
    if (parser_take(p, "["))
        return parse_list(p, begin);
    if (parser_take(p, "{"))
        return parse_context(p, begin);
    if (parser_take(p, "if"))
        return parse_if(p, begin);
    if (parser_take(p, "for"))
        return parse_loops(p, begin, "return");
    if (parser_take(p, "some") || parser_take(p, "every"))
        return feel_call(p, *begin == 's' ? &feel_any : &feel_all, begin, parse_loops(p, begin, "satisfies"));
    struct expression *literal = parser_word_constant(p);
    return literal ? literal : parse_name(p);
}

static struct expression *parse_filter(struct parser *p, const char *begin, const struct expression *list) {
    const char *bracket = p->token_end - 1;
    struct expression *selector = parse_enclosed(p, "]");
    struct expression *loop = loop_over(p, bracket, "item", parser_variable(p, bracket, FEEL_FILTERED));
    struct expression *kept =
        parser_add(p, parser_node(p, NODE_COMPREHENSION, bracket), parser_call(p, &feel_item, bracket));
    if (!selector || !loop)
        return NULL;
    loop->shows_fields = true;
    kept = parser_add(p, parser_add(p, kept, loop), feel_call(p, &feel_is_true, bracket, selector));
    return parser_add(p, parser_add(p, feel_call(p, &feel_filter, begin, list), selector), kept);
}

/* The bracket that ends ]1..10[ begins none. */
static bool sees_filter(const struct parser *p) {
    const char *next = *p->at == '[' ? p->at + 1 + text_leading_space(p->at + 1) : "";
    return *next && !strchr(",)]}", *next) && !feel_sees_keyword(p, next);
}

static struct expression *parse_path(struct parser *p) {
    const char *begin = p->at;
    struct expression *node = parse_primary(p);
    while (node && (sees_filter(p) || (parser_sees(p, ".") && !parser_sees(p, "..")))) {
        if (parser_take(p, "[")) {
            node = parse_filter(p, begin, node);
            continue;
        }
        parser_take(p, ".");
        bool is_offset = text_starts_with(p->at, "time offset");
        const char *name = (is_offset ? feel_parse_name : feel_parse_word)(p, "a field's name");
        node =
            name ? parser_add(p, feel_call(p, &feel_path, begin, node), parser_text(p, begin, name)) : NULL;
    }
    return node;
}

static struct expression *parse_unary(struct parser *p) {
    const char *begin = p->at;
    if (!parser_take(p, "-"))
        return parse_path(p);
    struct expression *operand = parser_descend(p) ? parse_unary(p) : NULL;
    p->depth--;
    return operation(p, begin, "*", operand, parser_constant(p, begin, value_from_integer(p->arena, -1)));
}

/* Whether the bracket here has two dots before its first comma or its end. */
static bool sees_range(const struct parser *p) {
    int depth = 0;
    bool is_quoted = false;
    if (!*p->at || !strchr("([]", *p->at))
        return false;
    for (const char *at = p->at + 1; *at && depth >= 0; at++) {
        if (is_quoted && at[0] == '\\' && at[1])
            at++;
        else if (is_quoted || *at == '"')
            is_quoted = is_quoted != (*at == '"');
        else if (depth == 0 && (*at == ',' || text_starts_with(at, "..")))
            return *at == '.';
        else
            depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
    }
    return false;
}

/* Compares what `in` or `between` tests with what comes next. */
static struct expression *parse_bound(struct parser *p, const char *comparison) {
    const char *begin = p->at;
    struct expression *bound = parser_descend(p) ? parse_level(p, LEVEL_SUM) : NULL;
    p->depth--;
    struct expression *input = parser_variable(p, begin, FEEL_INPUT);
    return comparison ? operation(p, begin, comparison, input, bound)
                      : parser_add(p, feel_call(p, &feel_matches, begin, input), bound);
}

static struct expression *parse_range(struct parser *p) {
    const char *begin = p->at;
    parser_advance(p, 1);
    struct expression *from = parse_bound(p, *begin == '[' ? ">=" : ">");
    struct expression *to = from && parser_expect(p, "..") ? parse_bound(p, "<=") : NULL;
    if (to && (parser_take(p, ")") || parser_take(p, "[")))
        to->operation = NODE_LESS;
    else if (!to || !parser_expect(p, "]"))
        return NULL;
    return operation(p, begin, "and", from, to);
}

static struct expression *parse_test(struct parser *p) {
    const struct infix *infix = infix_at(p);
    if (sees_range(p))
        return parse_range(p);
    if (!infix || infix->function != &feel_compare)
        return parse_bound(p, NULL);
    parser_advance(p, strlen(infix->spelling));
    return parse_bound(p, infix->spelling);
}

static struct expression *parse_tests(struct parser *p) {
    const char *begin = p->at;
    if (sees_range(p) || !parser_take(p, "("))
        return parse_test(p);
    struct expression *tests = feel_call(p, &feel_any, begin, parse_test(p));
    while (tests && parser_take(p, ","))
        tests = parser_add(p, tests, parse_test(p));
    return parser_close(p, tests, ")");
}

static struct expression *parse_between(struct parser *p) {
    const char *begin = p->at;
    struct expression *from = parse_bound(p, ">=");
    return from && parser_expect(p, "and") ? operation(p, begin, "and", from, parse_bound(p, "<=")) : NULL;
}

static struct expression *parse_type(struct parser *p) {
    static const char *const plain[] = {"Any", "boolean", "number", "string", "list", "context"};
    const char *begin = p->at;
    if (!parser_expect(p, "of"))
        return NULL;
    for (size_t i = COUNT_OF(plain) + COUNT_OF(TEMPORAL_NAMES); i-- > 0;) {
        const char *name = i < COUNT_OF(plain) ? plain[i] : TEMPORAL_NAMES[i - COUNT_OF(plain)];
        if (text_starts_with(p->at, name) && parser_name_length(p, p->at + strlen(name)) == 0) {
            parser_advance(p, strlen(name));
            return parser_text(p, begin, name);
        }
    }
    return parser_unexpected(p, "a type, such as number or string");
}

static struct expression *parse_level(struct parser *p, enum level level) {
    const char *begin = p->at;
    struct expression *left = parse_unary(p), *right;
    if (left && (parser_sees(p, "==") || parser_sees(p, "&&") || parser_sees(p, "||")))
        return parser_refuse(p, ERROR_INVALID, "FEEL writes %.2s as %s", p->at,
                             *p->at == '='   ? "="
                             : *p->at == '&' ? "and"
                                             : "or");
    for (const struct infix *infix; left && (infix = infix_at(p)) && infix->level >= level;) {
        parser_advance(p, strlen(infix->spelling));
        if (infix->function == &feel_instance_of)
            right = parse_type(p);
        else if (infix->function == &feel_with_input)
            right = text_equal(infix->spelling, "in") ? parse_tests(p) : parse_between(p);
        else
            right = parse_level(p, infix->level + 1);
        left = operation(p, begin, infix->spelling, left, right);
    }
    return left;
}

struct expression *feel_parse_any(struct parser *p) {
    struct expression *node = parser_descend(p) ? parse_level(p, LEVEL_OR) : NULL;
    p->depth--;
    return node;
}

const struct expression *feel_parse(struct parsing *parsing, const char *text) {
    text = feel_without_comments(parsing->arena, text);
    struct parser p = {parsing, parsing->arena,     text,
                       text,    .minds_case = true, .compares_with_one_sign = true};
    parser_advance(&p, 0);
    const char *begin = p.at;
    struct expression *node = feel_parse_any(&p);
    if (node && *p.at)
        return parser_unexpected(&p, "an operator or the end");
    bool is_plain = node && node->constant && !json_is_object(node->constant);
    return is_plain ? node : parser_apply(&p, &feel_whole, begin, node);
}

const char *feel_root_variable(const struct expression *expression) {
    while (expression->function == &feel_whole || expression->function == &feel_path)
        expression = expression->operands[0];
    return expression->kind == NODE_VARIABLE ? expression->name : NULL;
}
