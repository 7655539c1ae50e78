/* Working days and hours. docs/calendars.md has the rules. */
#pragma once

#include "base/duration.h"
#include "base/map.h"
#include "base/value.h"
#include "base/zone.h"

enum {
    CALENDAR_SPANS_MAX = 24,
    CALENDAR_REACH_YEARS = 500,
    /* Within these, a holiday is always in the year of its Easter. */
    DAYS_BEFORE_EASTER_MAX = 80,
    DAYS_AFTER_EASTER_MAX = 250,
};

/* By the local clock, from the midnight with which a working day begins. A night shift goes past 24 hours. */
struct work_hours {
    int64_t begin_ms, end_ms;
};

/* Begin with `{.dates.arena = arena}`. */
struct calendar {
    const char *zone_name;
    const struct zone *zone;
    unsigned weekdays;                           /* a bit for each; Sunday is 0 */
    struct work_hours spans[CALENDAR_SPANS_MAX]; /* in order, apart, and all within 24 hours */
    size_t span_count;
    /* The holidays. */
    bool yearly[366]; /* by the day of a leap year */
    bool from_easter[DAYS_BEFORE_EASTER_MAX + 1 + DAYS_AFTER_EASTER_MAX];
    struct map dates; /* by the day since 1970 */
    json_t *texts;    /* zone, days, hours and holidays as they were written, to send it to another process */
};

/* calendar_read.c */
bool calendar_set_days(struct calendar *calendar, const char *text, struct error *error);
bool calendar_set_hours(struct calendar *calendar, const char *text, struct error *error);
bool calendar_add_holiday(struct calendar *calendar, const char *text, struct error *error);
const struct calendar *calendar_from_texts(struct arena *arena, const json_t *texts, struct error *error);
bool time_of_day_parse(const char *text, int64_t *time_of_day_ms, struct error *error);

/* calendar.c. The days and the hours must be set, and except for the first function the zone. */
bool calendar_has_workdays(const struct calendar *calendar);

/* `time_ms` if it is on a working day, else the beginning of the next, or TIME_NEVER. */
int64_t calendar_next_workday(const struct calendar *calendar, int64_t time_ms);

#define SAME_TIME_OF_DAY INT64_C(-1)

/* These move `*time_ms`, and fail if that leaves the years 0000 to 9999 or the calendar's reach. With nothing
 * to add, they move it on to a working day, or into the hours. */
bool calendar_add_days(const struct calendar *calendar, int64_t *time_ms, int64_t count,
                       int64_t time_of_day_ms, struct error *error);
bool calendar_add(const struct calendar *calendar, int64_t *time_ms, struct workspan span,
                  struct error *error);
