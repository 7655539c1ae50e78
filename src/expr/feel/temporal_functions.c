#include "expr/feel/temporal.h"

#include "base/text.h"
#include "base/timestamp.h"

/* The argument, which may also be text, if it is of one of two kinds. */
static bool argument(struct invocation *call, size_t index, enum temporal_kind kind, enum temporal_kind other,
                     struct temporal *t) {
    const char *text = json_string_value(call->arguments[index]);
    if (text && !temporal_read(text, call->evaluation, t))
        return false;
    if ((text || temporal_of(call->arguments[index], t)) && (t->kind == kind || t->kind == other))
        return true;
    call->arguments[index] = temporals_as_text(call->evaluation->arena, call->arguments[index]);
    wrong_argument(call, index,
                   kind == TEMPORAL_DATE   ? "a date"
                   : kind == TEMPORAL_TIME ? "a time of day"
                                           : "a duration");
    return false;
}

static bool date_argument(struct invocation *call, size_t index, struct temporal *t) {
    return argument(call, index, TEMPORAL_DATE, TEMPORAL_DATE_TIME, t);
}

static bool field_argument(struct invocation *call, size_t index, int least, int most, int *field) {
    int64_t value;
    if (!integer_argument(call, index, &value))
        return false;
    *field = (int)value;
    return (value >= least && value <= most) ||
           call_fail(call, ERROR_INVALID, "%lld is not within %d to %d", (long long)value, least, most);
}

static json_t *as_kind(struct invocation *call, struct temporal t, enum temporal_kind kind) {
    t.kind = kind;
    t.zone = kind == TEMPORAL_DATE_TIME ? t.zone : NULL;
    return temporal_value(call, t);
}

static json_t *date(struct invocation *call) {
    struct temporal t = {0};
    struct civil_time c = {0};
    if (call->count < 3)
        return date_argument(call, 0, &t) ? as_kind(call, t, TEMPORAL_DATE) : NULL;
    if (!field_argument(call, 0, 0, 9999, &c.year) || !field_argument(call, 1, 1, 12, &c.month) ||
        !field_argument(call, 2, 1, days_in_month(c.year, c.month), &c.day))
        return NULL;
    return temporal_value(call, (struct temporal){TEMPORAL_DATE, time_from_civil(c)});
}

static json_t *time_of_day(struct invocation *call) {
    struct temporal t = {0}, offset = {0};
    struct civil_time c = {1970, 1, 1};
    if (call->count < 3)
        return argument(call, 0, TEMPORAL_TIME, TEMPORAL_DATE_TIME, &t) ? as_kind(call, t, TEMPORAL_TIME)
                                                                        : NULL;
    if (!field_argument(call, 0, 0, 23, &c.hour) || !field_argument(call, 1, 0, 59, &c.minute) ||
        !field_argument(call, 2, 0, 59, &c.second) ||
        (call->count > 3 && !argument(call, 3, TEMPORAL_SPAN, TEMPORAL_SPAN, &offset)))
        return NULL;
    return temporal_value(
        call, (struct temporal){TEMPORAL_TIME, time_from_civil(c), call->count > 3, offset.amount % DAY_MS});
}

/* The second argument is a time of day for a date, or a zone. */
static json_t *date_and_time(struct invocation *call) {
    struct temporal t = {0}, time = {0};
    const char *zone = call->count > 1 ? json_string_value(call->arguments[1]) : NULL;
    if (!date_argument(call, 0, &t))
        return NULL;
    if (zone && !is_digit(*zone)) {
        if (!(t.has_offset ? temporal_move_to : temporal_place)(&t, zone, call->evaluation))
            return NULL;
    } else if (call->count > 1) {
        if (!argument(call, 1, TEMPORAL_TIME, TEMPORAL_TIME, &time))
            return NULL;
        time.amount = temporal_time_of_day(time) + t.amount - temporal_time_of_day(t);
        t = time;
        if (t.zone && !temporal_place(&t, t.zone, call->evaluation))
            return NULL;
    }
    return as_kind(call, t, TEMPORAL_DATE_TIME);
}

static json_t *duration(struct invocation *call) {
    struct temporal t = {0};
    return argument(call, 0, TEMPORAL_SPAN, TEMPORAL_MONTHS, &t) ? temporal_value(call, t) : NULL;
}

static json_t *months_between(struct invocation *call) {
    struct temporal from = {0}, to = {0};
    if (!date_argument(call, 0, &from) || !date_argument(call, 1, &to))
        return NULL;
    struct civil_time a = civil_from_time(time_clamp(from.amount)),
                      b = civil_from_time(time_clamp(to.amount));
    int months = (b.year - a.year) * 12 + b.month - a.month;
    months += (months < 0 && b.day > a.day) - (months > 0 && b.day < a.day);
    return temporal_value(call, (struct temporal){TEMPORAL_MONTHS, months});
}

static json_t *now(struct invocation *call) {
    return temporal_value(call,
                          (struct temporal){TEMPORAL_DATE_TIME, call->evaluation->environment->now_ms, true});
}

static json_t *today(struct invocation *call) {
    return temporal_value(call, (struct temporal){TEMPORAL_DATE, call->evaluation->environment->now_ms});
}

static json_t *formatted(struct invocation *call, const char *pattern) {
    struct arena *arena = call->evaluation->arena;
    struct temporal t = {0};
    if (!date_argument(call, 0, &t))
        return NULL;
    json_t *arguments[] = {value_from_text(arena, timestamp_format(time_clamp(t.amount)).text),
                           value_from_text(arena, pattern)};
    return function_format_time(
        &(struct invocation){call->evaluation, call->node, arguments, COUNT_OF(arguments)});
}

static json_t *counted(struct invocation *call, const char *pattern) {
    return (call->arguments[0] = formatted(call, pattern)) ? function_number(call) : NULL;
}

static json_t *day_of_week(struct invocation *call) {
    return formatted(call, "%A");
}

static json_t *month_of_year(struct invocation *call) {
    return formatted(call, "%B");
}

static json_t *day_of_year(struct invocation *call) {
    return counted(call, "%j");
}

static json_t *week_of_year(struct invocation *call) {
    return counted(call, "%V");
}

static json_t *last_day_of_month(struct invocation *call) {
    struct temporal t = {0};
    if (!date_argument(call, 0, &t))
        return NULL;
    struct civil_time c = civil_from_time(time_clamp(t.amount));
    c.day = days_in_month(c.year, c.month);
    return temporal_value(call, (struct temporal){TEMPORAL_DATE, time_from_civil(c)});
}

static json_t *cycle(struct invocation *call) {
    struct buffer text = {.arena = call->evaluation->arena};
    struct temporal period = {0};
    int64_t count = 0;
    bool has_count = call->count > 1 && !json_is_null(call->arguments[0]);
    if ((has_count && !integer_argument(call, 0, &count)) ||
        !argument(call, call->count - 1, TEMPORAL_SPAN, TEMPORAL_MONTHS, &period))
        return NULL;
    buffer_format(&text, has_count ? "R%lld/" : "R/", (long long)count);
    temporal_write(&text, period, false);
    return text_result(call, buffer_text(&text));
}

const struct function FEEL_TEMPORAL_FUNCTIONS[] = {
    {"date", "date(from) or date(year, month, day)", 1, 3, date},
    {"time", "time(from) or time(hour, minute, second, offset)", 1, 4, time_of_day},
    {"date and time", "date and time(from), date and time(date, time) or date and time(date, timezone)", 1, 2,
     date_and_time},
    {"duration", "duration(from)", 1, 1, duration},
    {"years and months duration", "years and months duration(from, to)", 2, 2, months_between},
    {"now", "now()", 0, 0, now},
    {"today", "today()", 0, 0, today},
    {"day of week", "day of week(date)", 1, 1, day_of_week},
    {"day of year", "day of year(date)", 1, 1, day_of_year},
    {"week of year", "week of year(date)", 1, 1, week_of_year},
    {"month of year", "month of year(date)", 1, 1, month_of_year},
    {"last day of month", "last day of month(date)", 1, 1, last_day_of_month},
    {"cycle", "cycle(interval) or cycle(repetitions, interval)", 1, 2, cycle},
    {0},
};
