/* What the operators and methods of Camunda 7's expressions do. Private to this folder. */
#pragma once

#include "expr/calls.h"

/* operators.c. The node of juel_compare and juel_calculate has the operator as its `operation` and `name`. */
extern const struct function juel_truth, juel_empty, juel_compare, juel_calculate, juel_member,
    juel_composite;

/* methods.c. Each table ends with a zeroed row. The first argument of a method is what it is called on. */
extern const struct function JUEL_METHODS[], JUEL_FUNCTIONS[], JUEL_EXECUTION_METHODS[];

/* spin.c and times.c: more methods */
extern const struct function JUEL_SPIN_METHODS[], JUEL_TIME_METHODS[];
