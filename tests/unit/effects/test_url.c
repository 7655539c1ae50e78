#include "support/testing.h"

#include "effects/url.h"

static const struct url *parsed(const char *text, const struct url *base) {
    struct url *url = ARENA_NEW(scratch, struct url);
    struct error error;
    if (!url_parse(scratch, text, base, url, &error))
        fail_msg("%s: %s", text, error.message);
    return url;
}

TEST(addresses_are_resolved_and_encoded) {
    static const char *const rows[][2] = {
        {"c", "https://a.test/b/c"},
        {"../ä ö?x=ü", "https://a.test/%C3%A4%20%C3%B6?x=%C3%BC"},
        {"?next=//z", "https://a.test/b/x?next=//z"},
        {"//Bücher.test:81/ü", "https://xn--bcher-kva.test:81/%C3%BC"},
        {"//z.test/", "https://z.test/"},
        {"http://z.test:81/a/./b/../c", "http://z.test:81/a/c"},
    };
    EACH_ROW(rows)
        assert_true(keyword_equal(parsed((*row)[0], parsed("https://a.test/b/x?q", NULL))->text, (*row)[1]));
}

TEST(others_are_refused) {
    static const char *const rows[] = {"",
                                       "a.test/b",
                                       "ftp://a.test/",
                                       "http://",
                                       "http://a b/",
                                       "http://a.test／.b.test/",
                                       "http://a.test＠b.test/",
                                       "http://\xff.test/",
                                       "http://a.test:99999/",
                                       "http://a.test/\r\nb"};
    EACH_ROW(rows) {
        struct url url;
        struct error error;
        if (url_parse(scratch, *row, NULL, &url, &error))
            fail_msg("took %s", *row);
        assert_contains(error.message, "the address");
    }
}

TEST(what_lies_under_a_root) {
    static const char *const inside[] = {"https://a.test/v1", "https://A.test:443/v1/",
                                         "https://a.test/v1?x=/../", "https://a.test/v1/a%2Fb/..c/.../d.."};
    static const char *const outside[] = {
        "http://a.test/v1",         "https://a.test:444/v1",      "https://a.test.z.test/v1",
        "https://a.test@z.test/v1", "https://a.test/v10",         "https://a.test/",
        "https://a.test/v1/../x",   "https://a.test/v1/%2e%2E/x", "https://a.test/v1/..%2Fx",
        "https://a.test/v1/..;/x",  "https://a.test/v1/..\\x",    "https://a.test/v1/.%2e"};
    const struct url *root = parsed("https://a.test/v1", NULL), *slashed = parsed("https://a.test/v1/", NULL);
    EACH_ROW(inside)
        if (!url_is_under(parsed(*row, NULL), root) || !url_is_under(parsed(*row, NULL), slashed))
            fail_msg("%s is not under it", *row);
    EACH_ROW(outside)
        if (url_is_under(parsed(*row, NULL), root) || url_is_under(parsed(*row, NULL), slashed))
            fail_msg("%s is under it", *row);
    assert_true(url_is_under(root, parsed("https://a.test", NULL)));
}

TEST(allowed_hosts) {
    static const struct {
        const char *list, *url;
        bool is_allowed;
    } rows[] = {
        {NULL, "http://a.test", true},
        {"*", "http://a.test", true},
        {"b.test, A.test", "http://a.TEST:81", true},
        {"a.test:443", "https://a.test", true},
        {"*.a.test", "http://x.y.a.test", true},
        {"*.a.test:81", "http://x.a.test:81", true},
        {"[::1]:81", "http://[::1]:81", true},
        {",", "http://a.test", false},
        {"a.test:443", "http://a.test", false},
        {"a.test", "http://x.a.test", false},
        {"a.test", "http://a.test@z.test", false},
        {"*.a.test", "http://a.test", false},
        {"*.a.test", "http://xa.test", false},
    };
    EACH_ROW(rows) {
        struct error error;
        if (url_check_host(scratch, parsed(row->url, NULL), row->list, &error) != row->is_allowed)
            fail_msg("%s with %s", row->url, row->list);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {UNIT(addresses_are_resolved_and_encoded), UNIT(others_are_refused),
                                       UNIT(what_lies_under_a_root), UNIT(allowed_hosts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
