/* Effects, and work for other programs. */
#include "fixture.h"

#include <stdlib.h>

static int by_number_and_run(const void *a, const void *b) {
    const struct record *first = a, *second = b;
    return (int)(first->number != second->number ? first->number - second->number : first->run - second->run);
}

/* For operations that promise no order. */
static struct op *sorted(struct op *op) {
    if (op->row_count > 1)
        qsort(op->rows, op->row_count, sizeof *op->rows, by_number_and_run);
    return op;
}

static void add_effect(int64_t number, const char *lane, int64_t owner, int64_t bytes) {
    DO(OP_ADD_EFFECT, .number = number, .run = 5, .activation = number, .part = 3, .task = "t",
       .label = "http", .name = lane, .owner = owner, .version = 1, .span = bytes, .body = "{}");
}

static struct op *take_effects(const char *lane, int64_t most, int64_t bytes) {
    return sorted(DO(OP_TAKE_EFFECTS, .name = lane, .owner = 7, .amount = most, .span = bytes));
}

TEST(queued_effects_are_taken_once_oldest_first_from_their_lane) {
    open_store();
    add_effect(1, "a", 8, 1);
    add_effect(2, "b", 0, 1);
    for (int64_t number = 5; number > 2; number--)
        add_effect(number, "a", 0, 1);
    assert_int_equal(DO(OP_QUEUED_LANES, 0)->row_count, 2);
    assert_rows(take_effects("a", 2, 99), "number label version body", "3 http 1 {}, 4 http 1 {}");
    assert_rows(DO(OP_QUEUED_LANES, .name = "a"), "name", "a");
    assert_rows(take_effects("a", 2, 99), "number", "5");
    assert_rows(DO(OP_QUEUED_LANES, .name = "a"), "name", "");
    assert_rows(sorted(DO(OP_OWNED_EFFECTS, .owner = 7)), "number", "3, 4, 5");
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
    assert_rows(DO(OP_FINISH_EFFECT, .number = 1, .owner = 8), "run", "");
    assert_rows(DO(OP_DEFER_EFFECT, .number = 1, .owner = 8, .due = 50), "run", "");
    DO(OP_RELEASE_EFFECT, .number = 1, .owner = 8);
    assert_rows(take_effects("a", 9, 99), "number", "");
    DO(OP_RELEASE_EFFECT, .number = 1, .owner = 7);
    assert_rows(take_effects("a", 9, 99), "number", "1");
    assert_rows(DO(OP_FINISH_EFFECT, .number = 1, .owner = 7), "run activation part task", "5 1 3 t");
    assert_rows(DO(OP_FINISH_EFFECT, .number = 1, .owner = 7), "run", "");
}

TEST(a_deferred_effect_is_queued_again_when_it_is_due) {
    open_store();
    add_effect(1, "a", 7, 1);
    assert_rows(DO(OP_DEFER_EFFECT, .number = 1, .owner = 7, .due = 50), "run task", "5 t");
    assert_rows(DO(OP_NEXT_DEADLINES, 0), "mode due", "1 50");
    assert_rows(DO(OP_WAKE_EFFECTS, .due = 49, .amount = 9), "name", "");
    assert_rows(take_effects("a", 9, 99), "number", "");
    assert_rows(DO(OP_WAKE_EFFECTS, .due = 50, .amount = 9), "name", "a");
    assert_rows(DO(OP_NEXT_DEADLINES, 0), "due", "");
    assert_rows(take_effects("a", 9, 99), "number version", "1 2");
}

TEST(a_dropped_effect_has_no_outcome) {
    open_store();
    add_effect(1, "a", 7, 1);
    add_effect(2, "a", 7, 1);
    assert_rows(DO(OP_DROP_EFFECTS, .run = 6, .activation = 1), "number", "");
    assert_rows(DO(OP_DROP_EFFECTS, .run = 5, .activation = 1), "number", "1");
    assert_rows(DO(OP_FINISH_EFFECT, .number = 1, .owner = 7), "run", "");
    assert_rows(DO(OP_OWNED_EFFECTS, .owner = 7), "number", "2");
}

static void offer(int64_t run, const char *queue, int64_t now_ms, int64_t deadline_ms) {
    DO(OP_OFFER_WORK, .run = run, .activation = 2, .part = 3, .task = "t", .name = queue, .at = now_ms,
       .due = deadline_ms, .amount = 60, .body = "{}");
}

/* From the queue q, for 10 ms. */
static struct op *lease(int64_t now_ms, int64_t most, int64_t bytes) {
    return sorted(DO(OP_TAKE_WORK, .name = "q", .now = now_ms, .span = 10, .due = now_ms + 10, .amount = most,
                     .last = bytes));
}

#define ON_LEASE(kind, attempt, ...) DO(kind, .run = 5, .activation = 2, .version = attempt, __VA_ARGS__)

TEST(work_is_leased_oldest_first_up_to_a_count_and_a_size) {
    open_store();
    add_run(9, "own", "f", NULL, 2);
    offer(4, "other", 0, INT64_MAX);
    for (int64_t run = 9; run > 4; run--)
        offer(run, "q", 10 - run, INT64_MAX);
    assert_rows(lease(5, 1, 999), "run activation task version body run_label", "9 2 t 1 {} own");
    assert_rows(lease(5, 9, 100), "run", "7, 8");
    assert_rows(lease(5, 9, 1), "run", "6");
}

TEST(a_lease_that_has_lapsed_loses_to_the_next) {
    open_store();
    offer(5, "q", 0, INT64_MAX);
    assert_rows(lease(0, 9, 999), "version", "1");
    assert_rows(lease(9, 9, 999), "version", "");
    assert_rows(DO(OP_NEXT_WORK, .name = "q", .now = 9), "due", "10");
    assert_rows(ON_LEASE(OP_FINISH_WORK, 1, .now = 10), "run", "");
    assert_rows(lease(10, 9, 999), "version", "2");
    assert_rows(ON_LEASE(OP_RENEW_LEASE, 1, .now = 11), "due", "");
    assert_rows(ON_LEASE(OP_FINISH_WORK, 1, .now = 11), "run", "");
    assert_rows(ON_LEASE(OP_FINISH_WORK, 2, .now = 19), "run activation part task", "5 2 3 t");
    assert_rows(ON_LEASE(OP_FINISH_WORK, 2, .now = 19), "run", "");
}

TEST(a_heartbeat_extends_a_lease_by_its_first_length_or_another) {
    open_store();
    offer(5, "q", 0, INT64_MAX);
    lease(0, 9, 999);
    assert_rows(ON_LEASE(OP_RENEW_LEASE, 1, .now = 9, .span = 100), "due", "109");
    assert_rows(ON_LEASE(OP_RENEW_LEASE, 1, .now = 50), "due", "60");
    assert_rows(lease(59, 9, 999), "run", "");
    assert_rows(ON_LEASE(OP_RENEW_LEASE, 1, .now = 60), "due", "");
}

TEST(either_the_completion_or_the_timeout_wins) {
    open_store();
    offer(5, "q", 0, 5);
    lease(0, 9, 999);
    assert_rows(ON_LEASE(OP_FINISH_WORK, 1, .now = 5), "run", "");
    assert_rows(lease(10, 9, 999), "run", "");
    assert_rows(DO(OP_DROP_WORK, .run = 5, .activation = 2), "run", "5");
    offer(5, "q", 0, 5);
    lease(0, 9, 999);
    assert_rows(ON_LEASE(OP_FINISH_WORK, 1, .now = 4), "run", "5");
    assert_rows(DO(OP_DROP_WORK, .run = 5, .activation = 2), "run", "");
}

TEST(stripping_a_run_takes_its_effects_and_work) {
    open_store();
    add_effect(1, "a", 7, 1);
    offer(5, "q", 0, INT64_MAX);
    offer(6, "q", 0, INT64_MAX);
    DO(OP_STRIP_RUN, .number = 5);
    assert_rows(DO(OP_OWNED_EFFECTS, .owner = 7), "number", "");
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
