#include "support/testing.h"

#include "base/suggest.h"

#define NBSP "\xc2\xa0"

struct pair {
    const char *given, *expected;
};

TEST(prefixes_suffixes_and_keywords) {
    assert_true(text_starts_with("abc", "ab") && text_starts_with("abc", ""));
    assert_false(text_starts_with("ab", "abc") || text_starts_with("abc", "AB"));
    assert_true(text_ends_with("abc", "bc") && text_ends_with("", ""));
    assert_false(text_ends_with("bc", "abc") || text_ends_with("abc", "ab"));
    assert_true(keyword_equal("TRUE", "true") && keyword_starts_with("Bearer x", "bEARER"));
    assert_false(keyword_equal("true", "tru") || keyword_equal("tru", "true") || keyword_equal("[", "{"));
}

TEST(trimming_takes_no_break_spaces) {
    static const struct pair rows[] = {
        {"", ""},
        {" \t\r\n", ""},
        {" a b ", "a b"},
        {NBSP " a" NBSP "\n", "a"},
        {"\uFEFF\u3000a\u200Bb\u202F\u200B", "a\u200Bb"},
        {"voilà", "voilà"}, /* its last byte is that of a no-break space */
    };
    EACH_ROW(rows)
        assert_string_equal(text_trim(scratch, row->given), row->expected);
    assert_int_equal(text_leading_space(" " NBSP "x "), 3);
}

TEST(shortening_keeps_characters_whole) {
    assert_string_equal(text_shorten(scratch, "abc", 3), "abc");
    assert_string_equal(text_shorten(scratch, "abcd", 3), "abc…");
    assert_string_equal(text_shorten(scratch, "a€b", 3), "a…");
    assert_string_equal(text_shorten(scratch, "€", 0), "…");
}

TEST(lists_split_at_commas) {
    const char **pieces = text_split_list(scratch, " a ,, b c ,");
    assert_string_equal(pieces[0], "a");
    assert_string_equal(pieces[1], "b c");
    assert_null(pieces[2]);
    assert_null(text_split_list(scratch, "")[0]);
}

TEST(case_changes_beyond_ascii) {
    assert_string_equal(text_change_case(scratch, "Größe 1 я😀", true), "GRÖSSE 1 Я😀");
    assert_string_equal(text_change_case(scratch, "ÄÖÜ ß Я", false), "äöü ß я");
}

TEST(malformed_utf8_ends_the_valid_prefix) {
    static const char *const rows[] = {
        "a\x80",         "a\xc0\x80",         "a\xe0\x9f\xbf", "a\xf0\x8f\xbf\xbf", /* stray, and overlong */
        "a\xed\xa0\x80", "a\xf4\x90\x80\x80", "a\xff",                              /* no characters */
        "a\xe2\x82",     "a\xe2\x82z",                                              /* cut short */
    };
    EACH_ROW(rows)
        assert_int_equal(utf8_valid_prefix(*row, strlen(*row)), 1);
    for (size_t at = 0; at < 20; at++) {
        for (int byte = 0; byte < 0x100; byte++) {
            char line[] = "abcdefghijklmnopqrst";
            line[at] = (char)byte;
            assert_int_equal(utf8_valid_prefix(line, 20), byte > 0 && byte < 0x80 ? 20 : at);
        }
    }
    assert_int_equal(utf8_valid_prefix("a€", 3), 1);
    assert_string_equal(utf8_repair(scratch, "\xffä\0z\xc3", 6), "\ufffdä\ufffdz\ufffd");
}

TEST(every_character_is_written_and_read_back) {
    for (uint32_t c = 1; c <= 0x10ffff; c = c == 0xd7ff ? 0xe000 : c + 1) {
        char storage[8];
        struct buffer out = {scratch, storage, 0, sizeof storage};
        utf8_add(&out, c);
        const char *cursor = buffer_text(&out);
        assert_int_equal(utf8_valid_prefix(cursor, out.length), out.length);
        assert_int_equal(utf8_count(cursor, out.length), 1);
        assert_int_equal(utf8_next(&cursor), c);
        assert_int_equal(*cursor, '\0');
    }
}

static const char *percent_encoded(const char *text) {
    struct buffer out = {.arena = scratch};
    text_add_percent_encoded(&out, text);
    return buffer_text(&out);
}

TEST(percent_coding) {
    static const struct pair rows[] = {
        {"a%20b+c", "a b+c"}, {"%c3%A4", "ä"},      {"100%", "100%"},
        {"%4", "%4"},         {"%4g%zz", "%4g%zz"}, {"%2541", "%41"},
    };
    EACH_ROW(rows)
        assert_string_equal(text_percent_decode(scratch, row->given, strlen(row->given), false),
                            row->expected);
    assert_string_equal(text_percent_decode(scratch, "a+%2B", 5, true), "a +");
    assert_string_equal(text_percent_decode(scratch, "%41", 2, true), "%4");
    assert_null(text_percent_decode(scratch, "a%00", 4, false));
    assert_null(text_percent_decode(scratch, "%ff", 3, false));
    assert_string_equal(percent_encoded("aZ9-._~ /?&ä"), "aZ9-._~%20%2F%3F%26%C3%A4");
}

TEST(percent_coding_loses_nothing) {
    uint64_t seed = 3;
    for (int i = 0; i < 1000; i++) {
        const char *text = seeded_text(&seed), *encoded = percent_encoded(text);
        assert_string_equal(text_percent_decode(scratch, encoded, strlen(encoded), true), text);
    }
}

TEST(base64_pads) {
    static const struct pair rows[] = {
        {"", ""},        {"f", "Zg=="},          {"fo", "Zm8="},
        {"foo", "Zm9v"}, {"foobar", "Zm9vYmFy"}, {"\xfb\xff\xfe", "+//+"},
    };
    EACH_ROW(rows) {
        struct buffer out = {.arena = scratch};
        text_add_base64(&out, row->given, strlen(row->given));
        assert_string_equal(buffer_text(&out), row->expected);
    }
}

TEST(only_close_names_are_suggested) {
    static const char *const known[] = {"id", "name", "amounts", "amount", NULL, "customer_number"};
    static const struct pair rows[] = {
        {"nmae", "name"},
        {"NMAE", "name"},
        {"ID", "id"},
        {"amont", "amount"},
        {"custmr_numbr", "customer_number"},
        {"ix", NULL},
        {"nose", NULL},
        {"", NULL},
    };
    EACH_ROW(rows) {
        struct suggestion near = {.typed = row->given};
        for (size_t i = 0; i < COUNT_OF(known); i++)
            suggest_consider(&near, known[i]);
        assert_string_equal(suggest_phrase(scratch, &near),
                            row->expected ? arena_format(scratch, "; did you mean \"%s\"?", row->expected)
                                          : "");
    }
    struct suggestion near = {.typed = repeated("x", 65)};
    suggest_consider(&near, repeated("x", 64));
    assert_null(near.best);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(prefixes_suffixes_and_keywords),
        UNIT(trimming_takes_no_break_spaces),
        UNIT(shortening_keeps_characters_whole),
        UNIT(lists_split_at_commas),
        UNIT(case_changes_beyond_ascii),
        UNIT(malformed_utf8_ends_the_valid_prefix),
        UNIT(every_character_is_written_and_read_back),
        UNIT(percent_coding),
        UNIT(percent_coding_loses_nothing),
        UNIT(base64_pads),
        UNIT(only_close_names_are_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
