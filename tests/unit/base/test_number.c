#include "support/testing.h"

#include <math.h>

static const char *written(struct number number) {
    struct buffer out = {.arena = scratch};
    number_write(&out, number);
    return buffer_text(&out);
}

static struct number parsed(const char *text) {
    struct number number = {0};
    if (!number_parse(text, strlen(text), &number))
        fail_msg("%s is not a number", text);
    return number;
}

TEST(scanning_stops_where_json_does) {
    static const struct {
        const char *text;
        size_t length;
    } rows[] = {
        {"", 0},   {"-", 0},  {"+1", 0},  {".5", 0},       {"007", 1},
        {"1.", 1}, {"1e", 1}, {"1e+", 1}, {"-1.5E-3x", 7},
    };
    EACH_ROW(rows)
        assert_int_equal(number_scan(row->text), row->length);
}

TEST(only_json_numbers_parse) {
    static const char *const rows[] = {
        "",    " 1",   "1 ",  "01",   "+1",    "1.",    "1,5",
        "1 2", "0x10", "NaN", "true", "\"1\"", "1e999", "9223372036854775808",
    };
    struct number number;
    EACH_ROW(rows)
        if (number_parse(*row, strlen(*row), &number))
            fail_msg("%s was read as a number", *row);
    assert_false(number_parse((char[]){'1', '\0', '2'}, 3, &number));
}

TEST(parsing_reads_no_more_than_its_length) {
    struct number number;
    assert_true(number_parse("12345", 2, &number));
    assert_int_equal(number.integer, 12);
    assert_true(number_parse((char[]){'4', '2'}, 2, &number));
    assert_int_equal(number.integer, 42);
}

TEST(numbers_are_written_in_their_shortest_form) {
    static const struct {
        const char *given, *written;
    } rows[] = {
        {"19.99", "19.99"},
        {"-0.5", "-0.5"},
        {"1.0", "1"},
        {"-0.0", "0"},
        {"1e3", "1000"},
        {"0.000001", "0.000001"},
        {"0.00000015", "1.5e-7"},
        {"5e-324", "5e-324"},
        {"0.30000000000000004", "0.30000000000000004"},
        {"9007199254740991.0", "9007199254740991"},
        {"9007199254740992.0", "9.007199254740992e15"},
        {"1e21", "1e21"},
        {"1.7976931348623157e308", "1.7976931348623157e308"},
        {"9223372036854775807", "9223372036854775807"},
        {"-9223372036854775808", "-9223372036854775808"},
    };
    EACH_ROW(rows)
        assert_string_equal(written(parsed(row->given)), row->written);
}

TEST(any_double_reads_back_the_same) {
    uint64_t seed = 4;
    for (int i = 0; i < 20000; i++) {
        int exponent = i % 2 ? (int)seeded_below(&seed, 2090) - 1120 : (int)seeded_below(&seed, 100) - 80;
        double real = ldexp((double)(seeded_next(&seed) >> 11), exponent) * (i % 3 ? 1 : -1);
        struct number number = number_from_real(real), again = parsed(written(number));
        if (again.real != real || again.is_integer != number.is_integer)
            fail_msg("%a was written as %s", real, written(number));
    }
}

TEST(comparison_is_exact) {
    static const char *const ascending[] = {
        "-1e19",
        "-9223372036854775808",
        "-0.5",
        "0",
        "9007199254740992.0",
        "9007199254740993",
        "9223372036854775806",
        "9223372036854775807",
        "9223372036854775808.0",
    };
    for (int i = 0; i < (int)COUNT_OF(ascending); i++)
        for (int j = 0; j < (int)COUNT_OF(ascending); j++)
            assert_int_equal(number_compare(parsed(ascending[i]), parsed(ascending[j])), (i > j) - (i < j));
    assert_int_equal(number_compare(number_from_integer(INT64_C(1) << 60), number_from_real(0x1p60)), 0);
}

TEST(halves_round_away_from_zero_as_written) {
    static const struct {
        double real;
        int places;
        const char *rounded;
    } rows[] = {
        {1.005, 2, "1.01"},
        {2.5, 0, "3"},
        {-2.5, 0, "-3"},
        {0.5, 0, "1"},
        {0.49999999999999994, 0, "0"},
        {0.05, 0, "0"},
        {-0.004, 2, "0"},
        {9.995, 2, "10"},
        {1.25, 5, "1.25"},
        {1e300, 2, "1e300"},
        {0, 0, "0"},
    };
    EACH_ROW(rows)
        assert_string_equal(written(number_from_real(number_round(row->real, row->places))), row->rounded);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(scanning_stops_where_json_does),         UNIT(only_json_numbers_parse),
        UNIT(parsing_reads_no_more_than_its_length),  UNIT(numbers_are_written_in_their_shortest_form),
        UNIT(any_double_reads_back_the_same),         UNIT(comparison_is_exact),
        UNIT(halves_round_away_from_zero_as_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
