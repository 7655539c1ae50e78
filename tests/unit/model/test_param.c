#include "fixture.h"

#include "base/limits.h"
#include "base/timestamp.h"

static const struct choice units[] = {{"seconds", "second,sekunden"}, {"minutes"}, {"hours"}, {0}};

static const struct param_spec specs[] = {
    {"text", PARAM_TEXT},
    {"kept", PARAM_TEXT, .keeps_empty = true},
    {"name", PARAM_NAME, .is_required = true},
    {"key", PARAM_KEY},
    {"unit", PARAM_CHOICE, "Of time.", .alias = "einheit", .fallback = "second", .choices = units},
    {"count", PARAM_COUNT, .maximum = 100},
    {"delay", PARAM_DURATION},
    {"timeout", PARAM_DURATION, .is_positive = true, .maximum = HOUR_MS},
    {"days", PARAM_DAYS},
    {"time", PARAM_TIME},
    {"number", PARAM_NUMBER},
    {"flag", PARAM_BOOLEAN},
    {"value", PARAM_VALUE},
    {"object", PARAM_OBJECT},
    {"list", PARAM_LIST},
};
static const struct param_list params = PARAM_LIST_OF(specs);

struct conversion {
    const char *param, *json, *outcome;
};

/* The converted value as JSON, "absent", or the error's message. */
static const char *converted(const char *param, json_t *value) {
    struct error error;
    json_t *result;
    if (!param_convert(scratch, param_find(params, param), value, &result, &error))
        return arena_text(scratch, error.message);
    return result ? written_json(result) : "absent";
}

TEST(values_are_converted) {
    static const struct conversion rows[] = {
        {"text", "19.99", "\"19.99\""},
        {"text", "[1, 2]", "\"[1,2]\""},
        {"text", "\" a\\n\"", "\" a\\n\""},
        {"text", NULL, "absent"},
        {"text", "null", "absent"},
        {"count", "\"\"", "absent"},
        {"kept", "null", "\"\""},
        {"kept", "\"\"", "\"\""},
        {"key", "123", "\"123\""},
        {"key", "\"a\\nb\"", "\"a\\nb\""},
        {"unit", "\"hours\"", "\"hours\""},
        {"unit", "\" HOURS \"", "\"hours\""},
        {"unit", "\"Sekunden\"", "\"seconds\""},
        {"count", "100", "100"},
        {"count", "\" 007 \"", "7"},
        {"count", "3.0", "3"},
        {"delay", "\"0s\"", "0"},
        {"timeout", "\"PT1H\"", "3600000"},
        {"days", "14", "1209600000"},
        {"days", "\"0,5\"", "43200000"},
        {"days", "1e-12", "1"},
        {"time", "\"1970-01-01T01:00:01+01:00\"", "1000"},
        {"number", "\"-1,5\"", "-1.5"},
        {"number", "\"00.5\"", "0.5"},
        {"flag", "false", "false"},
        {"flag", "1", "true"},
        {"flag", "\"JA\"", "true"},
        {"flag", "\"nein\"", "false"},
        {"value", "\"[1]\"", "\"[1]\""},
        {"object", "{}", "{}"},
        {"list", "[null]", "[null]"},
    };
    EACH_ROW(rows)
        assert_string_equal(converted(row->param, row->json ? parsed_json(row->json) : NULL), row->outcome);
}

TEST(refusals_name_the_parameter_and_the_reason) {
    static const struct conversion rows[] = {
        {"name", NULL, "name is missing"},
        {"name", "null", "name is empty"},
        {"name", "\"a\\nb\"", "name must be one line"},
        {"key", "[]", "key must be text or a number, not a list"},
        {"unit", "\"huors\"",
         "unit must be seconds, minutes or hours, not the text \"huors\"; did you mean \"hours\"?"},
        {"unit", "\"second,sekunden\"", "unit must be"},
        {"unit", "\"sek\"", "unit must be"},
        {"unit", "\" \"", "unit must be"},
        {"count", "0", "count must be a positive whole number, not the number 0"},
        {"count", "1.5", "whole number"},
        {"count", "\"1,000\"", "whole number"},
        {"count", "101", "count must be at most 100"},
        {"delay", "10", "delay: \"10\" is not a duration"},
        {"timeout", "\"0s\"", "timeout must be longer than zero"},
        {"timeout", "\"61m\"", "timeout must be at most 1h"},
        {"days", "0", "days must be a positive number"},
        {"days", "36526", "days must be at most 100 years"},
        {"time", "\"2027-01-01\"", "time: \"2027-01-01\" is not a time"},
        {"number", "true", "number must be a number, not true"},
        {"flag", "2", "flag must be true or false"},
        {"flag", "\"n\"", "flag must be true or false"},
        {"object", "[]", "object must be a JSON object"},
        {"list", "{}", "list must be a list"},
    };
    EACH_ROW(rows)
        assert_contains(converted(row->param, row->json ? parsed_json(row->json) : NULL), row->outcome);
}

TEST(texts_are_limited) {
    static const struct {
        const char *param;
        size_t max_bytes;
        const char *message;
    } rows[] = {
        {"name", 256, "name has 257 bytes, which is over the limit of 256 bytes"},
        {"key", KIB, "limit of 1024 bytes"},
        {"text", 8 * MIB, "limit of 8 MiB"},
    };
    EACH_ROW(rows) {
        char *text = memset(arena_allocate(scratch, row->max_bytes + 2), 'x', row->max_bytes + 1);
        assert_contains(converted(row->param, value_from_text(scratch, text)), row->message);
        assert_int_equal(strlen(converted(row->param, value_from_text(scratch, text + 1))),
                         row->max_bytes + 2);
    }
}

TEST(a_default_may_name_its_task_anywhere) {
    struct param_spec spec = {"message", PARAM_TEXT, .fallback = "task {id} failed"};
    assert_string_equal(written_json(param_fallback(scratch, &spec, "pay")), "\"task pay failed\"");
}

TEST(names_are_found_or_advised) {
    assert_string_equal(written_json(param_fallback(scratch, param_find(params, "EINHEIT"), NULL)),
                        "\"seconds\"");
    assert_null(param_fallback(scratch, param_find(params, "Text"), NULL));
    assert_null(param_find(params, "tex"));
    assert_string_equal(param_advice(scratch, params, "einhiet"), "; did you mean \"einheit\"?");
    assert_string_equal(param_advice(scratch, (struct param_list){specs, 2}, "colour"),
                        "; known are text, kept");
    assert_string_equal(param_advice(scratch, (struct param_list){0}, "colour"), "; it takes none");
}

TEST(a_type_describes_itself) {
    static const struct output_spec outputs[] = {{NULL, "_status", "A"}, {"unit", "", "B"}};
    struct buffer out = {.arena = scratch};
    activity_type_emit(
        &(struct activity_type){"nap", "Rests.", {param_find(params, "unit"), 1}, NULL, outputs, 2}, &out);
    assert_string_equal(
        buffer_text(&out),
        "{\"type\":\"nap\",\"description\":\"Rests.\",\"params\":[{\"name\":\"unit\",\"alias\":\"einheit\","
        "\"type\":\"choice\",\"required\":false,\"default\":\"second\",\"description\":\"Of time.\","
        "\"choices\":[\"seconds\",\"minutes\",\"hours\"]}],\"results\":[\"done\"],\"outputs\":["
        "{\"name\":\"<id>_status\",\"description\":\"A\"},{\"name\":\"<unit>\",\"description\":\"B\"}]}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(values_are_converted),       UNIT(refusals_name_the_parameter_and_the_reason),
        UNIT(texts_are_limited),          UNIT(a_default_may_name_its_task_anywhere),
        UNIT(names_are_found_or_advised), UNIT(a_type_describes_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
