/* FEEL's dates, times and durations. While an expression is evaluated, each is an object that no JSON can
 * give. In its result they are text. */
#pragma once

#include "expr/feel/feel.h"

enum temporal_kind { TEMPORAL_DATE, TEMPORAL_TIME, TEMPORAL_DATE_TIME, TEMPORAL_SPAN, TEMPORAL_MONTHS };

struct temporal {
    enum temporal_kind kind;
    int64_t amount; /* of months, or of milliseconds: for a point in time, on its own clock */
    bool has_offset;
    int64_t offset_ms;
    const char *zone; /* optional */
};

extern const char *const TEMPORAL_NAMES[TEMPORAL_MONTHS + 1];

bool temporal_of(const json_t *value, struct temporal *temporal); /* false if it is none */
json_t *temporal_value(struct invocation *call, struct temporal temporal);
bool temporal_read(const char *text, struct evaluation *evaluation,
                   struct temporal *temporal); /* of any kind */
/* A zone is written as FEEL's string() does, or else in brackets, as variables and timers have it. */
void temporal_write(struct buffer *out, struct temporal temporal, bool as_feel);
json_t *temporals_as_text(struct arena *arena, json_t *value); /* however deep they are */

int64_t temporal_time_of_day(struct temporal temporal);
/* Gives a local time that zone, or that offset like +01:00. */
bool temporal_place(struct temporal *temporal, const char *zone, struct evaluation *evaluation);
bool temporal_move_to(struct temporal *temporal, const char *zone,
                      struct evaluation *evaluation); /* the same instant */

/* temporal_operators.c */
bool temporal_order(struct temporal a, struct temporal b, int *order); /* false if they have none */
/* `*result` is NULL on failure. False if the operator does not take such operands. */
bool temporal_calculate(struct invocation *call, json_t *left, json_t *right, json_t **result);
json_t *temporal_property(struct invocation *call, struct temporal temporal, const char *name);
