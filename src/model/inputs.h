/* What a run is started with. A flow may declare that with <input>s, which make a form as fields do. */
#pragma once

#include "model/flow.h"

extern const struct param_list input_attributes;

/* The first variables of a run: `given`, with the declared inputs converted and their defaults filled in.
 * One that it lacks is looked for among the members of `data`, which a trigger has received. Both may be
 * NULL, and neither is changed. NULL on failure. */
json_t *inputs_accept(struct arena *arena, const struct flow *flow, json_t *given, const json_t *data,
                      struct error *error);

/* The name of a required input that has no default and is not `given`, or NULL. */
const char *inputs_first_needed(const struct flow *flow, const char *given);
