/* Calls of functions, with arguments by position or by name. */
#include "expr/feel/grammar.h"

#include "base/text.h"

enum { PARAMETERS_MAX = 4 };

struct expression *feel_call(struct parser *p, const struct function *function, const char *begin,
                             const struct expression *first) {
    struct expression *call = parser_apply(p, function, begin, first);
    if (call)
        call->is_forgiven = true;
    return call;
}

const struct function *feel_function_at(const struct parser *p, struct suggestion *near) {
    const struct function *const tables[] = {FEEL_TEXT_FUNCTIONS, FEEL_LIST_FUNCTIONS, FEEL_NUMBER_FUNCTIONS,
                                             FEEL_CONTEXT_FUNCTIONS, FEEL_TEMPORAL_FUNCTIONS};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct function *function = tables[i]; function->name; function++) {
            const char *end = text_starts_with(p->at, function->name) ? p->at + strlen(function->name) : NULL;
            if (near)
                suggest_consider(near, function->name);
            else if (end && end[text_leading_space(end)] == '(')
                return function;
        }
    }
    return NULL;
}

/* The parameter's place in the first form of the usage that has it, or PARAMETERS_MAX. */
static size_t place_of(const char *usage, const char *name) {
    size_t place = 0, length = strlen(name);
    for (const char *at = usage; (at = strpbrk(at, "(,")); at++) {
        const char *parameter = at + 1 + (*at == ',');
        place = *at == '(' ? 0 : place + 1;
        if (text_starts_with(parameter, name) && strcspn(parameter, ",)") == length)
            return place;
    }
    return PARAMETERS_MAX;
}

static bool sees_named_argument(struct parser *p) {
    const char *at = p->at;
    for (size_t length; (length = parser_name_length(p, at)) > 0;)
        at += length + text_leading_space(at + length);
    return at > p->at && *at == ':';
}

static struct expression *parse_named(struct parser *p, struct expression *call) {
    const struct expression *given[PARAMETERS_MAX] = {0};
    size_t count = 0;
    do {
        const char *name = feel_parse_name(p, "the name of a parameter");
        size_t place = name ? place_of(call->function->usage, name) : 0;
        if (place >= PARAMETERS_MAX || (name && given[place]))
            return parser_refuse(p, ERROR_INVALID, "\"%.60s\" is no parameter, or is there twice; write %s",
                                 name, call->function->usage);
        if (!name || !parser_expect(p, ":") || !(given[place] = feel_parse_any(p)))
            return NULL;
        count = MAX_OF(count, place + 1);
    } while (parser_take(p, ","));
    for (size_t i = 0; i < count; i++)
        call = parser_add(p, call, given[i] ? given[i] : parser_constant(p, p->token_end, json_null()));
    return call;
}

static struct expression *parse_parameter(struct parser *p, struct expression *call, const char *closer) {
    const char *begin = p->at, *name = call ? feel_parse_name(p, "the name of a parameter") : NULL;
    return name && parser_expect(p, closer) ? parser_add(p, call, parser_variable(p, begin, name)) : NULL;
}

static struct expression *parse_sorting(struct parser *p, struct expression *call) {
    if (!(call = parser_add(p, call, feel_parse_any(p))))
        return NULL;
    if (!parser_take(p, ","))
        return call;
    parser_take(p, "precedes:");
    if (!parser_expect(p, "function") || !parser_expect(p, "("))
        return NULL;
    call = parse_parameter(p, parse_parameter(p, call, ","), ")");
    return call ? parser_add(p, call, feel_parse_any(p)) : NULL;
}

struct expression *feel_parse_call(struct parser *p, const struct function *function) {
    const char *begin = p->at;
    parser_advance(p, strlen(function->name));
    parser_take(p, "(");
    struct expression *call = parser_call(p, function, begin);
    call->is_forgiven = true;
    if (function->apply == feel_sort) {
        parser_take(p, "list:");
        call = parse_sorting(p, call);
    } else if (sees_named_argument(p)) {
        call = parse_named(p, call);
    } else if (!parser_sees(p, ")")) {
        do
            call = parser_add(p, call, feel_parse_any(p));
        while (call && parser_take(p, ","));
    }
    return parser_check_call(p, parser_close(p, call, ")"));
}
