/* Text with {{ placeholders }}. What a placeholder yields is data: it is never expanded or parsed again. */
#pragma once

#include "expr/expression.h"

enum template_style {
    TEMPLATE_TEXT,
    TEMPLATE_JSON, /* a JSON template if the text is a JSON object or list, else as TEMPLATE_TEXT */
    TEMPLATE_KEY,  /* a placeholder that yields null or empty text is an error */
    TEMPLATE_URL,  /* values are percent-encoded, except one at the very start */
    TEMPLATE_XML,  /* values are escaped, except what to_xml gives between tags; see markup_add_text */
    TEMPLATE_HTML, /* likewise, but a character that XML cannot hold becomes U+FFFD and is no error */
};

struct template;

/* `text` must outlive the template. NULL on failure. */
const struct template *template_parse(struct parsing *parsing, const char *text, enum template_style style);

/* The value of a template without placeholders, else NULL. */
json_t *template_constant(const struct template *template);

/* If the text begins like a JSON object or list but is none, and so is taken as text: what is wrong. Else
 * NULL. */
const char *template_json_problem(const struct template *template);

/* Whether it has {{secret()}}, for which it writes SECRET_MARK. `template` may be NULL here and below. */
bool template_has_secret(const struct template *template);

const struct expression *template_lone_placeholder(const struct template *template); /* if that is all */

bool template_resembles_xml(const struct template *template); /* it begins with a tag */

/* A lone placeholder keeps its value's type, except in markup. A JSON template gives an object or list, and
 * all others give text. NULL on failure. */
json_t *template_render(const struct template *template, struct evaluation *evaluation);
