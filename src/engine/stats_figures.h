/* What is known of one step, or of a flow's runs, in some span of time. Figures can be added up. */
#pragma once

#include "base/value.h"

/* In this order they are stored. */
enum figure { FIGURE_STARTED, FIGURE_FINISHED, FIGURE_FAILED, FIGURE_CANCELLED, FIGURE_COUNT };

/* Durations that are within a tenth of each other. Their mean stands for each of them. */
struct bin {
    int rank;
    int64_t count, total_ms;
};

struct figures {
    int64_t counts[FIGURE_COUNT];
    struct bin *bins; /* of what has finished, the shortest first */
    size_t bin_count;
};

void figures_add_duration(struct arena *arena, struct figures *figures, int64_t duration_ms);
void figures_add(struct arena *arena, struct figures *sum, const struct figures *more);

/* The duration that so many of a hundred do not exceed. There must be a bin. */
int64_t figures_percentile_ms(const struct figures *figures, int64_t percent);

void figures_emit(const struct figures *figures, const char *key, struct buffer *out);
/* Adds what figures_emit wrote. Whatever makes no sense in it counts as 0. */
void figures_add_stored(struct arena *arena, struct figures *sum, const json_t *stored);
