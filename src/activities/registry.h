/* The built-in task types. A new one is a file here, and a line below and in language/language.c. */
#pragma once

#include "core/task.h"

extern const struct activity_type set_activity, decision_activity, log_activity, fail_activity,
    sleep_activity, signal_fire_activity, signal_wait_activity, http_activity, respond_activity,
    subflow_activity, worker_activity, throttle_activity, event_wait_activity, event_fire_activity,
    condition_wait_activity, approval_activity, script_activity, platform_event_activity, record_activity,
    record_get_activity, email_activity;

#define REQUESTS_ARE_TOO_LARGE "the fields and files of all requests together are over the limit of 8 MiB"

extern const struct handlers scripted_handlers;
