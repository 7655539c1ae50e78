/* Definitions, and runs with their parts, history and timers. */
#include "fixture.h"

TEST(versions_count_per_kind_and_name) {
    open_store();
    struct op *first = DO(OP_ADD_DEFINITION, .label = "flow", .name = "a", .body = "one");
    assert_rows(first, "version", "1");
    assert_rows(DO(OP_ADD_DEFINITION, .label = "flow", .name = "a", .body = "two"), "version", "2");
    assert_rows(DO(OP_ADD_DEFINITION, .label = "flow", .name = "b", .body = ""), "version", "1");
    assert_rows(DO(OP_ADD_DEFINITION, .label = "activity", .name = "a", .body = ""), "version", "1");
    assert_rows(DO(OP_GET_DEFINITION, .number = first->rows[0].number), "body", "one");
}

TEST(a_release_is_found_by_number_or_as_the_newest) {
    open_store();
    assert_rows(DO(OP_GET_RELEASE, 0), "number", "");
    DO(OP_ADD_RELEASE, .number = 1, .body = "one");
    DO(OP_ADD_RELEASE, .number = 2, .body = "two");
    assert_rows(DO(OP_GET_RELEASE, 0), "number body", "2 -");
    assert_rows(DO(OP_GET_RELEASE, .number = 1, .flag = true), "number body", "1 one");
    assert_rows(DO(OP_GET_RELEASE, .number = 3), "number", "");
}

TEST(an_update_changes_only_what_it_names) {
    const char *fields = "label flow key at version release status ended_at revision body";
    open_store();
    add_run(5, "a", "f", "k", 1);
    assert_rows(DO(OP_FIND_RUN, .label = "a"), "number", "5");
    assert_rows(DO(OP_FIND_RUN, .label = "A"), "number", "");
    DO(OP_UPDATE_RUN, .number = 5, .revision = 1, .ended_at = 7, .body = "b");
    assert_rows(DO(OP_GET_RUN, .number = 5), fields, "a f k 100 2 3 1 0 2 b");
    DO(OP_UPDATE_RUN, .number = 5, .revision = 2, .status = 4, .flag = true, .ended_at = 7, .release = 9,
       .version = 8, .body = "c");
    assert_rows(DO(OP_LOCK_RUN, .number = 5), fields, "a f k 100 8 9 4 7 3 c");
}

TEST(a_damaged_run_keeps_its_state) {
    open_store();
    add_run(5, NULL, "f", NULL, 1);
    DO(OP_MARK_DAMAGED, .number = 5, .status = 5, .message = "why");
    assert_rows(DO(OP_GET_RUN, .number = 5), "status revision message body", "5 2 why {}");
}

TEST(runs_are_listed_by_any_filters_in_pages) {
    static const struct {
        struct record query;
        const char *numbers;
    } rows[] = {
        {{.amount = 9}, "1, 2, 3, 4"},
        {{.amount = 2, .first = 1}, "2, 3"},
        {{.amount = 2, .last = 4, .descending = true}, "3, 2"},
        {{.amount = 9, .flow = "f"}, "1, 2, 4"},
        {{.amount = 2, .flow = "f", .descending = true}, "4, 2"},
        {{.amount = 9, .status = 2}, "2, 3"},
        {{.amount = 9, .flow = "f", .status = 2}, "2"},
        {{.amount = 9, .key = "k"}, "1, 3, 4"},
        {{.amount = 9, .key = "k", .flow = "f", .status = 1}, "4"},
    };
    open_store();
    add_run(1, NULL, "f", "k", 6);
    add_run(2, NULL, "f", NULL, 2);
    add_run(3, NULL, "g", "k", 2);
    add_run(4, NULL, "f", "k", 1);
    EACH_ROW(rows)
        assert_rows(do_op(OP_LIST_RUNS, row->query), "number", row->numbers);
}

TEST(parts_are_replaced_read_and_dropped_in_ranges) {
    open_store();
    for (int64_t number = 5; number > 0; number--)
        DO(OP_PUT_PART, .run = 1, .first = number, .body = "old");
    DO(OP_PUT_PART, .run = 2, .first = 2, .body = "other");
    DO(OP_PUT_PART, .run = 1, .first = 4, .body = "new");
    DO(OP_DROP_PARTS, .run = 1, .first = 2, .last = 3);
    assert_rows(DO(OP_GET_PARTS, .run = 1, .first = 1, .last = 5, .amount = 2), "number body",
                "1 old, 4 new");
    assert_rows(DO(OP_GET_PARTS, .run = 2, .first = 2, .last = 2, .amount = 2), "body", "other");
}

TEST(trimming_drops_only_chunks_that_lie_wholly_in_the_range) {
    open_store();
    for (int64_t first = 1; first < 40; first += 10)
        DO(OP_ADD_HISTORY, .run = 1, .first = first, .last = first + 9, .now = 7, .body = "[]");
    DO(OP_TRIM_HISTORY, .run = 2, .first = 1, .last = 99);
    DO(OP_TRIM_HISTORY, .run = 1, .first = 5, .last = 25);
    assert_rows(DO(OP_GET_HISTORY, .run = 1, .last = 99, .amount = 9), "first last at",
                "1 10 7, 21 30 7, 31 40 7");
    assert_rows(DO(OP_GET_HISTORY, .run = 1, .last = 39, .descending = true, .amount = 1), "first", "21");
}

static void put_timer(int64_t run, int64_t activation, int64_t due, bool is_job) {
    DO(OP_PUT_TIMER, .run = run, .activation = activation, .part = 4, .task = "t", .due = due,
       .flag = is_job);
}

TEST(timers_are_taken_once_earliest_first_and_never_early) {
    open_store();
    assert_rows(DO(OP_NEXT_DEADLINES, 0), "mode", "");
    put_timer(1, 1, 5, true);
    put_timer(1, 1, 30, true);
    put_timer(1, 2, 10, true);
    put_timer(2, 1, 20, false);
    put_timer(2, 2, 1, true);
    DO(OP_DROP_TIMER, .run = 2, .activation = 2);
    assert_rows(DO(OP_TAKE_TIMERS, .due = 9, .amount = 9), "run", "");
    assert_rows(DO(OP_TAKE_TIMERS, .due = 99, .amount = 1), "run activation part task due", "1 2 4 t 10");
    assert_rows(DO(OP_TAKE_TIMERS, .due = 20, .amount = 9), "run due", "2 20");
    assert_rows(DO(OP_NEXT_DEADLINES, 0), "mode due", "1 30");
}

TEST(jobs_are_listed_by_due_time_in_pages) {
    open_store();
    add_run(1, "a", "f", NULL, 2);
    add_run(2, NULL, "g", NULL, 2);
    put_timer(1, 1, 20, true);
    put_timer(1, 2, 10, true);
    put_timer(1, 3, 5, false);
    put_timer(2, 1, 10, true);
    assert_rows(DO(OP_LIST_JOBS, .amount = 9), "run_label flow due", "a f 10, - g 10, a f 20");
    assert_rows(DO(OP_LIST_JOBS, .run = 1, .amount = 9), "activation", "2, 1");
    assert_rows(DO(OP_LIST_JOBS, .due = 10, .first = 1, .activation = 2, .amount = 1), "run due", "2 10");
    assert_rows(DO(OP_LIST_JOBS, .due = 20, .first = 1, .activation = 1, .descending = true, .amount = 9),
                "run", "2, 1");
}

/* A letter for each thing that the run has: its row, a part, history, a timer, a wait, a receipt. */
static const char *holdings_after(enum op_kind kind, int64_t run) {
    open_store();
    add_run(1, NULL, "f", NULL, 2);
    DO(OP_PUT_PART, .run = 1, .body = "");
    DO(OP_ADD_HISTORY, .run = 1, .body = "");
    put_timer(1, 1, 5, true);
    DO(OP_OPEN_WAIT, .run = 1, .activation = 1, .task = "w", .name = "other", .due = 9);
    int64_t signal = DO(OP_FIRE_SIGNAL, .name = "s", .due = 9, .body = "")->rows[0].signal;
    DO(OP_NOTE_SIGNAL, .run = 1, .reader = "r", .signal = signal);
    DO(kind, .number = run);
    struct op *look =
        DO(OP_LOOK_BACK, .run = 1, .activation = 2, .task = "w", .name = "s", .due = 9, .reader = "r");
    return arena_format(scratch, "%.*s%.*s%.*s%.*s%.*s%.*s", (int)DO(OP_GET_RUN, .number = 1)->row_count, "r",
                        (int)DO(OP_GET_PARTS, .run = 1, .amount = 1)->row_count, "p",
                        (int)DO(OP_GET_HISTORY, .run = 1, .amount = 1)->row_count, "h",
                        (int)DO(OP_TAKE_TIMERS, .due = 9, .amount = 1)->row_count, "t",
                        (int)DO(OP_EXPIRE_WAIT, .run = 1, .activation = 1)->row_count, "w",
                        look->row_count == 0, "c");
}

TEST(stripping_leaves_what_can_be_read_and_erasing_nothing) {
    assert_string_equal(holdings_after(OP_ERASE_RUN, 2), "rphtwc");
    assert_string_equal(holdings_after(OP_STRIP_RUN, 1), "rph");
    assert_string_equal(holdings_after(OP_ERASE_RUN, 1), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(versions_count_per_kind_and_name),
        UNIT(a_release_is_found_by_number_or_as_the_newest),
        UNIT(an_update_changes_only_what_it_names),
        UNIT(a_damaged_run_keeps_its_state),
        UNIT(runs_are_listed_by_any_filters_in_pages),
        UNIT(parts_are_replaced_read_and_dropped_in_ranges),
        UNIT(trimming_drops_only_chunks_that_lie_wholly_in_the_range),
        UNIT(timers_are_taken_once_earliest_first_and_never_early),
        UNIT(jobs_are_listed_by_due_time_in_pages),
        UNIT(stripping_leaves_what_can_be_read_and_erasing_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
