#include "fixture.h"

#include "base/limits.h"

/* AddressSanitizer checks the whole haystack at each memmem, which makes a split of a long text quadratic. */
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
    return "intercept_memmem=0";
}

TEST(paths) {
    static const struct example values[] = {
        {"order.items[0].sku", "'a/b'"},
        {"order['id']", "7"},
        {"order[1]", "'one'"},
        {"order.note", "null"},
        {"list[-1]", "3"},
        {"list[-3]", "1"},
        {"list['1']", "2"},
        {"list.0", "1"},
        {"list[4 / 2]", "3"},
    };
    static const struct example failures[] = {
        {"nmae", "there is no variable 'nmae'; did you mean 'name'?"},
        {"order.itmes[0]", "order.itmes is missing: order has no field 'itmes'; did you mean 'items'?"},
        {"list[3]", "list[3] is missing: the list has 3 items"},
        {"list[-4]", "is missing"},
        {"list[-9223372036854775808]", "is missing"},
        {"list[0.5]", "is missing"},
        {"order.note.x", "order.note is null"},
        {"name[0]", "name is the text 'Ada'"},
        {"list[true]", "an index must be"},
        {"{null: 1}", "name must be a text"},
        {"[absent]", "no variable"},
    };
    assert_values(values);
    assert_failures(failures);
}

TEST(defaults_cover_only_missing_and_null) {
    static const struct example values[] = {
        {"absent.a.b ?? 1", "1"}, {"nothing ?? absent ?? 2", "2"},
        {"list[9] ?? 3", "3"},    {"absent + 1 ?? 4", "4"},
        {"empty ?? 1", "''"},     {"false ?? 1", "false"},
        {"0 ?? absent", "0"},
    };
    static const struct example failures[] = {{"1 / 0 ?? 1", "division by zero"},
                                              {"nothing ?? absent", "no variable"}};
    assert_values(values);
    assert_failures(failures);
}

TEST(arithmetic) {
    static const struct example values[] = {
        {"6 / 3", "2"},
        {"7 / 2", "3.5"},
        {"-7 % 3", "-1"},
        {"5.5 % 2", "1.5"},
        {"0.1 + 0.2", "0.30000000000000004"},
        {"1.5 * 2", "3"},
        {"1 - 0.25", "0.75"},
        {"'2' + '3'", "5"},
        {"-'2.5'", "-2.5"},
        {"list + [4]", "[1,2,3,4]"},
        {"9007199254740992 + 1", "9007199254740993"},
        {"9223372036854775807 / -1", "-9223372036854775807"},
        {"-9223372036854775808 % -1", "0"},
    };
    static const struct example failures[] = {
        {"n + 1 / 0", "1 / 0: division by zero"},
        {"1.5 % 0.0", "division by zero"},
        {"9223372036854775807 + 1", "overflows"},
        {"-9223372036854775808 - 1", "overflows"},
        {"4294967296 * 4294967296", "overflows"},
        {"-9223372036854775808 / -1", "overflows"},
        {"-(-9223372036854775808)", "overflows"},
        {"1e308 * 10", "overflows"},
        {"name + '!'", "to join texts"},
        {"nothing * 2", "* needs a number, not null"},
        {"list + 1", "not a list"},
        {"true + 1", "not true"},
    };
    assert_values(values);
    assert_failures(failures);
}

TEST(comparison) {
    static const struct example values[] = {
        {"'5' == n", "true"},
        {"n == '5.0'", "true"},
        {"'5' == '5.0'", "false"},
        {"'05' == 5", "false"},
        {"true == 1", "false"},
        {"nothing == null", "true"},
        {"empty != null", "true"},
        {"[1, ['2']] == [1.0, [2]]", "true"},
        {"[1] == [1, 2]", "false"},
        {"[1] == [2]", "false"},
        {"{'a': 1, 'b': 2} == {'b': 2, 'a': 1}", "true"},
        {"{'a': null} == {'b': null}", "false"},
        {"'9' < '10'", "true"},
        {"'Z' < 'a'", "true"},
        {"[n < 5, n <= 5, n >= 5, n > 5]", "[false,true,true,false]"},
        {"[n < 6, n <= 6, n >= 6, n > 6]", "[true,true,false,false]"},
        {"'2' in list", "true"},
        {"4 in list", "false"},
        {"'note' in order", "true"},
        {"'da' in name", "true"},
    };
    static const struct example failures[] = {
        {"name < 1", "cannot compare the text 'Ada' with the number 1"},
        {"nothing > 0", "cannot compare null"},
        {"1 in n", "cannot look for"},
        {"null in name", "cannot look for"},
    };
    assert_values(values);
    assert_failures(failures);
}

TEST(logic_skips_what_it_does_not_need) {
    static const struct example values[] = {
        {"false and absent", "false"}, {"true or absent", "true"}, {"1 and 'true'", "true"},
        {"0 or '0'", "false"},         {"yes ? 1 : absent", "1"},  {"0 ? absent : 2", "2"},
    };
    static const struct example failures[] = {{"true and n", "n must be true or false, but is the number 5"},
                                              {"not absent", "no variable"}};
    assert_values(values);
    assert_failures(failures);
}

TEST(conditions_take_few_spellings) {
    static const struct {
        const char *source;
        bool is_valid, truth;
    } rows[] = {
        {"true", true, true},   {"1", true, true},  {"'1'", true, true},  {"'TRUE'", true, true},
        {"false", true, false}, {"0", true, false}, {"'0'", true, false}, {"'false'", true, false},
        {"2", false},           {"'yes'", false},   {"''", false},        {"null", false},
        {"[]", false},          {"absent", false},
    };
    EACH_ROW(rows) {
        struct parsing parsing = {.arena = scratch};
        struct evaluation evaluation = fixture_evaluation();
        bool truth = !row->truth;
        assert_int_equal(expression_test(expression_parse(&parsing, row->source), &evaluation, &truth),
                         row->is_valid);
        if (row->is_valid)
            assert_int_equal(truth, row->truth);
    }
}

TEST(results_stay_within_the_limits_on_values) {
    fixture_set("large", value_from_text(scratch, repeated(repeated("x", KIB), 17 * KIB)));
    fixture_set("deep", parsed_json(nested("[", "", "]", VALUE_NESTING_MAX)));
    static const struct example rows[] = {
        {"[large, large]", "32 MiB"},    {"[large] + [large]", "32 MiB"},
        {"join(list, large)", "32 MiB"}, {"split(large, 'x')", "1000000 pieces"},
        {"{'a': deep}", "128 deep"},     {"[deep] ?? 1", "128 deep"},
    };
    assert_failures(rows);
}

TEST(work_grows_with_the_data) {
    static const char *const sources[] = {"upper(long)", "[long]", "long == long", "'y' in long"};
    fixture_set("long", value_from_text(scratch, repeated("x", 5000)));
    EACH_ROW(sources) {
        struct parsing parsing = {.arena = scratch};
        struct evaluation evaluation = fixture_evaluation();
        assert_non_null(expression_evaluate(expression_parse(&parsing, *row), &evaluation));
        assert_in_range(evaluation.work_bytes, 5000, 20000);
    }
}

TEST(integer_arithmetic_is_exact_or_fails) {
    uint64_t seed = 9;
    for (int i = 0; i < 6000; i++) {
        int64_t a = (int64_t)seeded_next(&seed), b = (int64_t)seeded_next(&seed);
        a >>= seeded_below(&seed, 64);
        b >>= seeded_below(&seed, 64);
        __int128 exact[] = {(__int128)a + b, (__int128)a - b, (__int128)a * b};
        struct error error;
        json_t *value = fixture_evaluate(
            arena_format(scratch, "%lld %c %lld", (long long)a, "+-*"[i % 3], (long long)b), &error);
        if (exact[i % 3] < INT64_MIN || exact[i % 3] > INT64_MAX)
            assert_null(value);
        else
            assert_true(json_is_integer(value) && json_integer_value(value) == exact[i % 3]);
    }
}

TEST(one_evaluation_cannot_use_any_amount_of_memory) {
    struct error error;
    fixture_set("wide", value_from_text(scratch, repeated("0123456789abcdef", 512 * 1024)));
    assert_non_null(fixture_evaluate(nested("", "0", " + size(text(wide))", 10), &error));
    assert_null(fixture_evaluate(nested("", "0", " + size(text(wide))", 1000), &error));
    assert_int_equal(error.kind, ERROR_LIMIT);
    assert_contains(error.message, "256 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(paths),
        UNIT(defaults_cover_only_missing_and_null),
        UNIT(arithmetic),
        UNIT(comparison),
        UNIT(logic_skips_what_it_does_not_need),
        UNIT(conditions_take_few_spellings),
        UNIT(results_stay_within_the_limits_on_values),
        UNIT(work_grows_with_the_data),
        UNIT(one_evaluation_cannot_use_any_amount_of_memory),
        UNIT(integer_arithmetic_is_exact_or_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
