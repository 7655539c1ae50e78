#include "support/testing.h"

#include "base/timestamp.h"
#include "messages/reader.h"

static const char *in_german(const char *english) {
    return reader_text(scratch, reader_of(scratch, "de", "Europe/Berlin"), english);
}

static const char *sample_of(const struct piece *piece) {
    switch (piece->kind) {
    case PLACEHOLDER_NUMBER:
        return "42";
    case PLACEHOLDER_TIME:
        return "2030-01-15T08:00:00.000Z";
    case PLACEHOLDER_ADVICE:
        return "; did you mean \"x\"?";
    case PLACEHOLDER_MESSAGE:
    case PLACEHOLDER_REASON:
        return "division by zero";
    case PLACEHOLDER_TEXT:
    case PLACEHOLDER_NAME:
    case PLACEHOLDER_WORD:
        break;
    }
    return "Ä_1";
}

static const char *filled(const struct message_row *row, uint64_t *seed) {
    struct buffer text = {.arena = scratch};
    for (const struct piece *piece = row->english;; piece++) {
        buffer_add(&text, piece->text, piece->length);
        if (!piece->name)
            return buffer_text(&text);
        buffer_add_text(&text,
                        seed && piece->kind == PLACEHOLDER_TEXT ? seeded_text(seed) : sample_of(piece));
    }
}

TEST(no_row_is_hidden_by_another) {
    const struct message_rows *rows = message_rows();
    for (const struct message_row *row = rows->messages; row < rows->messages + rows->message_count; row++) {
        const struct match *match = match_message(scratch, filled(row, NULL), AUTHOR_ENGINE);
        assert_string_equal(match ? match->row->code : "", row->code);
    }
}

static void add_english(struct buffer *out, const struct match *match) {
    for (size_t i = 0;; i++) {
        buffer_add(out, match->row->english[i].text, match->row->english[i].length);
        if (i == match->row->placeholder_count)
            return;
        if (match->arguments[i].match)
            add_english(out, match->arguments[i].match);
        else
            buffer_add(out, match->arguments[i].text, match->arguments[i].length);
    }
}

TEST(a_match_loses_nothing_of_any_text) {
    const struct message_rows *rows = message_rows();
    uint64_t seed = 1;
    for (const struct message_row *row = rows->messages; row < rows->messages + rows->message_count; row++) {
        const char *english = filled(row, &seed);
        const struct match *match = match_message(scratch, english, AUTHOR_ENGINE);
        struct buffer again = {.arena = scratch};
        assert_non_null(match);
        add_english(&again, match);
        assert_string_equal(buffer_text(&again), english);
        const char *german = in_german(english);
        assert_int_equal(utf8_valid_prefix(german, strlen(german)), strlen(german));
    }
}

TEST(messages_within_messages) {
    static const char *const cases[][2] = {
        {"total: item 2 of lines: a.b is missing: a has no field \"b\"; did you mean \"c\"?",
         "total: Element 2 von lines: a.b fehlt: a hat kein Feld „b“; meinten Sie „c“?"},
        {"mode must be inline, child or detached, not the text \"x\"",
         "mode: Erwartet wird inline, child oder detached, angegeben ist der Text „x“"},
        {"run r1 is completed; only a failed run can be retried",
         "Der Lauf r1 ist abgeschlossen; nur ein fehlgeschlagener Lauf lässt sich wiederholen"},
        {"no run was started for 2030-07-15T08:00:00.000Z: run r1 is paused",
         "Für den 15.07.2030, 10:00 MESZ wurde kein Lauf gestartet: Der Lauf r1 ist pausiert"},
        {"the mail was not sent: something new", "Die E-Mail wurde nicht gesendet: something new"},
        {"something new", "something new"},
        {"", ""},
    };
    EACH_ROW(cases) {
        assert_string_equal(in_german((*row)[0]), (*row)[1]);
    }
}

TEST(a_users_text_within_a_message_stays_as_it_is) {
    static const char *const cases[][2] = {
        {"there is no run \"x: out of memory\"", "Es gibt keinen Lauf „x: out of memory“"},
        {"there is no run \"{run} %s %n \" „\n\"", "Es gibt keinen Lauf „{run} %s %n \" „\n“"},
        {"ann has approved: the engine is stopping", "ann hat freigegeben: the engine is stopping"},
        {"bob has rejected: ann has approved: yes", "bob hat abgelehnt: ann has approved: yes"},
        {"bob has rejected: ann has approved", "bob hat abgelehnt: ann has approved"},
        {"bob has rejected via link: ops approved for ann via api",
         "bob hat per Link abgelehnt: ops approved for ann via api"},
        {"bob has rejected: it is over the limit of 32 MiB",
         "bob hat abgelehnt: it is over the limit of 32 MiB"},
        {"GET http://a/ (task t) answered 500: x (task u): division by zero",
         "GET http://a/ (Schritt t) hat mit 500 geantwortet: x (task u): division by zero"},
    };
    EACH_ROW(cases) {
        assert_string_equal(in_german((*row)[0]), (*row)[1]);
    }
}

TEST(a_users_own_failure_is_not_translated) {
    struct reader german = {.is_german = true};
    assert_string_equal(reader_failure(scratch, german, "amount is missing", "fail_failed"),
                        "amount is missing");
    assert_string_equal(reader_failure(scratch, german, "amount is missing", "bad_value"), "amount fehlt");
    assert_string_equal(reader_failure(scratch, german, "amount is missing (line 2 of the script)", "mine"),
                        "amount is missing (Zeile 2 des Skripts)");
}

TEST(long_messages) {
    const char *comment = repeated("ä: ", MATCHED_MAX_BYTES / 4 - 10);
    assert_string_equal(in_german(arena_format(scratch, "ann has approved: %s", comment)),
                        arena_format(scratch, "ann hat freigegeben: %s", comment));
    assert_null(match_message(scratch, arena_format(scratch, "ann has approved: %s%s", comment, comment),
                              AUTHOR_ENGINE));
}

/* Each of these can be divided in a number of ways that grows faster than its length. */
TEST(work_is_linear_in_the_length) {
    static const char *const pieces[] = {"a: ", "a, ", "a or ",           "a is missing: ", "item 1 of a: ",
                                         "x",   "\"",  "a \"b\" c; the ", " (line 1 of a)"};
    EACH_ROW(pieces) {
        for (size_t count = 40; count <= 4000; count *= 10) {
            const char *text = repeated(*row, count);
            size_t work;
            match_counting(scratch, text, AUTHOR_ENGINE, &work);
            assert_in_range(work, 1, 200 * strlen(text) + 100 * message_rows()->message_count);
        }
    }
}

TEST(languages_and_zones) {
    static const struct {
        const char *header;
        bool is_german;
    } cases[] = {{"de", true},
                 {"DE-at", true},
                 {"fr, de;q=0.8, en;q=0.7", true},
                 {"en-GB, de", false},
                 {"de;q=0.1, en", false},
                 {"de;q=0", false},
                 {"del, ;;q=,", false},
                 {"", false}};
    EACH_ROW(cases) {
        assert_int_equal(reader_of(scratch, row->header, NULL).is_german, row->is_german);
    }
    assert_string_equal(reader_time(scratch, reader_of(scratch, "en", "Asia/Tokyo"), 5000),
                        "1970-01-01 09:00:05 JST");
    assert_string_equal(reader_time(scratch, reader_of(scratch, "de", "No/Where"), 0),
                        "01.01.1970, 00:00 UTC");
}

int main(void) {
    const struct CMUnitTest tests[] = {UNIT(no_row_is_hidden_by_another),
                                       UNIT(a_match_loses_nothing_of_any_text),
                                       UNIT(messages_within_messages),
                                       UNIT(a_users_text_within_a_message_stays_as_it_is),
                                       UNIT(a_users_own_failure_is_not_translated),
                                       UNIT(long_messages),
                                       UNIT(work_is_linear_in_the_length),
                                       UNIT(languages_and_zones)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
