/* BPMN 2.0. read/ makes steps of a process, and run/ has the kinds of step and task that only processes have.
 * docs/bpmn.md says what each element does. */
#pragma once

#include "expr/dialects.h"
#include "model/activity.h"

extern const struct notation bpmn_notation;
