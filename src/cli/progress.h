/* How an action on many runs is getting on. */
#pragma once

#include "cli/invocation.h"
#include "client/client.h"

/* On a terminal. It is wiped once `done` is `total`. */
void progress_draw(size_t done, size_t total);

/* Shows a bulk action until it has ended, and gives it as it is then. */
json_t *bulk_follow(struct client *client, json_t *bulk);

void bulk_print_refusals(const json_t *bulk);
