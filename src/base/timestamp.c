#include "base/timestamp.h"

#include "base/text.h"

#include <time.h>

enum { DAYS_PER_400_YEARS = 146097, EPOCH_WEEKDAY = 4 };

static int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static int64_t leap_days_before(int year) {
    return floor_divide(year - 1, 4) - floor_divide(year - 1, 100) + floor_divide(year - 1, 400);
}

int days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

int64_t days_from_civil(int year, int month, int day) {
    int64_t days = INT64_C(365) * (year - 1970) + leap_days_before(year) - leap_days_before(1970) + day - 1;
    for (int earlier = 1; earlier < month; earlier++)
        days += days_in_month(year, earlier);
    return days;
}

struct civil_time civil_from_time(int64_t time_ms) {
    int64_t days = floor_divide(time_ms, DAY_MS), rest_ms = time_ms - days * DAY_MS;
    struct civil_time civil = {
        .year = (int)(1971 + floor_divide(days * 400, DAYS_PER_400_YEARS)), /* never too early */
        .month = 1,
        .hour = (int)(rest_ms / HOUR_MS),
        .minute = (int)(rest_ms / MINUTE_MS % 60),
        .second = (int)(rest_ms / SECOND_MS % 60),
        .millisecond = (int)(rest_ms % SECOND_MS),
        .weekday = (int)((days % 7 + 7 + EPOCH_WEEKDAY) % 7),
    };
    while (days_from_civil(civil.year, 1, 1) > days)
        civil.year--;
    civil.day = (int)(days - days_from_civil(civil.year, 1, 1)) + 1;
    for (; civil.day > days_in_month(civil.year, civil.month); civil.month++)
        civil.day -= days_in_month(civil.year, civil.month);
    return civil;
}

/* Reads a field of exactly `digits` digits, and then one of the `separators` if there are any. */
static bool read_field(const char **cursor, int digits, int max, const char *separators, int *field) {
    for (*field = 0; digits > 0; digits--, ++*cursor) {
        if (!is_digit(**cursor))
            return false;
        *field = *field * 10 + (**cursor - '0');
    }
    if (*separators && (!**cursor || !strchr(separators, *(*cursor)++)))
        return false;
    return *field <= max;
}

static bool read_offset(const char *cursor, int64_t *offset_ms) {
    int hours, minutes;
    char sign = *cursor++;
    *offset_ms = 0;
    if (ascii_lower(sign) == 'z')
        return !*cursor;
    if ((sign != '+' && sign != '-') || !read_field(&cursor, 2, 23, "", &hours))
        return false;
    cursor += *cursor == ':';
    if (!read_field(&cursor, 2, 59, "", &minutes))
        return false;
    *offset_ms = (sign == '-' ? -1 : 1) * (hours * HOUR_MS + minutes * MINUTE_MS);
    return !*cursor;
}

static bool read_civil(const char **cursor, struct civil_time *t) {
    if (!read_field(cursor, 4, 9999, "-", &t->year) || !read_field(cursor, 2, 12, "-", &t->month) ||
        !read_field(cursor, 2, 31, "Tt ", &t->day) || !read_field(cursor, 2, 23, ":", &t->hour) ||
        !read_field(cursor, 2, 59, ":", &t->minute) || !read_field(cursor, 2, 60, "", &t->second))
        return false;
    if ((**cursor == '.' || **cursor == ',') && is_digit((*cursor)[1]))
        for (int weight = 100; is_digit(*++*cursor); weight /= 10)
            t->millisecond += weight * (**cursor - '0');
    return t->month >= 1 && t->day >= 1 && t->day <= days_in_month(t->year, t->month);
}

bool timestamp_parse(const char *text, int64_t *time_ms, struct error *error) {
    const char *cursor = text;
    struct civil_time t = {0};
    int64_t offset_ms;
    bool has_civil = read_civil(&cursor, &t);
    if (has_civil && !*cursor)
        return error_set(error, ERROR_INVALID, "\"%.60s\" has no time zone; add Z or an offset like +01:00",
                         text);
    if (!has_civil || !read_offset(cursor, &offset_ms))
        return error_set(error, ERROR_INVALID, "\"%.60s\" is not a time; write it like 2027-01-31T08:00:00Z",
                         text);
    *time_ms = days_from_civil(t.year, t.month, t.day) * DAY_MS + t.hour * HOUR_MS + t.minute * MINUTE_MS +
               t.second * SECOND_MS + t.millisecond - offset_ms;
    return (*time_ms >= TIME_MIN_MS && *time_ms <= TIME_MAX_MS) ||
           error_set(error, ERROR_INVALID, "\"%.60s\" is outside the years 0000 to 9999", text);
}

static void write_field(char *end, int field) {
    for (; field > 0; field /= 10)
        *--end = (char)('0' + field % 10);
}

struct timestamp_text timestamp_format(int64_t time_ms) {
    struct civil_time t = civil_from_time(MAX_OF(TIME_MIN_MS, MIN_OF(time_ms, TIME_MAX_MS)));
    struct timestamp_text out = {"0000-00-00T00:00:00.000Z"};
    write_field(out.text + 4, t.year);
    write_field(out.text + 7, t.month);
    write_field(out.text + 10, t.day);
    write_field(out.text + 13, t.hour);
    write_field(out.text + 16, t.minute);
    write_field(out.text + 19, t.second);
    write_field(out.text + 23, t.millisecond);
    return out;
}

static int64_t read_clock_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t wall_clock_ms(void) {
    return read_clock_us(CLOCK_REALTIME) / 1000;
}

int64_t steady_clock_ms(void) {
    return steady_clock_us() / 1000;
}

int64_t steady_clock_us(void) {
    return read_clock_us(CLOCK_MONOTONIC);
}

struct timespec clock_after_us(clockid_t clock, int64_t span_us) {
    int64_t time_us = read_clock_us(clock) + span_us;
    return (struct timespec){time_us / 1000000, time_us % 1000000 * 1000};
}
