/* Variables on their way to and from another run, a worker or a message. */
#pragma once

#include "core/task.h"

struct passing {
    bool gives_all;
    const struct argument *first; /* each has the name that its value gets on the other side */
};

/* An object, from `variables`, or with NULL from those that the task sees. NULL if the task has failed. */
json_t *passing_give(struct activation *task, const struct passing *passing, json_t *variables);

/* Sets each member as a variable. With `are_local`, they last only as long as the nest around the task. */
bool passing_take(struct activation *task, json_t *variables, bool are_local);

/* VARIABLE_TYPES once those variables are set: each loses its type, unless that comes along. */
json_t *passing_types(struct arena *arena, json_t *before, json_t *variables);

/* The members of a JSON object become variables. Any other payload but an empty one becomes ID_payload. */
bool passing_take_payload(struct activation *task, const char *payload);

/* All that it can see, but for a large collection of which it has an item. A copy for each instance would
 * cost the square of its length. */
json_t *passing_variables(struct activation *task);
