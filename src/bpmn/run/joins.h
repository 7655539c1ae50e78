/* Tokens that wait for others. They have no thread, and are only counted in the state of their graph. */
#pragma once

#include "bpmn/run/graph.h"

/* The arrival of an edge that leads to a join. Its `own` is that edge. */
extern const struct step_kind arrival_kind;

/* A node's `failure`. It tries the activation condition again, and fails or else ends its thread. */
extern const struct step_kind activation_kind;

/* Lets one join go on that can. False if there is none. */
bool joins_fire(struct activation *graph);

/* Its step methods, for an operator who skips a join. */
bool joins_hold_up(const struct activation *graph, const char *id);
void joins_let_go(struct activation *graph, const char *id);

/* Whether the graph step has all the joins and edges that the state names. */
bool joins_fit(const struct graph *state, const struct step *graph);

void joins_describe(const struct activation *graph, struct buffer *out);
