#include "support/testing.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/timestamp.h"

#include <malloc.h>
#include <stdlib.h>

TEST(commas_go_between_members_and_items) {
    struct buffer out = {.arena = scratch};
    emit_object(&out, NULL);
    emit_list(&out, "list");
    emit_text(&out, NULL, "[");
    emit_text(&out, NULL, NULL);
    emit_object(&out, NULL);
    emit_object_end(&out);
    emit_integer(&out, NULL, -1);
    emit_flag(&out, NULL, false);
    emit_value(&out, NULL, NULL);
    emit_time(&out, NULL, TIME_NEVER);
    emit_list_end(&out);
    emit_time(&out, "at", 1);
    emit_json(&out, "a\"b", "[1]");
    emit_value(&out, "", parsed_json("{\"z\": [19.99, 2.0, true], \"a\": {}}"));
    emit_object_end(&out);
    assert_string_equal(buffer_text(&out), "{\"list\":[\"[\",null,{},-1,false,null,null],"
                                           "\"at\":\"1970-01-01T00:00:00.001Z\",\"a\\\"b\":[1],"
                                           "\"\":{\"z\":[19.99,2,true],\"a\":{}}}");
}

TEST(unset_members_are_left_out) {
    struct buffer out = {.arena = scratch};
    emit_text_if_set(&out, "a", NULL);
    emit_integer_if_set(&out, "b", 0);
    emit_flag_if_set(&out, "c", false);
    emit_text_if_set(&out, "d", "");
    emit_integer_if_set(&out, "e", -1);
    emit_flag_if_set(&out, "f", true);
    assert_string_equal(buffer_text(&out), "\"d\":\"\",\"e\":-1,\"f\":true");
}

TEST(any_text_is_escaped_so_that_it_reads_back) {
    struct buffer out = {.arena = scratch};
    emit_escaped(&out, "\"\\\n\r\t\x1f/ä");
    assert_string_equal(buffer_text(&out), "\\\"\\\\\\n\\r\\t\\u001f/ä");
    uint64_t seed = 7;
    for (int i = 0; i < 1000; i++) {
        const char *key = seeded_text(&seed), *text = seeded_text(&seed);
        json_t *object = value_new_object(scratch);
        value_put(object, key, value_from_text(scratch, text));
        assert_string_equal(value_text_at(parsed_json(written_json(object)), key), text);
    }
}

TEST(the_arena_owns_new_values) {
    json_t *list = value_new_list(scratch);
    struct arena brief = {0};
    struct buffer text = {.arena = &brief};
    value_append(list, value_from_buffer(&brief, &text));
    buffer_add_text(&text, "x");
    value_append(list, value_from_buffer(&brief, &text));
    value_append(list, value_from_integer(&brief, 1));
    value_append(list, value_from_number(&brief, number_from_real(0.5)));
    value_append(list, value_keep(&brief, json_array()));
    arena_free(&brief);
    assert_string_equal(written_json(list), "[\"\",\"x\",1,0.5,[]]");
    assert_int_equal(json_array_get(list, 4)->refcount, 1);
}

TEST(bad_json_is_explained) {
    static const struct {
        const char *json, *message;
    } rows[] = {
        {"", "invalid JSON"},
        {"{\n\"a\" 1}", "line 2, column 5"},
        {"1 2", "end of file expected"},
        {"\"\xe4\"", "not UTF-8"},
        {"[\"\\u0000\\ud83d\", 1e999, 9223372036854775808,\n tru]", "line 2, column 4"},
        {"[\"\\ud83d\\u12\"]", "invalid escape"},
        {"[1e999 1e999]", "']' expected"},
        {"[1-1e999]", "']' expected"},
        {"--1e999", "invalid token"},
        {"01e999", "invalid token"},
    };
    struct error error;
    EACH_ROW(rows) {
        assert_null(value_parse(scratch, row->json, strlen(row->json), 8, &error));
        assert_int_equal(error.kind, ERROR_INVALID);
        assert_contains(error.message, row->message);
    }
    assert_null(value_try_parse(scratch, "[1\0]", 4));
    assert_null(value_try_parse(scratch, NULL, 0));
    assert_string_equal(written_json(value_try_parse(scratch, "\xef\xbb\xbf[1] and more", 6)), "[1]");
}

TEST(what_a_value_cannot_hold_does_not_cost_the_document) {
    static const struct {
        const char *json, *kept, *refusal;
    } rows[] = {
        {"\"a\\u0000b\"", "\"a�b\"", "cannot hold"},
        {"{\"\\u0000\":1}", "{\"�\":1}", "cannot hold"},
        {"\"\\ud83d\"", "\"�\"", "invalid Unicode"},
        {"\"\\ude00\\ud83d\\n\"", "\"��\\n\"", "invalid Unicode"},
        {"\"\\ud83d\\ud83d\\ude00\\ud83d\\u0041\"", "\"�😀�A\"", "invalid Unicode"},
        {"\"\\u0000\\udc00\"", "\"��\"", "invalid Unicode"},
        {"[9223372036854775807,9223372036854775808]", "[9223372036854775807,\"9223372036854775808\"]",
         "too large"},
        {"[-9223372036854775808,-9223372036854775809]", "[-9223372036854775808,\"-9223372036854775809\"]",
         "too large"},
        {"[1e999,-1.5E+400,1e-999]", "[\"1e999\",\"-1.5E+400\",0]", "too large"},
    };
    struct error error;
    EACH_ROW(rows) {
        assert_string_equal(written_json(value_try_parse(scratch, row->json, strlen(row->json))), row->kept);
        assert_null(value_parse_exact(scratch, row->json, strlen(row->json), &error));
        assert_contains(error.message, row->refusal);
    }
}

TEST(nesting_is_limited_outside_quotes) {
    struct error error;
    const char *deepest = nested("[", "\"\\\"[[[\"", "]", VALUE_NESTING_MAX);
    const char *too_deep = nested("[", "{}", "]", VALUE_NESTING_MAX);
    size_t bytes;
    assert_non_null(value_try_parse(scratch, deepest, strlen(deepest)));
    assert_true(value_measure(parsed_json(deepest), &bytes, &error));
    assert_null(value_parse(scratch, too_deep, strlen(too_deep), VALUE_NESTING_MAX, &error));
    assert_int_equal(error.kind, ERROR_LIMIT);
    assert_false(value_measure(parsed_json(too_deep), &bytes, &error));
    assert_contains(error.message, "128 deep");
}

TEST(values_as_text_and_in_messages) {
    static const struct {
        const char *json, *text, *description;
    } rows[] = {
        {"null", "", "null"},
        {"true", "true", "true"},
        {"\"a\"", "a", "the text \"a\""},
        {"1.50", "1.5", "the number 1.5"},
        {"[null, \"a\"]", "[null,\"a\"]", "a list"},
        {"{}", "{}", "an object"},
    };
    EACH_ROW(rows) {
        assert_string_equal(value_as_text(scratch, parsed_json(row->json)), row->text);
        assert_string_equal(value_describe(scratch, parsed_json(row->json)), row->description);
    }
    assert_contains(value_describe(scratch, value_from_text(scratch, repeated("x", 100))), "x…\"");
}

TEST(values_as_numbers) {
    struct number number;
    assert_true(value_as_number(parsed_json("\"-2.5\""), &number) && number.real == -2.5);
    assert_true(value_as_number(parsed_json("3.0"), &number) && number.is_integer && number.integer == 3);
    assert_false(value_as_number(parsed_json("\"007\""), &number));
    assert_false(value_as_number(json_true(), &number));
    assert_false(value_as_number(NULL, &number));
}

TEST(measuring_is_close_and_gives_up_on_shared_lists) {
    struct error error;
    size_t bytes;
    const char *json = "{\"name\":\"Ada\",\"items\":[1,-200,null]}";
    assert_true(value_measure(parsed_json(json), &bytes, &error));
    assert_in_range(bytes, strlen(json), strlen(json) + 4);
    json_t *value = value_from_text(scratch, repeated("x", KIB));
    for (int i = 0; i < 100; i++) {
        json_t *pair = value_new_list(scratch);
        value_append(pair, value);
        value_append(pair, value);
        value = pair;
    }
    assert_false(value_measure(value, &bytes, &error));
    assert_contains(error.message, "32 MiB");
}

static size_t live_bytes;

static void *counting_malloc(size_t bytes) {
    void *memory = malloc(bytes);
    live_bytes += malloc_usable_size(memory);
    return memory;
}

static void counting_free(void *memory) {
    live_bytes -= malloc_usable_size(memory);
    free(memory);
}

TEST(memory_is_foreseen_from_the_text) {
    static const char *const items[] = {
        "{},",
        "[],",
        "0,",
        "-1.5e3,",
        "\"\",",
        "null,",
        "[[[false]]],",
        "\"{[1,2,3,{},{},{},{}]}\",",
        "{\"id\": 17, \"name\": \"Ada Lovelace\", \"tags\": [\"a\", \"b\"], \"ok\": true},"};
    EACH_ROW(items) {
        const char *json = arena_format(scratch, "[%s0]", repeated(*row, 3000));
        struct arena own = {0};
        json_set_alloc_funcs(counting_malloc, counting_free);
        size_t of_value = value_memory(value_try_parse(&own, json, strlen(json))), taken = live_bytes;
        arena_free(&own);
        json_set_alloc_funcs(malloc, free);
        assert_int_equal(value_memory_of_json(json, strlen(json)), of_value);
        assert_in_range(of_value, taken * 2 / 3, taken * 2);
    }
    assert_int_equal(value_memory_of_json("\"\\\"[[\"", 6), value_own_memory(JSON_STRING) + 4);
}

TEST(json_past_the_bound_is_refused_unbuilt_unless_it_is_our_own) {
    be_a_small_machine();
    size_t count = VALUE_MEMORY_MAX_BYTES / value_own_memory(JSON_OBJECT) + 1;
    const char *json = arena_format(scratch, "[%s{}]", repeated("{},", count - 1));
    struct error error;
    json_set_alloc_funcs(counting_malloc, counting_free);
    json_t *refused = value_parse(scratch, json, strlen(json), VALUE_NESTING_MAX, &error);
    json_set_alloc_funcs(malloc, free);
    assert_null(refused);
    assert_int_equal(live_bytes, 0);
    assert_int_equal(error.kind, ERROR_LIMIT);
    assert_contains(error.message, "161 MiB of memory, over the limit of 160 MiB");
    assert_int_equal(json_array_size(value_parse_own(scratch, json, strlen(json), &error)), count);
}

TEST(members_of_another_type_count_as_absent) {
    json_t *object = parsed_json("{\"n\": 5, \"yes\": true, \"text\": \"7\"}");
    assert_int_equal(value_integer_at(object, "n"), 5);
    assert_int_equal(value_integer_at(object, "text"), 0);
    assert_true(value_flag_at(object, "yes"));
    assert_false(value_flag_at(object, "n"));
    assert_string_equal(value_text_at(object, "text"), "7");
    assert_null(value_text_at(object, "n"));
    assert_null(value_text_at(NULL, "text"));
}

TEST(merging_leaves_the_target_alone) {
    static const struct {
        const char *target, *patch, *merged;
    } rows[] = {
        {"{\"a\":1,\"b\":2}", "{\"a\":3,\"c\":4}", "{\"a\":3,\"b\":2,\"c\":4}"},
        {"{\"a\":{\"b\":1,\"c\":null}}", "{\"a\":{\"b\":null}}", "{\"a\":{\"c\":null}}"},
        {"{\"a\":[1,2]}", "{\"a\":[null]}", "{\"a\":[null]}"},
        {"[1]", "{\"a\":{\"b\":null}}", "{\"a\":{}}"},
        {"{\"a\":1}", "null", "null"},
    };
    EACH_ROW(rows) {
        json_t *target = parsed_json(row->target);
        assert_string_equal(written_json(value_merge(scratch, target, parsed_json(row->patch))), row->merged);
        assert_string_equal(written_json(target), row->target);
    }
    assert_string_equal(written_json(value_merge(scratch, NULL, parsed_json("{\"a\":1}"))), "{\"a\":1}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(commas_go_between_members_and_items),
        UNIT(unset_members_are_left_out),
        UNIT(any_text_is_escaped_so_that_it_reads_back),
        UNIT(the_arena_owns_new_values),
        UNIT(bad_json_is_explained),
        UNIT(what_a_value_cannot_hold_does_not_cost_the_document),
        UNIT(nesting_is_limited_outside_quotes),
        UNIT(values_as_text_and_in_messages),
        UNIT(values_as_numbers),
        UNIT(measuring_is_close_and_gives_up_on_shared_lists),
        UNIT(memory_is_foreseen_from_the_text),
        UNIT(json_past_the_bound_is_refused_unbuilt_unless_it_is_our_own),
        UNIT(members_of_another_type_count_as_absent),
        UNIT(merging_leaves_the_target_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
