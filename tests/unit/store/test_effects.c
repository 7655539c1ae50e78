/* Effects, and work for other programs. */
#include "fixture.h"

#include "store/ops/effects.h"
#include "store/ops/general.h"
#include "store/ops/owned.h"
#include "store/ops/work.h"

#include <stdlib.h>

/* For rows that come in no certain order, by their first field. */
static int by_first_integer(const void *a, const void *b) {
    return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

#define SORT(rows)                                                                                           \
    ((rows).count > 1 ? qsort((rows).items, (rows).count, sizeof *(rows).items, by_first_integer) : (void)0)

static void add_effect(int64_t number, const char *lane, int64_t owner, int64_t bytes) {
    DO(add_effect, .effect.number = number, .address.run = 5, .address.activation = number, .address.part = 3,
       .address.task = "t", .effect.kind = "http", .lane = lane, .owner = owner, .effect.attempt = 1,
       .size_bytes = bytes, .effect.body = "{}");
}

static struct take_effects_op *take_effects(const char *lane, int64_t most, int64_t bytes) {
    struct take_effects_op *op =
        DO(take_effects, .lane = lane, .owner = 7, .limit = most, .room_bytes = bytes);
    SORT(op->effects);
    return op;
}

TEST(queued_effects_are_taken_once_oldest_first_from_their_lane) {
    open_store();
    add_effect(1, "a", 8, 1);
    add_effect(2, "b", 0, 1);
    for (int64_t number = 5; number > 2; number--)
        add_effect(number, "a", 0, 1);
    assert_int_equal(DO(queued_lanes)->lanes.count, 2);
    assert_rows(take_effects("a", 2, 99), "number kind attempt body", "3 http 1 {}, 4 http 1 {}");
    assert_true(DO(check_lane, .lane = "a")->has_queued);
    assert_rows(take_effects("a", 2, 99), "number", "5");
    assert_false(DO(check_lane, .lane = "a")->has_queued);
    struct owned_effects_op *owned = DO(owned_effects, .owner = 7);
    SORT(owned->effects);
    assert_rows(owned, "number", "3, 4, 5");
}

TEST(an_effect_larger_than_the_room_is_still_taken_alone) {
    open_store();
    add_effect(1, "a", 0, 500);
    for (int64_t number = 2; number <= 4; number++)
        add_effect(number, "a", 0, 50);
    assert_rows(take_effects("a", 9, 100), "number", "1");
    assert_rows(take_effects("a", 9, 100), "number", "2, 3");
}

TEST(only_its_owner_finishes_defers_or_releases_an_effect) {
    open_store();
    add_effect(1, "a", 7, 1);
    assert_rows(DO(finish_effect, .number = 1, .owner = 8), "run", "");
    assert_rows(DO(defer_effect, .number = 1, .owner = 8, .due_ms = 50), "run", "");
    DO(release_effect, .number = 1, .owner = 8);
    assert_rows(take_effects("a", 9, 99), "number", "");
    DO(release_effect, .number = 1, .owner = 7);
    assert_rows(take_effects("a", 9, 99), "number", "1");
    assert_rows(DO(finish_effect, .number = 1, .owner = 7), "run activation part task", "5 1 3 t");
    assert_rows(DO(finish_effect, .number = 1, .owner = 7), "run", "");
}

TEST(a_deferred_effect_is_queued_again_when_it_is_due) {
    open_store();
    add_effect(1, "a", 7, 1);
    assert_rows(DO(defer_effect, .number = 1, .owner = 7, .due_ms = 50), "run task", "5 t");
    assert_rows(DO(next_deadlines), "chores: time_ms", "50");
    assert_rows(DO(wake_effects, .due_by_ms = 49, .limit = 9), "lane", "");
    assert_rows(take_effects("a", 9, 99), "number", "");
    assert_rows(DO(wake_effects, .due_by_ms = 50, .limit = 9), "lane", "a");
    assert_rows(DO(next_deadlines), "chores: time_ms", "");
    assert_rows(take_effects("a", 9, 99), "number attempt", "1 2");
}

TEST(a_dropped_effect_has_no_outcome) {
    open_store();
    add_effect(1, "a", 7, 1);
    add_effect(2, "a", 7, 1);
    assert_rows(DO(drop_effects, .run = 6, .activation = 1), "number", "");
    assert_rows(DO(drop_effects, .run = 5, .activation = 1), "number", "1");
    assert_rows(DO(finish_effect, .number = 1, .owner = 7), "run", "");
    assert_rows(DO(owned_effects, .owner = 7), "number", "2");
}

static void offer(int64_t run, const char *queue, int64_t now_ms, int64_t deadline_ms) {
    DO(offer_work, .work.address.run = run, .work.address.activation = 2, .work.address.part = 3,
       .work.address.task = "t", .work.queue = queue, .work.due_ms = now_ms, .work.deadline_ms = deadline_ms,
       .work.size_bytes = 60, .work.input = "{}");
}

/* From the queue q, for 10 ms. */
static struct take_work_op *lease(int64_t now_ms, int64_t most, int64_t bytes) {
    struct take_work_op *op =
        AT(now_ms, take_work, .queue = "q", .lease_ms = 10, .limit = most, .room_bytes = bytes);
    SORT(op->leased);
    return op;
}

#define LEASE(count) .lease = {.run = 5, .activation = 2, .lease_count = (count)}

TEST(work_is_leased_oldest_first_up_to_a_count_and_a_size) {
    open_store();
    add_run(9, "own", "f", NULL, 2);
    offer(4, "other", 0, INT64_MAX);
    for (int64_t run = 9; run > 4; run--)
        offer(run, "q", 10 - run, INT64_MAX);
    assert_rows(lease(5, 1, 999), "run activation task lease_count input run_label", "9 2 t 1 {} own");
    assert_rows(lease(5, 9, 100), "run", "7, 8");
    assert_rows(lease(5, 9, 1), "run", "6");
}

TEST(a_lease_that_has_lapsed_loses_to_the_next) {
    open_store();
    offer(5, "q", 0, INT64_MAX);
    assert_rows(lease(0, 9, 999), "lease_count", "1");
    assert_rows(lease(9, 9, 999), "lease_count", "");
    assert_rows(DO(next_deadlines), "time_ms", "10");
    assert_rows(DO(find_lapsed_work, .due_by_ms = 9, .limit = 9), "run", "");
    assert_rows(AT(10, finish_work, LEASE(1)), "run", "");
    assert_rows(DO(find_lapsed_work, .due_by_ms = 10, .limit = 9), "run queue lease_count lapses", "5 q 1 1");
    AT(9, offer_work_again, .run = 5, .activation = 2, .lapses = 1); /* it has been renewed meanwhile */
    assert_rows(lease(9, 9, 999), "lease_count", "");
    AT(10, offer_work_again, .run = 5, .activation = 2, .lapses = 1);
    assert_rows(AT(9, finish_work, LEASE(1)), "run", "");
    assert_null(DO(withdraw_work, .run = 5, .activation = 2)->queue);
    assert_rows(lease(10, 9, 999), "lease_count", "2");
    assert_rows(AT(11, renew_lease, LEASE(1)), "time_ms", "");
    assert_rows(AT(11, finish_work, LEASE(1)), "run", "");
    assert_rows(AT(19, finish_work, LEASE(2)), "run activation part task", "5 2 3 t");
    assert_rows(AT(19, finish_work, LEASE(2)), "run", "");
}

TEST(a_heartbeat_extends_a_lease_by_its_first_length_or_another) {
    open_store();
    offer(5, "q", 0, INT64_MAX);
    lease(0, 9, 999);
    assert_rows(AT(9, renew_lease, LEASE(1), .lease_ms = 100), "time_ms", "109");
    assert_rows(AT(50, renew_lease, LEASE(1)), "time_ms", "60");
    assert_rows(DO(find_lapsed_work, .due_by_ms = 59, .limit = 9), "run", "");
    assert_rows(AT(60, renew_lease, LEASE(1)), "time_ms", "");
}

TEST(either_the_completion_or_the_timeout_wins) {
    open_store();
    offer(5, "q", 0, 5);
    lease(0, 9, 999);
    assert_rows(AT(5, finish_work, LEASE(1)), "run", "");
    assert_rows(lease(10, 9, 999), "run", "");
    assert_non_null(DO(drop_work, .run = 5, .activation = 2)->queue);
    offer(5, "q", 0, 5);
    lease(0, 9, 999);
    assert_rows(AT(4, finish_work, LEASE(1)), "run", "5");
    assert_null(DO(drop_work, .run = 5, .activation = 2)->queue);
}

TEST(stripping_a_run_takes_its_effects_and_work) {
    open_store();
    add_effect(1, "a", 7, 1);
    offer(5, "q", 0, INT64_MAX);
    offer(6, "q", 0, INT64_MAX);
    DO(strip_run, .run = 5);
    assert_rows(DO(owned_effects, .owner = 7), "number", "");
    assert_rows(lease(0, 9, 999), "run", "6");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(queued_effects_are_taken_once_oldest_first_from_their_lane),
        UNIT(an_effect_larger_than_the_room_is_still_taken_alone),
        UNIT(only_its_owner_finishes_defers_or_releases_an_effect),
        UNIT(a_deferred_effect_is_queued_again_when_it_is_due),
        UNIT(a_dropped_effect_has_no_outcome),
        UNIT(work_is_leased_oldest_first_up_to_a_count_and_a_size),
        UNIT(a_lease_that_has_lapsed_loses_to_the_next),
        UNIT(a_heartbeat_extends_a_lease_by_its_first_length_or_another),
        UNIT(either_the_completion_or_the_timeout_wins),
        UNIT(stripping_a_run_takes_its_effects_and_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
