#include "model/credential.h"

#include "base/media.h"
#include "base/text.h"
#include "model/reading.h"

enum { NAME, TYPE, SECRET, HEADER, DESCRIPTION, URL, USER, TOKEN_URL, CLIENT_ID, SCOPE, ATTRIBUTE_COUNT };

static const struct choice types[] = {{"bearer"}, {"basic"}, {"header"}, {"oauth2"}, {0}};

/* Those from URL on may hold placeholders. */
static const struct param_spec specs[] = {
    [NAME] = {"name", PARAM_NAME},
    [TYPE] = {"type", PARAM_CHOICE, .choices = types, .is_required = true},
    [SECRET] = {"secret", PARAM_SOURCE, .is_required = true},
    [HEADER] = {"header", PARAM_NAME},
    [DESCRIPTION] = {"description", PARAM_SOURCE},
    [URL] = {"url", PARAM_URL, .is_required = true},
    [USER] = {"user", PARAM_TEXT},
    [TOKEN_URL] = {"token_url", PARAM_URL},
    [CLIENT_ID] = {"client_id", PARAM_TEXT},
    [SCOPE] = {"scope", PARAM_TEXT},
};

static const char *const needed_by[ATTRIBUTE_COUNT] = {[HEADER] = "header",
                                                       [USER] = "basic",
                                                       [TOKEN_URL] = "oauth2",
                                                       [CLIENT_ID] = "oauth2",
                                                       [SCOPE] = "oauth2"};

bool is_secret_name(const char *text) {
    while (is_ascii_letter(*text) || is_digit(*text) || *text == '_')
        text++;
    return *text == '\0';
}

static void check_attribute(struct reading *r, const struct xml_element *element, size_t i, const char *type,
                            const char *text) {
    bool is_for_type = needed_by[i] && type && text_equal(needed_by[i], type);
    if (!text && is_for_type && i != SCOPE)
        report_error(r->found, element->position, "missing-param", "a credential of type %s needs %s=\"...\"",
                     type, specs[i].name);
    else if (text && type && needed_by[i] && !is_for_type)
        report_error(r->found, element->position, "unknown-param", "%s is for credentials of type %s",
                     specs[i].name, needed_by[i]);
    else if (text && i == SECRET && !is_secret_name(text))
        report_error(r->found, element->position, "bad-value", SECRET_NAME_RULE);
    else if (text && i == HEADER && !media_is_token(text))
        report_error(r->found, element->position, "bad-value", "\"%s\" cannot be the name of a header", text);
    else if (text && specs[i].type == PARAM_URL && !text_starts_with(text, "{{") &&
             !keyword_starts_with(text, "http://") && !keyword_starts_with(text, "https://"))
        report_error(r->found, element->position, "bad-value", "%s must begin with https:// or http://",
                     specs[i].name);
}

void *credential_read(struct reading *r, const struct xml_element *element,
                      const struct definition *definition) {
    (void)definition;
    struct config *config = ARENA_NEW(r->arena, struct config);
    config->arguments = ARENA_ARRAY(r->arena, struct argument *, ATTRIBUTE_COUNT);
    json_t **values = config->fallbacks = ARENA_ARRAY(r->arena, json_t *, ATTRIBUTE_COUNT);
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    expect_empty(r, element);
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++) {
        check_attribute(r, element, i, json_string_value(values[TYPE]), json_string_value(values[i]));
        if (i >= URL) {
            config->arguments[i] = read_attribute_argument(r, element, specs[i].name, &specs[i]);
            values[i] = NULL;
        }
    }
    return config;
}

json_t *credential_evaluate(const struct config *credential, struct evaluation *evaluation) {
    json_t **values = config_evaluate(credential, (struct param_list)PARAM_LIST_OF(specs), evaluation);
    json_t *all = values ? value_new_object(evaluation->arena) : NULL;
    for (size_t i = 0; all && i < ATTRIBUTE_COUNT; i++)
        if (values[i] && i != DESCRIPTION)
            value_put(all, specs[i].name, values[i]);
    return all;
}
