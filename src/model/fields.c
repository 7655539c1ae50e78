#include "model/fields.h"

#include "base/limits.h"
#include "base/stored_file.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/time_pattern.h"
#include "base/timestamp.h"

enum { TYPE, LABEL, REQUIRED, CHOICES, DEFAULT, DESCRIPTION };

static const struct choice types[] = {{"text", "string,choice"}, {"number"}, {"boolean"}, {"date"}, {0}};

static const struct param_spec attributes[] = {
    [TYPE] = {"type", PARAM_CHOICE, "The kind of value.", .fallback = "text", .choices = types},
    [LABEL] = {"label", PARAM_NAME, "What people see in place of its name."},
    [REQUIRED] = {"required", PARAM_BOOLEAN, "Whether it must be filled in."},
    [CHOICES] =
        {"choices", PARAM_VALUE,
         "The values to choose from: separated by commas, a list, or an object with a label for each."},
    [DEFAULT] = {"default", PARAM_TEXT, "The value that is filled in at first."},
    [DESCRIPTION] = {"description", PARAM_TEXT, "A hint that is shown with it.", .alias = "beschreibung"},
};

const struct param_list field_attributes = PARAM_LIST_OF(attributes);

const struct choice language_choices[] = {{"en", "english"}, {"de", "german,deutsch"}, {0}};

const char *date_read(struct arena *arena, const char *name, const char *written, struct error *error) {
    const char *text = text_trim(arena, written);
    int64_t time_ms;
    if (time_pattern_read(text, strchr(text, '.') ? "%d.%m.%Y" : "%Y-%m-%d", zone_load(arena, "UTC", error),
                          &time_ms, error))
        return arena_format(arena, "%.10s", timestamp_format(time_ms).text);
    return error_null(error, ERROR_INVALID, "%s must be a date like 2027-12-31 or 31.12.2027, not \"%s\"",
                      name, text_shorten(arena, text, 40));
}

/* Browsers send a form's line breaks as CRLF. */
static json_t *to_text(struct arena *arena, const char *name, json_t *value, struct error *error) {
    struct buffer text = {.arena = arena};
    if (json_is_object(value) || json_is_array(value))
        return error_null(error, ERROR_INVALID, "%s must be text, not %s", name,
                          value_describe(arena, value));
    for (const char *at = text_trim(arena, value_as_text(arena, value)); *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            buffer_add_char(&text, *at);
    return text.length <= MESSAGE_MAX_BYTES
               ? value_from_text(arena, buffer_text(&text))
               : error_null(error, ERROR_LIMIT, "%s is over the limit of 8 KiB", name);
}

/* 1,5 is a fraction, but 1,500 may as well be thousands. */
static bool is_ambiguous_number(const char *text) {
    const char *comma = strchr(text, ',');
    return comma && text[0] != '0' && strspn(comma + 1, "0123456789") == 3;
}

/* The command line, a query and an attribute can give an object or a list only as text. */
static json_t *to_structure(struct arena *arena, const struct param_spec *spec, json_t *value,
                            struct error *error) {
    const char *text = json_string_value(value);
    if (text && strchr("[{", text[text_leading_space(text)]) &&
        !(value = value_parse(arena, text, json_string_length(value), VALUE_NESTING_MAX, error)))
        return error_null(error, error->kind, "%s: %s", spec->name, error->message);
    return param_convert(arena, spec, value, &value, error) ? value : NULL;
}

static json_t *to_type(struct arena *arena, const json_t *field, json_t *value, struct error *error) {
    const char *type = value_text_or_empty(field, "type"), *name = value_text_or_empty(field, "name");
    if (text_equal(type, "text"))
        return to_text(arena, name, value, error);
    if (text_equal(type, "date")) {
        const char *date = date_read(arena, name, value_as_text(arena, value), error);
        return date ? value_from_text(arena, date) : NULL;
    }
    if (text_equal(type, "object") || text_equal(type, "list"))
        return to_structure(arena,
                            &(struct param_spec){name, text_equal(type, "list") ? PARAM_LIST : PARAM_OBJECT,
                                                 .is_required = true},
                            value, error);
    if (text_equal(type, "file"))
        return value_is_file(value) ? value
                                    : error_null(error, ERROR_INVALID, "%s must be a file, not %s", name,
                                                 value_describe(arena, value));
    if (text_equal(type, "number") && json_is_string(value) && is_ambiguous_number(json_string_value(value)))
        return error_null(error, ERROR_INVALID,
                          "%s has a comma that could mark thousands; leave it out, or use a point", name);
    struct param_spec spec = {name, text_equal(type, "number") ? PARAM_NUMBER : PARAM_BOOLEAN,
                              .is_required = true};
    return param_convert(arena, &spec, value, &value, error) ? value : NULL;
}

static bool is_chosen(struct arena *arena, const json_t *field, const json_t *value, struct error *error) {
    struct buffer known = {.arena = arena};
    json_t *choices = json_object_get(field, "choices"), *choice;
    size_t i;
    json_array_foreach(choices, i, choice) {
        if (json_equal(json_object_get(choice, "value"), value))
            return true;
        buffer_format(&known, "%s%s", i ? ", " : "", value_as_text(arena, json_object_get(choice, "value")));
    }
    return !choices ||
           error_set(error, ERROR_INVALID, "%s must be one of %s, not %s", value_text_or_empty(field, "name"),
                     text_shorten(arena, buffer_text(&known), 200), value_describe(arena, value));
}

json_t *field_convert(struct arena *arena, const json_t *field, json_t *value, struct error *error) {
    return (value = to_type(arena, field, value, error)) && is_chosen(arena, field, value, error) ? value
                                                                                                  : NULL;
}

static const char *const bounds[] = {"is_whole", "min", "max", "min_length", "max_length"};

static bool is_within_bounds(const json_t *field, const json_t *value, struct error *error) {
    const char *name = value_text_or_empty(field, "name"), *text = json_string_value(value);
    const json_t *least = json_object_get(field, text ? "min_length" : "min"),
                 *most = json_object_get(field, text ? "max_length" : "max");
    double size = text ? (double)utf8_count(text, strlen(text)) : json_number_value(value);
    if (value_flag_at(field, "is_whole") && !json_is_integer(value))
        return error_set(error, ERROR_INVALID, "%s must be a number without a fraction", name);
    if (least && size < json_number_value(least))
        return error_set(error, ERROR_INVALID,
                         text ? "%s must have at least %lld characters" : "%s must be at least %lld", name,
                         (long long)json_integer_value(least));
    if (most && size > json_number_value(most))
        return error_set(error, ERROR_INVALID,
                         text ? "%s may have at most %lld characters" : "%s may be at most %lld", name,
                         (long long)json_integer_value(most));
    return true;
}

static bool add_choice(struct arena *arena, json_t *field, json_t *value, const json_t *label,
                       struct error *error) {
    json_t *choice = value_new_object(arena), *choices = json_object_get(field, "choices");
    if (json_array_size(choices) == FIELD_CHOICES_MAX)
        return error_set(error, ERROR_LIMIT, "%s is over the limit of 1,000 choices",
                         value_text_at(field, "name"));
    if (!(value = to_type(arena, field, value, error)))
        return error_set(error, error->kind, "a choice of %s", arena_text(arena, error->message));
    value_put(choice, "value", value);
    value_put_text(choice, "label", text_shorten(arena, value_as_text(arena, label), NAME_MAX_BYTES));
    value_append(choices, choice);
    return true;
}

static bool add_choices(struct arena *arena, json_t *field, json_t *written, struct error *error) {
    const char *key;
    json_t *each;
    size_t i;
    value_put(field, "choices", value_new_list(arena));
    if (!json_is_object(written) && !json_is_array(written)) {
        const char **pieces = text_split_list(arena, value_as_text(arena, written));
        for (written = value_new_list(arena); *pieces; pieces++)
            value_append(written, value_from_text(arena, *pieces));
    }
    json_object_foreach(written, key, each)
        if (!add_choice(arena, field, value_from_text(arena, key), each, error))
            return false;
    json_array_foreach(written, i, each)
        if (!add_choice(arena, field, each, each, error))
            return false;
    return json_array_size(json_object_get(field, "choices")) > 0 ||
           error_set(error, ERROR_INVALID, "%s has nothing to choose from", value_text_at(field, "name"));
}

json_t *field_declare(struct arena *arena, const char *name, const json_t *written, struct error *error) {
    const char *type = value_text_at(written, "type"), *label = value_text_at(written, "label"),
               *description = value_text_at(written, "description");
    json_t *field = value_new_object(arena), *choices = json_object_get(written, "choices"),
           *fallback = json_object_get(written, "default");
    value_put_text(field, "name", name);
    value_put_text(field, "type", type ? type : "text");
    value_put_text(field, "label", label ? label : name);
    value_put(field, "required", json_boolean(value_flag_at(written, "required")));
    value_put_text(field, "description", description ? text_shorten(arena, description, KIB) : NULL);
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (json_object_get(written, bounds[i]))
            value_put(field, bounds[i], json_object_get(written, bounds[i]));
    if (choices && !add_choices(arena, field, choices, error))
        return NULL;
    if (!fallback)
        return field;
    if (!(fallback = field_convert(arena, field, fallback, error)))
        return error_null(error, error->kind, "the default of %s", arena_text(arena, error->message));
    value_put(field, "default", fallback);
    return field;
}

json_t *fields_form(struct arena *arena, json_t *declared, struct error *error) {
    json_t *form = value_new_list(arena), *written;
    const char *name;
    json_object_foreach(declared, name, written) {
        json_t *field = field_declare(arena, name, written, error);
        if (!field)
            return NULL;
        value_append(form, field);
    }
    if (strlen(value_to_json(arena, form)) > FORM_MAX_BYTES)
        return error_null(error, ERROR_LIMIT, "the fields and their choices are over the limit of 128 KiB");
    return form;
}

void fields_check(const struct argument *first, struct diagnostics *found) {
    struct map seen = {.arena = found->arena};
    for (const struct argument *field = first; field; field = field->next) {
        json_t *written = value_new_object(found->arena);
        struct error error;
        for (size_t i = 0; i < COUNT_OF(attributes); i++)
            if (config_constant(field->attributes, i))
                value_put(written, attributes[i].name, config_constant(field->attributes, i));
        if (map_get(&seen, field->name))
            report_error(found, field->position, "duplicate-id",
                         "the field \"%s\" is declared twice; remove one", field->name);
        else if (seen.count == FIELDS_MAX)
            report_error(found, field->position, "limit", "there can be at most %d fields", FIELDS_MAX);
        else if (value_text_at(written, "type") && !field_declare(found->arena, field->name, written, &error))
            report_error(found, field->position, "bad-value", "%s", error.message);
        map_put(&seen, field->name, written);
    }
}

static bool knows_all(struct arena *arena, const json_t *form, json_t *given, struct field_problem *problem) {
    const char *name;
    json_t *value, *field;
    size_t i;
    json_object_foreach(given, name, value) {
        struct suggestion near = {.typed = name};
        bool is_known = false;
        json_array_foreach(form, i, field)
            is_known |= text_equal(name, value_text_or_empty(field, "name"));
        if (is_known)
            continue;
        json_array_foreach(form, i, field)
            suggest_consider(&near, value_text_or_empty(field, "name"));
        *problem = (struct field_problem){FIELD_IS_UNKNOWN, text_shorten(arena, name, NAME_MAX_BYTES)};
        return error_set(&problem->error, ERROR_INVALID, "there is no field \"%s\"%s", problem->name,
                         suggest_phrase(arena, &near));
    }
    return true;
}

/* `*value` becomes NULL if there is no answer. */
static bool accept(struct arena *arena, const json_t *field, json_t **value, bool is_complete,
                   struct field_problem *problem) {
    struct error *error = &problem->error;
    problem->field = field;
    problem->name = value_text_or_empty(field, "name");
    if (!*value && is_complete)
        *value = json_object_get(field, "default");
    if (!*value || !*text_trim(arena, value_as_text(arena, *value))) {
        *value = NULL;
        problem->fault = FIELD_IS_MISSING;
        return !is_complete || !value_flag_at(field, "required") ||
               error_set(error, ERROR_MISSING, "the field %s must be filled in", problem->name);
    }
    if (!(*value = to_type(arena, field, *value, error))) {
        problem->fault = error->kind == ERROR_LIMIT ? FIELD_IS_TOO_LONG : FIELD_IS_MISTYPED;
        return false;
    }
    problem->fault = FIELD_IS_NO_CHOICE;
    return is_chosen(arena, field, *value, error) && is_within_bounds(field, *value, error);
}

json_t *fields_accept(struct arena *arena, const json_t *form, json_t *given, bool is_complete,
                      struct field_problem *problem) {
    json_t *accepted = value_new_object(arena), *field;
    size_t i;
    if (!knows_all(arena, form, given, problem))
        return NULL;
    json_array_foreach(form, i, field) {
        json_t *value = json_object_get(given, value_text_or_empty(field, "name"));
        if (!accept(arena, field, &value, is_complete, problem))
            return NULL;
        if (value)
            value_put(accepted, problem->name, value);
    }
    return accepted;
}
