/* The steps around an activity that repeat it, and give it variables of its own. */
#pragma once

#include "model/grammar.h"

#define LOOP_COUNTER "loopCounter"
#define COMPLETED_COUNT "nrOfCompletedInstances"

/* A block whose one list runs with variables of its own, once or as its `own` says. */
extern const struct step_kind nest_kind;

struct loop {
    const struct argument *condition; /* NULL for always */
    int64_t maximum;
    bool tests_before;
};

/* Sets variables, all or none. */
extern const struct step_kind assign_kind;

enum assignment {
    ASSIGN_PLAINLY,
    ASSIGN_LOCALS,   /* of the nest around it */
    ASSIGN_OUTSIDE,  /* of that nest, though it may have one of the same name */
    ASSIGN_INSTANCE, /* of the instance around that nest */
};

struct assignments {
    enum assignment where;
    const struct argument *first; /* each has its variable's name */
    bool follows_paths;           /* a.b is a member of a */
};

/* In a pass of a foreach. The first begins an instance, and its `own` is a struct instance. The second counts
 * it as completed, in a nest around the foreach. The third has a condition as `own`: if that holds, it goes
 * to its `target`, or without one ends the foreach. */
extern const struct step_kind instance_kind, tally_kind, completion_kind;

struct instance {
    int64_t first_number;
    const char *output; /* a variable of which each has its own, or NULL */
};
