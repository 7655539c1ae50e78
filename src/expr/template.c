#include "expr/template.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/markup.h"
#include "base/media.h"
#include "base/memory_limit.h"
#include "base/text.h"
#include "expr/tree.h"

/* Literal text, and the placeholder after it. The last piece has none. */
struct piece {
    const char *text;
    size_t length;
    const struct expression *placeholder;
    bool is_quoted; /* in a JSON template, the placeholder stands inside a string */
    bool is_secret;
    enum markup_place place; /* in markup, where it stands */
};

struct template {
    enum template_style style;
    struct piece *pieces;
    size_t piece_count;
    json_t *constant;
    const char *json_problem;
    bool has_secret;
};

static bool is_lone_placeholder(const struct template *template) {
    return template->piece_count == 2 && template->pieces[0].length == 0 && template->pieces[1].length == 0;
}

/* The text with a stand-in for each placeholder. The stand-in is invalid after a backslash and inside a
 * \u escape, where a value could otherwise change the meaning of what is written around it. */
static const char *json_outline(struct arena *arena, struct template *template) {
    struct buffer outline = {.arena = arena};
    bool is_quoted = false;
    for (size_t i = 0; i < template->piece_count; i++) {
        struct piece *piece = &template->pieces[i];
        for (size_t j = 0; j < piece->length; j++) {
            if (piece->text[j] == '"')
                is_quoted = !is_quoted;
            else if (is_quoted && piece->text[j] == '\\')
                j++;
        }
        piece->is_quoted = is_quoted;
        buffer_add(&outline, piece->text, piece->length);
        if (piece->placeholder)
            buffer_add_text(&outline, is_quoted ? "?" : "null");
    }
    return buffer_text(&outline);
}

/* Not every text in brackets does, such as "[urgent] Call back". */
static bool resembles_json(const char *text) {
    const char *first = text + 1 + text_leading_space(text + 1);
    if (text[0] == '{')
        return strchr(text, ':');
    bool has_item =
        (*first && strchr("\"'{", *first)) || text_starts_with(first, "“") || text_starts_with(first, "„");
    return has_item && text_ends_with(text, "]");
}

static bool recognise_json(struct parsing *parsing, struct template *template) {
    const struct piece *first = &template->pieces[0];
    template->style = TEMPLATE_TEXT;
    if (first->length == 0 || !strchr("{[", first->text[0]))
        return true;
    const char *outline = json_outline(parsing->arena, template);
    /* Rendering refuses it. A release that holds it may be stored already, and must load. */
    if (is_over_memory_limit(value_memory_of_json(outline, strlen(outline)), VALUE_MEMORY_MAX_BYTES)) {
        template->style = TEMPLATE_JSON;
        return true;
    }
    json_t *value = value_parse_exact(parsing->arena, outline, strlen(outline), &parsing->error);
    if (value) {
        template->style = TEMPLATE_JSON;
        template->constant = template->piece_count == 1 ? value : NULL;
    } else if (parsing->error.kind == ERROR_LIMIT) {
        parsing->error_offset = 0;
        return false;
    } else if (resembles_json(outline)) {
        template->json_problem = arena_text(parsing->arena, parsing->error.message);
    }
    return true;
}

static bool is_markup(const struct template *template) {
    return template->style == TEMPLATE_XML || template->style == TEMPLATE_HTML;
}

static bool place_in_markup(struct parsing *parsing, struct template *template, const char *text) {
    enum markup_place place = MARKUP_CONTENT;
    for (struct piece *piece = template->pieces; piece->placeholder; piece++) {
        piece->place = place = markup_place_after(place, piece->text, piece->length);
        if (place == MARKUP_TAG) {
            parsing->error_offset = (size_t)(piece->text - text) + piece->length;
            return error_set(&parsing->error, ERROR_INVALID,
                             "in a tag, a placeholder must stand between the quotes of an attribute; "
                             "to_xml makes elements with computed names");
        }
    }
    return true;
}

/* 0 unless the text begins with {{secret()}}. It is no function, since no expression must compute with it. */
static size_t secret_place_length(const char *text) {
    static const char *const words[] = {"{{", "secret", "(", ")", "}}"};
    const char *at = text;
    for (size_t i = 0; i < COUNT_OF(words); at += strlen(words[i++]))
        if (!text_starts_with(at += text_leading_space(at), words[i]))
            return 0;
    return (size_t)(at - text);
}

static const struct expression *parse_placeholder(struct parsing *parsing, const char *text, size_t *offset,
                                                  bool *is_secret) {
    size_t length = secret_place_length(text + *offset);
    *is_secret = length > 0;
    if (!*is_secret)
        return expression_parse_placeholder(parsing, text, offset);
    parsing->error_offset = *offset;
    *offset += length;
    return parsing->takes_secret
               ? expression_parse(parsing, "\"" SECRET_MARK "\"")
               : error_null(&parsing->error, ERROR_INVALID,
                            "{{secret()}} can stand only in the body or xml of an http task");
}

const struct template *template_parse(struct parsing *parsing, const char *text, enum template_style style) {
    struct template *template = ARENA_NEW(parsing->arena, struct template);
    template->style = style;
    for (size_t offset = 0;;) {
        struct piece *piece = ARENA_PUSH(parsing->arena, template->pieces, template->piece_count);
        piece->text = text + offset;
        const char *opening = strstr(piece->text, "{{");
        piece->length = opening ? (size_t)(opening - piece->text) : strlen(piece->text);
        if (!opening)
            break;
        offset += piece->length;
        if (!(piece->placeholder = parse_placeholder(parsing, text, &offset, &piece->is_secret)))
            return NULL;
        template->has_secret |= piece->is_secret;
    }
    if (style == TEMPLATE_JSON && !recognise_json(parsing, template))
        return NULL;
    if (is_markup(template) && !place_in_markup(parsing, template, text))
        return NULL;
    if (template->piece_count == 1 && template->style != TEMPLATE_JSON)
        template->constant = value_from_text(parsing->arena, text);
    return template;
}

json_t *template_constant(const struct template *template) {
    return template->constant;
}

const char *template_json_problem(const struct template *template) {
    return template->json_problem;
}

bool template_has_secret(const struct template *template) {
    return template && template->has_secret;
}

const struct expression *template_lone_placeholder(const struct template *template) {
    return template && is_lone_placeholder(template) ? template->pieces[0].placeholder : NULL;
}

bool template_resembles_xml(const struct template *template) {
    const char *text = template ? template->pieces[0].text : "";
    return text[0] == '<' && (is_ascii_letter(text[1]) || text[1] == '?' || text[1] == '!') &&
           strchr(text, '>');
}

static json_t *placeholder_value(const struct template *template, const struct piece *piece,
                                 struct evaluation *e) {
    const struct expression *placeholder = piece->placeholder;
    e->markup = NULL;
    json_t *value = expression_evaluate(placeholder, e);
    if (value && template->has_secret && !piece->is_secret &&
        strstr(value_as_text(e->arena, value), SECRET_MARK))
        return evaluation_fail(
            e, "{{%.*s}} holds U+FDD0, which is no character, and cannot be sent beside a secret",
            (int)MIN_OF(placeholder->source_length, 120), placeholder->source);
    bool is_empty = json_is_null(value) || (json_is_string(value) && json_string_length(value) == 0);
    if (template->style == TEMPLATE_KEY && is_empty)
        return evaluation_fail(e, "{{%.*s}} is %s, so the key would match the signals of other cases",
                               (int)MIN_OF(placeholder->source_length, 120), placeholder->source,
                               json_is_null(value) ? "null" : "empty");
    return value;
}

static void insert(struct buffer *out, const struct template *template, const struct piece *piece,
                   json_t *value) {
    bool is_base_address = piece == template->pieces && piece->length == 0;
    if (template->style == TEMPLATE_JSON && piece->is_quoted)
        emit_escaped(out, value_as_text(out->arena, value));
    else if (template->style == TEMPLATE_JSON)
        emit_bare_value(out, value);
    else if (template->style == TEMPLATE_URL && !is_base_address)
        text_add_percent_encoded(out, value_as_text(out->arena, value));
    else
        value_add_text(out, value);
}

static bool insert_in_markup(struct buffer *out, const struct template *template, const struct piece *piece,
                             json_t *value, struct evaluation *e) {
    const char *text = value_as_text(e->arena, value), *source = piece->placeholder->source;
    int shown = (int)MIN_OF(piece->placeholder->source_length, 120);
    if (value == e->markup && piece->place == MARKUP_CONTENT) {
        buffer_add_text(out, text);
        return true;
    }
    if (template->style == TEMPLATE_XML && is_lone_placeholder(template))
        return error_set(&e->error, ERROR_INVALID,
                         "{{%.*s}} alone would be escaped text and no XML; use to_xml, or send a finished "
                         "document as the body",
                         shown, source);
    if (template->style == TEMPLATE_XML && !markup_check_text(text, &e->error))
        return error_set(&e->error, ERROR_INVALID, "{{%.*s}} %s", shown, source, e->error.message);
    markup_add_text(out, text, piece->place, VARIABLES_MAX_BYTES);
    return true;
}

/* No encoding keeps a server from reading these as "here" and "one up". */
static bool is_dot_segment(const struct template *template, const struct piece *piece, struct buffer *before,
                           const json_t *value) {
    const char *text = json_string_value(value);
    return template->style == TEMPLATE_URL && text && (text_equal(text, ".") || text_equal(text, "..")) &&
           text_ends_with(buffer_text(before), "/") && !strpbrk(buffer_text(before), "?#") &&
           (piece[1].length == 0 || strchr("/?#", piece[1].text[0]));
}

json_t *template_render(const struct template *template, struct evaluation *evaluation) {
    if (template->constant)
        return template->constant;
    if (is_lone_placeholder(template) && !is_markup(template))
        return placeholder_value(template, template->pieces, evaluation);
    struct buffer out = {.arena = evaluation->arena};
    for (const struct piece *piece = template->pieces;; piece++) {
        buffer_add(&out, piece->text, piece->length);
        if (out.length > VARIABLES_MAX_BYTES)
            return error_null(&evaluation->error, ERROR_LIMIT, "the text is over the limit of 32 MiB");
        if (!piece->placeholder)
            break;
        json_t *value = placeholder_value(template, piece, evaluation);
        if (!value)
            return NULL;
        if (is_dot_segment(template, piece, &out, value))
            return evaluation_fail(evaluation, "the value \"%s\" would lead to another path",
                                   json_string_value(value));
        if (!is_markup(template))
            insert(&out, template, piece, value);
        else if (!insert_in_markup(&out, template, piece, value, evaluation))
            return NULL;
    }
    evaluation->work_bytes += out.length;
    if (template->style == TEMPLATE_JSON)
        return value_parse(evaluation->arena, out.data, out.length, VALUE_NESTING_MAX, &evaluation->error);
    return value_from_buffer(evaluation->arena, &out);
}
