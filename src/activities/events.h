/* What the tasks that deal in workflow events share. */
#pragma once

#include "core/task.h"

#define EVENT_TIMEOUT_PARAM                                                                                  \
    { "timeout", PARAM_DURATION, "After this it ends with the result timeout.", .is_positive = true }

/* What is wrong with a workflow event of this name, or NULL. */
const char *workflow_event_problem(struct arena *arena, const struct step *step, const char *name,
                                   bool is_broadcast);
void workflow_event_check(const struct step *step, size_t param, bool is_broadcast,
                          struct diagnostics *found);

/* Parks the task, with a timer if that parameter is set. */
bool park_with_timeout(struct activation *task, size_t param);
void finish_by_timeout(struct activation *task);
