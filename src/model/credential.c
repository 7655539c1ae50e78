#include "model/credential.h"

#include "base/media.h"
#include "base/text.h"
#include "model/reading.h"

enum {
    NAME,
    TYPE,
    HEADER,
    DESCRIPTION,
    SECRET,
    REFRESH_TOKEN,
    CERTIFICATE,
    KEY,
    PASSPHRASE,
    URL,
    USER,
    TOKEN_URL,
    CLIENT_ID,
    SCOPE,
    AUDIENCE,
    RESOURCE,
    ATTRIBUTE_COUNT
};

static const struct choice types[] = {{"bearer"},      {"basic"}, {"header"}, {"oauth2"},
                                      {"certificate"}, {"body"},  {0}};

/* Those from URL on may hold placeholders. */
static const struct param_spec specs[] = {
    [NAME] = {"name", PARAM_NAME},
    [TYPE] = {"type", PARAM_CHOICE, .choices = types, .is_required = true},
    [HEADER] = {"header", PARAM_NAME},
    [DESCRIPTION] = {"description", PARAM_SOURCE},
    [SECRET] = {"secret", PARAM_SOURCE, .names_secret = true},
    [REFRESH_TOKEN] = {"refresh_token", PARAM_SOURCE, .names_secret = true},
    [CERTIFICATE] = {"certificate", PARAM_SOURCE, .names_secret = true},
    [KEY] = {"key", PARAM_SOURCE, .names_secret = true},
    [PASSPHRASE] = {"passphrase", PARAM_SOURCE, .names_secret = true},
    [URL] = {"url", PARAM_URL, .is_required = true},
    [USER] = {"user", PARAM_TEXT},
    [TOKEN_URL] = {"token_url", PARAM_URL},
    [CLIENT_ID] = {"client_id", PARAM_TEXT},
    [SCOPE] = {"scope", PARAM_TEXT},
    [AUDIENCE] = {"audience", PARAM_TEXT},
    [RESOURCE] = {"resource", PARAM_TEXT},
};

static const char *const only_for[ATTRIBUTE_COUNT] = {
    [HEADER] = "header",    [REFRESH_TOKEN] = "oauth2", [USER] = "basic",      [TOKEN_URL] = "oauth2",
    [CLIENT_ID] = "oauth2", [SCOPE] = "oauth2",         [AUDIENCE] = "oauth2", [RESOURCE] = "oauth2"};

bool is_secret_name(const char *text) {
    while (is_ascii_letter(*text) || is_digit(*text) || *text == '_')
        text++;
    return *text == '\0';
}

static bool is_needed(size_t i, const char *type, json_t *const *values) {
    bool is_certificate = text_equal(type, "certificate");
    if (i == SECRET)
        return !is_certificate && !(text_equal(type, "oauth2") && values[CERTIFICATE]);
    if (i == CERTIFICATE)
        return is_certificate;
    return (i == HEADER || i == USER || i == TOKEN_URL || i == CLIENT_ID) && text_equal(type, only_for[i]);
}

static const char *address_problem(size_t i, const char *type, const char *text) {
    bool is_mail_server = keyword_starts_with(text, "smtp://") || keyword_starts_with(text, "smtps://");
    if (text_starts_with(text, "{{") || keyword_starts_with(text, "https://") ||
        (i == URL && is_mail_server && text_equal(type, "oauth2")))
        return NULL;
    if (text_equal(type, "certificate"))
        return "must begin with https://, since a certificate is shown only there";
    return keyword_starts_with(text, "http://") ? NULL : "must begin with https:// or http://";
}

static void check_attribute(struct reading *r, struct position at, size_t i, json_t *const *values) {
    const char *type = json_string_value(values[TYPE]), *text = json_string_value(values[i]),
               *name = specs[i].name;
    if (!text) {
        if (is_needed(i, type, values))
            report_error(r->found, at, "missing-param", "a credential of type %s needs %s=\"...\"", type,
                         name);
    } else if (only_for[i] && !text_equal(only_for[i], type)) {
        report_error(r->found, at, "unknown-param", "%s is for credentials of type %s", name, only_for[i]);
    } else if (i == SECRET && text_equal(type, "certificate")) {
        report_error(
            r->found, at, "unknown-param",
            "a credential of type certificate has no secret; that of its key is named by passphrase");
    } else if ((i == KEY || i == PASSPHRASE) && !values[CERTIFICATE]) {
        report_error(r->found, at, "missing-param", "%s belongs to a certificate=\"...\"", name);
    } else if ((i == CERTIFICATE || i == KEY) && !is_secret_name(text)) {
        report_error(r->found, at, "bad-value",
                     "%s is the NAME of a variable TARRY_SECRET_NAME, which holds the file's path", name);
    } else if (specs[i].names_secret && !is_secret_name(text)) {
        report_error(r->found, at, "bad-value", "%s " SECRET_NAME_RULE, name);
    } else if (i == HEADER && !media_is_token(text)) {
        report_error(r->found, at, "bad-value", "\"%s\" cannot be the name of a header", text);
    } else if (specs[i].type == PARAM_URL && address_problem(i, type, text)) {
        report_error(r->found, at, "bad-value", "%s %s", name, address_problem(i, type, text));
    }
}

void *credential_read(struct reading *r, const struct xml_element *element,
                      const struct definition *definition) {
    (void)definition;
    struct config *config = ARENA_NEW(r->arena, struct config);
    config->arguments = ARENA_ARRAY(r->arena, struct argument *, ATTRIBUTE_COUNT);
    json_t **values = config->fallbacks = ARENA_ARRAY(r->arena, json_t *, ATTRIBUTE_COUNT);
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    expect_empty(r, element);
    for (size_t i = 0; values[TYPE] && i < ATTRIBUTE_COUNT; i++)
        check_attribute(r, element->position, i, values);
    for (size_t i = URL; i < ATTRIBUTE_COUNT; i++) {
        config->arguments[i] = read_attribute_argument(r, element, specs[i].name, &specs[i]);
        values[i] = NULL;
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
