/* What a person says about themselves: their deputy, and the language and zone of their mails. */
#include "engine/operations.h"

#include "base/emit.h"
#include "base/people.h"
#include "base/text.h"
#include "base/zone.h"
#include "engine/approvers.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/turn.h"
#include "model/fields.h"

enum { NAME, DEPUTY, FROM, UNTIL, LANGUAGE, TIMEZONE };

static const struct param_spec params[] = {
    [NAME] = {"name", PARAM_NAME, "The person, as flows ask them.", .is_required = true},
    [DEPUTY] = {"deputy", PARAM_TEXT, "Who may decide for them. Null ends that.", .keeps_empty = true},
    [FROM] = {"from", PARAM_NAME, "The deputy's first day. By default today."},
    [UNTIL] = {"until", PARAM_NAME, "The deputy's last day."},
    [LANGUAGE] = {"language", PARAM_CHOICE, "Of their approval mails.", .choices = language_choices},
    [TIMEZONE] = {"timezone", PARAM_NAME, "Of those days, and of the times in their mails."},
};

/* NULL if it has refused the call. */
static const char *identity_for(struct turn *turn, struct call *call, unsigned roles) {
    const char *identity = name_identity(turn->arena, call_text(call, NAME)), *own = actor_of(call).name;
    if (name_is_group(identity))
        call_refuse(call, 422, "%s is a group, not a person", identity);
    else if (!caller_may(&call->caller, roles, NULL) &&
             !text_equal(identity, name_identity(turn->arena, own)))
        call_refuse(call, 403, "this token speaks only for %s", own);
    else
        return identity;
    return NULL;
}

static void answer(struct turn *turn, struct call *call, const char *identity) {
    struct person_row person = person_find(turn, identity);
    struct approver who = approver_of_link(turn, identity);
    struct buffer *out = call_reply(call, 200);
    emit_object(out, NULL);
    emit_text(out, "name", identity);
    emit_text(out, "deputy", person.deputy);
    emit_text(out, "from", person.first_day);
    emit_text(out, "until", person.last_day);
    emit_text(out, "language", person.language);
    emit_text(out, "timezone", person.zone);
    emit_list(out, "stands_in_for");
    for (size_t i = 0; i < who.represented.count; i++)
        emit_text(out, NULL, who.represented.entries[i].text);
    emit_list_end(out);
    emit_object_end(out);
}

static void get(struct turn *turn, struct call *call) {
    const char *identity = identity_for(turn, call, VIEWERS);
    if (identity)
        answer(turn, call, identity);
}

const struct operation get_person_operation = {
    "Gives a person's deputy, language and time zone.", ACCESS_READ, get, {params, NAME + 1}, LIMITS_CHECKED};

static const char *flows_to_lend(struct turn *turn, const struct call *call) {
    json_t *patterns = value_new_list(turn->arena);
    if (!call_is_limited(call))
        return NULL;
    for (size_t i = 0; i < call->caller.grant_count; i++) {
        const struct grant *grant = &call->caller.grants[i];
        for (size_t j = 0; APPROVERS >> grant->role & 1 && grant->flows[j]; j++)
            value_append(patterns, value_from_text(turn->arena, grant->flows[j]));
    }
    return value_to_json(turn->arena, patterns);
}

static bool read_deputy(struct turn *turn, const struct call *call, struct person_row *person,
                        struct error *error) {
    struct arena *arena = turn->arena;
    const char *deputy = call_text(call, DEPUTY), *from = call_text(call, FROM),
               *until = call_text(call, UNTIL);
    if (!deputy || !*deputy)
        return (!from && !until) || error_set(error, ERROR_MISSING, "from and until need a deputy");
    if (!(person->deputy = name_read(arena, "deputy", deputy, error)))
        return false;
    person->deputy_identity = name_identity(arena, person->deputy);
    person->deputy_flows = flows_to_lend(turn, call);
    if (name_is_group(person->deputy) || text_equal(person->deputy_identity, person->identity))
        return error_set(error, ERROR_INVALID, "the deputy must be another person");
    if (!until)
        return error_set(error, ERROR_MISSING, "a deputy needs a last day, as until");
    const char *today = person_today(turn, person);
    if (!(person->first_day = from ? date_read(arena, "from", from, error) : today) ||
        !(person->last_day = date_read(arena, "until", until, error)))
        return false;
    return (strcmp(person->last_day, person->first_day) >= 0 && strcmp(person->last_day, today) >= 0) ||
           error_set(error, ERROR_INVALID, "the deputy's last day is before the first, or already over");
}

static void patch(struct turn *turn, struct call *call) {
    const char *identity = identity_for(turn, call, OPERATORS), *zone = call_text(call, TIMEZONE);
    struct error error;
    if (!identity)
        return;
    struct person_row person = {identity, call_text(call, LANGUAGE),
                                zone ? zone : person_find(turn, identity).zone};
    if ((zone && !zone_load(turn->arena, zone, &error)) || !read_deputy(turn, call, &person, &error)) {
        call_refuse(call, 422, "%s", error.message);
        return;
    }
    TURN_QUERY(turn, put_person, .person = person, .sets_deputy = call->arguments[DEPUTY] != NULL);
    json_t *details = value_new_object(turn->arena);
    for (size_t i = DEPUTY; i < COUNT_OF(params); i++)
        if (call->arguments[i])
            value_put(details, params[i].name, call->arguments[i]);
    value_put_text(details, "from", person.first_day);
    value_put_text(details, "until", person.last_day);
    audit_call(turn, call, (struct audit_target){.name = identity, .details = details});
    answer(turn, call, identity);
}

const struct operation patch_person_operation = {
    "Names a person's deputy for a span of days, or sets their language or time zone.",
    ACCESS_WRITE,
    patch,
    PARAM_LIST_OF(params),
    LIMITS_CHECKED,
    .audit = AUDIT_DEPUTY};
