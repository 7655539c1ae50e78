/* Values that are given on the command line. */
#pragma once

#include "cli/invocation.h"

extern const struct option input_option;

/* The object of --input, or an empty one. */
json_t *input_read(struct invocation *invocation);

/* Adds `name=value`, whose value is always text. */
void input_add(struct invocation *invocation, json_t *input, const char *word);
