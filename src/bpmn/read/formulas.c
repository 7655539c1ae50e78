/* Finds which language an expression is in. */
#include "bpmn/read/reader.h"

#include "base/limits.h"
#include "base/memory_limit.h"
#include "base/text.h"
#include "expr/building.h"
#include "expr/dialects.h"

typedef const struct expression *parser(struct parsing *parsing, const char *text);

struct argument *argument_of(struct reader *b, const struct xml_element *at, const char *name,
                             const struct expression *expression) {
    struct argument *argument = ARENA_NEW(b->r->arena, struct argument);
    *argument = (struct argument){name, .expression = expression, .position = at->position};
    return argument;
}

static struct parsing parsing_for(struct reading *r) {
    struct parsing parsing = {r->arena};
    if (r->is_new)
        parsing.arena_max_bytes =
            r->counted_bytes + memory_limit(VALUE_MEMORY_MAX_BYTES) - r->catalogue->new_bytes;
    return parsing;
}

static struct argument *parsed(struct reader *b, const struct xml_element *at, const char *name,
                               const struct expression *expression, const struct error *error) {
    if (!expression)
        report_error(b->r->found, at->position, error->kind == ERROR_LIMIT ? "limit" : "bad-expression",
                     "%s: %s", name, error->message);
    return expression ? argument_of(b, at, name, expression) : NULL;
}

static struct argument *parse(struct reader *b, const struct xml_element *at, const char *name,
                              parser *parse_text, const char *text) {
    struct parsing parsing = parsing_for(b->r);
    return reading_may_go_on(b->r, at->position, strlen(text))
               ? parsed(b, at, name, parse_text(&parsing, text), &parsing.error)
               : NULL;
}

/* It may be XPath, or only words for people. */
static const struct expression *parse_bare(struct parsing *parsing, const char *text) {
    const struct expression *expression = juel_parse(parsing, arena_format(parsing->arena, "${%s}", text));
    if (!expression && parsing->error.kind != ERROR_LIMIT)
        error_set(&parsing->error, ERROR_INVALID,
                  "\"%s\" is in no language that runs here; write it as ${...}, or in FEEL after a =",
                  text_shorten(parsing->arena, text, 60));
    return expression;
}

static bool has_juel(const char *text) {
    return strstr(text, "${") || strstr(text, "#{");
}

struct argument *read_value(struct reader *b, const struct xml_element *at, const char *name,
                            const char *text) {
    if (!text)
        return NULL;
    if (b->document.vendor == VENDOR_ZEEBE && *text == '=')
        return parse(b, at, name, feel_parse, text + 1);
    if (has_juel(text) && vendor_of(&b->document, at) != VENDOR_ZEEBE)
        return parse(b, at, name, juel_parse, text);
    return argument_of(b, at, name, expression_of_constant(b->r->arena, value_from_text(b->r->arena, text)));
}

struct argument *read_in_language(struct reader *b, const struct xml_element *at, const char *name,
                                  const char *language, const char *text) {
    if (!text)
        return NULL;
    if (*text == '=' || (language && strcasestr(language, "feel")))
        return parse(b, at, name, feel_parse, text + (*text == '='));
    if (language && !keyword_equal(language, "juel") && !text_starts_with(text, "${")) {
        refuse(b, at,
               "%s is in %.60s, which cannot run here; write it as ${...}, or work it out in a script task",
               name, language);
        return NULL;
    }
    return parse(b, at, name, has_juel(text) ? juel_parse : parse_bare, text);
}

struct argument *read_juel_step(struct reader *b, const struct xml_element *at, const char *name,
                                const char *text, const char **variable) {
    struct parsing parsing = parsing_for(b->r);
    return reading_may_go_on(b->r, at->position, strlen(text))
               ? parsed(b, at, name, juel_parse_setting(&parsing, text, variable), &parsing.error)
               : NULL;
}

/* Modellers name XPath as the language of a whole document, whatever is in it. */
struct argument *read_formula(struct reader *b, const struct xml_element *element, const char *name) {
    const char *language = attribute_text(b, element, "language"),
               *usual = attribute_text(b, b->document.root, "expressionLanguage"),
               *text = own_text(b, element);
    if (camunda_text(b, element, "resource"))
        refuse(b, element, "a script in another file cannot run; put it into the model");
    if (!language && usual && text && strcasestr(usual, "feel") && !has_juel(text))
        language = usual;
    return read_in_language(b, element, name, language, text);
}
