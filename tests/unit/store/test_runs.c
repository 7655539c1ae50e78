/* Definitions, and runs with their parts, history and timers. */
#include "fixture.h"

#include "store/ops/finding.h"

#include "store/ops/general.h"
#include "store/ops/owned.h"
#include "store/ops/releases.h"
#include "store/ops/runs.h"
#include "store/ops/signals.h"
#include "store/ops/timers.h"

TEST(versions_count_per_kind_and_name) {
    open_store();
    struct add_definition_op *first = DO(add_definition, .kind = "flow", .name = "a", .source = "one");
    assert_rows(first, "version", "1");
    assert_rows(DO(add_definition, .kind = "flow", .name = "a", .source = "two"), "version", "2");
    assert_rows(DO(add_definition, .kind = "flow", .name = "b", .source = ""), "version", "1");
    assert_rows(DO(add_definition, .kind = "activity", .name = "a", .source = ""), "version", "1");
    assert_rows(DO(get_definition, .number = first->number), "source", "one");
}

TEST(a_release_is_found_by_number_or_as_the_newest) {
    open_store();
    assert_int_equal(DO(newest_release)->number, 0);
    DO(add_release, .number = 1, .manifest = "one");
    DO(add_release, .number = 2, .manifest = "two");
    assert_int_equal(DO(newest_release)->number, 2);
    assert_rows(DO(get_release, .number = 1), "manifest", "one");
    assert_null(DO(get_release, .number = 3)->manifest);
}

TEST(an_update_changes_only_what_it_names) {
    const char *fields = "label flow key started_ms version release status ended_ms revision state";
    open_store();
    add_run(5, "a", "f", "k", 1);
    assert_rows(DO(find_run, .label = "a"), "number", "5");
    assert_rows(DO(find_run, .label = "A"), "number", "");
    DO(update_run, .number = 5, .revision = 1, .ended_ms = 7, .state = "b");
    assert_rows(DO(get_run, .number = 5), fields, "a f k 100 2 3 1 0 2 b");
    DO(update_run, .number = 5, .revision = 2, .status = 4, .has_ended = true, .ended_ms = 7, .release = 9,
       .version = 8, .state = "c");
    assert_rows(DO(lock_run, .number = 5), fields, "a f k 100 8 9 4 7 3 c");
}

TEST(a_damaged_run_keeps_its_state) {
    open_store();
    add_run(5, NULL, "f", NULL, 1);
    DO(mark_damaged, .number = 5, .status = 5, .damage = "why");
    assert_rows(DO(get_run, .number = 5), "status revision damage state", "5 2 why {}");
}

TEST(runs_are_listed_by_flows_and_statuses_in_pages) {
    static const struct {
        struct runs_by_number_in query;
        const char *numbers;
    } rows[] = {
        {{{0, 9, false, 9}}, "1, 2, 3, 4"},
        {{{1, 9, false, 2}}, "2, 3"},
        {{{0, 4, true, 2}}, "3, 2"},
        {{{0, 9, false, 9}, "[\"f\"]"}, "1, 2, 4"},
        {{{0, 9, true, 2}, "[\"g\", \"f\"]"}, "4, 3"},
        {{{0, 9, false, 9}, .statuses = "[2, 6]"}, "1, 2, 3"},
        {{{0, 9, false, 9}, "[\"f\"]", "[2]"}, "2"},
        {{{0, 9, false, 9}, "[]"}, ""},
    };
    open_store();
    add_run(1, NULL, "f", "k", 6);
    add_run(2, NULL, "f", NULL, 2);
    add_run(3, NULL, "g", "k", 2);
    add_run(4, NULL, "f", "k", 1);
    EACH_ROW(rows)
        assert_rows(DO(runs_by_number, row->query.range, row->query.flows, row->query.statuses), "number",
                    row->numbers);
}

TEST(parts_are_replaced_read_and_dropped_in_ranges) {
    open_store();
    for (int64_t number = 5; number > 0; number--)
        DO(put_part, .run = 1, .number = number, .body = "old");
    DO(put_part, .run = 2, .number = 2, .body = "other");
    DO(put_part, .run = 1, .number = 4, .body = "new");
    DO(drop_parts, .run = 1, .first = 2, .last = 3);
    assert_rows(DO(get_parts, .run = 1, .first = 1, .last = 5, .limit = 2), "number body", "1 old, 4 new");
    assert_rows(DO(first_parts, .run = 1, .limit = 2, .most_bytes = 3, .room_bytes = 6), "number body",
                "1 old, 4 new");
    assert_null(DO(first_parts, .run = 1, .limit = 2, .most_bytes = 3, .room_bytes = 5)->parts.items[1].body);
    assert_null(DO(first_parts, .run = 2, .limit = 2, .most_bytes = 4, .room_bytes = 9)->parts.items[0].body);
    assert_rows(DO(get_parts, .run = 2, .first = 2, .last = 2, .limit = 2), "body", "other");
}

TEST(trimming_drops_only_chunks_that_lie_wholly_in_the_range) {
    open_store();
    for (int64_t first = 1; first < 40; first += 10)
        AT(7, add_history, .run = 1, .first = first, .last = first + 9, .body = "[]");
    DO(trim_history, .run = 2, .first = 1, .last = 99);
    DO(trim_history, .run = 1, .first = 5, .last = 25);
    assert_rows(DO(get_history, .run = 1, .last = 99, .limit = 9), "first last at_ms",
                "1 10 7, 21 30 7, 31 40 7");
    assert_rows(DO(get_history, .run = 1, .last = 39, .is_descending = true, .limit = 1), "first", "21");
}

static void put_timer(int64_t run, int64_t activation, int64_t due, bool is_job) {
    DO(put_timer, .address.run = run, .address.activation = activation, .address.part = 4,
       .address.task = "t", .due_ms = due, .is_job = is_job);
}

TEST(timers_are_taken_once_earliest_first_and_never_early) {
    open_store();
    assert_rows(DO(next_deadlines), "chores: time_ms", "");
    put_timer(1, 1, 5, true);
    put_timer(1, 1, 30, true);
    put_timer(1, 2, 10, true);
    put_timer(2, 1, 20, false);
    put_timer(2, 2, 1, true);
    DO(drop_timer, .run = 2, .activation = 2);
    assert_rows(DO(take_timers, .due_by_ms = 9, .limit = 9), "run", "");
    assert_rows(DO(take_timers, .due_by_ms = 99, .limit = 1), "run activation part task due_ms",
                "1 2 4 t 10");
    assert_rows(DO(take_timers, .due_by_ms = 20, .limit = 9), "run due_ms", "2 20");
    assert_rows(DO(next_deadlines), "chores: time_ms", "30");
}

TEST(jobs_are_listed_by_due_time_in_pages) {
    open_store();
    add_run(1, "a", "f", NULL, 2);
    add_run(2, NULL, "g", NULL, 2);
    put_timer(1, 1, 20, true);
    put_timer(1, 2, 10, true);
    put_timer(1, 3, 5, false);
    put_timer(2, 1, 10, true);
    assert_rows(DO(list_jobs, .limit = 9), "run_label flow due_ms", "a f 10, - g 10, a f 20");
    assert_rows(DO(list_jobs, .run = 1, .limit = 9), "activation", "2, 1");
    assert_rows(DO(list_jobs, .after_due_ms = 10, .after_run = 1, .after_activation = 2, .limit = 1),
                "run due_ms", "2 10");
    assert_rows(DO(list_jobs, .after_due_ms = 20, .after_run = 1, .after_activation = 1,
                   .is_descending = true, .limit = 9),
                "run", "2, 1");
}

/* A letter for each thing that the run has: its row, a part, history, a timer, a wait, a receipt. */
static const char *holdings_after(const struct op *op) {
    open_store();
    add_run(1, NULL, "f", NULL, 2);
    DO(put_part, .run = 1, .body = "");
    DO(add_history, .run = 1, .body = "");
    put_timer(1, 1, 5, true);
    DO(open_wait, .wait.address.run = 1, .wait.address.activation = 1, .wait.address.task = "w",
       .wait.name = "other", .wait.deadline_ms = 9);
    int64_t signal = DO(fire_signal, .name = "s", .expires_ms = 9, .payload = "")->number;
    DO(put_receipt, .run = 1, .reader = "r", .signal = signal);
    do_op(0, op);
    struct look_back_op *look =
        DO(look_back, .wait.address.run = 1, .wait.address.activation = 2, .wait.address.task = "w",
           .wait.name = "s", .wait.deadline_ms = 9, .wait.reader = "r");
    return arena_format(scratch, "%.*s%.*s%.*s%.*s%.*s%.*s", DO(get_run, .number = 1)->run != NULL, "r",
                        (int)DO(get_parts, .run = 1, .limit = 1)->parts.count, "p",
                        (int)DO(get_history, .run = 1, .limit = 1)->chunks.count, "h",
                        (int)DO(take_timers, .due_by_ms = 9, .limit = 1)->timers.count, "t",
                        (int)DO(expire_wait, .run = 1, .activation = 1)->has_expired, "w", !look->signal,
                        "c");
}

TEST(stripping_leaves_what_can_be_read_and_erasing_nothing) {
    assert_string_equal(holdings_after(&NEW_OP(erase_run, .run = 2)->op), "rphtwc");
    assert_string_equal(holdings_after(&NEW_OP(strip_run, .run = 1)->op), "rph");
    assert_string_equal(holdings_after(&NEW_OP(erase_run, .run = 1)->op), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(versions_count_per_kind_and_name),
        UNIT(a_release_is_found_by_number_or_as_the_newest),
        UNIT(an_update_changes_only_what_it_names),
        UNIT(a_damaged_run_keeps_its_state),
        UNIT(runs_are_listed_by_flows_and_statuses_in_pages),
        UNIT(parts_are_replaced_read_and_dropped_in_ranges),
        UNIT(trimming_drops_only_chunks_that_lie_wholly_in_the_range),
        UNIT(timers_are_taken_once_earliest_first_and_never_early),
        UNIT(jobs_are_listed_by_due_time_in_pages),
        UNIT(stripping_leaves_what_can_be_read_and_erasing_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
