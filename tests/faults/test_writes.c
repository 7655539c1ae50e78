/* The n-th write, truncation or sync of a store's life fails. */
#include "order.h"
#include "rental.h"

#include "engine/operations.h"

#include <stdlib.h>

static void fail_each(int64_t (*go_through)(void), int64_t gap, struct disk_faults faults, bool cuts_power) {
    bool tries_all = getenv("TEST_EACH_WRITE");
    for (faults.countdown = tries_all ? 1 : faults.countdown;; faults.countdown += tries_all ? 1 : gap) {
        rig_reset();
        rig.cuts_power_to_mend = cuts_power;
        disk_faults = faults;
        int64_t fault_count = go_through();
        scratch_teardown(NULL);
        if (fault_count == 0)
            break;
    }
    print_message("fewer than %lld writes and syncs\n", (long long)faults.countdown);
    assert_true(faults.countdown > 30);
}

/* Unless TEST_EACH_WRITE is set, the three kinds of fault share the writes out by their `countdown`. */
static void fail_in_each_life(struct disk_faults faults, bool cuts_power) {
    fail_each(order_go_through, 3, faults, cuts_power);
    fail_each(rental_go_through, 7, faults, cuts_power);
}

TEST(once) {
    fail_in_each_life((struct disk_faults){.countdown = 1, .length = 1}, false);
}

TEST(from_then_on_until_there_is_space_again) {
    fail_in_each_life((struct disk_faults){.countdown = 2, .length = INT64_MAX, .is_full = true}, false);
}

TEST(from_then_on_until_the_power_is_cut) {
    fail_in_each_life((struct disk_faults){.countdown = 3, .length = INT64_MAX}, true);
}

static void open_with_an_order(void) {
    rig_reset();
    rig_open();
    order_deploy();
    order_start("a");
}

TEST(a_store_is_working_again_only_when_a_write_has_succeeded) {
    open_with_an_order();
    disk_faults = (struct disk_faults){1, INT64_MAX, .is_full = true};
    assert_int_equal(ask("POST", "/v1/runs/a/pause", NULL).status, 503);
    for (int i = 0; i < 3; i++)
        rig_step();
    assert_int_equal(ask("GET", "/healthz", NULL).status, 503);
    assert_string_equal(status_of("a"), "waiting");
    assert_string_equal(buffer_text(&rig.log),
                        "cannot write to the store, and will keep trying: database or disk is full\n");
    rig_mend();
    rig_settle();
    assert_contains(buffer_text(&rig.log), "is full\nthe store is working again\n");
    assert_int_equal(ask("GET", "/healthz", NULL).status, 200);
    rig_close();
}

TEST(a_commit_that_a_killed_process_had_not_synced_is_synced_before_an_answer_rests_on_it) {
    static const char *const start = "{\"flow\":\"part\",\"id\":\"b\"}";
    open_with_an_order();
    disk_faults = (struct disk_faults){1, INT64_MAX, .spares_writes = true};
    assert_int_equal(ask("POST", "/v1/runs", start).status, 503);
    rig_close();
    rig_mend();
    assert_true(disk_crash(CRASH_OF_PROCESS, 0) > 0);
    rig_open();
    assert_int_equal(ask("POST", "/v1/runs", start).status, 200);
    rig_cut_power();
    rig_open();
    assert_string_equal(status_of("b"), "waiting");
    rig_close();
}

static void ignore(struct call *call) {
    (void)call;
}

TEST(a_held_start_is_not_refused_by_a_stop_just_after_the_store_has_recovered) {
    open_with_an_order();
    struct call *held = allocated(call_new());
    assert_true(call_prepare(held, &start_run_operation, parsed_json("{\"flow\":\"part\",\"wait\":\"1h\"}")));
    held->answered = ignore;
    engine_submit(rig.engine, held);
    rig_settle();
    disk_faults = (struct disk_faults){1, INT64_MAX};
    assert_int_equal(ask("POST", "/v1/runs/a/pause", NULL).status, 503);
    rig_mend();
    rig_step();
    rig_close();
    assert_int_equal(held->status, 201);
    call_free(held);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(once),
        UNIT(from_then_on_until_there_is_space_again),
        UNIT(from_then_on_until_the_power_is_cut),
        UNIT(a_store_is_working_again_only_when_a_write_has_succeeded),
        UNIT(a_commit_that_a_killed_process_had_not_synced_is_synced_before_an_answer_rests_on_it),
        UNIT(a_held_start_is_not_refused_by_a_stop_just_after_the_store_has_recovered),
    };
    rig_install();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
