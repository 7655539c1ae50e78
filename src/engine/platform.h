/* Platform events: each is a row of the log, committed together with an effect for each of its notifications.
 */
#pragma once

#include "engine/requests.h"
#include "store/ops/files.h"

struct platform_event {
    const char *name, *parm1, *parm2;
    const char *source;       /* in words */
    json_t *context;          /* more variables for its notifications, or NULL */
    struct holder holder;     /* whose files they can attach */
    const char *failure_code; /* if parm2 is a run's error that has one */
    const char *flow; /* that it comes from, or NULL. A caller with a limit sees only events of its flows. */
};

request_handler platform_request, platform_warn;

/* The address at which people reach `path`, which begins with a slash. */
const char *platform_link(struct turn *turn, const char *path);
const char *platform_source(struct turn *turn, const struct live *live);
void platform_fire(struct turn *turn, struct platform_event event);
/* Fires an event about a run, whose notifications learn where to look. `step` may be NULL. */
void platform_report(struct turn *turn, const struct live *live, const char *name, const char *step,
                     const char *message);
void platform_log_error(struct turn *turn, const char *name, const char *source, const char *message);
/* For an effect of no run, whose `task` says what it belongs to. `retry_ms` is 0 if it is over. */
void platform_take_outcome(struct turn *turn, const char *task, json_t *outcome, int64_t retry_ms);
