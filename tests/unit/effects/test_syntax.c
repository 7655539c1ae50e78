#include "support/testing.h"

#include "effects/script.h"

TEST(sound_scripts_pass) {
    int line;
    assert_null(script_check(scratch, "", false, &line));
    assert_null(script_check(scratch, "var let_ = '=> 🎉'; return // done", true, &line));
    assert_non_null(script_check(scratch, "return", false, &line));
}

TEST(mistakes_have_a_line_and_advice) {
    static const struct {
        const char *source;
        int line;
        const char *advice;
    } rows[] = {
        {"\nlet a = 1", 2, "let; write var"},
        {"a();\n\nvar b = `x`", 3, "a template string"},
        {"for (var a of b);", 1, "for...of"},
        {"a?.b", 1, "optional chaining"},
        {"const {a} = b", 1, "destructuring"},
        {"var outlet = ;", 1, "SyntaxError"},
        {"f('=>', ; // `", 1, "SyntaxError"},
        {"if (a) {\nb()", 2, "SyntaxError"},
        {"/(?:(?:(?:a{1000}){1000}){1000}){1000}/", 1, "limit of 64 MiB"},
    };
    EACH_ROW(rows) {
        int line = 0;
        assert_contains(script_check(scratch, row->source, true, &line), row->advice);
        assert_int_equal(line, row->line);
    }
}

TEST(deep_nesting_is_refused) {
    int line;
    assert_non_null(script_check(scratch, nested("(", "1", ")", 100000), true, &line));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(sound_scripts_pass),
        UNIT(mistakes_have_a_line_and_advice),
        UNIT(deep_nesting_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
