/* Text to tree, by precedence climbing. */
#include "expr/tree.h"

#include "base/limits.h"
#include "base/text.h"

/* A chain like `a + b + c` nests nothing as written, but makes the tree one level higher per operator. */
enum { HEIGHT_MAX = 1024 };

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

struct parser {
    struct parsing *parsing;
    struct arena *arena;
    const char *text, *at;
    const char *token_end; /* of the last token taken */
    int depth;
    bool is_bare;       /* outside any placeholder */
    const char **reads; /* the names of variables; NULL where a `for` has turned out to give one */
    size_t read_count;
};

static bool descend(struct parser *p);
static struct expression *parse_choice(struct parser *p);
static struct expression *parse_level(struct parser *p, enum level level);

static void *PRINTF_LIKE(3) refuse(struct parser *p, enum error_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&p->parsing->error, kind, format, arguments);
    va_end(arguments);
    p->parsing->error_offset = (size_t)(p->at - p->text);
    return NULL;
}

/* Any letters make a name, but not the punctuation and spaces that word processors put in. */
static size_t name_length(const struct parser *p, const char *at) {
    size_t length = 0;
    while (is_ascii_letter(at[length]) || is_digit(at[length]) || at[length] == '_' ||
           ((unsigned char)at[length] >= 0x80 && !text_starts_with(at + length, "\xe2\x80") &&
            !text_lookalike(p->arena, at + length)))
        length++;
    return length;
}

static void *unexpected(struct parser *p, const char *wanted) {
    const char *lookalike = text_lookalike(p->arena, p->at), *next = p->at;
    if (!*p->at)
        return refuse(p, ERROR_INVALID, "expected %s, but the text ends here", wanted);
    if (lookalike)
        return refuse(p, ERROR_INVALID, "%s", lookalike);
    if (p->at[0] == ',' && p->at > p->text && is_digit(p->at[-1]) && is_digit(p->at[1]))
        return refuse(p, ERROR_INVALID, "a number has no comma; write it like 1500 or 1.5");
    utf8_next(&next);
    if (p->at[0] == '=')
        return refuse(p, ERROR_INVALID, "write == to compare two values");
    size_t length = text_starts_with(p->at, "}}") ? 2 : MAX_OF(name_length(p, p->at), (size_t)(next - p->at));
    return refuse(p, ERROR_INVALID, "expected %s, but found \"%.*s\"", wanted, (int)MIN_OF(length, 40),
                  p->at);
}

static void advance(struct parser *p, size_t length) {
    p->token_end = p->at + length;
    p->at = p->token_end + text_leading_space(p->token_end);
}

static bool sees(const struct parser *p, const char *token) {
    return keyword_starts_with(p->at, token) &&
           (!is_ascii_letter(*token) || name_length(p, p->at) == strlen(token));
}

static bool take(struct parser *p, const char *token) {
    bool seen = sees(p, token);
    if (seen)
        advance(p, strlen(token));
    return seen;
}

static bool expect(struct parser *p, const char *token) {
    return take(p, token) || unexpected(p, token);
}

static struct expression *new_node(struct parser *p, enum node_kind kind, const char *begin) {
    struct expression *node = ARENA_NEW(p->arena, struct expression);
    *node =
        (struct expression){.kind = kind, .source = begin, .source_length = (size_t)(p->token_end - begin)};
    return node;
}

/* Returns the node, or NULL if there is no operand to add. */
static struct expression *add_operand(struct parser *p, struct expression *node,
                                      const struct expression *operand) {
    if (!node || !operand)
        return NULL;
    *ARENA_PUSH(p->arena, node->operands, node->operand_count) = operand;
    node->source_length = (size_t)(p->token_end - node->source);
    node->height = MAX_OF(node->height, operand->height + 1);
    if (p->parsing->arena_max_bytes && p->arena->total_bytes > p->parsing->arena_max_bytes)
        return refuse(p, ERROR_LIMIT, "it would be over the limit of 160 MiB of memory");
    if (node->height > HEIGHT_MAX)
        return refuse(p, ERROR_LIMIT, "an expression may chain at most %d operators", HEIGHT_MAX);
    return node;
}

static struct expression *close_node(struct parser *p, struct expression *node, const char *closer) {
    if (!node || !expect(p, closer))
        return NULL;
    node->source_length = (size_t)(p->token_end - node->source);
    return node;
}

static struct expression *constant(struct parser *p, const char *begin, json_t *value) {
    struct expression *node = new_node(p, NODE_CONSTANT, begin);
    node->constant = value;
    return node;
}

/* Either kind of quote is rewritten as a JSON string, so that Jansson reads the escapes. */
static struct expression *parse_string(struct parser *p) {
    const char *begin = p->at, *c = begin + 1;
    struct buffer json = {.arena = p->arena};
    buffer_add_char(&json, '"');
    for (; *c != *begin; c++) {
        if (!*c)
            return refuse(p, ERROR_INVALID, "this text has no closing quote%s",
                          strstr(begin, "”") || strstr(begin, "“") || strstr(begin, "’")
                              ? "; a typographic one does not count"
                              : "");
        if (p->is_bare && text_starts_with(c, "{{"))
            return refuse(p, ERROR_INVALID,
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
        return refuse(p, ERROR_INVALID, "this text has a bad escape; write a backslash as \\\\");
    advance(p, (size_t)(c + 1 - begin));
    return constant(p, begin, value);
}

static struct expression *parse_number(struct parser *p) {
    const char *begin = p->at;
    size_t length = number_scan(begin);
    struct number number;
    if (is_digit(begin[length]))
        return refuse(p, ERROR_INVALID, "a number cannot begin with 0; put it in quotes if it is text");
    if (!number_parse(begin, length, &number))
        return refuse(p, ERROR_INVALID, "this number is too large; integers have 64 bits");
    advance(p, length);
    return constant(p, begin, value_from_number(p->arena, number));
}

static void forget_reads(struct parser *p, size_t from, size_t to, const char *name) {
    for (size_t i = from; i < to; i++)
        if (p->reads[i] && text_equal(p->reads[i], name))
            p->reads[i] = NULL;
}

static struct expression *parse_for(struct parser *p) {
    static const char *const keywords[] = {"true", "false", "null", "and", "or", "not", "in"};
    struct expression *loop = new_node(p, NODE_FOR, p->token_end);
    bool is_name = name_length(p, p->at) > 0 && !is_digit(*p->at);
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        is_name = is_name && !sees(p, keywords[i]);
    if (!is_name)
        return unexpected(p, "a name for the items");
    loop->name = arena_copy(p->arena, p->at, name_length(p, p->at));
    advance(p, strlen(loop->name));
    return expect(p, "in") ? add_operand(p, loop, parse_choice(p)) : NULL;
}

/* `for` and `if` are keywords only here, after a whole expression, where no name could stand. The name of a
 * `for` holds in later clauses, and in the item, whose reads are those from `item_begin` to `item_end`. */
static struct expression *parse_clauses(struct parser *p, struct expression *node, size_t item_begin,
                                        size_t item_end) {
    bool is_loop = take(p, "for");
    if (!is_loop && !take(p, "if"))
        return close_node(p, node, "]");
    const struct expression *clause = !descend(p) ? NULL : is_loop ? parse_for(p) : parse_choice(p);
    size_t later = p->read_count;
    if (!clause || !add_operand(p, node, clause) || !parse_clauses(p, node, item_begin, item_end))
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
    if (!sees(p, closer)) {
        do {
            node = add_operand(p, node, parse_choice(p));
            if (node && node->kind == NODE_LIST && node->operand_count == 1 && sees(p, "for")) {
                node->kind = NODE_COMPREHENSION;
                return parse_clauses(p, node, first_read, p->read_count);
            }
            if (node && sees(p, "for"))
                return refuse(p, ERROR_INVALID,
                              "a for needs brackets of its own, as in sum([x.n for x in list])");
            if (node && node->kind == NODE_OBJECT)
                node = expect(p, ":") ? add_operand(p, node, parse_choice(p)) : NULL;
        } while (node && take(p, ","));
    }
    return close_node(p, node, closer);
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
    struct expression *node = new_node(p, NODE_CALL, begin);
    struct suggestion near = {.typed = name};
    if (!(node->function = function_find(name, &near))) {
        p->at = begin;
        return refuse(p, ERROR_INVALID, "there is no function \"%.60s\"%s", name,
                      suggest_phrase(p->arena, &near));
    }
    if (!parse_items(p, node, ")"))
        return NULL;
    if (node->operand_count < node->function->arguments_min ||
        node->operand_count > node->function->arguments_max) {
        p->at = begin;
        return refuse(p, ERROR_INVALID, "wrong number of arguments; write %s", node->function->usage);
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
    if (take(p, "true"))
        return constant(p, begin, json_true());
    if (take(p, "false"))
        return constant(p, begin, json_false());
    if (take(p, "null"))
        return constant(p, begin, json_null());
    if (name_length(p, begin) == 0 || sees(p, "and") || sees(p, "or") || sees(p, "in"))
        return unexpected(p, "a value");
    const char *name = arena_copy(p->arena, begin, name_length(p, begin));
    advance(p, strlen(name));
    if (take(p, "("))
        return parse_call(p, begin, name);
    struct expression *node = new_node(p, NODE_VARIABLE, begin);
    node->name = name;
    note_read(p, name);
    return node;
}

static struct expression *parse_enclosed(struct parser *p, const char *closer) {
    struct expression *inner = parse_choice(p);
    return inner && expect(p, closer) ? inner : NULL;
}

static struct expression *parse_primary(struct parser *p) {
    const char *begin = p->at;
    if (*begin == '"' || *begin == '\'')
        return parse_string(p);
    if (number_scan(begin) > 0)
        return parse_number(p);
    if (take(p, "("))
        return parse_enclosed(p, ")");
    if (p->is_bare && take(p, "{{")) {
        p->is_bare = false;
        struct expression *inner = parse_enclosed(p, "}}");
        p->is_bare = true;
        return inner;
    }
    if (take(p, "["))
        return parse_items(p, new_node(p, NODE_LIST, begin), "]");
    if (take(p, "{"))
        return parse_items(p, new_node(p, NODE_OBJECT, begin), "}");
    return parse_name(p);
}

static struct expression *parse_field(struct parser *p) {
    const char *begin = p->at;
    size_t length = name_length(p, begin);
    if (length == 0)
        return unexpected(p, "a field's name");
    advance(p, length);
    return constant(p, begin, value_from_text(p->arena, arena_copy(p->arena, begin, length)));
}

static struct expression *parse_path(struct parser *p) {
    const char *begin = p->at;
    struct expression *node = parse_primary(p);
    while (node && (sees(p, ".") || sees(p, "["))) {
        bool is_field = sees(p, ".");
        advance(p, 1);
        node = add_operand(p, new_node(p, NODE_INDEX, begin), node);
        node = add_operand(p, node, is_field ? parse_field(p) : parse_enclosed(p, "]"));
    }
    return node;
}

static bool descend(struct parser *p) {
    return p->depth++ <= VALUE_NESTING_MAX ||
           refuse(p, ERROR_LIMIT, "an expression may nest at most %d deep", VALUE_NESTING_MAX);
}

static struct expression *parse_unary(struct parser *p) {
    const char *begin = p->at;
    bool is_not = take(p, "not") || take(p, "!");
    if (!is_not && (number_scan(begin) > 0 || !take(p, "-")))
        return parse_path(p);
    if (!descend(p))
        return NULL;
    struct expression *node = new_node(p, is_not ? NODE_NOT : NODE_NEGATE, begin);
    node->name = is_not ? "not" : "-";
    node = add_operand(p, node, parse_level(p, is_not ? LEVEL_COMPARE : LEVEL_UNARY));
    p->depth--;
    return node;
}

static const struct infix *next_infix(const struct parser *p) {
    for (size_t i = 0; i < COUNT_OF(INFIXES); i++)
        if (sees(p, INFIXES[i].spelling))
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
            return refuse(p, ERROR_INVALID, "comparisons cannot be chained; write a < b and b < c");
        has_compared = infix->level == LEVEL_COMPARE;
        advance(p, strlen(infix->spelling));
        struct expression *node = new_node(p, infix->kind, begin);
        node->name = infix->spelling;
        node = add_operand(p, node, left);
        left = add_operand(p, node, parse_level(p, infix->level + 1));
    }
    return left;
}

static struct expression *parse_choice(struct parser *p) {
    const char *begin = p->at;
    if (!descend(p))
        return NULL;
    struct expression *node = parse_level(p, LEVEL_OR);
    if (node && take(p, "?")) {
        node = add_operand(p, new_node(p, NODE_CHOICE, begin), node);
        node = add_operand(p, node, parse_enclosed(p, ":"));
        node = node ? add_operand(p, node, parse_choice(p)) : NULL;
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
    advance(&p, 0);
    const struct expression *expression = parse_choice(&p);
    report_reads(&p);
    return expression && *p.at ? unexpected(&p, "an operator or the end") : expression;
}

const struct expression *expression_parse_placeholder(struct parsing *parsing, const char *text,
                                                      size_t *offset) {
    struct parser p = {.parsing = parsing, .arena = parsing->arena, .text = text, .at = text + *offset};
    advance(&p, 2);
    const struct expression *expression = parse_enclosed(&p, "}}");
    report_reads(&p);
    *offset = (size_t)(p.token_end - text);
    return expression;
}
