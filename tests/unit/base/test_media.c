#include "support/testing.h"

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
    assert_true(media_is_text(scratch, "application/json", BYTES("\xFF\xFE[\0\xE4\0")));
    assert_true(media_is_text(scratch, "a; charset=latin1", BYTES("\xE4")));
    assert_false(media_is_text(scratch, "application/json", BYTES("\xE4")));
    assert_false(media_is_text(scratch, "a; charset=nonsense", BYTES("\xE4")));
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
        UNIT(queries),
        UNIT(multipart_forms_whole_and_cut_anywhere),
        UNIT(headers),
        UNIT(an_origin_has_no_password_path_or_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
