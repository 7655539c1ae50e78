#include "activities/schedule.h"

#include "base/cron.h"
#include "base/text.h"
#include "model/calendar.h"
#include "model/inputs.h"

static const struct choice overlaps[] = {
    [OVERLAP_ALLOW] = {"allow"}, [OVERLAP_SKIP] = {"skip"}, [OVERLAP_QUEUE] = {"queue"}, {0}};

static const struct param_spec params[] = {
    [SCHEDULE_CRON] = {"cron", PARAM_NAME, "Minute, hour, day, month and weekday, such as 30 6 * * mon-fri.",
                       .is_required = true},
    [SCHEDULE_TIMEZONE] =
        {"timezone", PARAM_NAME,
         "The zone of those times, such as Europe/Berlin. By default the calendar's, or UTC."},
    [SCHEDULE_CALENDAR] = {"calendar", PARAM_NAME, "It fires only on the working days of this calendar."},
    [SCHEDULE_OVERLAP] = {"overlap", PARAM_CHOICE,
                          "While a run of the flow has not ended. allow: start another. skip: start none. "
                          "queue: start it afterwards.",
                          .fallback = "allow", .choices = overlaps},
};

const char *schedule_zone_name(struct catalogue *catalogue, const struct trigger *trigger) {
    const char *zone = trigger_text(trigger, SCHEDULE_TIMEZONE),
               *name = trigger_text(trigger, SCHEDULE_CALENDAR);
    const struct calendar *calendar =
        name && !zone ? catalogue_meaning(catalogue, DEFINITION_CALENDAR, name) : NULL;
    return zone ? zone : calendar ? calendar->zone_name : "UTC";
}

enum overlap schedule_overlap(const struct trigger *trigger) {
    enum overlap overlap = OVERLAP_QUEUE;
    while (overlap != OVERLAP_ALLOW &&
           !text_equal(overlaps[overlap].name, trigger_text(trigger, SCHEDULE_OVERLAP)))
        overlap--;
    return overlap;
}

bool schedule_skip_days_off(struct catalogue *catalogue, const struct trigger *trigger, struct arena *arena,
                            int64_t *time_ms, int64_t last_ms, struct error *error) {
    const char *name = trigger_text(trigger, SCHEDULE_CALENDAR);
    if (!name)
        return true;
    const struct calendar *calendar = catalogue_calendar(catalogue, name, arena, error);
    const struct zone *zone =
        calendar ? zone_load(arena, schedule_zone_name(catalogue, trigger), error) : NULL;
    struct cron cron;
    if (!zone || !cron_parse(trigger_text(trigger, SCHEDULE_CRON), &cron, error))
        return false;
    while (*time_ms <= last_ms) {
        int64_t workday_ms = calendar_next_workday(calendar, *time_ms);
        if (workday_ms == *time_ms)
            return true;
        *time_ms = workday_ms > last_ms ? TIME_NEVER : cron_next(&cron, zone, workday_ms - 1);
    }
    *time_ms = TIME_NEVER;
    return true;
}

/* Weekdays and dates repeat every 28 years. */
static bool never_fires(const struct trigger *trigger, const struct cron *cron, struct arena *arena) {
    struct catalogue *catalogue = trigger->flow->checked_in;
    struct error error;
    const struct zone *zone = zone_load(arena, schedule_zone_name(catalogue, trigger), &error);
    int64_t time_ms = zone ? cron_next(cron, zone, days_from_civil(2030, 1, 1) * DAY_MS) : 0;
    return zone &&
           schedule_skip_days_off(catalogue, trigger, arena, &time_ms, days_from_civil(2058, 1, 1) * DAY_MS,
                                  &error) &&
           time_ms == TIME_NEVER;
}

static void check(const struct trigger *trigger, struct diagnostics *found) {
    struct argument *const *given = trigger->config.arguments;
    struct cron cron;
    struct error error;
    if (!cron_parse(trigger_text(trigger, SCHEDULE_CRON), &cron, &error))
        report_error(found, given[SCHEDULE_CRON]->position, "bad-value", "cron: %s", error.message);
    else if (given[SCHEDULE_CALENDAR] && never_fires(trigger, &cron, found->arena))
        report_error(found, given[SCHEDULE_CRON]->position, "bad-value",
                     "cron: none of those days is a working day of the calendar \"%s\"",
                     trigger_text(trigger, SCHEDULE_CALENDAR));
    if (given[SCHEDULE_TIMEZONE] &&
        !zone_load(found->arena, trigger_text(trigger, SCHEDULE_TIMEZONE), &error))
        report_error(found, given[SCHEDULE_TIMEZONE]->position, "bad-value", "timezone: %s", error.message);
    calendar_check_name(trigger->flow->checked_in, given[SCHEDULE_CALENDAR], found);
    const char *needed = inputs_first_needed(trigger->flow, trigger->type->variables[0]);
    if (needed)
        report_error(found, trigger->position, "missing-param",
                     "a schedule has no value for the required input \"%s\"; give that a default", needed);
}

const struct trigger_type schedule_trigger = {"schedule", "Starts a run at the times of a cron schedule.",
                                              PARAM_LIST_OF(params), check,
                                              .variables = (const char *const[]){"scheduled_at", NULL}};
