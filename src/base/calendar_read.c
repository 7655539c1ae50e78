/* A calendar's days, hours and holidays as people write them. */
#include "base/calendar.h"

#include "base/text.h"
#include "base/time_words.h"

#include <stdlib.h>

enum { A_LEAP_YEAR = 2000 };

/* Word processors make a dash or a minus sign of a hyphen. */
static bool take_dash(const char **at) {
    return take_word(at, "-") || take_word(at, "–") || take_word(at, "—") || take_word(at, "−");
}

static bool take_range_mark(const char **at) {
    take_space(at);
    bool is_there = take_dash(at) || take_word(at, "to") || take_word(at, "bis");
    take_space(at);
    return is_there;
}

/* False at the end of the list. */
static bool find_item(const char **at) {
    do
        take_space(at);
    while (take_word(at, ",") || take_word(at, ";"));
    return **at != '\0';
}

static bool take_day(const char **at, int *weekday) {
    if (!take_weekday(at, weekday) || is_ascii_letter(**at))
        return false;
    take_word(at, ".");
    return true;
}

bool calendar_set_days(struct calendar *calendar, const char *text, struct error *error) {
    unsigned weekdays = 0;
    for (const char *at = text; find_item(&at);) {
        const char *item = at;
        int first = 0;
        bool is_read = take_day(&at, &first);
        int last = first;
        if (!is_read || (take_range_mark(&at) && !take_day(&at, &last)))
            return error_set(error, ERROR_INVALID,
                             "\"%.40s\" names no weekdays; write them like mon-fri or mon, wed, sat", item);
        for (weekdays |= 1U << last; first != last; first = (first + 1) % 7)
            weekdays |= 1U << first;
    }
    calendar->weekdays = weekdays;
    return weekdays || error_set(error, ERROR_INVALID, "there is no working day; write them like mon-fri");
}

struct clock_time {
    int64_t ms;
    bool may_be_pm; /* as the 5 of 9-5 */
};

static bool take_clock_time(const char **at, struct clock_time *time) {
    const char *begin = *at;
    int hour, minute = 0, second = 0;
    bool is_pm;
    if (!take_number(at, 1, 2, &hour))
        return false;
    time->may_be_pm = *at == begin + 1 && hour > 0;
    if ((take_word(at, ":") || take_word(at, ".")) &&
        (!take_number(at, 2, 2, &minute) || (take_word(at, ":") && !take_number(at, 2, 2, &second))))
        return false;
    if (is_digit(**at))
        return false;
    take_space(at);
    if (take_half_of_day(at, &is_pm)) {
        if (hour < 1 || hour > 12)
            return false;
        hour = hour % 12 + 12 * is_pm;
        time->may_be_pm = false;
    }
    take_word(at, "uhr");
    time->ms = hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS;
    return minute < 60 && second < 60 && time->ms <= DAY_MS;
}

bool time_of_day_parse(const char *text, int64_t *time_of_day_ms, struct error *error) {
    const char *at = text + text_leading_space(text);
    struct clock_time time;
    if (!take_clock_time(&at, &time) || at[text_leading_space(at)])
        return error_set(error, ERROR_INVALID, "\"%.40s\" is not a time of day; write it like 09:00", text);
    *time_of_day_ms = time.ms;
    return true;
}

static bool take_hours(const char **at, struct work_hours *span, struct error *error) {
    const char *item = *at;
    struct clock_time begin, end;
    if (!take_clock_time(at, &begin) || begin.ms == DAY_MS || !take_range_mark(at) ||
        !take_clock_time(at, &end))
        return error_set(error, ERROR_INVALID,
                         "\"%.40s\" is not a span of hours; write it like 09:00-12:00, 13:00-17:00", item);
    if (begin.ms == end.ms)
        return error_set(error, ERROR_INVALID, "\"%.40s\" has no working time; a whole day is 00:00-24:00",
                         item);
    if (end.ms < begin.ms && end.may_be_pm && end.ms + 12 * HOUR_MS > begin.ms)
        return error_set(error, ERROR_INVALID,
                         "\"%.40s\" could end in the afternoon or the next morning; write the hour with two "
                         "digits, like 17:00 or 05:00",
                         item);
    *span = (struct work_hours){begin.ms, end.ms + (end.ms < begin.ms ? DAY_MS : 0)};
    return true;
}

static int by_beginning(const void *a, const void *b) {
    const struct work_hours *first = a, *second = b;
    return (first->begin_ms > second->begin_ms) - (first->begin_ms < second->begin_ms);
}

bool calendar_set_hours(struct calendar *calendar, const char *text, struct error *error) {
    struct work_hours *spans = calendar->spans;
    size_t count = 0;
    for (const char *at = text; find_item(&at); count++) {
        if (count == CALENDAR_SPANS_MAX)
            return error_set(error, ERROR_LIMIT, "a day has at most %d spans", CALENDAR_SPANS_MAX);
        if (!take_hours(&at, &spans[count], error))
            return false;
        /* What is written after midnight has come goes on with that night. */
        if (count > 0 && spans[count - 1].end_ms >= DAY_MS)
            spans[count] = (struct work_hours){spans[count].begin_ms + DAY_MS, spans[count].end_ms + DAY_MS};
    }
    if (count == 0)
        return error_set(error, ERROR_INVALID, "there is no working time; write it like 09:00-17:00");
    qsort(spans, count, sizeof *spans, by_beginning);
    for (size_t i = 0; i < count; i++)
        if (spans[i].end_ms > (i + 1 < count ? spans[i + 1].begin_ms : spans[0].begin_ms + DAY_MS))
            return error_set(error, ERROR_INVALID, "the spans of \"%.80s\" overlap", text);
    calendar->span_count = count;
    return true;
}

static bool not_a_holiday(const char *text, struct error *error) {
    return error_set(error, ERROR_INVALID,
                     "\"%.40s\" is not a date; write it like 12-25 (month and day), 2027-12-24 or easter-2",
                     text);
}

static bool add_from_easter(struct calendar *calendar, const char *text, const char *at,
                            struct error *error) {
    int days = 0;
    take_space(&at);
    int sign = take_dash(&at) ? -1 : take_word(&at, "+");
    take_space(&at);
    if ((sign && !take_number(&at, 1, 6, &days)) || at[text_leading_space(at)])
        return not_a_holiday(text, error);
    if (days > (sign < 0 ? DAYS_BEFORE_EASTER_MAX : DAYS_AFTER_EASTER_MAX))
        return error_set(error, ERROR_INVALID, "\"%.40s\" is outside easter-%d to easter+%d", text,
                         DAYS_BEFORE_EASTER_MAX, DAYS_AFTER_EASTER_MAX);
    calendar->from_easter[DAYS_BEFORE_EASTER_MAX + sign * days] = true;
    return true;
}

bool calendar_add_holiday(struct calendar *calendar, const char *text, struct error *error) {
    const char *at = text + text_leading_space(text);
    if (take_word(&at, "easter") || take_word(&at, "ostern"))
        return add_from_easter(calendar, text, at, error);
    int year, month, day;
    bool has_year = take_number(&at, 4, 4, &year);
    year = has_year ? year : A_LEAP_YEAR;
    if ((has_year && !take_dash(&at)) || !take_number(&at, 1, 2, &month) || !take_dash(&at) ||
        !take_number(&at, 1, 2, &day) || at[text_leading_space(at)] || month < 1 || month > 12 || day < 1)
        return not_a_holiday(text, error);
    if (day > days_in_month(year, month))
        return error_set(error, ERROR_INVALID, "\"%.40s\" is not a date: that month has %d days", text,
                         days_in_month(year, month));
    if (has_year)
        map_put_number(&calendar->dates, days_from_civil(year, month, day), calendar);
    else
        calendar->yearly[days_from_civil(year, month, day) - days_from_civil(year, 1, 1)] = true;
    return true;
}

const struct calendar *calendar_from_texts(struct arena *arena, const json_t *texts, struct error *error) {
    struct calendar *calendar = ARENA_NEW(arena, struct calendar);
    json_t *date;
    size_t i;
    *calendar = (struct calendar){value_text_or_empty(texts, "zone"), .dates.arena = arena};
    json_array_foreach(json_object_get(texts, "holidays"), i, date) {
        if (!calendar_add_holiday(calendar, value_as_text(arena, date), error))
            return NULL;
    }
    bool is_read = calendar_set_days(calendar, value_text_or_empty(texts, "days"), error) &&
                   calendar_set_hours(calendar, value_text_or_empty(texts, "hours"), error) &&
                   (calendar->zone = zone_load(arena, calendar->zone_name, error));
    return is_read ? calendar : NULL;
}
