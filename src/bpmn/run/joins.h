/* Tokens that wait for others. They have no thread, and are only counted in the state of their graph. */
#pragma once

#include "bpmn/run/graph.h"

/* The arrival of an edge that leads to a join. Its `own` is that edge. */
extern const struct step_kind arrival_kind;

/* Lets one join go on that can, or fails the graph. False if it has done neither. */
bool joins_fire(struct activation *graph);

/* Whether the graph step has all the joins and edges that the state names. */
bool joins_fit(const struct graph *state, const struct step *graph);

void joins_describe(const struct activation *graph, struct buffer *out);
