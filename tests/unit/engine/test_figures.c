#include "support/testing.h"

#include "engine/stats_figures.h"

#include <stdlib.h>

enum { DURATIONS_MAX = 300 };

static int ascending(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void add_as_stored(struct figures *sum, const struct figures *more) {
    struct buffer out = {.arena = scratch};
    figures_emit(more, NULL, &out);
    figures_add_stored(scratch, sum, value_try_parse(scratch, buffer_text(&out), out.length));
}

TEST(percentiles_are_within_a_tenth_however_the_figures_were_added_up) {
    unsigned seed = 1;
    for (int round = 0; round < 100; round++) {
        int64_t durations_ms[DURATIONS_MAX], count = 1 + rand_r(&seed) % DURATIONS_MAX;
        struct figures parts[3] = {0}, sum = {0};
        for (int64_t i = 0; i < count; i++) {
            durations_ms[i] = rand_r(&seed) >> (31 - round % 32);
            figures_add_duration(scratch, &parts[rand_r(&seed) % 3], durations_ms[i]);
        }
        figures_add(scratch, &parts[0], &parts[1]);
        add_as_stored(&sum, &parts[0]);
        add_as_stored(&sum, &parts[2]);
        qsort(durations_ms, (size_t)count, sizeof *durations_ms, ascending);
        for (int64_t percent = 5; percent <= 100; percent += 45) {
            int64_t exact_ms = durations_ms[(count * percent + 99) / 100 - 1];
            assert_in_range(figures_percentile_ms(&sum, percent), exact_ms - exact_ms / 10,
                            exact_ms + exact_ms / 10);
        }
    }
}

TEST(damaged_figures_count_for_nothing) {
    const char *text = "[-1, \"x\", 9223372036854775807, 2, 0, 5, 1, -7, 3]";
    struct figures sum = {0};
    figures_add_stored(scratch, &sum, value_try_parse(scratch, text, strlen(text)));
    assert_memory_equal(sum.counts, ((int64_t[]){0, 0, 0, 2}), sizeof sum.counts);
    assert_int_equal(figures_percentile_ms(&sum, 100), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(percentiles_are_within_a_tenth_however_the_figures_were_added_up),
        UNIT(damaged_figures_count_for_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
