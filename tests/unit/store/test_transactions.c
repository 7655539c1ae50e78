#include "fixture.h"

static const char *run_numbers(void) {
    return shown(DO(OP_LIST_RUNS, .amount = 9), "number");
}

TEST(only_what_was_committed_is_there_after_reopening) {
    open_store();
    const char *tag = shown(DO(OP_GET_TAG, 0), "name");
    store->methods->next_number(store); /* a counter behind the runs would be damage */
    add_run(1, NULL, "f", NULL, 1);
    commit_store();
    begin_writing();
    add_run(2, NULL, "f", NULL, 1);
    assert_string_equal(run_numbers(), "1, 2");
    reopen_store();
    assert_string_equal(run_numbers(), "1");
    assert_in_range(strlen(tag), 2, 15);
    assert_rows(DO(OP_GET_TAG, 0), "name", tag);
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
    struct op batch[] = {
        {OP_GET_PARTS, {.run = 1, .last = 9, .amount = 9}, .next = &batch[1]},
        {OP_PUT_PART, {.run = 1, .first = 5, .body = "a"}, .next = &batch[2]},
        {OP_GET_PARTS, {.run = 1, .last = 9, .amount = 9}},
    };
    open_store();
    store->methods->execute(store, batch, scratch);
    assert_rows(&batch[0], "body", "");
    assert_rows(&batch[2], "body", "a");
}

TEST(a_write_to_another_revision_is_a_conflict) {
    static const struct record rows[] = {{.number = 1, .revision = 1, .body = "late"},
                                         {.number = 1, .revision = 3, .body = "early"},
                                         {.number = 2, .revision = 1, .body = "erased"}};
    open_store();
    add_run(1, NULL, "f", NULL, 1);
    DO(OP_UPDATE_RUN, .number = 1, .revision = 1, .body = "first");
    commit_store();
    EACH_ROW(rows) {
        struct op update = {OP_UPDATE_RUN, *row};
        begin_writing();
        assert_int_equal(failure_of(&(struct op){OP_PUT_PART, {.run = 1, .body = "a"}, .next = &update}),
                         ERROR_CONFLICT);
        store->methods->rollback(store);
    }
    begin_writing();
    assert_rows(DO(OP_GET_RUN, .number = 1), "revision body", "2 first");
    assert_rows(DO(OP_GET_PARTS, .run = 1, .amount = 1), "body", "");
}

TEST(the_store_works_on_after_an_operation_has_failed) {
    struct op twin = {OP_ADD_RUN, {.number = 2, .label = "a", .flow = "f", .body = "{}"}};
    open_store();
    add_run(1, "a", "f", NULL, 1);
    enum error_kind kind = failure_of(&twin);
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
        DO(OP_PUT_PART, .run = 1, .first = INT64_MAX - i, .body = text);
        assert_rows(DO(OP_GET_PARTS, .run = 1, .last = INT64_MAX, .amount = 1), "number body",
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
