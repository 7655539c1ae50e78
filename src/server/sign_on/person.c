/* From the provider's claims to a name, groups and roles. */
#include "server/sign_on/visit.h"

#include "base/text.h"

enum { GROUPS_MAX = 1000 };

/* A name such as realm_access.roles leads into objects, unless a claim has that very name. */
static json_t *claim_at(struct arena *arena, json_t *claims, const char *name) {
    json_t *value = json_object_get(claims, name);
    if (!value) {
        value = claims;
        for (char *rest = arena_text(arena, name); value && rest;)
            value = json_object_get(value, strsep(&rest, "."));
    }
    return json_is_null(value) ? NULL : value;
}

/* Some providers tell more at their userinfo endpoint than in the token. */
struct sources {
    json_t *token, *userinfo;
    const char *access_token;
};

/* Sets `*source` to the claims that have this one, if any do. */
static bool find_source(struct visit *visit, struct sources *sources, const char *name, json_t **source) {
    *source = sources->token;
    if (claim_at(visit->arena, sources->token, name) || !sources->access_token ||
        !value_text_at(visit->provider, "userinfo_endpoint"))
        return true;
    if (!sources->userinfo)
        sources->userinfo = provider_fetch(visit, "userinfo_endpoint", sources->access_token);
    *source = sources->userinfo;
    return *source &&
           (text_equal(value_text_or_empty(*source, "sub"), value_text_at(sources->token, "sub")) ||
            visit_refuse(visit, CAUSE_ID_TOKEN, "the provider's userinfo is about somebody else"));
}

static bool is_affirmed(const json_t *claims, const char *name) {
    return value_flag_at(claims, name) || text_equal(value_text_or_empty(claims, name), "true");
}

/* Entra ID sends xms_edov in place of email_verified. */
static bool is_email_verified(const json_t *claims) {
    return is_affirmed(claims, json_object_get(claims, "email_verified") ? "email_verified" : "xms_edov");
}

static bool read_name(struct visit *visit, struct sources *sources) {
    const char *claim = visit->settings->name_claim;
    json_t *source, *converted;
    struct error error;
    if (!find_source(visit, sources, claim, &source))
        return false;
    json_t *value = claim_at(visit->arena, source, claim);
    if (!value)
        return visit_refuse(visit, CAUSE_NO_NAME,
                            "the provider sent no claim \"%s\"; check name_claim and scopes", claim);
    if (!param_convert(visit->arena, &(struct param_spec){claim, PARAM_NAME, .is_required = true}, value,
                       &converted, &error))
        return visit_refuse(visit, CAUSE_NO_NAME, "the provider sent a name that cannot be used: %s",
                            error.message);
    const char *name = json_string_value(converted);
    if (strpbrk(name, "<>")) /* "x <ann@example.org>" would pass for the approver Ann */
        return visit_refuse(visit, CAUSE_NO_NAME, "\"%s\" cannot be a person's name", name);
    if (text_equal(claim, "email") && !visit->settings->trusts_unverified_email && !is_email_verified(source))
        return visit_refuse(visit, CAUSE_UNVERIFIED_EMAIL, "the provider has not verified the address %s",
                            name);
    visit->name = name;
    return true;
}

/* Entra ID leaves the claim out above 200 groups, and points to another service. */
static bool has_overflowed(const json_t *claims, const char *name) {
    return !json_object_get(claims, name) &&
           (json_object_get(json_object_get(claims, "_claim_names"), name) ||
            (text_equal(name, "groups") && is_affirmed(claims, "hasgroups")));
}

/* As the keys of `groups`. A claim is a list or, for one group, may be a text. */
static bool read_groups(struct visit *visit, struct sources *sources, json_t *groups) {
    for (const char **claim = visit->settings->group_claims; *claim; claim++) {
        json_t *source;
        if (has_overflowed(sources->token, *claim))
            return visit_refuse(
                visit, CAUSE_TOO_MANY_GROUPS,
                "the provider left out the groups of %s, as they are too many; have it send only "
                "those assigned to the application, or app roles",
                visit->name);
        if (!find_source(visit, sources, *claim, &source))
            return false;
        const json_t *value = claim_at(visit->arena, source, *claim);
        for (size_t i = 0; i < MAX_OF(json_array_size(value), 1); i++) {
            const json_t *group = json_is_array(value) ? json_array_get(value, i) : value;
            if (json_string_length(group) > 0)
                value_put(groups, json_string_value(group), json_true());
        }
    }
    return json_object_size(groups) <= GROUPS_MAX ||
           visit_refuse(visit, CAUSE_TOO_MANY_GROUPS, "%s has more than 1,000 groups", visit->name);
}

static bool applies(const struct group_rule *rule, const json_t *groups) {
    return text_equal(rule->group, EVERYBODY) || json_object_get(groups, rule->group);
}

/* A name from the settings stands for its groups alone, not for one that somebody makes under that name. */
static bool is_renamed_or_taken(const struct sign_on_settings *settings, const char *group) {
    for (const struct group_rule *rule = settings->rules; rule < settings->rules + settings->rule_count;
         rule++)
        if (rule->name && (text_equal(rule->group, group) || keyword_equal(rule->name, group)))
            return true;
    return false;
}

/* As flows call them. */
static const char **name_groups(struct visit *visit, json_t *groups) {
    const struct sign_on_settings *settings = visit->settings;
    json_t *names = value_new_object(visit->arena), *unused;
    const char *group;
    for (size_t i = 0; i < settings->rule_count; i++)
        if (settings->rules[i].name && applies(&settings->rules[i], groups))
            value_put(names, settings->rules[i].name, json_true());
    json_object_foreach(groups, group, unused)
        if (!is_renamed_or_taken(settings, group))
            value_put(names, group, json_true());
    const char **list = ARENA_ARRAY(visit->arena, const char *, json_object_size(names) + 1), **next = list;
    json_object_foreach(names, group, unused)
        *next++ = group;
    return list;
}

static bool refuse_groups(struct visit *visit, json_t *groups) {
    struct buffer names = {.arena = visit->arena};
    const char *group;
    json_t *unused;
    json_object_foreach(groups, group, unused)
        buffer_format(&names, "%s%s", names.length ? ", " : "", group);
    if (names.length == 0)
        return visit_refuse(visit, CAUSE_NO_ROLE,
                            "the provider sent no groups for %s; check groups_claim and scopes", visit->name);
    return visit_refuse(visit, CAUSE_NO_ROLE, "none of the groups of %s has a role: %s", visit->name,
                        provider_quote(visit, buffer_text(&names)));
}

bool person_read(struct visit *visit, json_t *claims, const char *access_token, struct sign_in *person) {
    struct sources sources = {claims, .access_token = access_token};
    json_t *groups = value_new_object(visit->arena);
    visit->subject = provider_quote(visit, value_text_at(claims, "sub"));
    if (!read_name(visit, &sources) || !read_groups(visit, &sources, groups))
        return false;
    *person = (struct sign_in){visit->name, visit->subject, .groups = name_groups(visit, groups)};
    for (size_t i = 0; i < visit->settings->rule_count; i++) {
        const struct group_rule *rule = &visit->settings->rules[i];
        if (rule->grant.role != ROLE_NONE && applies(rule, groups))
            *ARENA_PUSH(visit->arena, person->grants, person->grant_count) = rule->grant;
    }
    return person->grant_count > 0 || refuse_groups(visit, groups);
}
