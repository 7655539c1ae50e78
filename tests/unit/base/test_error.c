#include "support/testing.h"

TEST(a_message_may_quote_itself) {
    struct error error;
    assert_false(error_set(&error, ERROR_MISSING, "no %s", "file"));
    assert_null(error_null(&error, ERROR_LIMIT, "reading: %s", error.message));
    assert_string_equal(error.message, "reading: no file");
    assert_int_equal(error.kind, ERROR_LIMIT);
}

TEST(a_message_is_always_utf8) {
    struct error error;
    error_set(&error, ERROR_INVALID, "%s", "a\xff ä \xc3");
    assert_string_equal(error.message, "a? ä ?");
    error_set(&error, ERROR_INVALID, "%s", repeated("€", 1000));
    assert_int_equal(utf8_valid_prefix(error.message, sizeof error.message), sizeof error.message - 1);
}

static void count_call(void *calls) {
    ++*(int *)calls;
}

static void lose_store(void *name) {
    escape(ERROR_STORE, "lost %s", (char *)name);
}

static void catch_and_pass_on(void *calls) {
    struct error error;
    assert_true(attempt(count_call, calls, &error));
    assert_false(attempt(lose_store, "the disk", &error));
    count_call(calls);
    escape_with(&error);
}

TEST(an_escape_reaches_the_nearest_attempt) {
    struct error error;
    int calls = 0;
    assert_false(attempt(catch_and_pass_on, &calls, &error));
    assert_int_equal(calls, 2);
    assert_int_equal(error.kind, ERROR_STORE);
    assert_string_equal(error.message, "lost the disk");
}

static void check_allocation(void *memory) {
    assert_ptr_equal(allocated(memory), memory);
}

TEST(a_failed_allocation_escapes) {
    struct error error;
    assert_true(attempt(check_allocation, &error, &error));
    assert_false(attempt(check_allocation, NULL, &error));
    assert_int_equal(error.kind, ERROR_MEMORY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(a_message_may_quote_itself),
        UNIT(a_message_is_always_utf8),
        UNIT(an_escape_reaches_the_nearest_attempt),
        UNIT(a_failed_allocation_escapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
