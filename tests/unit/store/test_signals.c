/* Who gets which signal. Each wait here has a run of its own, whose number is one digit. */
#include "fixture.h"

#include "store/ops/general.h"
#include "store/ops/signals.h"

enum { OBSERVES, CONSUMES, LATE = 1000 };

static int64_t last_signal;

struct waiting {
    const char *key, *reader;
    int64_t part, deadline_ms, since, now_ms;
};

static struct wait_row wait_of(int64_t run, bool consumes, struct waiting w) {
    return (struct wait_row){{run, 1, w.part, "w"},
                             "f",
                             "s",
                             w.key,
                             consumes,
                             w.deadline_ms ? w.deadline_ms : INT64_MAX,
                             w.reader};
}

/* The payload that it finds, or "" if the wait has been opened. */
static const char *look(int64_t run, bool consumes, struct waiting w) {
    return shown(AT(w.now_ms, look_back, .wait = wait_of(run, consumes, w), .since = w.since), "payload");
}

#define WAIT(run, mode, ...) DO(open_wait, .wait = wait_of(run, mode, (struct waiting){__VA_ARGS__}))
#define LOOK(run, mode, ...) look(run, mode, (struct waiting){__VA_ARGS__})

/* The runs that are woken, in order; a * marks the one that consumes. */
static const char *woken(const struct task_address *taker, const struct woken_wait *others, size_t count) {
    struct buffer out = {.arena = scratch};
    for (int run = 1; run <= 9; run++) {
        if (taker && taker->run == run)
            buffer_format(&out, "%s%d*", out.length ? " " : "", run);
        for (size_t i = 0; i < count; i++)
            if (others[i].address.run == run)
                buffer_format(&out, "%s%d", out.length ? " " : "", run);
    }
    return buffer_text(&out);
}

static const char *woken_by(const struct fire_signal_op *op) {
    return woken(op->taker, op->woken.items, op->woken.count);
}

static const char *drained(int64_t now_ms, int64_t signal, int64_t limit) {
    const struct drain_fanout_op *op = AT(now_ms, drain_fanout, .signal = signal, .wake_limit = limit);
    return woken(NULL, op->woken.items, op->woken.count);
}

static const char *returned(int64_t now_ms) {
    return woken(AT(now_ms, return_signal, .number = last_signal)->taker, NULL, 0);
}

static struct fire_signal_op *fire(int64_t now_ms, struct fire_signal_in in) {
    in.name = in.name ? in.name : "s";
    in.payload = in.payload ? in.payload : "";
    in.expires_ms = in.expires_ms ? in.expires_ms : LATE;
    in.wake_limit = in.wake_limit ? in.wake_limit : 99;
    struct fire_signal_op *op =
        fire_signal_from(do_op(now_ms, &(struct fire_signal_op){{&fire_signal_type}, in}.op));
    assert_true(op->number > 0);
    last_signal = op->number;
    return op;
}

#define FIRE_AT(now_ms, ...) fire(now_ms, (struct fire_signal_in){__VA_ARGS__})
#define FIRE(...) FIRE_AT(0, __VA_ARGS__)
#define assert_wakes(op, runs) assert_string_equal(woken_by(op), runs)

static bool times_out(int64_t run) {
    return DO(expire_wait, .run = run, .activation = 1)->has_expired;
}

static struct list_signals_op *listed(void) {
    return DO(list_signals, .page.limit = 99);
}

TEST(a_signal_wakes_every_observer_and_the_oldest_consumer) {
    open_store();
    WAIT(4, CONSUMES, .part = 7);
    WAIT(1, OBSERVES, 0);
    WAIT(2, CONSUMES, .key = "k");
    WAIT(3, OBSERVES, .key = "k");
    WAIT(5, CONSUMES, 0);
    struct fire_signal_op *first = FIRE(.key = "k");
    assert_wakes(first, "1 3 4*");
    assert_int_equal(first->taker->part, 7);
    assert_int_equal(first->fanout_count, 2);
    assert_wakes(FIRE(.key = "k"), "2*");
    assert_wakes(FIRE(.key = "k"), "5*");
    assert_wakes(FIRE(.key = "k"), "");
    assert_rows(listed(), "status run task", "2 4 w, 2 2 w, 2 5 w, 1 0 -");
}

TEST(a_wait_with_a_key_matches_the_same_text_only) {
    static const struct fire_signal_in misses[] = {
        {0}, {.key = "a-1"}, {.key = "A-1 "}, {.key = "A%"}, {.name = "S", .key = "A-1"}};
    open_store();
    WAIT(1, CONSUMES, .key = "A-1");
    WAIT(2, OBSERVES, .key = "A-1");
    EACH_ROW(misses)
        assert_wakes(fire(0, *row), "");
    assert_string_equal(LOOK(3, CONSUMES, .key = "A-1"), "");
    assert_wakes(FIRE(.key = "A-1"), "1* 2");
}

TEST(a_broadcast_wakes_all_that_match_now_and_no_later_one) {
    open_store();
    WAIT(1, CONSUMES, 0);
    WAIT(2, CONSUMES, .key = "k");
    WAIT(3, OBSERVES, .key = "k");
    WAIT(4, CONSUMES, .key = "other");
    assert_wakes(FIRE(.key = "k", .is_broadcast = true, .payload = "all"), "1 2 3");
    assert_string_equal(LOOK(5, CONSUMES, 0), "");
    assert_string_equal(LOOK(6, OBSERVES, 0), "");
    assert_rows(DO(next_fanouts, .limit = 9), "payload", "");
}

TEST(looking_back_takes_the_oldest_that_is_stored_and_new_enough) {
    open_store();
    FIRE(.payload = "expired", .expires_ms = 5);
    FIRE(.payload = "a", .key = "k");
    int64_t run_began = store->methods->next_number(store);
    FIRE(.payload = "b");
    FIRE(.payload = "c", .key = "k");
    assert_string_equal(LOOK(1, OBSERVES, .now_ms = 5), "a");
    assert_string_equal(LOOK(2, CONSUMES, .now_ms = 5, .since = run_began, .key = "k"), "c");
    assert_string_equal(LOOK(3, CONSUMES, .now_ms = 5), "a");
    assert_string_equal(LOOK(4, CONSUMES, .now_ms = 5), "b");
    assert_string_equal(LOOK(5, CONSUMES, .now_ms = 5), "");
    assert_wakes(FIRE_AT(5, 0), "5*");
}

TEST(a_reader_does_not_get_the_same_signal_twice) {
    open_store();
    FIRE(.payload = "a");
    DO(put_receipt, .run = 1, .reader = "r", .signal = last_signal);
    FIRE(.payload = "b");
    assert_string_equal(LOOK(1, OBSERVES, .reader = "r"), "b");
    assert_string_equal(LOOK(1, OBSERVES, .reader = "other"), "a");
    assert_string_equal(LOOK(2, OBSERVES, .reader = "r"), "a");
    DO(put_receipt, .run = 1, .reader = "r", .signal = last_signal);
    assert_string_equal(LOOK(1, OBSERVES, .reader = "r"), "");
    DO(drop_wait, .run = 1, .activation = 1);
    DO(drop_receipts, .run = 1);
    assert_string_equal(LOOK(1, OBSERVES, .reader = "r"), "a");
}

TEST(signal_timeout_and_cancel_compete_for_one_wait) {
    open_store();
    for (int64_t run = 1; run <= 4; run++)
        WAIT(run, CONSUMES, .deadline_ms = 10);
    WAIT(5, OBSERVES, .deadline_ms = 10, .key = "k");
    DO(drop_wait, .run = 1, .activation = 1);
    assert_true(times_out(2));
    assert_wakes(FIRE_AT(9, 0), "3*");
    assert_wakes(FIRE_AT(10, .key = "k"), "");
    assert_false(times_out(1) || times_out(2) || times_out(3));
    assert_true(times_out(4) && times_out(5));
    assert_rows(listed(), "status", "2, 1");
}

/* Leaves a broadcast that has woken one of three waits. */
static int64_t begin_fanout(void) {
    open_store();
    for (int64_t run = 1; run <= 3; run++)
        WAIT(run, CONSUMES, .deadline_ms = 10);
    struct fire_signal_op *op =
        FIRE(.is_broadcast = true, .wake_limit = 1, .expires_ms = 20, .payload = "all");
    assert_int_equal(op->fanout_count, 3);
    assert_wakes(op, "1");
    return last_signal;
}

TEST(a_fanout_goes_in_slices_and_outlives_a_restart_and_its_ttl) {
    int64_t signal = begin_fanout();
    commit_store();
    reopen_store();
    AT(LATE, expire_signals, .limit = 9);
    assert_true(DO(next_deadlines)->expiry && DO(next_deadlines)->has_fanouts);
    assert_rows(DO(next_fanouts, .limit = 9), "payload", "all");
    assert_string_equal(drained(LATE, signal, 1), "2");
    assert_string_equal(drained(LATE, signal, 1), "3");
    AT(LATE, expire_signals, .limit = 9);
    assert_false(DO(next_deadlines)->expiry || DO(next_deadlines)->has_fanouts);
}

TEST(the_waits_of_a_fanout_belong_to_it_already) {
    int64_t first = begin_fanout();
    assert_false(times_out(2));
    DO(suspend_waits, .run = 3);
    assert_wakes(FIRE(0), "");
    WAIT(4, CONSUMES, 0);
    WAIT(5, CONSUMES, 0);
    assert_wakes(FIRE(.is_broadcast = true, .wake_limit = 1), "4");
    WAIT(6, CONSUMES, 0);
    assert_string_equal(drained(0, last_signal, 9), "5");
    assert_string_equal(drained(0, first, 9), "2 3");
    assert_wakes(FIRE(0), "6*");
}

TEST(a_fanout_ends_when_its_waits_have_been_dropped) {
    int64_t signal = begin_fanout();
    DO(drop_wait, .run = 2, .activation = 1);
    DO(drop_wait, .run = 3, .activation = 1);
    assert_string_equal(drained(0, signal, 9), "");
    assert_rows(DO(next_fanouts, .limit = 9), "payload", "");
}

TEST(a_suspended_wait_takes_nothing_until_it_looks_back) {
    open_store();
    FIRE(.payload = "too early", .key = "k");
    WAIT(1, CONSUMES, .key = "k", .deadline_ms = 10);
    WAIT(2, CONSUMES, .key = "k", .deadline_ms = 10);
    for (int64_t run = 1; run <= 2; run++) {
        DO(suspend_waits, .run = run);
        DO(suspend_waits, .run = run);
    }
    assert_wakes(FIRE_AT(9, .key = "k", .payload = "in time"), "");
    assert_wakes(FIRE_AT(10, .key = "k", .payload = "too late"), "");
    for (int64_t run = 1; run <= 2; run++) {
        struct take_suspended_waits_op *taken = DO(take_suspended_waits, .run = run);
        assert_rows(taken, "name key consumes deadline_ms", "s k 1 10");
        assert_rows(AT(50, look_back, .wait = taken->waits.items->wait, .since = taken->waits.items->since),
                    "payload", run == 1 ? "in time" : "");
        assert_int_equal(times_out(run), run == 2);
    }
}

TEST(a_returned_signal_goes_to_the_next_wait_that_could_have_had_it) {
    open_store();
    WAIT(1, CONSUMES, 0);
    WAIT(2, CONSUMES, .key = "k");
    assert_wakes(FIRE(.key = "k", .payload = "a"), "1*");
    WAIT(3, CONSUMES, 0);
    assert_string_equal(LOOK(4, CONSUMES, 0), "");
    assert_string_equal(returned(0), "2*");
    struct return_signal_op *again = DO(return_signal, .number = last_signal);
    assert_rows(again, "signal: payload", "a");
    assert_rows(again, "taker: run", "4");
    assert_rows(listed(), "status run", "2 4");
    assert_string_equal(returned(0), "");
    assert_rows(listed(), "status run", "1 0");
    assert_string_equal(LOOK(5, CONSUMES, 0), "a");
}

TEST(a_signal_that_is_returned_after_its_ttl_matches_nothing) {
    open_store();
    WAIT(1, CONSUMES, 0);
    assert_wakes(FIRE(.expires_ms = 10), "1*");
    assert_string_equal(LOOK(2, CONSUMES, .now_ms = 10), "");
    assert_string_equal(returned(10), "");
}

TEST(a_signal_and_its_label_are_remembered_until_the_ttl_is_over) {
    open_store();
    FIRE(.label = "id", .expires_ms = 10, .payload = "a");
    assert_int_equal(AT(9, find_signal, .label = "id")->number, last_signal);
    assert_int_equal(AT(10, find_signal, .label = "id")->number, 0);
    FIRE(.label = "id", .expires_ms = 20, .payload = "b");
    FIRE(.expires_ms = 30, .payload = "c");
    assert_rows(AT(10, list_signals, .page.limit = 9), "label payload_start", "id b, - c");
    AT(29, expire_signals, .limit = 1);
    assert_rows(DO(next_deadlines), "expiry: time_ms", "20");
    AT(29, expire_signals, .limit = 9);
    assert_rows(listed(), "payload_start", "c");
}

TEST(signals_are_listed_by_any_filters_with_long_payloads_cut) {
    open_store();
    add_run(1, "taker", "f", NULL, 2);
    WAIT(1, CONSUMES, 0);
    FIRE(.payload = "a", .key = "k");
    int64_t first = last_signal;
    FIRE(.payload = "b", .name = "t");
    FIRE(.payload = "c");
    assert_rows(DO(list_signals, .name = "s", .page.limit = 9), "payload_start run_label", "a taker, c -");
    assert_rows(DO(list_signals, .status = SIGNAL_STORED, .page.is_descending = true, .page.limit = 9),
                "payload_start", "c, b");
    assert_rows(DO(list_signals, .key = "k", .page.limit = 9), "payload_start", "a");
    assert_rows(DO(list_signals, .page.after = first, .page.limit = 1), "payload_start", "b");
    FIRE(.payload = repeated("ä", 20000));
    struct list_signals_op *newest = DO(list_signals, .page.is_descending = true, .page.limit = 1);
    assert_rows(newest, "payload_length", "20000");
    assert_rows(newest, "payload_start", repeated("ä", 16384));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_signal_wakes_every_observer_and_the_oldest_consumer),
        UNIT(a_wait_with_a_key_matches_the_same_text_only),
        UNIT(a_broadcast_wakes_all_that_match_now_and_no_later_one),
        UNIT(looking_back_takes_the_oldest_that_is_stored_and_new_enough),
        UNIT(a_reader_does_not_get_the_same_signal_twice),
        UNIT(signal_timeout_and_cancel_compete_for_one_wait),
        UNIT(a_fanout_goes_in_slices_and_outlives_a_restart_and_its_ttl),
        UNIT(the_waits_of_a_fanout_belong_to_it_already),
        UNIT(a_fanout_ends_when_its_waits_have_been_dropped),
        UNIT(a_suspended_wait_takes_nothing_until_it_looks_back),
        UNIT(a_returned_signal_goes_to_the_next_wait_that_could_have_had_it),
        UNIT(a_signal_that_is_returned_after_its_ttl_matches_nothing),
        UNIT(a_signal_and_its_label_are_remembered_until_the_ttl_is_over),
        UNIT(signals_are_listed_by_any_filters_with_long_payloads_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
