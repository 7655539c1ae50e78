#include "model/param.h"

#include "base/duration.h"
#include "base/emit.h"
#include "base/limits.h"
#include "base/suggest.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

struct conversion {
    struct arena *arena;
    const struct param_spec *spec;
    json_t *value;
    struct error *error;
};

static json_t *expected(const struct conversion *c, const char *what) {
    return error_null(c->error, ERROR_INVALID, "%s must be %s, not %s", c->spec->name, what,
                      value_describe(c->arena, c->value));
}

static json_t *with_name(const struct conversion *c) {
    return error_null(c->error, c->error->kind, "%s: %s", c->spec->name, c->error->message);
}

static const char *trimmed(const struct conversion *c) {
    return text_trim(c->arena, value_as_text(c->arena, c->value));
}

static json_t *to_text(const struct conversion *c, size_t max_bytes) {
    json_t *text =
        json_is_string(c->value) ? c->value : value_from_text(c->arena, value_as_text(c->arena, c->value));
    if (json_string_length(text) <= max_bytes)
        return text;
    return error_null(c->error, ERROR_LIMIT, "%s has %zu bytes, which is over the limit of %zu %s",
                      c->spec->name, json_string_length(text), max_bytes < MIB ? max_bytes : max_bytes / MIB,
                      max_bytes < MIB ? "bytes" : "MiB");
}

static json_t *to_name(const struct conversion *c, size_t max_bytes) {
    if (json_is_object(c->value) || json_is_array(c->value))
        return expected(c, "text or a number");
    json_t *text = to_text(c, max_bytes);
    if (text && c->spec->type == PARAM_NAME)
        for (const char *at = json_string_value(text); *at; at++)
            if ((unsigned char)*at < 0x20 || *at == 0x7F)
                return expected(c, "one line without control characters");
    return text;
}

static bool is_among(const char *word, const char *spellings) {
    size_t length = strlen(word);
    for (const char *at = spellings; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        if (keyword_starts_with(at, word) && (at[length] == ',' || at[length] == '\0') && !strchr(word, ','))
            return true;
    return false;
}

static json_t *to_choice(const struct conversion *c) {
    const char *word = trimmed(c);
    for (const struct choice *choice = c->spec->choices; choice->name; choice++)
        if (keyword_equal(word, choice->name) || is_among(word, choice->other_spellings))
            return json_is_string(c->value) && text_equal(json_string_value(c->value), choice->name)
                       ? c->value
                       : value_from_text(c->arena, choice->name);
    struct buffer names = {.arena = c->arena};
    struct suggestion near = {.typed = word};
    for (const struct choice *choice = c->spec->choices; choice->name; choice++) {
        suggest_consider(&near, choice->name);
        buffer_format(&names, "%s%s", !names.length ? "" : choice[1].name ? ", " : " or ", choice->name);
    }
    expected(c, buffer_text(&names));
    return error_null(c->error, ERROR_INVALID, "%s%s", c->error->message, suggest_phrase(c->arena, &near));
}

static json_t *to_boolean(const struct conversion *c) {
    if (json_is_boolean(c->value))
        return c->value;
    if (is_among(trimmed(c), "true,1,yes,ja"))
        return json_true();
    return is_among(trimmed(c), "false,0,no,nein") ? json_false() : expected(c, "true or false");
}

/* People also write 0,5 and 007. */
static bool as_number(const struct conversion *c, struct number *number) {
    if (!json_is_string(c->value))
        return value_as_number(c->value, number);
    char *text = text_trim(c->arena, json_string_value(c->value)), *comma = strchr(text, ',');
    if (comma && c->spec->type != PARAM_COUNT)
        *comma = '.';
    while (text[0] == '0' && is_digit(text[1]))
        text++;
    return number_parse(text, strlen(text), number);
}

static json_t *to_count(const struct conversion *c) {
    struct number number;
    if (!as_number(c, &number) || !number.is_integer || number.integer < 1)
        return expected(c, "a positive whole number");
    if (c->spec->maximum && number.integer > c->spec->maximum)
        return expected(c, arena_format(c->arena, "at most %" PRId64, c->spec->maximum));
    return json_is_integer(c->value) ? c->value : value_from_integer(c->arena, number.integer);
}

static json_t *to_number(const struct conversion *c) {
    struct number number;
    return as_number(c, &number) ? value_from_number(c->arena, number) : expected(c, "a number");
}

static json_t *to_days(const struct conversion *c) {
    struct number days;
    if (!as_number(c, &days) || days.real <= 0)
        return expected(c, "a positive number of days");
    if (days.real * (double)DAY_MS > (double)DURATION_MAX_MS)
        return expected(c, "at most 100 years");
    return value_from_integer(c->arena, MAX_OF(llround(days.real * (double)DAY_MS), 1));
}

static json_t *to_duration(const struct conversion *c) {
    int64_t duration_ms;
    if (!duration_parse(trimmed(c), &duration_ms, c->error))
        return with_name(c);
    if (duration_ms == 0 && c->spec->is_positive)
        return expected(c, "longer than zero");
    if (c->spec->maximum && duration_ms > c->spec->maximum)
        return expected(c, arena_format(c->arena, "at most %s", duration_format(c->spec->maximum).text));
    return c->spec->keeps_text ? c->value : value_from_integer(c->arena, duration_ms);
}

static json_t *to_time(const struct conversion *c) {
    int64_t time_ms;
    return timestamp_parse(trimmed(c), &time_ms, c->error) ? value_from_integer(c->arena, time_ms)
                                                           : with_name(c);
}

/* A point is a decimal point wherever a fraction can be meant. */
static bool may_be_grouped(const struct conversion *c) {
    enum param_type type = c->spec->type;
    const char *text = json_string_value(c->value);
    if (!text || (type != PARAM_COUNT && type != PARAM_NUMBER && type != PARAM_DAYS))
        return false;
    return number_may_be_grouped(text + text_leading_space(text), type == PARAM_COUNT ? '.' : ',');
}

static json_t *convert(const struct conversion *c) {
    if (may_be_grouped(c))
        return error_null(c->error, ERROR_INVALID, "%s: \"%.60s\" " GROUPED_ADVICE, c->spec->name,
                          trimmed(c));
    switch (c->spec->type) {
    case PARAM_TEXT:
    case PARAM_URL:
    case PARAM_XML:
    case PARAM_HTML:
    case PARAM_SOURCE:
        return to_text(c, DOCUMENT_MAX_BYTES);
    case PARAM_NAME:
        return to_name(c, NAME_MAX_BYTES);
    case PARAM_KEY:
        return to_name(c, KEY_MAX_BYTES);
    case PARAM_CHOICE:
        return to_choice(c);
    case PARAM_COUNT:
        return to_count(c);
    case PARAM_DURATION:
        return to_duration(c);
    case PARAM_DAYS:
        return to_days(c);
    case PARAM_TIME:
        return to_time(c);
    case PARAM_NUMBER:
        return to_number(c);
    case PARAM_BOOLEAN:
    case PARAM_CONDITION:
        return to_boolean(c);
    case PARAM_OBJECT:
        return json_is_object(c->value) ? c->value : expected(c, "a JSON object");
    case PARAM_LIST:
        return json_is_array(c->value) ? c->value : expected(c, "a list");
    case PARAM_VALUE:
    case PARAM_EXPRESSION:
        break;
    }
    return c->value;
}

bool param_convert(struct arena *arena, const struct param_spec *spec, json_t *value, json_t **converted,
                   struct error *error) {
    bool is_empty = json_is_null(value) || (json_is_string(value) && json_string_length(value) == 0);
    *converted = NULL;
    if (!value || (is_empty && !spec->keeps_empty))
        return !spec->is_required ||
               error_set(error, ERROR_MISSING, "%s is %s", spec->name, value ? "empty" : "missing");
    *converted = convert(&(struct conversion){arena, spec, value, error});
    return *converted != NULL;
}

json_t *param_fallback(struct arena *arena, const struct param_spec *spec, const char *id) {
    if (!spec->fallback)
        return NULL;
    const char *mark = id ? strstr(spec->fallback, "{id}") : NULL;
    if (mark)
        return value_from_text(arena, arena_format(arena, "%.*s%s%s", (int)(mark - spec->fallback),
                                                   spec->fallback, id, mark + strlen("{id}")));
    struct error error;
    json_t *value =
        convert(&(struct conversion){arena, spec, value_from_text(arena, spec->fallback), &error});
    if (!value)
        escape_with(&error);
    return value;
}

const struct param_spec *param_find(struct param_list list, const char *name) {
    for (size_t i = 0; i < list.count; i++)
        if (keyword_equal(name, list.specs[i].name) ||
            (list.specs[i].alias && keyword_equal(name, list.specs[i].alias)))
            return &list.specs[i];
    return NULL;
}

const char *param_advice(struct arena *arena, struct param_list list, const char *name) {
    struct suggestion near = {.typed = name};
    struct buffer known = {.arena = arena};
    for (size_t i = 0; i < list.count; i++) {
        suggest_consider(&near, list.specs[i].name);
        if (list.specs[i].alias)
            suggest_consider(&near, list.specs[i].alias);
        buffer_format(&known, "%s%s", i ? ", " : "; known are ", list.specs[i].name);
    }
    return near.best ? suggest_phrase(arena, &near) : list.count ? buffer_text(&known) : "; it takes none";
}

const char *param_type_name(enum param_type type) {
    static const char *const names[] = {[PARAM_TEXT] = "text",
                                        [PARAM_NAME] = "name",
                                        [PARAM_KEY] = "key",
                                        [PARAM_URL] = "url",
                                        [PARAM_XML] = "xml",
                                        [PARAM_HTML] = "html",
                                        [PARAM_SOURCE] = "source",
                                        [PARAM_CHOICE] = "choice",
                                        [PARAM_COUNT] = "count",
                                        [PARAM_DURATION] = "duration",
                                        [PARAM_DAYS] = "days",
                                        [PARAM_TIME] = "time",
                                        [PARAM_NUMBER] = "number",
                                        [PARAM_BOOLEAN] = "boolean",
                                        [PARAM_VALUE] = "value",
                                        [PARAM_OBJECT] = "object",
                                        [PARAM_LIST] = "list",
                                        [PARAM_CONDITION] = "condition",
                                        [PARAM_EXPRESSION] = "expression"};
    return names[type];
}

void param_list_emit(struct param_list list, struct buffer *out, const char *key) {
    emit_list(out, key);
    for (const struct param_spec *spec = list.specs; spec && spec < list.specs + list.count; spec++) {
        emit_object(out, NULL);
        emit_text(out, "name", spec->name);
        emit_text_if_set(out, "alias", spec->alias);
        emit_text(out, "type", param_type_name(spec->type));
        emit_flag(out, "required", spec->is_required);
        emit_flag_if_set(out, "named", spec->is_named);
        emit_text_if_set(out, "default", spec->fallback);
        emit_text(out, "description", spec->description ? spec->description : "");
        if (spec->attributes)
            param_list_emit(*spec->attributes, out, "attributes");
        if (spec->choices) {
            emit_list(out, "choices");
            for (const struct choice *choice = spec->choices; choice->name; choice++)
                emit_text(out, NULL, choice->name);
            emit_list_end(out);
        }
        emit_object_end(out);
    }
    emit_list_end(out);
}
