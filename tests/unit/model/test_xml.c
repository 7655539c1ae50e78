#include "fixture.h"

#include "model/encoding.h"
#include "model/xml.h"

#define BYTES(literal) literal, sizeof(literal) - 1
#define DECLARED(encoding) "<?xml version='1.0' encoding='" encoding "'?>"

struct file {
    const char *bytes;
    size_t length;
    const char *expected;
};

static const struct xml_element *parsed(const char *text) {
    struct diagnostics found = {.arena = scratch};
    const struct xml_element *root = xml_parse(scratch, text, &found);
    assert_string_equal(listed(&found), "");
    assert_non_null(root);
    return root;
}

static const char *place(struct position at) {
    return arena_format(scratch, "%d:%d", at.line, at.column);
}

TEST(encodings_are_read) {
    static const struct file rows[] = {
        {BYTES("<a>ä€</a>"), "ä€"},
        {BYTES("\xEF\xBB\xBF<a>ä</a>"), "ä"},
        {BYTES("<a>1\r\n2\r3\n4</a>"), "1\n2\n3\n4"},
        {BYTES(DECLARED("ISO-8859-1") "<a>\xE4</a>"), "ä"},
        {BYTES("\r\n" DECLARED("Windows-1252") "<a>\x80\x84\x9F</a>"), "€„Ÿ"},
        {BYTES(DECLARED("windows-1251") "<a>\xE4</a>"), "д"},
        {BYTES(DECLARED("latin1") "<a>ä</a>"), "ä"},
        {BYTES(DECLARED("UTF-16") "<a>ä</a>"), "ä"},
        {BYTES("\xFF\xFE<\0a\0>\0\xAC\x20\x3D\xD8\x00\xDE<\0/\0a\0>\0"), "€😀"},
        {BYTES("\xFE\xFF\0<\0a\0>\xD8\x3D\xDE\x00\0<\0/\0a\0>"), "😀"},
        {BYTES("<\0a\0>\0\xE4\0<\0/\0a\0>\0"), "ä"},
        {BYTES("\0<\0a\0>\0\xE4\0<\0/\0a\0>"), "ä"},
    };
    EACH_ROW(rows) {
        struct diagnostics found = {.arena = scratch};
        const char *text = encoding_decode(scratch, row->bytes, row->length, &found);
        assert_string_equal(listed(&found), "");
        assert_string_equal(parsed(text)->text, row->expected);
    }
}

TEST(unreadable_bytes_are_located) {
    static const struct file rows[] = {
        {BYTES("<a>\nä\xE4</a>"), "2:2 error xml: the byte 0xE4 is not UTF-8"},
        {BYTES("<a>\r\n\r\xE4</a>"), "3:1 error xml: the byte 0xE4 is not UTF-8"},
        {BYTES(DECLARED("UTF-8") "\n<a>\xFC</a>"), "2:4 error xml: the byte 0xFC is not UTF-8"},
        {BYTES(DECLARED("ANSI") "<a>\xE4</a>"), "1:1 error xml: the encoding \"ANSI\" cannot be read"},
        {BYTES(DECLARED("cp1252") "\n<a>\x81</a>"), "2:4 error xml: the file is not valid cp1252 here"},
        {BYTES("PK\0\0"), "1:3 error xml: this is not a text file"},
        {BYTES("\xFF\xFE<\0a"), "1:2 error xml: the file is not valid UTF-16"},
        {BYTES("\xFF\xFE<\0\x3D\xD8"), "1:2 error xml: the file is not valid UTF-16"},
        {BYTES("\xFF\xFE<\0\x00\xDE"), "1:2 error xml: the file is not valid UTF-16"},
    };
    EACH_ROW(rows) {
        struct diagnostics found = {.arena = scratch};
        assert_null(encoding_decode(scratch, row->bytes, row->length, &found));
        assert_contains(listed(&found), row->expected);
    }
}

TEST(the_tree_knows_where_everything_stood) {
    const struct xml_element *root = parsed("\n<?xml version='1.0'?>\n"
                                            "<Root ä = 'say \"x\"' B=\"&lt;'\"\n"
                                            "      c=''>\n"
                                            "  <one>\n"
                                            "    a &amp; <!-- no --><![CDATA[<b>]]> </one><two/>\n"
                                            "</Root>");
    assert_true(xml_is(root, "root"));
    assert_string_equal(place(root->position), "3:1");
    assert_string_equal(root->text, "");
    static const struct {
        const char *name, *value, *place;
    } rows[] = {{"ä", "say \"x\"", "3:7"}, {"b", "<'", "3:21"}, {"c", "", "4:7"}};
    EACH_ROW(rows) {
        assert_string_equal(xml_attribute(root, row->name)->value, row->value);
        assert_string_equal(place(xml_attribute(root, row->name)->position), row->place);
    }
    assert_null(xml_attribute(root, "d"));
    const struct xml_element *one = root->children, *two = one->next;
    assert_string_equal(one->text, "a & <b> ");
    assert_string_equal(place(one->text_position), "6:5");
    assert_string_equal(place(two->position), "6:46");
    assert_null(two->next);
}

TEST(an_element_spans_the_comments_just_before_it) {
    static const struct {
        const char *before, *span;
    } rows[] = {
        {"", "<b/>"},
        {" ", "<b>x<c/></b >"},
        {"\n", "<!--1-->\n<!--2--> <b/>"},
        {"<!--1-->stray", "<b/>"},
        {"<!--1--><![CDATA[ ]]>", "<!--2--><b/>"},
        {"<!--1--><c><!--2--></c>", "<b/>"},
    };
    EACH_ROW(rows) {
        const char *text = arena_format(scratch, "<a>%s%s </a>", row->before, row->span);
        const struct xml_element *last = parsed(text)->children;
        while (last->next)
            last = last->next;
        assert_string_equal(arena_copy(scratch, text + last->begin, last->end - last->begin), row->span);
    }
}

TEST(bad_xml_is_explained) {
    static const struct mistake rows[] = {
        {"^", "error xml", "the document is empty"},
        {" \n^", "error xml", "the document is empty"},
        {"^{\"flow\": 1}", "error xml", "this is not XML"},
        {"<flow>\n<task>\n</^flow>", "error xml", "<task> of line 2 is still open"},
        {"<flow>\n^", "error xml", "<flow> of line 1 is still open"},
        {"<flow/>\n^<flow/>", "error xml", "inside <definitions>"},
        {"<flow>^&nbsp;</flow>", "error xml", "only the entities"},
        {"<flow>ä <^ 3</flow>", "error xml", "< as &lt;"},
        {"<flow name=^f/>", "error xml", "attribute values in quotes"},
        {"<flow name=^“f”/>", "error xml", "“ is a typographic character"},
        {"<t:flow>\n</^flow>", "error xml", "close it with </t:flow>"},
        {"<flow^\xC2\xA0name='f'/>", "error xml", "no-break space"},
        {"<flow a='1' ^a='2'/>", "error xml", "duplicate attribute"},
        {"<!DOCTYPE flow ^[<!ENTITY a 'b'>]><flow>&a;</flow>", "error xml", "a DOCTYPE is not allowed"},
    };
    EACH_ROW(rows)
        check_mistake(row);
    check_mistake(&(struct mistake){nested("<a>", "^<a/>", "</a>", 144), "error limit", "nest too deep"});
}

TEST(a_bad_expression_is_located_in_the_text_as_written) {
    static const char *const rows[] = {
        "1 &lt; 2 &amp;&amp; ^= 3",
        "'&#xE4;&#128512;' &gt;&#10;^)",
        "&#32;&quot;a&quot; &lt;^",
        "1 <!-- &amp;\n--> + <?p ?>^)",
        "\n <![CDATA[ '&lt;<!--' < ^)]]>",
        "1 <![CDATA[<]]> 2 &amp;&amp; <![CDATA[]]>^)",
        "<![CDATA[1 +^]]>",
        "\xC2\xA0 1 &lt; ^)",
    };
    EACH_ROW(rows)
        check_mistake(&(struct mistake){arena_format(scratch, FLOW(CALL("<when>%s</when>")), *row),
                                        "error bad-expression", "when: "});
    check_mistake(
        &(struct mistake){FLOW(CALL("<body>&lt;a&gt;{{1 ^2}}</body>")), "error bad-expression", "body: "});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNIT(encodings_are_read),
        UNIT(unreadable_bytes_are_located),
        UNIT(the_tree_knows_where_everything_stood),
        UNIT(an_element_spans_the_comments_just_before_it),
        UNIT(bad_xml_is_explained),
        UNIT(a_bad_expression_is_located_in_the_text_as_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
