/* A bare expression is refused at a place within it, or else is evaluated. Its value can be stored and
 * loaded, is the same over variables that have been, and is what its own JSON evaluates to. */
#include "fuzz.h"
#include "values.h"

static void expect_value(struct arena *arena, const char *text, json_t *variables, const char *expected) {
    struct parsing parsing = {arena};
    const struct expression *expression = expression_parse(&parsing, text);
    REQUIRE(expression || parsing.error.kind == ERROR_LIMIT);
    if (expression)
        REQUIRE_SAME(json_of_evaluation(arena, expression, variables), expected);
}

void fuzz(struct arena *arena, const char *text, size_t length) {
    struct parsing parsing = {arena};
    if (!is_text(text, length))
        return;
    const struct expression *expression = expression_parse(&parsing, text);
    if (!expression) {
        REQUIRE(is_message(parsing.error.message));
        REQUIRE(parsing.error_offset <= length && is_text(text, parsing.error_offset));
        return;
    }
    json_t *variables = sample_variables(arena);
    const char *stored = value_to_json(arena, variables),
               *result = json_of_evaluation(arena, expression, variables);
    REQUIRE_SAME(value_to_json(arena, variables), stored);
    if (!result) {
        REQUIRE(!json_of_evaluation(arena, expression, json_of(arena, stored)));
        return;
    }
    if (strlen(result) > MIB || strcasestr(text, "uuid"))
        return;
    REQUIRE_SAME(value_to_json(arena, json_of(arena, result)), result);
    expect_value(arena, arena_format(arena, "( %s )", text), json_of(arena, stored), result);
    if (!strstr(result, "{{"))
        expect_value(arena, result, variables, result);
}
