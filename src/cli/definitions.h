/* The definition files of a command: deploying them, and showing what is wrong with them. */
#pragma once

#include "cli/connection.h"
#include "client/sources.h"

#include <stdio.h>

struct sources sources_of_operands(const struct invocation *invocation);
void sources_tell_of_drawings(const struct sources *sources);

/* Escapes, after printing why, if they have errors and the store is yet to be created. */
void sources_check_before_creating(struct sources *sources, const struct invocation *invocation);

/* Returns the engine's answer, or prints the diagnostics or conflicts and escapes. With `as_json` it leaves
 * warnings to the caller and prints a refusal as JSON. `query` is empty, or begins with `?`. */
json_t *sources_deploy(struct sources *sources, struct client *client, const char *query, bool as_json);

/* `path` with one more segment, which a person has typed. */
const char *operand_target(struct invocation *invocation, const char *path, const char *name);

/* Prints a line for each change of a release, followed by its diff if it has one. */
void print_changes(struct arena *arena, const json_t *changes, FILE *stream);

/* Prints the changes and missing variables in the answer to a dry run. */
void print_dry_run(struct arena *arena, const json_t *answer);

void sources_print_diagnostics(const struct sources *sources, const json_t *report, FILE *stream);
