/* Arithmetic, and the functions of numbers. */
#include "expr/feel/temporal.h"

#include <math.h>
#include <stdlib.h>

#define EXACT_MAX 1e15

/* The least power of ten that makes a whole number of it, or 0 if that would have too many digits. */
static double scale_of(double real) {
    double scale = 1;
    for (int places = 0; places <= 15 && fabs(real * scale) < EXACT_MAX; places++) {
        if (round(real * scale) / scale == real)
            return scale;
        scale *= 10;
    }
    return 0;
}

/* As in FEEL's modulo, the result has the sign of the divisor. */
static double remainder_of(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double decimal_result(enum node_kind operation, double a, double b) {
    double scale_a = scale_of(a), scale_b = scale_of(b), scale = fmax(scale_a, scale_b);
    if (operation == NODE_MULTIPLY)
        return scale_a > 0 && scale_b > 0 ? round(a * scale_a) * round(b * scale_b) / (scale_a * scale_b)
                                          : a * b;
    bool is_exact = scale_a > 0 && scale_b > 0 && fmax(fabs(a), fabs(b)) * scale < EXACT_MAX;
    double x = is_exact ? round(a * scale) : a, y = is_exact ? round(b * scale) : b;
    if (operation == NODE_DIVIDE)
        return x / y;
    return (operation == NODE_ADD        ? x + y
            : operation == NODE_SUBTRACT ? x - y
                                         : remainder_of(x, y)) /
           (is_exact ? scale : 1);
}

static json_t *real_result(struct invocation *call, double real) {
    return isfinite(real) ? value_from_number(call->evaluation->arena, number_from_real(real))
                          : evaluation_fail(call->evaluation, "the result overflows");
}

json_t *feel_arithmetic(struct invocation *call, enum node_kind operation, json_t *a, json_t *b) {
    struct evaluation *e = call->evaluation;
    bool divides = operation == NODE_DIVIDE || operation == NODE_REMAINDER;
    if (divides && json_number_value(b) == 0)
        return evaluation_fail(e, "division by zero");
    struct error before = e->error;
    json_t *whole = json_is_integer(a) && json_is_integer(b)
                        ? operator_apply(&(struct expression){operation, .name = ""}, a, b, e)
                        : NULL;
    int64_t rest = json_integer_value(whole), divisor = json_integer_value(b);
    if (operation == NODE_REMAINDER && rest != 0 && (rest < 0) != (divisor < 0))
        return value_from_integer(e->arena, rest + divisor);
    if (whole)
        return whole;
    e->error = before;
    return real_result(call, decimal_result(operation, json_number_value(a), json_number_value(b)));
}

static bool has_numbers(struct invocation *call) {
    for (size_t i = 0; i < call->count; i++)
        if (!json_is_number(call->arguments[i]))
            return wrong_argument(call, i, "a number") != NULL;
    return true;
}

static json_t *power(struct invocation *call) {
    if (!has_numbers(call))
        return NULL;
    double base = json_number_value(call->arguments[0]), exponent = json_number_value(call->arguments[1]);
    double scale = json_is_integer(call->arguments[1]) ? scale_of(base) : 0;
    double scaled = scale > 0 ? pow(round(base * scale), exponent) / pow(scale, exponent) : 0;
    return real_result(call, isnormal(scaled) ? scaled : pow(base, exponent));
}

static json_t *rounded(struct invocation *call, double (*to_whole)(double)) {
    int64_t places = 0;
    if (!has_numbers(call) || (call->count > 1 && !integer_argument(call, 1, &places)))
        return NULL;
    if (places > 15 || (places >= 0 && json_is_integer(call->arguments[0])))
        return call->arguments[0];
    double real = json_number_value(call->arguments[0]), scale = pow(10, fabs((double)places));
    double whole = to_whole(decimal_result(places < 0 ? NODE_DIVIDE : NODE_MULTIPLY, real, scale));
    return real_result(call, places < 0 ? whole * scale : whole / scale);
}

static double away_from_zero(double real) {
    return copysign(ceil(fabs(real)), real);
}

static double half_to_zero(double real) {
    return copysign(ceil(fabs(real) - 0.5), real);
}

#define ROUNDING(name, to_whole)                                                                             \
    static json_t *name(struct invocation *call) {                                                           \
        return rounded(call, to_whole);                                                                      \
    }

ROUNDING(round_half_even, nearbyint)
ROUNDING(round_floor, floor)
ROUNDING(round_ceiling, ceil)
ROUNDING(round_up, away_from_zero)
ROUNDING(round_down, trunc)
ROUNDING(round_half_up, round)
ROUNDING(round_half_down, half_to_zero)

static json_t *absolute(struct invocation *call) {
    struct temporal t;
    json_t *value = call->arguments[0];
    if (temporal_of(value, &t) && t.kind >= TEMPORAL_SPAN)
        return temporal_value(call, (struct temporal){t.kind, llabs(t.amount)});
    if (!has_numbers(call))
        return NULL;
    return json_number_value(value) >= 0
               ? value
               : feel_arithmetic(call, NODE_SUBTRACT, value_from_integer(call->evaluation->arena, 0), value);
}

static json_t *modulo(struct invocation *call) {
    return has_numbers(call) ? feel_arithmetic(call, NODE_REMAINDER, call->arguments[0], call->arguments[1])
                             : NULL;
}

static json_t *applied(struct invocation *call, double (*function)(double)) {
    return has_numbers(call) ? real_result(call, function(json_number_value(call->arguments[0]))) : NULL;
}

static json_t *square_root(struct invocation *call) {
    return applied(call, sqrt);
}

static json_t *logarithm(struct invocation *call) {
    return applied(call, log);
}

static json_t *exponential(struct invocation *call) {
    return applied(call, exp);
}

static json_t *odd(struct invocation *call) {
    int64_t integer;
    return has_numbers(call) && integer_argument(call, 0, &integer) ? json_boolean(integer % 2 != 0) : NULL;
}

static json_t *even(struct invocation *call) {
    json_t *is_odd = odd(call);
    return is_odd ? json_boolean(json_is_false(is_odd)) : NULL;
}

static json_t *to_number(struct invocation *call) {
    struct arena *arena = call->evaluation->arena;
    for (size_t i = 1; i < call->count; i++) {
        json_t *change[] = {call->arguments[0], call->arguments[i],
                            value_from_text(arena, i == 1 ? "" : ".")};
        if (!json_is_null(call->arguments[i]) &&
            !(call->arguments[0] = function_replace(
                  &(struct invocation){call->evaluation, call->node, change, COUNT_OF(change)})))
            return NULL;
    }
    return function_number(call);
}

const struct function feel_power = {"**", .apply = power};

const struct function FEEL_NUMBER_FUNCTIONS[] = {
    {"number", "number(from, grouping separator, decimal separator)", 1, 3, to_number},
    {"decimal", "decimal(n, scale)", 2, 2, round_half_even},
    {"floor", "floor(n, scale)", 1, 2, round_floor},
    {"ceiling", "ceiling(n, scale)", 1, 2, round_ceiling},
    {"round up", "round up(n, scale)", 2, 2, round_up},
    {"round down", "round down(n, scale)", 2, 2, round_down},
    {"round half up", "round half up(n, scale)", 2, 2, round_half_up},
    {"round half down", "round half down(n, scale)", 2, 2, round_half_down},
    {"abs", "abs(number) or abs(n)", 1, 1, absolute},
    {"modulo", "modulo(dividend, divisor)", 2, 2, modulo},
    {"sqrt", "sqrt(number)", 1, 1, square_root},
    {"log", "log(number)", 1, 1, logarithm},
    {"exp", "exp(number)", 1, 1, exponential},
    {"odd", "odd(number)", 1, 1, odd},
    {"even", "even(number)", 1, 1, even},
    {0},
};
