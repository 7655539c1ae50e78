#include "fixture.h"

static const char VARIABLES[] =
    "{'n': 5, 'price': 19.99, 'name': 'Ada', 'empty': '', 'nothing': null, 'yes': true, 'list': [1, 2, 3],"
    " 'order': {'id': 7, 'note': null, 'items': [{'sku': 'a/b'}], '1': 'one'},"
    " 'odd-name': 1, 'größe': 2, 'notes': 3, 'base': 'https://example.com/v1', 'braces': '{{n}}'}";

static json_t *variables;

static const char *with_double_quotes(const char *text) {
    char *copy = arena_text(scratch, text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static void forget_variables(void *unused) {
    (void)unused;
    variables = NULL;
}

static json_t *all_variables(void) {
    if (!variables) {
        variables = parsed_json(with_double_quotes(VARIABLES));
        arena_defer(scratch, forget_variables, NULL);
    }
    return variables;
}

void fixture_set(const char *name, json_t *value) {
    value_put(all_variables(), name, value);
}

static json_t *variable(void *owner, const char *name) {
    (void)owner;
    return json_object_get(all_variables(), name);
}

static void suggest_variable(void *owner, struct suggestion *suggestion) {
    (void)owner;
    const char *name;
    json_t *value;
    json_object_foreach(all_variables(), name, value)
        suggest_consider(suggestion, name);
}

static const char *setting(void *owner, const char *name) {
    (void)owner;
    return text_equal(name, "REGION") ? "north" : text_equal(name, "LATIN") ? "\xe4" : NULL;
}

static const char *secret(void *owner, const char *name) {
    (void)owner;
    return text_equal(name, "SHOP") ? "Jefe" : NULL;
}

struct evaluation fixture_evaluation(void) {
    static const struct environment environment = {
        .variable = variable,
        .suggest_variable = suggest_variable,
        .setting = setting,
        .secret = secret,
        .run_id = "run-1",
        .now_ms = 1798761600123, /* just into 2027 */
    };
    return (struct evaluation){.arena = scratch, .environment = &environment};
}

json_t *fixture_evaluate_in(fixture_parser *parse, const char *source, struct error *error) {
    struct parsing parsing = {.arena = scratch};
    struct evaluation evaluation = fixture_evaluation();
    const struct expression *expression = parse(&parsing, source);
    json_t *value = expression ? expression_evaluate(expression, &evaluation) : NULL;
    *error = expression ? evaluation.error : parsing.error;
    return value;
}

json_t *fixture_evaluate(const char *source, struct error *error) {
    return fixture_evaluate_in(expression_parse, source, error);
}

void check_value(const struct example *example, const json_t *value, const struct error *error) {
    const char *found = value ? written_json(value) : error->message;
    if (!value || !text_equal(found, with_double_quotes(example->outcome)))
        fail_msg("%.200s\n  expected: %s\n     found: %.200s", example->source, example->outcome, found);
}

void check_failure(const struct example *example, const json_t *value, const struct error *error) {
    const char *found = value ? written_json(value) : error->message;
    if (value || !strstr(found, with_double_quotes(example->outcome)))
        fail_msg("%.200s\n  expected the error: %s\n  found: %.200s", example->source, example->outcome,
                 found);
}

void check_examples(fixture_parser *parse, const struct example *examples, size_t count, bool should_fail) {
    for (size_t i = 0; i < count; i++) {
        struct error error;
        json_t *value = fixture_evaluate_in(parse, examples[i].source, &error);
        (should_fail ? check_failure : check_value)(&examples[i], value, &error);
    }
}
