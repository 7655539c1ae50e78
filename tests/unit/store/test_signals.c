/* Who gets which signal. Each wait here has a run of its own, whose number is one digit. */
#include "fixture.h"

enum { OBSERVES = WAIT_OBSERVES, CONSUMES = WAIT_CONSUMES, LATE = 1000 };

static int64_t last_signal;

static struct record wait_record(int64_t run, int64_t mode, struct record in) {
    in.run = run;
    in.activation = 1;
    in.task = "w";
    in.name = "s";
    in.mode = mode;
    in.due = in.due ? in.due : INT64_MAX;
    return in;
}

#define WAIT(run, mode, ...) do_op(OP_OPEN_WAIT, wait_record(run, mode, (struct record){__VA_ARGS__}))
/* The payload that it finds, or "" if the wait has been opened. */
#define LOOK(run, mode, ...)                                                                                 \
    shown(do_op(OP_LOOK_BACK, wait_record(run, mode, (struct record){__VA_ARGS__})), "body")

/* The runs that are woken, in order; a * marks the one that consumes. */
static const char *woken(const struct op *op) {
    struct buffer out = {.arena = scratch};
    for (int run = 1; run <= 9; run++)
        for (size_t i = 0; i < op->row_count; i++)
            if (op->rows[i].run == run)
                buffer_format(&out, "%s%d%s", out.length ? " " : "", run, op->rows[i].flag ? "*" : "");
    return buffer_text(&out);
}

static struct op *fire(struct record in) {
    in.name = in.name ? in.name : "s";
    in.body = in.body ? in.body : "";
    in.due = in.due ? in.due : LATE;
    in.amount = in.amount ? in.amount : 99;
    struct op *op = do_op(OP_FIRE_SIGNAL, in);
    assert_true(op->row_count > 0 && op->rows[0].signal > 0);
    last_signal = op->rows[0].signal;
    return op;
}

#define FIRE(...) fire((struct record){__VA_ARGS__})
#define assert_wakes(op, runs) assert_string_equal(woken(op), runs)

static bool times_out(int64_t run) {
    return DO(OP_EXPIRE_WAIT, .run = run, .activation = 1)->row_count == 1;
}

static struct op *listed(void) {
    return DO(OP_LIST_SIGNALS, .amount = 99);
}

TEST(a_signal_wakes_every_observer_and_the_oldest_consumer) {
    open_store();
    WAIT(4, CONSUMES, .part = 7);
    WAIT(1, OBSERVES, 0);
    WAIT(2, CONSUMES, .key = "k");
    WAIT(3, OBSERVES, .key = "k");
    WAIT(5, CONSUMES, 0);
    struct op *first = FIRE(.key = "k");
    assert_wakes(first, "1 3 4*");
    assert_int_equal(first->rows[1].part, 7);
    assert_int_equal(first->rows[2].amount, 2);
    assert_wakes(FIRE(.key = "k"), "2*");
    assert_wakes(FIRE(.key = "k"), "5*");
    assert_wakes(FIRE(.key = "k"), "");
    assert_rows(listed(), "status run task", "2 4 w, 2 2 w, 2 5 w, 1 0 -");
}

TEST(a_wait_with_a_key_matches_the_same_text_only) {
    static const struct record misses[] = {
        {0}, {.key = "a-1"}, {.key = "A-1 "}, {.key = "A%"}, {.name = "S", .key = "A-1"}};
    open_store();
    WAIT(1, CONSUMES, .key = "A-1");
    WAIT(2, OBSERVES, .key = "A-1");
    EACH_ROW(misses)
        assert_wakes(fire(*row), "");
    assert_string_equal(LOOK(3, CONSUMES, .key = "A-1"), "");
    assert_wakes(FIRE(.key = "A-1"), "1* 2");
}

TEST(a_broadcast_wakes_all_that_match_now_and_no_later_one) {
    open_store();
    WAIT(1, CONSUMES, 0);
    WAIT(2, CONSUMES, .key = "k");
    WAIT(3, OBSERVES, .key = "k");
    WAIT(4, CONSUMES, .key = "other");
    assert_wakes(FIRE(.key = "k", .flag = true, .body = "all"), "1 2 3");
    assert_string_equal(LOOK(5, CONSUMES, 0), "");
    assert_string_equal(LOOK(6, OBSERVES, 0), "");
    assert_rows(DO(OP_NEXT_FANOUTS, .amount = 9), "body", "");
}

TEST(looking_back_takes_the_oldest_that_is_stored_and_new_enough) {
    open_store();
    FIRE(.body = "expired", .due = 5);
    FIRE(.body = "a", .key = "k");
    int64_t run_began = store->methods->next_number(store);
    FIRE(.body = "b");
    FIRE(.body = "c", .key = "k");
    assert_string_equal(LOOK(1, OBSERVES, .now = 5), "a");
    assert_string_equal(LOOK(2, CONSUMES, .now = 5, .since = run_began, .key = "k"), "c");
    assert_string_equal(LOOK(3, CONSUMES, .now = 5), "a");
    assert_string_equal(LOOK(4, CONSUMES, .now = 5), "b");
    assert_string_equal(LOOK(5, CONSUMES, .now = 5), "");
    assert_wakes(FIRE(.now = 5), "5*");
}

TEST(a_reader_does_not_get_the_same_signal_twice) {
    open_store();
    FIRE(.body = "a");
    DO(OP_NOTE_SIGNAL, .run = 1, .reader = "r", .signal = last_signal);
    FIRE(.body = "b");
    assert_string_equal(LOOK(1, OBSERVES, .reader = "r"), "b");
    assert_string_equal(LOOK(1, OBSERVES, .reader = "other"), "a");
    assert_string_equal(LOOK(2, OBSERVES, .reader = "r"), "a");
    DO(OP_NOTE_SIGNAL, .run = 1, .reader = "r", .signal = last_signal);
    assert_string_equal(LOOK(1, OBSERVES, .reader = "r"), "");
    DO(OP_DROP_WAIT, .run = 1, .activation = 1);
    DO(OP_DROP_RECEIPTS, .run = 1);
    assert_string_equal(LOOK(1, OBSERVES, .reader = "r"), "a");
}

TEST(signal_timeout_and_cancel_compete_for_one_wait) {
    open_store();
    for (int64_t run = 1; run <= 4; run++)
        WAIT(run, CONSUMES, .due = 10);
    WAIT(5, OBSERVES, .due = 10, .key = "k");
    DO(OP_DROP_WAIT, .run = 1, .activation = 1);
    assert_true(times_out(2));
    assert_wakes(FIRE(.now = 9), "3*");
    assert_wakes(FIRE(.now = 10, .key = "k"), "");
    assert_false(times_out(1) || times_out(2) || times_out(3));
    assert_true(times_out(4) && times_out(5));
    assert_rows(listed(), "status", "2, 1");
}

/* Leaves a broadcast that has woken one of three waits. */
static int64_t begin_fanout(void) {
    open_store();
    for (int64_t run = 1; run <= 3; run++)
        WAIT(run, CONSUMES, .due = 10);
    struct op *op = FIRE(.flag = true, .amount = 1, .due = 20, .body = "all");
    assert_int_equal(op->rows[1].amount, 3);
    assert_wakes(op, "1");
    return last_signal;
}

TEST(a_fanout_goes_in_slices_and_outlives_a_restart_and_its_ttl) {
    int64_t signal = begin_fanout();
    commit_store();
    reopen_store();
    DO(OP_EXPIRE_SIGNALS, .now = LATE, .amount = 9);
    assert_rows(DO(OP_NEXT_DEADLINES, 0), "mode", "2, 3");
    assert_rows(DO(OP_NEXT_FANOUTS, .amount = 9), "body", "all");
    assert_wakes(DO(OP_DRAIN_FANOUT, .signal = signal, .amount = 1, .now = LATE), "2");
    assert_wakes(DO(OP_DRAIN_FANOUT, .signal = signal, .amount = 1, .now = LATE), "3");
    DO(OP_EXPIRE_SIGNALS, .now = LATE, .amount = 9);
    assert_rows(DO(OP_NEXT_DEADLINES, 0), "mode", "");
}

TEST(the_waits_of_a_fanout_belong_to_it_already) {
    int64_t first = begin_fanout();
    assert_false(times_out(2));
    DO(OP_SUSPEND_WAITS, .run = 3);
    assert_wakes(FIRE(0), "");
    WAIT(4, CONSUMES, 0);
    WAIT(5, CONSUMES, 0);
    assert_wakes(FIRE(.flag = true, .amount = 1), "4");
    WAIT(6, CONSUMES, 0);
    assert_wakes(DO(OP_DRAIN_FANOUT, .signal = last_signal, .amount = 9), "5");
    assert_wakes(DO(OP_DRAIN_FANOUT, .signal = first, .amount = 9), "2 3");
    assert_wakes(FIRE(0), "6*");
}

TEST(a_fanout_ends_when_its_waits_have_been_dropped) {
    int64_t signal = begin_fanout();
    DO(OP_DROP_WAIT, .run = 2, .activation = 1);
    DO(OP_DROP_WAIT, .run = 3, .activation = 1);
    assert_wakes(DO(OP_DRAIN_FANOUT, .signal = signal, .amount = 9), "");
    assert_rows(DO(OP_NEXT_FANOUTS, .amount = 9), "body", "");
}

TEST(a_suspended_wait_takes_nothing_until_it_looks_back) {
    open_store();
    FIRE(.body = "too early", .key = "k");
    WAIT(1, CONSUMES, .key = "k", .due = 10);
    WAIT(2, CONSUMES, .key = "k", .due = 10);
    for (int64_t run = 1; run <= 2; run++) {
        DO(OP_SUSPEND_WAITS, .run = run);
        DO(OP_SUSPEND_WAITS, .run = run);
    }
    assert_wakes(FIRE(.key = "k", .now = 9, .body = "in time"), "");
    assert_wakes(FIRE(.key = "k", .now = 10, .body = "too late"), "");
    for (int64_t run = 1; run <= 2; run++) {
        struct op *taken = DO(OP_TAKE_SUSPENDED_WAITS, .run = run);
        assert_rows(taken, "name key mode due", "s k 1 10");
        taken->rows[0].now = 50;
        assert_rows(do_op(OP_LOOK_BACK, taken->rows[0]), "body", run == 1 ? "in time" : "");
        assert_int_equal(times_out(run), run == 2);
    }
}

TEST(a_returned_signal_goes_to_the_next_wait_that_could_have_had_it) {
    open_store();
    WAIT(1, CONSUMES, 0);
    WAIT(2, CONSUMES, .key = "k");
    assert_wakes(FIRE(.key = "k", .body = "a"), "1*");
    WAIT(3, CONSUMES, 0);
    assert_string_equal(LOOK(4, CONSUMES, 0), "");
    assert_wakes(DO(OP_RETURN_SIGNAL, .signal = last_signal), "2*");
    assert_rows(DO(OP_RETURN_SIGNAL, .signal = last_signal), "body run", "a 0, - 4");
    assert_rows(listed(), "status run", "2 4");
    assert_wakes(DO(OP_RETURN_SIGNAL, .signal = last_signal), "");
    assert_rows(listed(), "status run", "1 0");
    assert_string_equal(LOOK(5, CONSUMES, 0), "a");
}

TEST(a_signal_that_is_returned_after_its_ttl_matches_nothing) {
    open_store();
    WAIT(1, CONSUMES, 0);
    assert_wakes(FIRE(.due = 10), "1*");
    assert_string_equal(LOOK(2, CONSUMES, .now = 10), "");
    assert_wakes(DO(OP_RETURN_SIGNAL, .signal = last_signal, .now = 10), "");
}

TEST(a_signal_and_its_label_are_remembered_until_the_ttl_is_over) {
    open_store();
    FIRE(.label = "id", .due = 10, .body = "a");
    assert_int_equal(DO(OP_FIND_SIGNAL, .label = "id", .now = 9)->row_count, 1);
    assert_int_equal(DO(OP_FIND_SIGNAL, .label = "id", .now = 10)->row_count, 0);
    FIRE(.label = "id", .due = 20, .body = "b");
    FIRE(.due = 30, .body = "c");
    assert_rows(DO(OP_LIST_SIGNALS, .now = 10, .amount = 9), "label body", "id b, - c");
    DO(OP_EXPIRE_SIGNALS, .now = 29, .amount = 1);
    assert_rows(DO(OP_NEXT_DEADLINES, 0), "mode due", "2 20");
    DO(OP_EXPIRE_SIGNALS, .now = 29, .amount = 9);
    assert_rows(listed(), "body", "c");
}

TEST(signals_are_listed_by_any_filters_with_long_payloads_cut) {
    open_store();
    add_run(1, "taker", "f", NULL, 2);
    WAIT(1, CONSUMES, 0);
    FIRE(.body = "a", .key = "k");
    int64_t first = last_signal;
    FIRE(.body = "b", .name = "t");
    FIRE(.body = "c");
    assert_rows(DO(OP_LIST_SIGNALS, .name = "s", .amount = 9), "body run_label", "a taker, c -");
    assert_rows(DO(OP_LIST_SIGNALS, .status = SIGNAL_STORED, .descending = true, .amount = 9), "body",
                "c, b");
    assert_rows(DO(OP_LIST_SIGNALS, .key = "k", .amount = 9), "body", "a");
    assert_rows(DO(OP_LIST_SIGNALS, .first = first, .amount = 1), "body", "b");
    FIRE(.body = repeated("ä", 20000));
    struct op *newest = DO(OP_LIST_SIGNALS, .descending = true, .amount = 1);
    assert_rows(newest, "amount", "20000");
    assert_rows(newest, "body", repeated("ä", 16384));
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
