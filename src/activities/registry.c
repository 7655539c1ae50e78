#include "activities/registry.h"

static const struct activity_type *const all[] = {
    &set_activity,   &decision_activity,    &log_activity,         &fail_activity,
    &sleep_activity, &signal_fire_activity, &signal_wait_activity,
};

const struct language built_in_language = {all, COUNT_OF(all)};
