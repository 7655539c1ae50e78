#include "messages/reader.h"

#include "base/emit.h"
#include "base/text.h"
#include "base/timestamp.h"

/* In thousandths. */
static int weight_of(const char *range) {
    const char *q = strcasestr(range, "q=");
    if (!q || q[2] != '0')
        return 1000;
    int weight = 0;
    for (int i = 0, unit = 100; q[3] == '.' && unit > 0 && is_digit(q[4 + i]); i++, unit /= 10)
        weight += (q[4 + i] - '0') * unit;
    return weight;
}

static bool prefers_german(struct arena *arena, const char *languages) {
    bool is_german = false;
    int best = 0;
    for (const char **range = text_split_list(arena, languages); *range; range++) {
        bool is_known = (keyword_starts_with(*range, "de") || keyword_starts_with(*range, "en")) &&
                        !is_ascii_letter((*range)[2]);
        if (is_known && weight_of(*range) > best) {
            best = weight_of(*range);
            is_german = keyword_starts_with(*range, "de");
        }
    }
    return is_german;
}

struct reader reader_of(struct arena *arena, const char *languages, const char *zone) {
    return (struct reader){languages && prefers_german(arena, languages),
                           zone ? zone_load(arena, zone, &(struct error){0}) : NULL};
}

/* One of the engine's words, such as not_required. */
static const char *reader_word(struct arena *arena, struct reader reader, const char *word) {
    const struct message_rows *rows = message_rows();
    for (size_t i = 0; i < rows->word_count; i++) {
        if (!text_equal(rows->words[i].english->text, word))
            continue;
        char *text = arena_text(arena, reader.is_german ? rows->words[i].german->text : word);
        for (char *at = text; (at = strchr(at, '_'));)
            *at = ' ';
        return text;
    }
    return word;
}

const char *reader_time(struct arena *arena, struct reader reader, int64_t time_ms) {
    struct zone_offset offset = reader.zone ? zone_at(reader.zone, time_ms) : (struct zone_offset){0, "UTC"};
    struct civil_time t = civil_from_time(time_clamp(time_ms + offset.offset_ms));
    const char *seconds = t.second ? arena_format(arena, ":%02d", t.second) : "";
    const char *zone = reader_word(arena, reader, offset.abbreviation);
    if (reader.is_german)
        return arena_format(arena, "%02d.%02d.%04d, %02d:%02d%s %s", t.day, t.month, t.year, t.hour, t.minute,
                            seconds, zone);
    return arena_format(arena, "%04d-%02d-%02d %02d:%02d%s %s", t.year, t.month, t.day, t.hour, t.minute,
                        seconds, zone);
}

static const char *argument_text(struct arena *arena, struct reader reader, enum placeholder_kind kind,
                                 const struct match_argument *argument) {
    const char *text = arena_copy(arena, argument->text, argument->length);
    int64_t time_ms;
    if (kind == PLACEHOLDER_TIME && timestamp_parse(text, &time_ms, &(struct error){0}))
        return reader_time(arena, reader, time_ms);
    return kind == PLACEHOLDER_WORD ? reader_word(arena, reader, text) : text;
}

static void add_text(struct buffer *out, struct reader reader, const struct match *match) {
    const struct piece *english = match->row->english;
    for (const struct piece *piece = reader.is_german ? match->row->german : english;; piece++) {
        buffer_add(out, piece->text, piece->length);
        if (!piece->name)
            return;
        size_t i = 0;
        while (!text_equal(english[i].name, piece->name))
            i++;
        if (match->arguments[i].match)
            add_text(out, reader, match->arguments[i].match);
        else
            buffer_add_text(out, argument_text(out->arena, reader, english[i].kind, &match->arguments[i]));
    }
}

static const char *text_by(struct arena *arena, struct reader reader, const char *english,
                           enum author author) {
    const struct match *match = match_message(arena, english, author);
    struct buffer text = {.arena = arena};
    if (!match)
        return english;
    add_text(&text, reader, match);
    return buffer_text(&text);
}

const char *reader_text(struct arena *arena, struct reader reader, const char *english) {
    return text_by(arena, reader, english, AUTHOR_ENGINE);
}

enum author author_of_failure(const char *code) {
    static const char *const own[] = {"bad_value", "limit", "lapsed", "cancelled", "no_way_on"};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (text_equal(code, own[i]))
            return AUTHOR_ENGINE;
    static const char *const types[] = {"approval",    "condition_wait", "email",   "event_fire",
                                        "event_wait",  "platform_event", "record",  "record_get",
                                        "respond",     "script",         "set",     "signal_fire",
                                        "signal_wait", "sleep",          "subflow", "throttle"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_starts_with(code, types[i]) && text_equal(code + strlen(types[i]), "_failed"))
            return AUTHOR_ENGINE;
    return text_starts_with(code, "http_") ? AUTHOR_ENGINE : AUTHOR_USER;
}

const char *reader_failure(struct arena *arena, struct reader reader, const char *english, const char *code) {
    return text_by(arena, reader, english, author_of_failure(code));
}

static void emit_members(const struct match *match, struct buffer *out) {
    emit_text(out, "code", match->row->code);
    emit_object(out, "arguments");
    for (size_t i = 0; i < match->row->placeholder_count; i++) {
        const struct match_argument *argument = &match->arguments[i];
        const char *name = match->row->english[i].name;
        if (argument->match)
            match_emit(argument->match, NULL, out, name);
        else
            emit_text(out, name, arena_copy(out->arena, argument->text, argument->length));
    }
    emit_object_end(out);
}

void match_emit(const struct match *match, const struct reader *reader, struct buffer *out, const char *key) {
    emit_object(out, key);
    emit_members(match, out);
    if (reader) {
        struct buffer text = {.arena = out->arena};
        add_text(&text, *reader, match);
        emit_text(out, "text", buffer_text(&text));
    }
    emit_object_end(out);
}
