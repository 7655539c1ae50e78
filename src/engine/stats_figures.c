#include "engine/stats_figures.h"

#include "base/emit.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { BINS_PER_DOUBLING = 8 };

/* No sum of two can overflow, nor a hundred times a count. */
#define COUNT_MAX (INT64_MAX / 256)
#define TOTAL_MAX_MS (INT64_MAX / 2)

static void add_bin(struct arena *arena, struct figures *figures, int64_t count, int64_t total_ms) {
    int64_t mean_ms = total_ms / count;
    int rank = mean_ms ? 1 + (int)(log2((double)mean_ms) * BINS_PER_DOUBLING) : 0;
    size_t place = figures->bin_count;
    while (place > 0 && figures->bins[place - 1].rank >= rank)
        place--;
    if (place == figures->bin_count || figures->bins[place].rank != rank) {
        (void)ARENA_PUSH(arena, figures->bins, figures->bin_count);
        memmove(figures->bins + place + 1, figures->bins + place,
                (figures->bin_count - 1 - place) * sizeof *figures->bins);
        figures->bins[place] = (struct bin){rank};
    }
    struct bin *bin = &figures->bins[place];
    bin->count = MIN_OF(bin->count + count, COUNT_MAX);
    bin->total_ms = MIN_OF(bin->total_ms + total_ms, TOTAL_MAX_MS);
}

/* A clock may have gone back meanwhile. */
void figures_add_duration(struct arena *arena, struct figures *figures, int64_t duration_ms) {
    add_bin(arena, figures, 1, MAX_OF(duration_ms, 0));
}

void figures_add(struct arena *arena, struct figures *sum, const struct figures *more) {
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        sum->counts[i] = MIN_OF(sum->counts[i] + more->counts[i], COUNT_MAX);
    for (size_t i = 0; i < more->bin_count; i++)
        add_bin(arena, sum, more->bins[i].count, more->bins[i].total_ms);
}

int64_t figures_percentile_ms(const struct figures *figures, int64_t percent) {
    assert(figures->bin_count > 0);
    int64_t count = 0;
    for (size_t i = 0; i < figures->bin_count; i++)
        count = MIN_OF(count + figures->bins[i].count, COUNT_MAX);
    const struct bin *bin = figures->bins;
    for (int64_t place = (count * percent + 99) / 100; place > bin->count; bin++)
        place -= bin->count;
    return bin->total_ms / bin->count;
}

void figures_emit(const struct figures *figures, const char *key, struct buffer *out) {
    emit_list(out, key);
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        emit_integer(out, NULL, figures->counts[i]);
    for (size_t i = 0; i < figures->bin_count; i++) {
        emit_integer(out, NULL, figures->bins[i].count);
        emit_integer(out, NULL, figures->bins[i].total_ms);
    }
    emit_list_end(out);
}

static int64_t number_at(const json_t *list, size_t index, int64_t most) {
    int64_t number = json_integer_value(json_array_get(list, index));
    return number > 0 && number <= most ? number : 0;
}

void figures_add_stored(struct arena *arena, struct figures *sum, const json_t *stored) {
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        int64_t count = sum->counts[i] + number_at(stored, i, COUNT_MAX);
        sum->counts[i] = MIN_OF(count, COUNT_MAX);
    }
    for (size_t i = FIGURE_COUNT; i < json_array_size(stored); i += 2) {
        int64_t count = number_at(stored, i, COUNT_MAX);
        if (count > 0)
            add_bin(arena, sum, count, number_at(stored, i + 1, TOTAL_MAX_MS));
    }
}
