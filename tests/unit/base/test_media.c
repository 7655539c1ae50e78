#include "support/testing.h"

#include "base/charset.h"
#include "base/limits.h"
#include "base/media.h"

#define BYTES(literal) literal, sizeof(literal) - 1

TEST(types_and_parameters) {
    assert_true(media_is(" Application/JSON;charset=x", "application/json"));
    assert_true(media_is("application/problem+json", "application/json"));
    assert_false(media_is("application/jsonl", "application/json"));
    assert_false(media_is(NULL, "application/json"));
    assert_string_equal(media_parameter(scratch, "a/b; Charset=x ; c=d", "charset"), "x");
    assert_string_equal(media_parameter(scratch, "a; filename=\"b; name=c\"; name=\"d; e\"", "name"), "d; e");
    assert_null(media_parameter(scratch, "a; names=b; c=\"; name=d", "name"));
    assert_null(media_parameter(scratch, NULL, "name"));
}

TEST(character_sets) {
    static const struct {
        const char *charset, *bytes;
        size_t length;
        const char *text;
    } rows[] = {
        {"utf-8", BYTES("ä\xFF\0"), "ä��"},
        {"latin1", BYTES("\xE4\x80"), "ä€"},
        {"latin1", BYTES("\xEF\xBB\xBFä"), "ä"},
        {"latin1", BYTES(""), ""},
        {"\"ISO-8859-15\"", BYTES("\xA4"), "€"},
        {"shift_jis", BYTES("\x93\xFA\x93"), "日�"},
        {"Shift_JIS", BYTES("\\~\x87\x40\x95\x5C"), "\\~①表"},
        {"x-sjis", BYTES("\x85\x93\\\x93\""), "�\\�\""},
        {"euc-jp", BYTES("\\\xAD\xA1\xA1\xC1"), "\\①～"},
        {"iso-2022-jp", BYTES("\x1B$BF|\x1B(I1\x1B(B\\"), "日ｱ\\"},
        {"gb2312", BYTES("\xD6\xEC\xE9\x46\x80\x94\x39\xFC\x36"), "朱镕€😀"},
        {"ks_c_5601-1987", BYTES("\x8C\x63\\"), "똠\\"},
        {"big5", BYTES("\xA3\xE1\x87\x40\xA1\x45\x88\x66"), "€䏰‧Ê"},
        {"iso-8859-9", BYTES("\x80\xF0"), "€ğ"},
        {"tis-620", BYTES("\x85\xA1"), "…ก"},
        {"\" L1 \"", BYTES("\x93\x81"), "“\xC2\x81"},
        {"us-ascii", BYTES("\xE4"), "ä"},
        {"us-ascii", BYTES("ä"), "ä"},
        {"iso-8859-8-i", BYTES("\xF9"), "ש"},
        {"unicode", BYTES("\x3D\xD8\0\xDE"), "😀"},
        {"cp850", BYTES("\x84"), "ä"},
        {"windows-1258", BYTES("a\x81"), "a\xC2\x81"},
        {NULL, BYTES("<?xml encoding='utf-16'?>ä"), "<?xml encoding='utf-16'?>ä"},
        {"windows-1255", BYTES("\xF9\xEC"), "של"},
        {"windows-1258", BYTES("xin"), "xin"},
        {"utf-8", BYTES("\xFE\xFF\0\xE4"), "ä"},
        {"utf-16le", BYTES("\0\xDCx\0y"), "�x�"},
        {"nonsense", BYTES("ä"), "ä"},
        {"latin1//IGNORE", BYTES("ä"), "ä"},
        {NULL, BYTES("<?xml encoding='latin1'?>\xE4"), "<?xml encoding='latin1'?>ä"},
        {NULL, BYTES("<?xml encoding="), "<?xml encoding="},
    };
    EACH_ROW(rows) {
        const char *type =
            row->charset ? arena_format(scratch, "text/plain; charset=%s", row->charset) : NULL;
        assert_string_equal(media_decode(scratch, type, row->bytes, row->length), row->text);
    }
    assert_string_equal(media_decode(scratch, "a; charset=cp1252", repeated("\x80", 9999), 9999),
                        repeated("€", 9999));
}

TEST(bytes_that_would_be_replaced_are_noticed) {
    assert_int_equal(
        media_read_text(scratch, "application/json", NULL, BYTES("\xFF\xFE[\0\xE4\0")).replaced_bytes, 0);
    assert_int_equal(media_read_text(scratch, "a; charset=latin1", NULL, BYTES("\xE4")).replaced_bytes, 0);
    assert_int_equal(media_read_text(scratch, "application/json", NULL, BYTES("\xE4")).replaced_bytes, 1);
    assert_int_equal(media_read_text(scratch, "a; charset=nonsense", NULL, BYTES("\xE4")).replaced_bytes, 1);
}

TEST(the_usual_character_set_is_for_bodies_that_name_none) {
    assert_string_equal(media_read_text(scratch, "text/csv", "latin1", BYTES("\xE4")).text, "ä");
    assert_string_equal(media_read_text(scratch, "a; charset=none", "latin1", BYTES("\xE4")).text, "ä");
    assert_string_equal(media_read_text(scratch, "a; charset=utf-8", "latin1", BYTES("ä")).text, "ä");
    assert_string_equal(media_read_text(scratch, NULL, "latin1", BYTES("\xEF\xBB\xBFä")).text, "ä");
    assert_true(charset_is_known(scratch, " X-SJIS") && charset_is_known(scratch, "cp850"));
    assert_false(charset_is_known(scratch, "") || charset_is_known(scratch, "latin") ||
                 charset_is_known(scratch, "utf-8 utf8"));
}

TEST(a_remark_tells_what_was_replaced) {
    assert_null(media_read_text(scratch, NULL, NULL, BYTES("�")).remark);
    assert_string_equal(media_read_text(scratch, NULL, NULL, BYTES("\xE4 \0")).remark,
                        "2 bytes of the body could not be read as UTF-8 text, and became U+FFFD");
    assert_contains(media_read_text(scratch, "a; charset=sjis", NULL, BYTES("\x93")).remark,
                    "1 byte of the body could not be read as sjis");
    assert_contains(media_read_text(scratch, "a; charset=none", NULL, BYTES("\x93")).remark,
                    "\"none\" is unknown");
}

TEST(a_form_has_only_so_many_fields) {
    static const char type[] = "application/x-www-form-urlencoded";
    be_a_small_machine();
    const char *form = repeated("a&", FORM_FIELDS_MAX);
    struct error error;
    assert_int_equal(
        json_array_size(json_object_get(media_read_form(scratch, type, form, strlen(form) - 1), "a")),
        FORM_FIELDS_MAX);
    assert_null(media_read_form(scratch, type, form, strlen(form)));
    assert_false(media_form_fits(type, form, strlen(form), &error));
    assert_contains(error.message, "100000 fields");
}

TEST(queries) {
    assert_string_equal(written_json(media_read_query(scratch, "&a=1&&b&a=x+y%21&c=d=e&a=&f=%E4&g=%00")),
                        "{\"a\":[\"1\",\"x y!\",\"\"],\"b\":\"\",\"c\":\"d=e\",\"f\":\"%E4\",\"g\":\"%00\"}");
}

TEST(multipart_forms_whole_and_cut_anywhere) {
    static const char type[] = "multipart/form-data; boundary=\"b\"",
                      form[] = "preamble\r\n--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1--b"
                               "\r\n--b\r\ncontent-disposition: form-data; filename=\"f\"; name=c\r\n"
                               "Content-Type: text/plain; charset=latin1\r\n\r\n\xE4"
                               "\r\n--b\r\n\r\nnameless\r\n--b--\r\n";
    assert_string_equal(written_json(media_read_form(scratch, type, BYTES(form))),
                        "{\"a\":\"1--b\",\"c\":\"ä\"}");
    for (size_t length = 0; length < sizeof form; length++)
        assert_true(
            json_is_object(media_read_form(scratch, type, arena_copy(scratch, form, length), length)));
    assert_null(media_read_form(scratch, "multipart/form-data", BYTES(form)));
    assert_null(media_read_form(scratch, NULL, BYTES("a=1")));
}

TEST(headers) {
    json_t *all = value_new_object(scratch);
    media_add_header(scratch, all, "X-A", "1");
    media_add_header(scratch, all, "x-a", "\xFF");
    assert_string_equal(written_json(all), "{\"x-a\":\"1, �\"}");
    assert_string_equal(media_header(all, "X-a"), "1, �");
    assert_null(media_header(all, "X"));
    assert_true(media_is_token("X-B3_id"));
    assert_false(media_is_token("") || media_is_token("a b") || media_is_token("a:") || media_is_token("ä"));
}

TEST(an_origin_has_no_password_path_or_query) {
    assert_string_equal(media_origin(scratch, "HTTPS://u:p@ss@Erp.test:8443/a@b"), "https://erp.test:8443");
    assert_string_equal(media_origin(scratch, "http://erp.test?key=a@b"), "http://erp.test");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(types_and_parameters),
        UNIT(character_sets),
        UNIT(bytes_that_would_be_replaced_are_noticed),
        UNIT(the_usual_character_set_is_for_bodies_that_name_none),
        UNIT(a_remark_tells_what_was_replaced),
        UNIT(a_form_has_only_so_many_fields),
        UNIT(queries),
        UNIT(multipart_forms_whole_and_cut_anywhere),
        UNIT(headers),
        UNIT(an_origin_has_no_password_path_or_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
