#include "model/platform.h"

#include "base/mailbox.h"
#include "base/text.h"
#include "base/zone.h"
#include "model/fields.h"
#include "model/reading.h"

const struct param_spec rule_condition_param = {"condition", PARAM_CONDITION};
const struct param_spec rule_parm_params[2] = {{"parm1", PARAM_TEXT}, {"parm2", PARAM_TEXT}};

static const struct param_spec notification_specs[] = {
    [NOTIFICATION_TO] = {"to", PARAM_VALUE, "Mail addresses: a list, or separated by commas."},
    [NOTIFICATION_SUBJECT] = {"subject", PARAM_TEXT, "The mail's subject; by default the event's name."},
    [NOTIFICATION_BODY] = {"body", PARAM_TEXT, "The mail's text."},
    [NOTIFICATION_LANGUAGE] = {"language", PARAM_CHOICE, "Of the engine's message in parm2.",
                               .choices = language_choices},
    [NOTIFICATION_TIMEZONE] = {"timezone", PARAM_NAME, "Of the times in that message."},
    [NOTIFICATION_EXTRAS] = MAIL_EXTRA_PARAMS,
    [NOTIFICATION_URL] = {"url", PARAM_URL, "Instead of a mail: where to post the event as JSON."},
    [NOTIFICATION_CREDENTIAL] = {"credential", PARAM_NAME, "The credential that signs that call."},
};
const struct param_list notification_params = PARAM_LIST_OF(notification_specs);

bool event_is_registered(const struct catalogue *catalogue, const char *name) {
    return text_equal(name, RUN_FAILED_EVENT) || text_equal(name, RUN_OVERDUE_EVENT) ||
           text_equal(name, APPROVAL_REQUESTED_EVENT) || text_equal(name, SCHEDULE_SKIPPED_EVENT) ||
           catalogue_find(catalogue, DEFINITION_EVENT, name);
}

bool event_tells_a_message(const char *name) {
    return text_equal(name, RUN_FAILED_EVENT) || text_equal(name, RUN_OVERDUE_EVENT) ||
           text_equal(name, SCHEDULE_SKIPPED_EVENT);
}

const char *platform_event_problem(struct arena *arena, const struct catalogue *catalogue, const char *name) {
    if (event_is_registered(catalogue, name))
        return NULL;
    const char *advice = catalogue_suggest(catalogue, DEFINITION_EVENT, name, arena);
    return arena_format(arena, "the platform event \"%s\" is not registered%s", name,
                        *advice ? advice : arena_format(arena, "; deploy <event name=\"%s\"/>", name));
}

static const char *registered(struct reading *r, const struct xml_element *element, const json_t *name) {
    const char *problem = name && r->is_deploying
                              ? platform_event_problem(r->arena, r->catalogue, json_string_value(name))
                              : NULL;
    if (problem)
        report_error(r->found, element->position, "unregistered-event", "%s", problem);
    return json_string_value(name);
}

void *event_read(struct reading *r, const struct xml_element *element, const struct definition *definition) {
    static const struct param_spec specs[] = {{"name", PARAM_NAME}, DESCRIPTION_ATTRIBUTE};
    json_t *values[COUNT_OF(specs)];
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    expect_empty(r, element);
    if (text_equal(definition->name, "update") || text_equal(definition->name, "cancel"))
        report_error(r->found, element->position, "bad-value",
                     "\"%s\" is a workflow event; choose another name", definition->name);
    return (void *)definition->name;
}

static struct rule_firing *read_firing(struct reading *r, const struct xml_element *element) {
    static const struct param_spec specs[] = {
        {"event", PARAM_NAME, .is_required = true}, {"parm1", PARAM_SOURCE}, {"parm2", PARAM_SOURCE}};
    json_t *values[COUNT_OF(specs)];
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    expect_empty(r, element);
    struct rule_firing *firing = ARENA_NEW(r->arena, struct rule_firing);
    firing->event = registered(r, element, values[0]);
    for (size_t i = 0; i < COUNT_OF(firing->parms); i++)
        firing->parms[i] =
            read_attribute_argument(r, element, rule_parm_params[i].name, &rule_parm_params[i]);
    return firing;
}

static unsigned read_changes(struct reading *r, const struct xml_element *element, const char *when) {
    unsigned changes = 0;
    for (const char **word = text_split_list(r->arena, when ? when : ""); *word; word++) {
        unsigned change = keyword_equal(*word, "insert")   ? RECORD_INSERT
                          : keyword_equal(*word, "update") ? RECORD_UPDATE
                          : keyword_equal(*word, "delete") ? RECORD_DELETE
                                                           : 0;
        if (!change)
            report_error(r->found, element->position, "bad-value",
                         "when must list insert, update or delete, not \"%s\"", *word);
        changes |= change;
    }
    return changes;
}

void *rule_read(struct reading *r, const struct xml_element *element, const struct definition *definition) {
    enum { NAME, TABLE, WHEN };
    static const struct param_spec specs[] = {[NAME] = {"name", PARAM_NAME},
                                              [TABLE] = {"table", PARAM_NAME, .is_required = true},
                                              [WHEN] = {"when", PARAM_NAME, .fallback = "insert, update"},
                                              DESCRIPTION_ATTRIBUTE};
    json_t *values[COUNT_OF(specs)];
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    report_stray_text(r, element);
    struct rule *rule = ARENA_NEW(r->arena, struct rule);
    *rule = (struct rule){definition->name, json_string_value(values[TABLE]),
                          read_changes(r, element, json_string_value(values[WHEN]))};
    struct rule_firing **link = &rule->firings;
    for (const struct xml_element *child = element->children; child; child = child->next) {
        if (xml_is(child, "fire"))
            link = &(*link = read_firing(r, child))->next;
        else if (xml_is(child, "condition") && !rule->condition)
            rule->condition = read_element_argument(r, child, &rule_condition_param);
        else if (xml_is(child, "script") && !rule->script)
            rule->script = read_script(r, child, true);
        else if (xml_is(child, "condition") || xml_is(child, "script"))
            report_error(r->found, child->position, "unknown-element", "a rule has one <%s>; merge the two",
                         child->name);
        else
            report_unknown_element(r, child, "a <rule>", "condition, fire, script");
    }
    if (!rule->firings && !rule->script)
        report_error(r->found, element->position, "missing-param", "a <rule> needs a <fire> or a <script>");
    return rule;
}

struct mail_extras mail_extras_of(json_t *const *values, struct file_access files) {
    return (struct mail_extras){values[MAIL_CC],       values[MAIL_BCC],
                                values[MAIL_REPLY_TO], json_string_value(values[MAIL_HTML]),
                                values[MAIL_ATTACH],   files};
}

void mail_extras_check(struct argument *const *arguments, struct diagnostics *found) {
    for (size_t i = 0; i < MAIL_EXTRA_COUNT; i++) {
        json_t *values[MAIL_EXTRA_COUNT] = {0};
        struct error error;
        values[i] = arguments[i] ? arguments[i]->constant : NULL;
        if (values[i] && !mail_extend(found->arena, value_new_object(found->arena),
                                      mail_extras_of(values, (struct file_access){0}), &error))
            report_error(found, arguments[i]->position, "bad-value", "%s", error.message);
    }
}

static bool has_mail_argument(struct argument *const *given) {
    for (size_t i = 0; i < NOTIFICATION_URL; i++)
        if (given[i])
            return true;
    return false;
}

static void check_destination(struct reading *r, const struct argument *to, const struct argument *url) {
    const char *address = url ? json_string_value(url->constant) : NULL;
    struct error error;
    if (to && to->constant && !mail_order(r->arena, to->constant, NULL, NULL, &error))
        report_error(r->found, to->position, "bad-value", "%s", error.message);
    if (address && !keyword_starts_with(address, "http://") && !keyword_starts_with(address, "https://"))
        report_error(r->found, url->position, "bad-value", "url must begin with https:// or http://");
}

static void check_zone(struct reading *r, const struct argument *zone) {
    const char *name = zone ? json_string_value(zone->constant) : NULL;
    struct error error;
    if (name && r->is_deploying && !zone_load(r->arena, name, &error))
        report_error(r->found, zone->position, "bad-value", "timezone: %s", error.message);
}

void *notification_read(struct reading *r, const struct xml_element *element,
                        const struct definition *definition) {
    static const struct param_spec specs[] = {
        {"name", PARAM_NAME}, {"event", PARAM_NAME, .is_required = true}, DESCRIPTION_ATTRIBUTE};
    json_t *values[COUNT_OF(specs)];
    read_attributes(r, element, (struct param_list)PARAM_LIST_OF(specs), values);
    struct notification *notification = ARENA_NEW(r->arena, struct notification);
    notification->name = definition->name;
    notification->event = registered(r, element, values[1]);
    size_t errors = r->found->error_count;
    notification->config = read_config(
        r, element,
        (struct config_reading){notification_params, "a notification", .position = element->position});
    struct argument *const *given = notification->config.arguments;
    const char *credential =
        json_string_value(config_constant(&notification->config, NOTIFICATION_CREDENTIAL));
    if (r->found->error_count > errors)
        return notification;
    mail_extras_check(given + NOTIFICATION_EXTRAS, r->found);
    check_zone(r, given[NOTIFICATION_TIMEZONE]);
    if (!given[NOTIFICATION_TO] && !given[NOTIFICATION_URL])
        report_error(r->found, element->position, "missing-param",
                     "a notification needs <to> for a mail, or <url> for a call");
    else if (given[NOTIFICATION_URL] ? has_mail_argument(given) : !!given[NOTIFICATION_CREDENTIAL])
        report_error(r->found, element->position, "bad-value",
                     "a notification is a mail (to, subject, body) or a call (url, credential); make it two");
    else if (credential && given[NOTIFICATION_CREDENTIAL] && r->is_deploying &&
             !catalogue_find(r->catalogue, DEFINITION_CREDENTIAL, credential))
        report_error(r->found, given[NOTIFICATION_CREDENTIAL]->position, "bad-value",
                     "there is no credential \"%s\"%s", credential,
                     catalogue_suggest(r->catalogue, DEFINITION_CREDENTIAL, credential, r->arena));
    else if (r->is_deploying)
        check_destination(r, given[NOTIFICATION_TO], given[NOTIFICATION_URL]);
    return notification;
}
