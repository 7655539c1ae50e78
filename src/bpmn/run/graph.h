/* The block of a process or subprocess. Its children are *tokens*, and before them the *watchers* of its
 * event subprocesses, which are armed. */
#pragma once

#include "bpmn/process.h"
#include "core/step.h"

enum { TOKENS_MAX = 10000 };

/* A graph step's `own`. */
struct graph_plan {
    const struct step **firsts; /* its watchers, and then its first tokens */
    size_t first_count, watcher_count;
    const struct step_list *watchers;
    /* An ad hoc subprocess. */
    bool is_sequential, cancels_rest;
    const struct argument *completion;
};

/* An activation's `state`. */
struct graph {
    const struct step **pending; /* where threads are to begin, the last first */
    size_t pending_count;
    json_t *waiting; /* for each join that has tokens, their number on each edge */
    json_t *spent;   /* for each complex gateway that has fired, the edges whose token it has had */
};

extern const struct step_kind graph_kind;

struct activation *graph_around(const struct thread *thread);
bool graph_has_room(const struct activation *graph, size_t token_count, struct error *error);

/* A new token, which begins once the cursor is back at the graph. `cause` is the thread that has led to it.
 */
void graph_add_token(struct activation *graph, const struct step *step, const struct thread *cause);

/* Discards all its threads, and goes on with one token at `step`. With NULL it ends. */
void graph_interrupt(struct activation *graph, const struct step *step, const struct thread *cause);

/* For one who is to be told of each token, wherever it is but on a join's edge. */
typedef bool token_test(const struct node *at, const void *context);
bool graph_has_token(const struct activation *graph, token_test *fits, const void *context);
