#include "fixture.h"

#include "store/ops/finding.h"

#include "store/ops/general.h"
#include "store/ops/runs.h"

static const char *run_numbers(void) {
    return shown(DO(runs_by_number, .range = {.before = INT64_MAX, .limit = 9}), "number");
}

TEST(only_what_was_committed_is_there_after_reopening) {
    open_store();
    const char *tag = shown(DO(get_identity), "tag");
    store->methods->next_number(store); /* a counter behind the runs would be damage */
    add_run(1, NULL, "f", NULL, 1);
    commit_store();
    begin_writing();
    add_run(2, NULL, "f", NULL, 1);
    assert_string_equal(run_numbers(), "1, 2");
    reopen_store();
    assert_string_equal(run_numbers(), "1");
    assert_in_range(strlen(tag), 2, 15);
    assert_rows(DO(get_identity), "tag", tag);
}

TEST(a_rollback_undoes_everything_and_may_come_at_any_time) {
    open_store();
    add_run(1, NULL, "f", NULL, 1);
    store->methods->rollback(store);
    store->methods->rollback(store);
    store->methods->begin(store, false);
    assert_string_equal(run_numbers(), "");
}

TEST(a_batch_goes_in_order_and_each_operation_gets_its_own_rows) {
    struct get_parts_op *before = NEW_OP(get_parts, .run = 1, .last = 9, .limit = 9), after = *before;
    struct put_part_op *put = NEW_OP(put_part, .run = 1, .number = 5, .body = "a");
    before->op.next = &put->op;
    put->op.next = &after.op;
    open_store();
    store->methods->execute(store, &before->op, scratch);
    assert_rows(before, "body", "");
    assert_rows(&after, "body", "a");
}

TEST(a_write_to_another_revision_is_a_conflict) {
    static const struct update_run_in rows[] = {{.number = 1, .revision = 1, .state = "late"},
                                                {.number = 1, .revision = 3, .state = "early"},
                                                {.number = 2, .revision = 1, .state = "erased"}};
    open_store();
    add_run(1, NULL, "f", NULL, 1);
    DO(update_run, .number = 1, .revision = 1, .state = "first");
    commit_store();
    EACH_ROW(rows) {
        struct update_run_op update = {{&update_run_type}, *row};
        struct put_part_op *put = NEW_OP(put_part, .run = 1, .body = "a");
        put->op.next = &update.op;
        begin_writing();
        assert_int_equal(failure_of(&put->op).kind, ERROR_CONFLICT);
        store->methods->rollback(store);
    }
    begin_writing();
    assert_rows(DO(get_run, .number = 1), "revision state", "2 first");
    assert_rows(DO(get_parts, .run = 1, .limit = 1), "body", "");
}

TEST(the_store_works_on_after_an_operation_has_failed) {
    struct add_run_op *twin = NEW_OP(add_run, .number = 2, .label = "a", .flow = "f", .state = "{}");
    open_store();
    add_run(1, "a", "f", NULL, 1);
    enum error_kind kind = failure_of(&twin->op).kind;
    assert_true(kind == ERROR_STORE || kind == ERROR_CONFLICT);
    store->methods->rollback(store);
    begin_writing();
    add_run(2, "a", "f", NULL, 1);
    commit_store();
    begin_writing();
    assert_string_equal(run_numbers(), "2");
}

TEST(a_committed_number_is_never_given_again) {
    int64_t committed = 0;
    open_store();
    for (int round = 0; round < 4; round++) {
        assert_true(store->methods->next_number(store) > committed);
        store->methods->rollback(store);
        begin_writing();
        for (int i = 0; i < 1 + round * 700; i++) {
            int64_t number = store->methods->next_number(store);
            assert_true(number > committed);
            committed = number;
        }
        commit_store();
        reopen_store();
    }
    assert_true(store->methods->next_number(store) > committed);
}

TEST(texts_and_numbers_come_back_exactly) {
    uint64_t seed = 1;
    open_store();
    for (int i = 0; i < 100; i++) {
        const char *text = i ? seeded_text(&seed) : repeated("{\"b\": 1.0, \"a\": 2}", 100000);
        DO(put_part, .run = 1, .number = INT64_MAX - i, .body = text);
        assert_rows(DO(get_parts, .run = 1, .last = INT64_MAX, .limit = 1), "number body",
                    arena_format(scratch, "%lld %s", (long long)(INT64_MAX - i), text));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(only_what_was_committed_is_there_after_reopening),
        UNIT(a_rollback_undoes_everything_and_may_come_at_any_time),
        UNIT(a_batch_goes_in_order_and_each_operation_gets_its_own_rows),
        UNIT(a_write_to_another_revision_is_a_conflict),
        UNIT(the_store_works_on_after_an_operation_has_failed),
        UNIT(a_committed_number_is_never_given_again),
        UNIT(texts_and_numbers_come_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
