/* Order, arithmetic and properties of dates, times and durations. */
#include "expr/feel/temporal.h"

#include "base/text.h"
#include "base/timestamp.h"

#include <math.h>

static bool is_duration(struct temporal t) {
    return t.kind >= TEMPORAL_SPAN;
}

static int64_t distance(struct temporal a, struct temporal b) {
    return (a.amount - a.offset_ms) - (b.amount - b.offset_ms);
}

bool temporal_order(struct temporal a, struct temporal b, int *order) {
    *order = (distance(a, b) > 0) - (distance(a, b) < 0);
    return a.kind == b.kind && a.has_offset == b.has_offset;
}

/* Months go by the clocks of the zone, and all else by the time that passes. */
static json_t *shift(struct invocation *call, struct temporal t, struct temporal by, int sign) {
    if (by.kind == TEMPORAL_MONTHS && !is_duration(t)) {
        t.amount = time_add_months(t.amount, sign * (int)by.amount);
        if (t.zone && t.amount == time_clamp(t.amount) && !temporal_place(&t, t.zone, call->evaluation))
            return NULL;
    } else {
        t.amount += sign * by.amount;
        if (t.zone && !temporal_move_to(&t, t.zone, call->evaluation))
            return NULL;
    }
    return temporal_value(call, t);
}

static bool can_shift(struct temporal t, struct temporal by) {
    return is_duration(by) &&
           (is_duration(t) ? t.kind == by.kind : t.kind != TEMPORAL_TIME || by.kind == TEMPORAL_SPAN);
}

static json_t *scale(struct invocation *call, struct temporal t, double amount) {
    if (!isfinite(amount))
        return evaluation_fail(call->evaluation, "the result overflows");
    amount = fmax(-1e18, fmin(amount, 1e18));
    t.amount = (int64_t)(t.kind == TEMPORAL_MONTHS ? amount : round(amount));
    return temporal_value(call, t);
}

bool temporal_calculate(struct invocation *call, json_t *left, json_t *right, json_t **result) {
    enum node_kind operation = call->node->operation;
    struct temporal a = {0}, b = {0};
    bool has_left = temporal_of(left, &a), has_right = temporal_of(right, &b),
         has_both = has_left && has_right;
    if (has_both && (operation == NODE_ADD || operation == NODE_SUBTRACT) && can_shift(a, b))
        *result = shift(call, a, b, operation == NODE_ADD ? 1 : -1);
    else if (has_both && operation == NODE_ADD && can_shift(b, a))
        *result = shift(call, b, a, 1);
    else if (has_both && operation == NODE_SUBTRACT && a.kind == b.kind && a.has_offset == b.has_offset)
        *result = temporal_value(call, (struct temporal){TEMPORAL_SPAN, distance(a, b)});
    else if (operation == NODE_MULTIPLY && is_duration(a) && json_is_number(right))
        *result = scale(call, a, (double)a.amount * json_number_value(right));
    else if (operation == NODE_MULTIPLY && is_duration(b) && json_is_number(left))
        *result = scale(call, b, (double)b.amount * json_number_value(left));
    else if (operation == NODE_DIVIDE && is_duration(a) && json_is_number(right))
        *result = scale(call, a, (double)a.amount / json_number_value(right));
    else if (operation == NODE_DIVIDE && is_duration(a) && a.kind == b.kind)
        *result = feel_arithmetic(call, operation, json_object_get(left, "@amount"),
                                  json_object_get(right, "@amount"));
    else
        return false;
    return true;
}

json_t *temporal_property(struct invocation *call, struct temporal t, const char *name) {
    struct arena *arena = call->evaluation->arena;
    struct civil_time c = civil_from_time(is_duration(t) ? 0 : t.amount);
    bool has_date = !is_duration(t) && t.kind != TEMPORAL_TIME,
         has_time = !is_duration(t) && t.kind != TEMPORAL_DATE;
    const struct {
        const char *name;
        bool applies;
        int64_t value;
    } numbers[] = {
        {"year", has_date, c.year},
        {"month", has_date, c.month},
        {"day", has_date, c.day},
        {"weekday", has_date, c.weekday == 0 ? 7 : c.weekday},
        {"hour", has_time, c.hour},
        {"minute", has_time, c.minute},
        {"second", has_time, c.second},
        {"years", t.kind == TEMPORAL_MONTHS, t.amount / 12},
        {"months", t.kind == TEMPORAL_MONTHS, t.amount % 12},
        {"days", t.kind == TEMPORAL_SPAN, t.amount / DAY_MS},
        {"hours", t.kind == TEMPORAL_SPAN, t.amount % DAY_MS / HOUR_MS},
        {"minutes", t.kind == TEMPORAL_SPAN, t.amount % HOUR_MS / MINUTE_MS},
        {"seconds", t.kind == TEMPORAL_SPAN, t.amount % MINUTE_MS / SECOND_MS},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].applies && text_equal(numbers[i].name, name))
            return value_from_integer(arena, numbers[i].value);
    if (t.has_offset && text_equal(name, "time offset"))
        return temporal_value(call, (struct temporal){TEMPORAL_SPAN, t.offset_ms});
    return t.zone && text_equal(name, "timezone") ? value_from_text(arena, t.zone) : json_null();
}
