#include "activities/timing.h"

#include "model/calendar.h"

static struct workspan span_of(const struct activation *task, size_t param) {
    struct workspan span = {.rest_ms = task_integer(task, param)}; /* as format 1 has stored it */
    struct error error;
    if (task_text(task, param) && !workspan_parse(task_text(task, param), &span, &error))
        escape_with(&error);
    return span;
}

static bool add_span(const struct activation *task, int64_t *time_ms, struct workspan span, size_t calendar,
                     struct error *error) {
    if (!task_value(task, calendar)) {
        *time_ms += span.weeks_ms + span.days_ms + span.rest_ms;
        return *time_ms <= TIME_MAX_MS ||
               error_set(error, ERROR_LIMIT, "the wait would end after the year 9999");
    }
    const struct calendar *found =
        catalogue_calendar(task_catalogue(task), task_text(task, calendar), task_arena(task), error);
    return found && calendar_add(found, time_ms, span, error);
}

bool timing_set_timer(struct activation *task, int64_t from_ms, struct workspan span, size_t calendar) {
    struct error error;
    if (!add_span(task, &from_ms, span, calendar, &error))
        return task_fail_with(task, &error);
    task_set_timer(task, from_ms);
    return true;
}

int64_t timing_end_ms(const struct activation *task, size_t param, size_t calendar) {
    int64_t time_ms = task_now_ms(task);
    struct error error;
    return add_span(task, &time_ms, span_of(task, param), calendar, &error) ? time_ms : TIME_NEVER;
}

bool timing_knows_calendar(struct activation *task, size_t calendar) {
    struct error error;
    return !task_value(task, calendar) ||
           catalogue_calendar(task_catalogue(task), task_text(task, calendar), task_arena(task), &error) ||
           task_fail_with(task, &error);
}

bool park_with_timeout(struct activation *task, size_t param, size_t calendar) {
    return task_park(task) && (!task_value(task, param) ||
                               timing_set_timer(task, task_now_ms(task), span_of(task, param), calendar));
}

void finish_by_timeout(struct activation *task) {
    task_finish(task, "timeout");
}

void timing_check(const struct step *step, size_t calendar, bool has_span, struct diagnostics *found) {
    const struct argument *argument = step->config.arguments[calendar];
    calendar_check_name(step->flow->checked_in, argument, found);
    if (argument && !has_span)
        report_error(found, argument->position, "bad-value",
                     "the calendar has nothing to count; add a <timeout>, or remove it");
}
