/* The grammar of the Unified Expression Language 2.2, which Camunda 7 has. */
#include "expr/dialects.h"

#include "base/text.h"
#include "expr/juel/juel.h"
#include "expr/parser.h"

enum level { LEVEL_OR, LEVEL_AND, LEVEL_EQUAL, LEVEL_ORDER, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_UNARY };

/* A sign comes before any that it begins with. */
static const struct infix {
    const char *sign, *word;
    enum node_kind kind;
    enum level level;
} INFIXES[] = {
    {"||", "or", NODE_OR, LEVEL_OR},
    {"&&", "and", NODE_AND, LEVEL_AND},
    {"==", "eq", NODE_EQUAL, LEVEL_EQUAL},
    {"!=", "ne", NODE_UNEQUAL, LEVEL_EQUAL},
    {"<=", "le", NODE_LESS_EQUAL, LEVEL_ORDER},
    {">=", "ge", NODE_GREATER_EQUAL, LEVEL_ORDER},
    {"<", "lt", NODE_LESS, LEVEL_ORDER},
    {">", "gt", NODE_GREATER, LEVEL_ORDER},
    {"+", NULL, NODE_ADD, LEVEL_SUM},
    {"-", NULL, NODE_SUBTRACT, LEVEL_SUM},
    {"*", NULL, NODE_MULTIPLY, LEVEL_PRODUCT},
    {"/", "div", NODE_DIVIDE, LEVEL_PRODUCT},
    {"%", "mod", NODE_REMAINDER, LEVEL_PRODUCT},
};

static struct expression *parse_choice(struct parser *p);

static const struct infix *infix_at(const struct parser *p) {
    for (const struct infix *infix = INFIXES; infix < INFIXES + COUNT_OF(INFIXES); infix++)
        if (parser_sees(p, infix->sign) || (infix->word && parser_sees(p, infix->word)))
            return infix;
    return NULL;
}

static struct expression *as_truth(struct parser *p, const struct expression *operand) {
    struct expression *node = operand ? parser_apply(p, &juel_truth, operand->source, operand) : NULL;
    if (node)
        node->source_length = operand->source_length;
    return node;
}

/* A backslash escapes only quotes and itself. Before anything else it stays, as patterns need it to. */
static struct expression *parse_string(struct parser *p) {
    const char *begin = p->at, *c = begin + 1;
    struct buffer text = {.arena = p->arena};
    for (; *c != *begin; c++) {
        if (!*c)
            return parser_unclosed_text(p);
        c += c[0] == '\\' && c[1] && strchr("\\'\"", c[1]);
        buffer_add_char(&text, *c);
    }
    parser_advance(p, (size_t)(c + 1 - begin));
    return parser_text(p, begin, buffer_text(&text));
}

static struct expression *parse_enclosed(struct parser *p, const char *closer) {
    struct expression *inner = parse_choice(p);
    return inner && parser_expect(p, closer) ? inner : NULL;
}

static const struct function *find(const struct function *table, const char *name, struct suggestion *near) {
    for (; table->name; table++) {
        if (text_equal(table->name, name))
            return table;
        suggest_consider(near, table->name);
    }
    return NULL;
}

static struct expression *parse_arguments(struct parser *p, struct expression *call) {
    if (call && !parser_sees(p, ")")) {
        do
            call = parser_add(p, call, parse_choice(p));
        while (call && parser_take(p, ","));
    }
    return parser_check_call(p, parser_close(p, call, ")"));
}

static const char *getter_of(struct parser *p, const char *property) {
    char *getter = arena_format(p->arena, "get%s", property);
    if (is_ascii_letter(getter[3]))
        getter[3] = (char)(ascii_lower(getter[3]) - 'a' + 'A');
    return getter;
}

/* NULL unless the method is named like getTotal or isPaid. */
static const char *property_of(struct parser *p, const char *method) {
    size_t prefix = text_starts_with(method, "get") ? 3 : text_starts_with(method, "is") ? 2 : 0;
    char first = ascii_lower(method[prefix]);
    return prefix && first != method[prefix] ? arena_format(p->arena, "%c%s", first, method + prefix + 1)
                                             : NULL;
}

/* After `execution.` */
static struct expression *parse_execution(struct parser *p, const char *begin) {
    const char *name = parser_word(p, "the name of a method");
    if (!name)
        return NULL;
    bool is_call = parser_take(p, "(");
    struct suggestion near = {.typed = is_call ? name : getter_of(p, name)};
    const struct function *method = find(JUEL_EXECUTION_METHODS, near.typed, &near);
    if (text_starts_with(name, "setVariable"))
        return parser_refuse(p, ERROR_INVALID,
                             "a variable cannot be set here; set it in an output mapping or a script task");
    if (!method)
        return parser_refuse(p, ERROR_INVALID,
                             "execution.%.60s is not offered; there are getVariable, hasVariable, "
                             "getProcessBusinessKey and getProcessInstanceId",
                             name);
    struct expression *call = parser_call(p, method, begin);
    return is_call ? parse_arguments(p, call) : parser_check_call(p, call);
}

static struct expression *parse_name(struct parser *p) {
    const char *begin = p->at,
               *name = infix_at(p) ? parser_unexpected(p, "a value") : parser_word(p, "a value");
    if (!name)
        return NULL;
    if (text_equal(name, "execution") && parser_take(p, "."))
        return parse_execution(p, begin);
    if (text_equal(name, "execution"))
        return parser_refuse(p, ERROR_INVALID, "execution is no value; write execution.getVariable('name')");
    if (!parser_take(p, "("))
        return parser_variable(p, begin, name);
    struct suggestion near = {.typed = name};
    const struct function *function = find(JUEL_FUNCTIONS, name, &near);
    if (!function)
        return parser_unknown_function(p, &near);
    return parse_arguments(p, parser_call(p, function, begin));
}

static struct expression *parse_primary(struct parser *p) {
    const char *begin = p->at;
    if (*begin == '"' || *begin == '\'')
        return parse_string(p);
    if (is_digit(begin[*begin == '.']))
        return parser_loose_number(p);
    if (parser_take(p, "("))
        return parse_enclosed(p, ")");
    struct expression *literal = parser_word_constant(p);
    return literal ? literal : parse_name(p);
}

static struct expression *member_of(struct parser *p, const char *begin, const struct expression *whole,
                                    const struct expression *key) {
    return key ? parser_add(p, parser_apply(p, &juel_member, begin, whole), key) : NULL;
}

/* A getter may be a bean's as well as a variable's, and only the author knows. */
static struct expression *parse_method(struct parser *p, const char *begin, const struct expression *whole,
                                       const char *name) {
    const struct function *const tables[] = {JUEL_METHODS, JUEL_SPIN_METHODS, JUEL_TIME_METHODS};
    struct suggestion near = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const struct function *method = find(tables[i], name, &near);
        if (method)
            return parse_arguments(p, parser_apply(p, method, begin, whole));
    }
    const char *property = parser_take(p, ")") ? property_of(p, name) : NULL;
    const char *owner = text_shorten(p->arena, arena_copy(p->arena, whole->source, whole->source_length), 60);
    if (property && text_equal(owner, "externalTask"))
        return member_of(p, begin, whole, parser_text(p, begin, property));
    if (property)
        return parser_refuse(p, ERROR_INVALID,
                             "%s.%.60s() is Java, which cannot run here; for a variable write %s.%.60s, and "
                             "for a bean have a worker set a variable",
                             owner, name, owner, property);
    return parser_refuse(p, ERROR_INVALID, "%s.%.60s(...) is Java, which cannot run here%s", owner, name,
                         parser_advice(p, &near));
}

static struct expression *parse_path(struct parser *p) {
    const char *begin = p->at, *name;
    struct expression *node = parse_primary(p);
    while (node) {
        if (parser_take(p, "["))
            node = member_of(p, begin, node, parse_enclosed(p, "]"));
        else if (!parser_take(p, "."))
            break;
        else if (!(name = parser_word(p, "a field's name")))
            return NULL;
        else if (parser_take(p, "("))
            node = parse_method(p, begin, node, name);
        else
            node = member_of(p, begin, node, parser_text(p, begin, name));
    }
    return node;
}

static struct expression *operation(struct parser *p, const char *begin, enum node_kind kind,
                                    const char *sign, const struct expression *left,
                                    const struct expression *right) {
    bool calculates = kind >= NODE_ADD;
    struct expression *node = parser_apply(p, calculates ? &juel_calculate : &juel_compare, begin, left);
    if (node) {
        node->operation = kind;
        node->name = sign;
    }
    return parser_add(p, node, right);
}

static struct expression *parse_unary(struct parser *p) {
    const char *begin = p->at;
    if (!parser_take(p, "-") && !parser_take(p, "empty") && !parser_take(p, "!") && !parser_take(p, "not"))
        return parse_path(p);
    struct expression *operand = parser_descend(p) ? parse_unary(p) : NULL;
    p->depth--;
    if (*begin == '-')
        return operation(p, begin, NODE_SUBTRACT, "-", parser_constant(p, begin, json_null()), operand);
    if (*begin == 'e')
        return parser_apply(p, &juel_empty, begin, operand);
    return parser_add(p, parser_node(p, NODE_NOT, begin), as_truth(p, operand));
}

static struct expression *parse_level(struct parser *p, enum level level) {
    const char *begin = p->at;
    struct expression *left = parse_unary(p);
    for (const struct infix *infix; left && (infix = infix_at(p)) && infix->level >= level;) {
        parser_advance(p, strlen(is_ascii_letter(*p->at) ? infix->word : infix->sign));
        struct expression *right = parse_level(p, infix->level + 1);
        if (infix->level > LEVEL_AND)
            left = operation(p, begin, infix->kind, infix->sign, left, right);
        else
            left = parser_add(p, parser_add(p, parser_node(p, infix->kind, begin), as_truth(p, left)),
                              as_truth(p, right));
    }
    return left;
}

static struct expression *parse_choice(struct parser *p) {
    const char *begin = p->at;
    if (!parser_descend(p))
        return NULL;
    struct expression *node = parse_level(p, LEVEL_OR);
    if (node && parser_take(p, "?")) {
        node = parser_add(p, parser_node(p, NODE_CHOICE, begin), as_truth(p, node));
        node = node ? parser_add(p, node, parse_enclosed(p, ":")) : NULL;
        node = node ? parser_add(p, node, parse_choice(p)) : NULL;
    }
    p->depth--;
    return node;
}

static bool opens(const char *at) {
    return (at[0] == '$' || at[0] == '#') && at[1] == '{';
}

static struct expression *parse_literal(struct parser *p) {
    const char *begin = p->at;
    struct buffer text = {.arena = p->arena};
    while (*p->at && !opens(p->at)) {
        p->at += *p->at == '\\' && opens(p->at + 1);
        buffer_add_char(&text, *p->at++);
    }
    p->token_end = p->at;
    return parser_text(p, begin, buffer_text(&text));
}

static struct expression *parse_placeholder(struct parser *p) {
    parser_advance(p, 2);
    struct expression *inner = parse_enclosed(p, "}");
    p->at = p->token_end; /* the space after it is text */
    return inner;
}

const struct expression *juel_parse(struct parsing *parsing, const char *text) {
    struct parser p = {parsing, parsing->arena, text, text, text, .minds_case = true};
    struct expression *whole = parser_call(&p, &juel_composite, text);
    while (whole && *p.at)
        whole = parser_add(&p, whole, opens(p.at) ? parse_placeholder(&p) : parse_literal(&p));
    return whole && whole->operand_count == 1 ? whole->operands[0] : whole;
}

const struct expression *juel_parse_setting(struct parsing *parsing, const char *text,
                                            const char **variable) {
    struct parser p = {parsing, parsing->arena, text, text + 2 * opens(text), .minds_case = true};
    parser_advance(&p, 0);
    bool sets = opens(text) && parser_take(&p, "execution") && parser_take(&p, ".") &&
                (parser_take(&p, "setVariable") || parser_take(&p, "setVariableLocal")) &&
                parser_take(&p, "(") && (*p.at == '\'' || *p.at == '"');
    if (!sets)
        return juel_parse(parsing, text);
    const struct expression *name = parse_string(&p);
    const struct expression *value = name && parser_expect(&p, ",") ? parse_enclosed(&p, ")") : NULL;
    if (!value || !parser_expect(&p, "}"))
        return NULL;
    *variable = json_string_value(name->constant);
    return *p.at ? parser_unexpected(&p, "an operator or the end") : value;
}
