/* What the http and respond tasks share: the headers and body of an HTTP message. */
#pragma once

#include "core/task.h"

#define HEADER_PARAM                                                                                         \
    { "header", PARAM_TEXT, "A header, with its name in the attribute.", .is_named = true }
#define XML_DESCRIPTION "A body of XML, in which values are escaped."
#define BODY_DESCRIPTION "Text, or JSON, which sets the Content-Type."
#define BODY_PARAM                                                                                           \
    { "body", PARAM_VALUE, BODY_DESCRIPTION }
#define CHARSET_PARAM                                                                                        \
    { "charset", PARAM_NAME, "For incoming bodies that name no character set. By default UTF-8." }

/* What is wrong with that parameter, which may be NULL. */
const char *message_charset_problem(struct arena *arena, const char *charset);

void message_check(const struct argument *headers, struct diagnostics *found);

/* Of the parameters from `body` to `last`, each of which gives the content, only one may be there. */
void message_check_content(const struct step *step, size_t body, size_t last, struct diagnostics *found);

/* {"headers": {...}, "body": text}, without a body if `body` is NULL. NULL if it has failed the task. */
json_t *message_compose(struct activation *task, json_t *headers, json_t *body);

/* These give a composed message its content, unless that is NULL. False if they have failed the task. */
bool message_add_xml(struct activation *task, json_t *message, const char *xml);
bool message_add_parts(struct activation *task, json_t *message, json_t *parts);

/* Of headers with one name only the last counts. This gives the message each Set-Cookie of the parameter
 * instead, as the lines of one value. False if it has failed the task. */
bool message_keep_cookies_apart(struct activation *task, size_t param, json_t *message);

bool message_may_be_key(const char *segment, size_t length); /* of an address */

/* An address as failures show it: with its path, but without a password, the query or what looks like a key.
 */
const char *message_address(struct arena *arena, const char *url);
