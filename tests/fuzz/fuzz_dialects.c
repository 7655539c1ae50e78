/* FEEL after a =, and else JUEL, is refused with a message, or else is evaluated without changing a variable.
 * Its value can be stored and loaded, and is the same over variables that have been. */
#include "expr/dialects.h"
#include "fuzz.h"
#include "values.h"

void fuzz(struct arena *arena, const char *text, size_t length) {
    struct parsing parsing = {arena};
    const char *variable;
    if (!is_text(text, length))
        return;
    const struct expression *expression =
        *text == '=' ? feel_parse(&parsing, text + 1) : juel_parse_setting(&parsing, text, &variable);
    if (!expression) {
        REQUIRE(is_message(parsing.error.message));
        return;
    }
    json_t *variables = sample_variables(arena);
    const char *stored = value_to_json(arena, variables),
               *result = json_of_evaluation(arena, expression, variables);
    REQUIRE_SAME(value_to_json(arena, variables), stored);
    if (!result || strlen(result) > MIB || strstr(text, "uuid"))
        return;
    REQUIRE(!strstr(result, "@amount") || strstr(text, "amount")); /* no date stays an object */
    REQUIRE_SAME(value_to_json(arena, json_of(arena, result)), result);
    REQUIRE_SAME(json_of_evaluation(arena, expression, json_of(arena, stored)), result);
}
