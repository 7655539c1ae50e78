#include "fixture.h"

#include "base/limits.h"

TEST(literals) {
    static const struct example rows[] = {
        {" TRUE ", "true"},
        {"False", "false"},
        {"null", "null"},
        {"-1.50", "-1.5"},
        {"1e3", "1000"},
        {"-9223372036854775808", "-9223372036854775808"},
        {"'say \"hi\"'", "'say \\'hi\\''"},
        {"'it\\'s' == \"it's\"", "true"},
        {"'\\u00e4\\ud83d\\ude00\\\\'", "'ä😀\\\\'"},
        {"'two\nlines'", "'two\\nlines'"},
        {"[]", "[]"},
        {"[1, [n], {}]", "[1,[5],{}]"},
        {"{'a': {'b': n}}", "{'a':{'b':5}}"},
        {"{name: 1, 2: 3}", "{'Ada':1,'2':3}"},
    };
    assert_values(rows);
}

TEST(precedence) {
    static const struct example rows[] = {
        {"1 + 2 * 3", "7"},
        {"(1 + 2) * 3", "9"},
        {"10 - 3 - 2", "5"},
        {"24 / 4 / 2", "3"},
        {"n -1", "4"},
        {"-n + 1", "-4"},
        {"2 * - -n", "10"},
        {"-list[0]", "-1"},
        {"true or false and false", "true"},
        {"true || false && false", "true"},
        {"not n == 4", "true"},
        {"!n == 4", "true"},
        {"not false and false", "false"},
        {"NOT 4 IN list", "true"},
        {"n ?? 1 + 1", "5"},
        {"n ?? 0 > 3", "true"},
        {"1 < 2 and 2 < 3", "true"},
        {"false ? 1 : true ? 2 : 3", "2"},
        {"true ? false ? 1 : 2 : 3", "2"},
        {"absent ?? yes ? 1 : 2", "1"},
    };
    assert_values(rows);
}

TEST(names_and_bare_placeholders) {
    static const struct example rows[] = {
        {"größe", "2"},
        {"notes", "3"},
        {"n\xc2\xa0+\xc2\xa0n", "10"},
        {"{'in': 1}.in", "1"},
        {"{{n + 1}} * 2", "12"},
        {"{{order}}.id", "7"},
        {"{{ '{{' }}", "'{{'"},
        {"{{braces}}", "'{{n}}'"},
    };
    assert_values(rows);
}

TEST(mistakes_are_located_and_explained) {
    static const struct {
        const char *source;
        size_t offset;
        const char *message;
    } rows[] = {
        {"", 0, "expected a value, but the text ends here"},
        {"1 +", 3, "expected a value"},
        {"a b", 2, "expected an operator or the end, but found \"b\""},
        {"a = 1", 2, "write =="},
        {"a and or b", 6, "found \"or\""},
        {"(1", 2, "expected )"},
        {"[1,]", 3, "found \"]\""},
        {"{'a' 1}", 5, "expected :"},
        {"a ? 1", 5, "expected :"},
        {"a.", 2, "a field's name"},
        {"a[1", 3, "expected ]"},
        {"1 < a < 3", 6, "cannot be chained"},
        {"1 + 'abc\\", 4, "no closing quote"},
        {"'C:\\dir'", 0, "bad escape"},
        {"'\\u0000'", 0, "bad escape"},
        {"007", 0, "cannot begin with 0"},
        {"9223372036854775808", 0, "too large"},
        {"a == “x”", 5, "“ is a typographic"},
        {"'{{a}}' == 1", 0, "inside quotes"},
        {"{{a", 3, "expected }}"},
        {"1 + sise(a)", 4, "did you mean \"size\"?"},
        {"1 + size()", 4, "write size(value)"},
        {"now(1)", 0, "write now()"},
    };
    EACH_ROW(rows) {
        struct parsing parsing = {.arena = scratch};
        assert_null(expression_parse(&parsing, row->source));
        assert_contains(parsing.error.message, row->message);
        assert_int_equal(parsing.error_offset, row->offset);
    }
}

TEST(nesting_and_chains_are_limited) {
    const struct example within[] = {
        {nested("(", "1", ")", VALUE_NESTING_MAX), "1"},
        {nested("", "1", "+1", 1024), "1025"},
        {nested("[", "", "]", VALUE_NESTING_MAX), nested("[", "", "]", VALUE_NESTING_MAX)},
        {arena_format(scratch, "size([%s0])", repeated("0,", 4999)), "5000"},
    };
    const struct example beyond[] = {
        {nested("(", "1", ")", VALUE_NESTING_MAX + 1), "128 deep"},
        {repeated("[", 100000), "128 deep"},
        {repeated("-", 100000), "128 deep"},
        {repeated("not ", 100000), "128 deep"},
        {repeated("a ? b : ", 100000), "128 deep"},
        {repeated("size(", 100000), "128 deep"},
        {nested("", "1", "+1", 1025), "1024 operators"},
        {nested("", "a", ".b", 100000), "1024 operators"},
    };
    assert_values(within);
    assert_failures(beyond);
}

TEST(variables_that_are_read_are_noted) {
    struct map reads = {.arena = scratch};
    struct parsing parsing = {.arena = scratch, .reads = &reads, .reader = "task"};
    assert_non_null(expression_parse(&parsing, "a.field + size(b) + var('c-d') + var(a) + 'text'"));
    assert_int_equal(reads.count, 3);
    assert_string_equal(map_get(&reads, "a"), "task");
    assert_non_null(map_get(&reads, "b"));
    assert_non_null(map_get(&reads, "c-d"));
}

TEST(a_placeholder_ends_at_its_own_braces) {
    const char *text = "x {{ {'a': {'b': '}}'}} }} y";
    struct parsing parsing = {.arena = scratch};
    size_t offset = 2;
    assert_non_null(expression_parse_placeholder(&parsing, text, &offset));
    assert_string_equal(text + offset, " y");
}

TEST(any_run_of_tokens_gives_json_or_a_message) {
    static const char *const tokens[] = {
        "n",   "list", "order", "name", "absent", "0",     "-1",    "0.5", "9223372036854775807",
        "'a'", "null", "true",  "(",    ")",      "[",     "]",     "{",   "}",
        "{{",  "}}",   ",",     ":",    "?",      "??",    ".",     "+",   "-",
        "*",   "/",    "%",     "<",    "==",     " in ",  " and ", "!",   "'",
        "\\",  "“",    "min(",  "has(", "round(", "join(", "text(",
    };
    uint64_t seed = 8;
    int evaluated = 0;
    for (int i = 0; i < 30000; i++) {
        struct buffer source = {.arena = scratch};
        for (size_t count = 1 + seeded_below(&seed, 7); count > 0; count--)
            buffer_add_text(&source, tokens[seeded_below(&seed, COUNT_OF(tokens))]);
        struct error error;
        json_t *value = fixture_evaluate(arena_text(scratch, buffer_text(&source)), &error);
        if (value)
            assert_string_equal(written_json(parsed_json(written_json(value))), written_json(value));
        else
            assert_string_not_equal(error.message, "");
        evaluated += value != NULL;
    }
    assert_true(evaluated > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(literals),
        UNIT(precedence),
        UNIT(names_and_bare_placeholders),
        UNIT(mistakes_are_located_and_explained),
        UNIT(nesting_and_chains_are_limited),
        UNIT(variables_that_are_read_are_noted),
        UNIT(a_placeholder_ends_at_its_own_braces),
        UNIT(any_run_of_tokens_gives_json_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
