/* BPMN 2.0. read/ makes steps of a process, and run/ has the kinds of step and task that only processes have.
 * docs/bpmn.md says what each element does. */
#pragma once

#include "model/activity.h"

/* A process's business key is this variable. */
#define BUSINESS_KEY "businessKey"

extern const struct notation bpmn_notation;
