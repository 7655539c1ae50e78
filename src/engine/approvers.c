#include "engine/approvers.h"

#include "base/emit.h"
#include "base/limits.h"
#include "base/people.h"
#include "base/text.h"
#include "base/zone.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/turn.h"

/* Damaged terms may have kept others out, so they count as the strictest. */
json_t *approval_terms(struct turn *turn, const struct approval_row *approval) {
    const char *stored = approval->request.terms;
    json_t *terms = stored ? value_try_parse(turn->arena, stored, strlen(stored)) : NULL;
    if (json_is_object(terms))
        return terms;
    terms = value_new_object(turn->arena);
    value_put(terms, "is_personal", json_boolean(stored != NULL));
    return terms;
}

bool approval_is_task(struct turn *turn, const struct approval_row *approval) {
    return value_flag_at(approval_terms(turn, approval), "is_task");
}

struct person_row person_find(struct turn *turn, const char *identity) {
    const struct person_row *person = TURN_QUERY(turn, find_person, .identity = identity)->person;
    return person ? *person : (struct person_row){identity};
}

const char *person_today(struct turn *turn, const struct person_row *person) {
    struct error error;
    const struct zone *zone = person->zone ? zone_load(turn->arena, person->zone, &error) : NULL;
    int64_t local_ms = turn->now_ms + (zone ? zone_at(zone, turn->now_ms).offset_ms : 0);
    return arena_format(turn->arena, "%.10s", timestamp_format(time_clamp(local_ms)).text);
}

static bool is_away(struct turn *turn, const struct person_row *person) {
    if (!person->deputy || !person->first_day || !person->last_day)
        return false;
    const char *today = person_today(turn, person);
    return strcmp(person->first_day, today) <= 0 && strcmp(today, person->last_day) <= 0;
}

/* A deputy gets no more flows than the caller had who named them. */
static bool covers(struct turn *turn, const struct person_row *person, const char *flow) {
    if (!person->deputy_flows)
        return true;
    json_t *patterns = value_try_parse(turn->arena, person->deputy_flows, strlen(person->deputy_flows)),
           *each;
    size_t i;
    json_array_foreach(patterns, i, each)
        if (text_matches(value_as_text(turn->arena, each), flow))
            return true;
    return false;
}

static bool is_excluded(const json_t *terms, const char *identity) {
    return json_object_get(json_object_get(terms, "excluded"), identity) != NULL;
}

const char *approval_deputy(struct turn *turn, const struct approval_row *approval,
                            const struct person_row *approver) {
    if (!is_away(turn, approver) || !covers(turn, approver, approval->flow))
        return NULL;
    const json_t *terms = approval_terms(turn, approval);
    return value_flag_at(terms, "is_personal") ||
                   is_excluded(terms, name_identity(turn->arena, approver->deputy))
               ? NULL
               : approver->deputy;
}

struct approver approver_of_link(struct turn *turn, const char *name) {
    struct approver who = {name, name_identity(turn->arena, name), .own.arena = turn->arena,
                           .represented.arena = turn->arena};
    const struct list_represented_op *op =
        TURN_QUERY(turn, list_represented, .deputy_identity = who.identity, .limit = APPROVERS_MAX);
    for (size_t i = 0; i < op->people.count; i++)
        if (is_away(turn, &op->people.items[i]))
            map_put(&who.represented, op->people.items[i].identity, &op->people.items[i]);
    if (!name_is_group(name))
        map_put(&who.own, who.identity, turn);
    return who;
}

/* An admin chooses a token's name, and so can make one for a group. Nobody joins one by their own name. */
struct approver approver_of_call(struct turn *turn, const struct call *call) {
    struct approver who = approver_of_link(turn, actor_of(call).name);
    who.caller = &call->caller;
    map_put(&who.own, ANYONE, turn);
    if (call->caller.kind == CALLER_TOKEN)
        map_put(&who.own, who.identity, turn);
    for (const char **group = call->caller.groups; group && *group; group++)
        map_put(&who.own, arena_format(turn->arena, GROUP_PREFIX "%s", *group), turn);
    return who;
}

const char *approver_identities(struct turn *turn, const struct approver *who) {
    struct buffer list = {.arena = turn->arena};
    emit_list(&list, NULL);
    for (size_t i = 0; i < who->own.count; i++)
        emit_text(&list, NULL, who->own.entries[i].text);
    for (size_t i = 0; i < who->represented.count; i++)
        emit_text(&list, NULL, who->represented.entries[i].text);
    emit_list_end(&list);
    return buffer_text(&list);
}

static bool has_role(const struct approver *who, unsigned roles, const struct approval_row *approval) {
    return who->caller && caller_may(who->caller, roles, approval->flow);
}

bool approver_is_asked(struct turn *turn, const struct approver *who, const struct approval_row *approval) {
    const struct person_row *absent = map_get(&who->represented, approval->request.identity);
    return map_get(&who->own, approval->request.identity) ||
           (absent && approval_deputy(turn, approval, absent));
}

bool approver_sees(struct turn *turn, const struct approver *who, const struct approval_row *approval) {
    return has_role(who, VIEWERS, approval) ||
           (has_role(who, APPROVERS, approval) && approver_is_asked(turn, who, approval));
}

static const char *exclusion(struct turn *turn, const char *name) {
    return arena_format(turn->arena, "the flow excludes %s from deciding this request", name);
}

/* Two approvals are to be those of two people. */
static const char *second_voice(struct turn *turn, const char *name, const struct approval_row *approval) {
    const struct task_address *task = &approval->request.address;
    if (approval_is_task(turn, approval))
        return NULL;
    return TURN_QUERY(turn, find_voice, .run = task->run, .activation = task->activation,
                      .identity = name_identity(turn->arena, name), .locks = turn->will_write)
                   ->has_voice
               ? arena_format(turn->arena, "%s already has a say in this approval, and nobody has two", name)
               : NULL;
}

const char *approver_objection(struct turn *turn, const struct approver *who,
                               const struct approval_row *approval) {
    const json_t *terms = approval_terms(turn, approval);
    bool is_asked =
        (!who->caller || has_role(who, APPROVERS, approval)) && approver_is_asked(turn, who, approval);
    bool is_operator = has_role(who, OPERATORS, approval);
    if (!is_asked && !is_operator)
        return arena_format(turn->arena, "this token decides only the requests to %s", who->name);
    if (is_excluded(terms, who->identity))
        return exclusion(turn, who->name);
    if (is_operator && !value_flag_at(terms, "is_personal"))
        return NULL;
    if (!is_asked)
        return arena_format(turn->arena, "the flow leaves this request to %s alone",
                            approval->request.approver);
    return text_equal(who->identity, approval->request.identity) || approval->status != APPROVAL_REQUESTED
               ? NULL
               : second_voice(turn, who->name, approval);
}

const char *successor_objection(struct turn *turn, const char *name, const struct approval_row *approval) {
    return is_excluded(approval_terms(turn, approval), name_identity(turn->arena, name))
               ? exclusion(turn, name)
               : second_voice(turn, name, approval);
}
