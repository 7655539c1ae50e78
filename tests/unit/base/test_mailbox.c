#include "support/testing.h"

#include "base/mailbox.h"

TEST(addresses_are_found) {
    static const char *const rows[][2] = {
        {"ann@example.org", "ann@example.org"},
        {"Ann <a+b@example.org>", "a+b@example.org"},
        {"\"<Jörg>\" <jörg@example.org>", "jörg@example.org"},
    };
    EACH_ROW(rows)
        assert_string_equal(mailbox_address(scratch, (*row)[0]), (*row)[1]);
}

TEST(others_are_no_addresses) {
    static const char *const rows[] = {"",   "ann",  "@a",   "a@",       "a@b@c", "a b@c",
                                       "<>", "<a@b", "a@b>", "A\n<a@b>", "a@b,c"};
    EACH_ROW(rows)
        assert_null(mailbox_address(scratch, *row));
}

static const char *names_or_problem(const json_t *value) {
    struct error error;
    json_t *names = names_read(scratch, "who", value, &error);
    return names ? written_json(names) : arena_text(scratch, error.message);
}

TEST(names_are_split_trimmed_and_kept_once) {
    static const char *const rows[][2] = {
        {"\" a, b;a,, \"", "[\"a\",\"b\"]"},
        {"\"\\\"D, A\\\" <a@b>,c\"", "[\"\\\"D, A\\\" <a@b>\",\"c\"]"},
        {"[\"a, b\", 7, null, \"\"]", "[\"a, b\",\"7\"]"},
        {"[]", "who names nobody"},
        {"null", "who names nobody"},
        {"[[\"a\"]]", "who must be short names"},
        {"{\"name\": \"a\"}", "who must be a list"},
        {"\"a\\nb\"", "without a line break"},
    };
    EACH_ROW(rows)
        assert_contains(names_or_problem(parsed_json((*row)[0])), (*row)[1]);
}

TEST(too_many_names_are_refused) {
    struct buffer list = {.arena = scratch};
    for (int i = 0; i < 1000; i++)
        buffer_format(&list, "n%d,", i);
    assert_contains(names_or_problem(value_from_text(scratch, buffer_text(&list))), "n999");
    buffer_add_text(&list, "more");
    assert_contains(names_or_problem(value_from_text(scratch, buffer_text(&list))), "limit of 1,000");
}

TEST(a_subject_is_one_short_line) {
    struct error error;
    const json_t *to = parsed_json("\"a@b\"");
    assert_string_equal(written_json(mail_order(scratch, to, "a\r\nb\nc", NULL, &error)),
                        "{\"to\":[\"a@b\"],\"subject\":\"a b c\",\"body\":\"\"}");
    const char *subject = value_text_at(mail_order(scratch, to, repeated("ü", 1000), "", &error), "subject");
    assert_in_range(strlen(subject), 800, 998);
    assert_null(mail_order(scratch, parsed_json("\"a@b, c\""), NULL, NULL, &error));
    assert_contains(error.message, "\"c\" is not a mail address");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(addresses_are_found),
        UNIT(others_are_no_addresses),
        UNIT(names_are_split_trimmed_and_kept_once),
        UNIT(too_many_names_are_refused),
        UNIT(a_subject_is_one_short_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
