/* Mail addresses, as flows and options give them. */
#pragma once

#include "base/value.h"

/* The address in `ann@example.org` or `Ann <ann@example.org>`. NULL if it is neither. */
const char *mailbox_address(struct arena *arena, const char *mailbox);

/* The trimmed names in a list of texts or a text with commas, each once. NULL on failure. */
json_t *names_read(struct arena *arena, const char *what, const json_t *value, struct error *error);

/* What the mail effect is to send. `subject` and `body` may be NULL. NULL on failure. */
json_t *mail_order(struct arena *arena, const json_t *to, const char *subject, const char *body,
                   struct error *error);
