/* BPMN 2.0. read/ makes steps of a process, and run/ has the kinds of step and task that only processes have.
 * docs/bpmn.md says what each element does. */
#pragma once

#include "expr/dialects.h"
#include "model/activity.h"

/* This variable has, by name, Camunda's type of each variable whose value does not tell it: an object with
 * `type` and the members of `valueInfo`. */
#define VARIABLE_TYPES "variableTypes"

extern const struct notation bpmn_notation;
