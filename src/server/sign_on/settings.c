#include "server/sign_on/settings.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/tokens.h"

#include <arpa/inet.h>

#define SESSION_MAX_MS (30 * DAY_MS)

enum { ISSUER, CLIENT_ID, GROUPS, LABEL, SESSION, SCOPES, NAME_CLAIM, GROUPS_CLAIM, TRUST_UNVERIFIED_EMAIL };

static const struct param_spec file_params[] = {
    [ISSUER] = {"issuer", PARAM_NAME, .is_required = true},
    [CLIENT_ID] = {"client_id", PARAM_NAME, .is_required = true},
    [GROUPS] = {"groups", PARAM_LIST, .is_required = true},
    [LABEL] = {"label", PARAM_NAME},
    [SESSION] = {"session", PARAM_DURATION, .fallback = "10h", .is_positive = true},
    [SCOPES] = {"scopes", PARAM_NAME, .fallback = "email profile"},
    [NAME_CLAIM] = {"name_claim", PARAM_NAME, .fallback = "email"},
    [GROUPS_CLAIM] = {"groups_claim", PARAM_NAME, .fallback = "groups"},
    [TRUST_UNVERIFIED_EMAIL] = {"trust_unverified_email", PARAM_BOOLEAN},
};

enum { GROUP, NAME, ROLE, FLOWS };

static const struct param_spec rule_params[] = {
    [GROUP] = {"group", PARAM_NAME, .is_required = true},
    [NAME] = {"name", PARAM_NAME},
    [ROLE] = {"role", PARAM_CHOICE, .choices = role_choices},
    [FLOWS] = {"flows", PARAM_VALUE, .keeps_empty = true},
};

/* Fills `values` in the order of `params`. */
static bool read_members(struct arena *arena, json_t *object, struct param_list params, json_t **values,
                         struct error *error) {
    const char *name;
    json_t *value;
    if (!json_is_object(object))
        return error_set(error, ERROR_INVALID, "expected a JSON object, not %s",
                         value_describe(arena, object));
    json_object_foreach(object, name, value) {
        const struct param_spec *spec = param_find(params, name);
        if (keyword_equal(name, "client_secret"))
            return error_set(
                error, ERROR_INVALID,
                "the client's secret belongs in the variable TARRY_SIGN_ON_SECRET, not in the file");
        if (!spec)
            return error_set(error, ERROR_INVALID, "there is no setting \"%s\"%s",
                             text_shorten(arena, name, 80), param_advice(arena, params, name));
        if (values[spec - params.specs])
            return error_set(error, ERROR_INVALID, "%s is given twice", spec->name);
        values[spec - params.specs] = value;
    }
    for (size_t i = 0; i < params.count; i++) {
        if (!param_convert(arena, &params.specs[i], values[i], &values[i], error))
            return false;
        if (!values[i])
            values[i] = param_fallback(arena, &params.specs[i], NULL);
    }
    return true;
}

static bool read_rule(struct arena *arena, json_t *object, struct group_rule *rule, struct error *error) {
    json_t *values[COUNT_OF(rule_params)] = {0};
    if (!read_members(arena, object, (struct param_list)PARAM_LIST_OF(rule_params), values, error))
        return false;
    *rule =
        (struct group_rule){json_string_value(values[GROUP]), json_string_value(values[NAME]), {ROLE_NONE}};
    for (enum role role = 0; values[ROLE] && role < ROLE_NONE; role++)
        if (text_equal(role_choices[role].name, json_string_value(values[ROLE])))
            rule->grant.role = role;
    if (rule->grant.role == ROLE_WORKER)
        return error_set(error, ERROR_INVALID, "the role worker is for programs, which use tokens");
    if (!values[ROLE] && (values[FLOWS] || !rule->name))
        return error_set(error, ERROR_INVALID, "role is missing");
    return limit_parse(arena, "flows", values[FLOWS], &rule->grant.flows, error);
}

static bool read_rules(struct arena *arena, json_t *list, struct sign_on_settings *settings,
                       struct error *error) {
    bool gives_role = false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct group_rule *rule = ARENA_PUSH(arena, settings->rules, settings->rule_count);
        if (!read_rule(arena, json_array_get(list, i), rule, error))
            return error_set(error, ERROR_INVALID, "entry %zu of groups: %s", i + 1, error->message);
        gives_role |= rule->grant.role != ROLE_NONE;
    }
    return gives_role ||
           error_set(error, ERROR_INVALID, "no entry of groups has a role, so nobody could sign in");
}

static bool is_loopback(const char *host) {
    struct in_addr address;
    return text_equal(host, "localhost") || text_equal(host, "[::1]") ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

bool sign_on_check_url(struct arena *arena, const char *what, const char *text, struct error *error) {
    struct url url;
    if (!keyword_starts_with(text, "https://") && !keyword_starts_with(text, "http://"))
        return error_set(error, ERROR_INVALID, "%s must begin with https://", what);
    if (!url_parse(arena, text, NULL, &url, error))
        return error_set(error, ERROR_INVALID, "%s: %s", what, error->message);
    return text_equal(url.scheme, "https") || is_loopback(url.host) ||
           error_set(error, ERROR_INVALID, "%s must begin with https://, unless it is on this machine", what);
}

/* Scopes may be separated by commas too, and the one that OpenID Connect needs is understood. */
static const char *read_scopes(struct arena *arena, const char *text) {
    struct buffer scopes = {.arena = arena};
    buffer_add_text(&scopes, "openid");
    for (char *rest = arena_text(arena, text), *scope; (scope = strsep(&rest, " ,"));)
        if (*scope && !text_equal(scope, "openid"))
            buffer_format(&scopes, " %s", scope);
    return buffer_text(&scopes);
}

/* Providers' own pages often show the address of the discovery document, rather than the issuer. */
static const char *read_issuer(struct arena *arena, const char *text) {
    size_t length = strlen(text) - (text_ends_with(text, DISCOVERY_PATH) ? strlen(DISCOVERY_PATH) : 0);
    return arena_copy(arena, text, length - (length > 0 && text[length - 1] == '/'));
}

static bool read_settings(struct arena *arena, json_t *file, struct sign_on_settings *settings,
                          struct error *error) {
    json_t *values[COUNT_OF(file_params)] = {0};
    if (!read_members(arena, file, (struct param_list)PARAM_LIST_OF(file_params), values, error))
        return false;
    *settings = (struct sign_on_settings){
        .issuer = read_issuer(arena, json_string_value(values[ISSUER])),
        .client_id = json_string_value(values[CLIENT_ID]),
        .label = json_string_value(values[LABEL]),
        .scopes = read_scopes(arena, json_string_value(values[SCOPES])),
        .name_claim = json_string_value(values[NAME_CLAIM]),
        .group_claims = text_split_list(arena, json_string_value(values[GROUPS_CLAIM])),
        .trusts_unverified_email = json_is_true(values[TRUST_UNVERIFIED_EMAIL]),
        .session_ms = json_integer_value(values[SESSION])};
    if (settings->session_ms < MINUTE_MS || settings->session_ms > SESSION_MAX_MS)
        return error_set(error, ERROR_INVALID, "session must be between 1m and 30d");
    return sign_on_check_url(arena, "issuer", settings->issuer, error) &&
           read_rules(arena, values[GROUPS], settings, error);
}

struct sign_on_settings *sign_on_read_settings(struct arena *arena, const char *path, struct error *error) {
    struct sign_on_settings *settings = ARENA_NEW(arena, struct sign_on_settings);
    struct buffer text = {.arena = arena};
    if (!file_read(path, MIB, &text, error))
        return NULL;
    json_t *file = value_parse_exact(arena, buffer_text(&text), text.length, error);
    return file && read_settings(arena, file, settings, error)
               ? settings
               : error_null(error, ERROR_INVALID, "%s: %s", path, error->message);
}
