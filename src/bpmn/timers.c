#include "bpmn/timers.h"

#include "base/cron.h"
#include "base/duration.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

#define CYCLE_ADVICE "write it like R3/PT10M, R/2030-01-01T06:00:00Z/P1D or 0 30 6 * * MON-FRI"

enum { CYCLE_MAX_BYTES = 200, CRON_TEXT_BYTES = 256 };

struct cycle {
    int64_t count, first_ms, end_ms;
    struct period period;
    bool has_start;
};

static int64_t least_ms(struct period period) {
    return (28 * (int64_t)period.months + period.days) * DAY_MS + period.ms;
}

/* Counted from the start each time, so that the end of a short month does not shift those after it. */
static int64_t after_periods(int64_t start_ms, struct period period, int64_t count) {
    if (count > 0 && least_ms(period) > (TIME_MAX_MS - start_ms) / count)
        return TIME_NEVER;
    int64_t time_ms =
        time_add_months(start_ms, (int)(period.months * count)) + count * (period.days * DAY_MS + period.ms);
    return time_ms <= TIME_MAX_MS ? time_ms : TIME_NEVER;
}

static bool read_period(const char *text, struct period *period, struct error *error) {
    return period_parse(text, period, error) &&
           ((period->months >= 0 && period->days >= 0 && period->ms >= 0) ||
            error_set(error, ERROR_INVALID, "the duration %.60s is negative", text));
}

static bool read_cycle(const char *text, struct cycle *cycle, struct error *error) {
    char copy[CYCLE_MAX_BYTES], *rest = copy, *end;
    snprintf(copy, sizeof copy, "%s", text);
    const char *repeats = strsep(&rest, "/"), *first = strsep(&rest, "/"), *second = strsep(&rest, "/");
    int64_t count = strtoll(repeats + 1, &end, 10);
    if (!first || rest || *end || strlen(text) >= sizeof copy)
        return error_set(error, ERROR_INVALID, "\"%.60s\" is no cycle; " CYCLE_ADVICE, text);
    *cycle = (struct cycle){repeats[1] && count >= 0 ? count : INT64_MAX, .end_ms = TIME_MAX_MS,
                            .has_start = second && ascii_lower(*first) != 'p'};
    if (!read_period(cycle->has_start ? second : first, &cycle->period, error) ||
        (second && !timestamp_parse(cycle->has_start ? first : second,
                                    cycle->has_start ? &cycle->first_ms : &cycle->end_ms, error)))
        return false;
    return least_ms(cycle->period) > 0 ||
           error_set(error, ERROR_INVALID, "the period of a cycle cannot be zero");
}

static int64_t time_in(const struct cycle *cycle, int64_t armed_ms, int64_t index) {
    int64_t time_ms = cycle->has_start ? after_periods(cycle->first_ms, cycle->period, index)
                                       : after_periods(armed_ms, cycle->period, index + 1);
    return index < cycle->count && time_ms <= cycle->end_ms ? time_ms : TIME_NEVER;
}

static struct timer_due next_in(const struct cycle *cycle, int64_t armed_ms, int64_t last, int64_t now_ms) {
    int64_t index = last + 1;
    for (int64_t stride = INT64_C(1) << 48; stride > 0; stride /= 2)
        if (time_in(cycle, armed_ms, index + stride) <= now_ms)
            index += stride;
    return (struct timer_due){time_in(cycle, armed_ms, index), index};
}

/* Leaves the five usual fields in `out`. Quartz and Spring begin with seconds, may end with a year, and have
 * ? for any day. */
static bool cron_fields(const char *text, char out[CRON_TEXT_BYTES], struct error *error) {
    char copy[CYCLE_MAX_BYTES], *fields[8], *place = NULL;
    size_t count = 0;
    snprintf(copy, sizeof copy, "%s", text);
    for (char *field = strtok_r(copy, " \t\n", &place); field && count < COUNT_OF(fields);
         field = strtok_r(NULL, " \t\n", &place))
        fields[count++] = text_equal(field, "?") ? "*" : field;
    if (count < 5 || count > 7 || strlen(text) >= sizeof copy)
        return error_set(error, ERROR_INVALID, "\"%.60s\" is no cycle; " CYCLE_ADVICE, text);
    char **own = fields + (count > 5);
    if (count > 5 && (fields[0][strspn(fields[0], "0")] || (count == 7 && !text_equal(fields[6], "*"))))
        return error_set(error, ERROR_INVALID,
                         "a cron cycle fires on the minute, in any year; for seconds write it like R/PT10S");
    if (count > 5 && is_digit(*own[4]))
        return error_set(error, ERROR_INVALID,
                         "Camunda 7 and 8 number the weekdays differently; name them, as in MON-FRI");
    snprintf(out, CRON_TEXT_BYTES, "%s %s %s %s %s", own[0], own[1], own[2], own[3], own[4]);
    return true;
}

static bool next_by_cron(const char *text, int64_t now_ms, int64_t *time_ms, struct error *error) {
    char fields[CRON_TEXT_BYTES];
    struct cron cron;
    if (!cron_fields(text, fields, error) || !cron_parse(fields, &cron, error))
        return false;
    *time_ms = cron_next(&cron, zone_load(NULL, "UTC", error), now_ms);
    return true;
}

bool timer_next(enum timer_form form, const char *text, int64_t armed_ms, int64_t last, int64_t now_ms,
                struct timer_due *due, struct error *error) {
    struct cycle cycle = {0};
    *due = (struct timer_due){TIME_NEVER, last + 1};
    if (form == TIMER_CYCLE && ascii_lower(*text) != 'r')
        return next_by_cron(text, now_ms, &due->time_ms, error);
    if (form == TIMER_CYCLE) {
        if (!read_cycle(text, &cycle, error))
            return false;
        *due = next_in(&cycle, armed_ms, last, now_ms);
        return true;
    }
    if (last >= 0)
        return true;
    if (form == TIMER_DATE)
        return timestamp_parse(text, &due->time_ms, error);
    if (!read_period(text, &cycle.period, error))
        return false;
    due->time_ms = after_periods(armed_ms, cycle.period, 1);
    return due->time_ms != TIME_NEVER ||
           error_set(error, ERROR_LIMIT, "the wait would end after the year 9999");
}
