/* A process as a graph. Each of its steps has its node as `element`. */
#pragma once

#include "model/flow.h"

/* When the tokens that have come to a node go on. */
enum join {
    JOIN_NONE,      /* each at once */
    JOIN_QUANTITY,  /* `start_quantity` of them, by whatever edges */
    JOIN_ALL,       /* one from each edge */
    JOIN_INCLUSIVE, /* one from each edge by which one can still come */
    JOIN_COMPLEX,   /* when `activation` holds. Those that come too late are then swallowed. */
};

/* Which edges a token takes. The default is taken if no other is. */
enum split {
    SPLIT_ACTIVITY,  /* all whose condition holds; the default goes with those that have none */
    SPLIT_INCLUSIVE, /* all whose condition holds, or that have none */
    SPLIT_EXCLUSIVE, /* the first of those */
};

struct edge {
    const char *id;
    struct node *from, *to;
    const struct argument *condition;
    const struct step *arrival; /* where a token goes that takes it */
};

struct edges {
    struct edge **items; /* in the order of the document */
    size_t count;
};

struct nodes {
    struct node **items;
    size_t count;
};

/* An activity, event or gateway, or the process itself. */
struct node {
    const char *id;
    struct node *container; /* NULL for the process */
    struct edges in, out;
    struct nodes feeders; /* from which it gets tokens without an edge: its activity, or the links to it */
    const struct edge *default_edge;
    enum join join;
    enum split split;
    const struct argument *activation;
    const struct step *failure; /* where the run fails if that cannot be evaluated */
    int64_t start_quantity, completion_quantity;
    const struct step *entry;
    bool is_event_subprocess;
    bool has_handler; /* for compensation */
};

bool node_is_within(const struct node *node, const struct node *outer); /* or is that one */
