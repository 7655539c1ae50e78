/* The methods of java.util.Date and of Joda's DateTime, on times that are RFC 3339 text. */
#include "expr/juel/juel.h"

#include "base/text.h"
#include "base/timestamp.h"

static bool time_argument(struct invocation *call, size_t index, int64_t *time_ms) {
    struct error *error = &call->evaluation->error;
    const char *text = text_argument(call, index);
    return text &&
           (timestamp_parse(text, time_ms, error) || call_fail(call, error->kind, "%s", error->message));
}

/* The method's name says by what, and which way. */
static json_t *shift(struct invocation *call) {
    static const char *const units[][2] = {{"Years", "y"},   {"Months", "mo"}, {"Weeks", "w"},
                                           {"Days", "d"},    {"Hours", "h"},   {"Minutes", "m"},
                                           {"Seconds", "s"}, {"Millis", "ms"}};
    struct arena *arena = call->evaluation->arena;
    const char *name = call->node->function->name;
    size_t unit = 0;
    int64_t count;
    if (!integer_argument(call, 1, &count))
        return NULL;
    while (!text_ends_with(name, units[unit][0]))
        unit++;
    bool goes_back = text_starts_with(name, "minus") != (count < 0);
    call->arguments[1] = value_from_text(
        arena,
        arena_format(arena, "%s%s%s", goes_back ? "-" : "",
                     value_as_text(arena, value_from_integer(arena, count)) + (count < 0), units[unit][1]));
    return function_add_time(call);
}

static json_t *to_date(struct invocation *call) {
    int64_t time_ms;
    return time_argument(call, 0, &time_ms) ? call->arguments[0] : NULL;
}

static json_t *milliseconds(struct invocation *call) {
    int64_t time_ms;
    return time_argument(call, 0, &time_ms) ? value_from_integer(call->evaluation->arena, time_ms) : NULL;
}

static json_t *compare(struct invocation *call, enum node_kind comparison) {
    int64_t time_ms, other_ms = call->evaluation->environment->now_ms;
    if (!time_argument(call, 0, &time_ms) || (call->count > 1 && !time_argument(call, 1, &other_ms)))
        return NULL;
    return json_boolean(operator_holds(comparison, (time_ms > other_ms) - (time_ms < other_ms)));
}

static json_t *before(struct invocation *call) {
    return compare(call, NODE_LESS);
}

static json_t *after(struct invocation *call) {
    return compare(call, NODE_GREATER);
}

#define SHIFTS(unit)                                                                                         \
    {"plus" unit, "time.plus" unit "(2)", 2, 2, shift}, {                                                    \
        "minus" unit, "time.minus" unit "(2)", 2, 2, shift                                                   \
    }

const struct function JUEL_TIME_METHODS[] = {
    SHIFTS("Years"),
    SHIFTS("Months"),
    SHIFTS("Weeks"),
    SHIFTS("Days"),
    SHIFTS("Hours"),
    SHIFTS("Minutes"),
    SHIFTS("Seconds"),
    SHIFTS("Millis"),
    {"toDate", "time.toDate()", 1, 1, to_date},
    {"getTime", "time.getTime()", 1, 1, milliseconds},
    {"getMillis", "time.getMillis()", 1, 1, milliseconds},
    {"before", "time.before(other)", 2, 2, before},
    {"isBefore", "time.isBefore(other)", 2, 2, before},
    {"isBeforeNow", "time.isBeforeNow()", 1, 1, before},
    {"after", "time.after(other)", 2, 2, after},
    {"isAfter", "time.isAfter(other)", 2, 2, after},
    {"isAfterNow", "time.isAfterNow()", 1, 1, after},
    {0},
};
