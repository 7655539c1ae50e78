/* The n-th allocation of a store's life fails, once and from then on.
 *
 * Usage: faults_test_allocations [GAP [FIRST [TEST]]]. It tries every GAP-th n. Without that, the gap depends
 * on how many allocations each library makes. */
#include "order.h"
#include "rental.h"

#include <stdlib.h>

static int64_t given_gap, first = 1;
static struct heap_faults latest;

static void fail_in_life(int64_t (*go_through)(void), enum allocator allocator, int64_t gap) {
    int64_t count = 0;
    for (int lasts = 0; lasts < 2; lasts++) {
        latest = (struct heap_faults){.allocator = allocator, .countdown = first, .lasts = lasts};
        for (;; latest.countdown += given_gap ? given_gap : gap, count++) {
            rig_reset();
            heap_faults = latest;
            if (go_through() == 0)
                break;
            scratch_teardown(NULL);
        }
    }
    print_message("%lld faults among fewer than %lld allocations\n", (long long)count,
                  (long long)latest.countdown);
    assert_true(count > 0);
    latest.countdown = 0;
}

static void fail_each(enum allocator allocator, int64_t gap) {
    fail_in_life(order_go_through, allocator, gap);
    fail_in_life(rental_go_through, allocator, 2 * gap + 1);
}

static int tell_where(void **state) {
    if (latest.countdown)
        print_error("at allocation %lld, %s\n", (long long)latest.countdown,
                    latest.lasts ? "from then on" : "once");
    return scratch_teardown(state);
}

TEST(of_tarry) {
    fail_each(BY_TARRY, 1);
}

TEST(of_jansson) {
    fail_each(BY_JANSSON, 127);
}

TEST(of_expat) {
    fail_each(BY_EXPAT, 17);
}

TEST(of_sqlite) {
    fail_each(BY_SQLITE, 2399);
}

int main(int argument_count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(of_tarry, tell_where),
        cmocka_unit_test_teardown(of_jansson, tell_where),
        cmocka_unit_test_teardown(of_expat, tell_where),
        cmocka_unit_test_teardown(of_sqlite, tell_where),
    };
    given_gap = argument_count > 1 ? strtoll(arguments[1], NULL, 10) : 0;
    first = argument_count > 2 ? strtoll(arguments[2], NULL, 10) : 1;
    cmocka_set_test_filter(argument_count > 3 ? arguments[3] : NULL);
    rig_install();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
