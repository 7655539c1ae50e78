/* What the tasks that deal in workflow events share. */
#pragma once

#include "activities/timing.h"

#define EVENT_TIMEOUT_PARAM TIMEOUT_PARAM("After this it ends with the result timeout.")

/* What is wrong with a workflow event of this name, or NULL. */
const char *workflow_event_problem(struct arena *arena, const struct catalogue *catalogue, const char *name,
                                   bool is_broadcast);
void workflow_event_check(const struct step *step, size_t param, bool is_broadcast,
                          struct diagnostics *found);
