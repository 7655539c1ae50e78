/* Values that are given on the command line. */
#pragma once

#include "cli/invocation.h"
#include "client/client.h"

#include <stdio.h>

extern const struct option input_option, seen_by_option;

/* The object of --input, or an empty one. */
json_t *input_read(struct invocation *invocation);

struct local_file {
    FILE *stream;
    const char *name, *type; /* the type may be NULL */
    const char *variable;
};

struct local_files {
    struct local_file *items;
    size_t count;
};

struct local_file local_file_open(struct arena *arena, const char *path); /* "-" is stdin */
json_t *local_file_upload(struct client *client, const struct local_file *file);

/* Adds `name=value`, whose value is always text, to the input; or `name@path` to the files. */
void input_add(struct invocation *invocation, json_t *input, struct local_files *files, const char *word);
void input_upload(struct client *client, json_t *input, const struct local_files *files);

/* Where the API has the variables that the first operand, --task and --pass mean. It carries --reason. */
const char *variables_target(struct invocation *invocation);
