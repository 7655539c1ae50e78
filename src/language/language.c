#include "language/language.h"

#include "activities/registry.h"
#include "activities/triggers.h"
#include "bpmn/bpmn.h"
#include "steps/registry.h"

static const struct activity_type *const all[] = {
    &set_activity,         &decision_activity,   &log_activity,
    &fail_activity,        &sleep_activity,      &signal_fire_activity,
    &signal_wait_activity, &http_activity,       &respond_activity,
    &subflow_activity,     &worker_activity,     &throttle_activity,
    &event_wait_activity,  &event_fire_activity, &condition_wait_activity,
    &approval_activity,    &script_activity,     &platform_event_activity,
    &record_activity,      &record_get_activity, &email_activity,
};

static const struct trigger_type *const triggers[] = {&webhook_trigger, &signal_trigger, &schedule_trigger,
                                                      &record_trigger};

const struct language built_in_language = {all,
                                           COUNT_OF(all),
                                           triggers,
                                           COUNT_OF(triggers),
                                           &scripted_handlers,
                                           .steps = step_kinds,
                                           .notation = &bpmn_notation};
