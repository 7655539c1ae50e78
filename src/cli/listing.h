/* A list of the API, printed as a table, or with --json as it is. */
#pragma once

#include "cli/invocation.h"
#include "cli/terminal.h"
#include "client/client.h"

extern const struct option limit_option;

struct listing {
    const char *headings;
    void (*add_row)(struct table *table, const json_t *item, int64_t now_ms);
    const char *if_empty;
    bool is_reversed; /* it is fetched newest first, so that a limit keeps the newest */
};

int64_t read_limit(struct invocation *invocation); /* 0 for all */
int print_list(struct invocation *invocation, const char *target, int64_t limit, struct listing listing);
int print_list_from(struct invocation *invocation, struct client *client, const char *target, int64_t limit,
                    struct listing listing);
