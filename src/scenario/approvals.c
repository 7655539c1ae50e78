/* The cues of approvers. */
#include "scenario/stage.h"

#include "base/people.h"
#include "base/text.h"

/* The run is optional here: the request may be that of a child run, which the scenario has not named. */
static const json_t *find_request(struct stage *stage, const struct cue *cue) {
    struct buffer target = {.arena = stage->arena}, open = {.arena = stage->arena};
    const char *approver = cue_text(cue, "approver");
    const json_t *found = NULL;
    buffer_add_text(&target, "/v1/approvals?state=requested");
    if (cue_has(cue, "flow") || cue_has(cue, "key"))
        query_add(&target, "run", runs_choose(stage, cue));
    json_t *requests = json_object_get(client_list(stage->client, buffer_text(&target), 0), "items"), *each;
    size_t i;
    json_array_foreach(requests, i, each) {
        const char *name = value_text_or_empty(each, "approver");
        buffer_format(&open, "%s%s in %s", i ? "\n" : "", name, value_text_or_empty(each, "task"));
        if ((approver ? !text_equal(name_identity(stage->arena, name), name_identity(stage->arena, approver))
                      : !value_flag_at(each, "is_task")) ||
            !text_matches(cue_text(cue, "task"), value_text_or_empty(each, "task")))
            continue;
        if (stage->run && text_equal(value_text_or_empty(each, "run"), stage->run))
            return each;
        found = found ? found : each;
    }
    if (!found)
        stage_mismatch(stage, "there is no such request to decide",
                       approver ? arena_format(stage->arena, "an open request to %s", approver)
                                : "an open user task",
                       open.length ? buffer_text(&open) : "none is open");
    return found;
}

/* As a person who has the role approver and no other, and who is in the request's group if it has one. */
static void act(struct stage *stage, const struct cue *cue, const char *rest, const json_t *body) {
    const json_t *request = find_request(stage, cue);
    const char *approver = name_identity(stage->arena, value_text_or_empty(request, "approver")),
               *refusal = cue_text(cue, "refused");
    const char *groups[] = {name_is_group(approver) ? approver + strlen(GROUP_PREFIX) : NULL, NULL};
    const char *target = approval_target(stage->arena, value_text_or_empty(request, "id"), rest);
    struct caller person = {CALLER_TOKEN, .name = cue_has(cue, "by") ? cue_text(cue, "by") : approver,
                            &(struct grant){ROLE_APPROVER}, 1, groups};
    struct client client = {stage->arena, stage->client->engine, .caller = &person};
    const char *problem = client_try(&client, stage->arena, "POST", target, body).problem;
    if (problem && !refusal)
        escape(ERROR_INVALID, "%s", problem);
    if (refusal && !(problem && strstr(problem, refusal)))
        stage_mismatch(stage, "it was not refused for that reason", refusal,
                       problem ? problem : "it was accepted");
}

#define REQUEST_ATTRIBUTES                                                                                   \
    {"approver", PARAM_NAME, "Whom the request is to.", .is_required = true},                                \
        {"by", PARAM_NAME, "Who acts, if not the approver: a member of the group, or a deputy."},            \
        {"refused", PARAM_NAME, "It must be refused, with this text in the reason."},                        \
        {"task", PARAM_NAME, "The approval task, if several are asking."}, RUN_ATTRIBUTES

static void decide(struct stage *stage, const struct cue *cue) {
    json_t *body = value_new_object(stage->arena);
    value_put_text(body, "decision", cue_has(cue, "decision") ? cue_text(cue, "decision") : "completed");
    const char *fields = cue_text(cue, "fields");
    struct error error;
    json_t *values = fields ? value_parse_exact(stage->arena, fields, strlen(fields), &error) : json_null();
    if (!values)
        escape(ERROR_INVALID, "fields: %s", error.message);
    value_put(body, "fields", values);
    value_put_text(body, "comment", cue->text);
    act(stage, cue, "", body);
}

static const struct choice decisions[] = {{"approved", "approve"}, {"rejected", "reject"}, {0}};

static const struct param_spec decide_attributes[] = {
    {"decision", PARAM_CHOICE, "The decision.", .choices = decisions, .is_required = true},
    {"fields", PARAM_TEXT, "The values that are filled in, as a JSON object."},
    REQUEST_ATTRIBUTES,
};

const struct verb decide_verb = {"decide", "Answers an approval request. Its text is the comment.", decide,
                                 CONTENT_TEXT, PARAM_LIST_OF(decide_attributes)};

static const struct param_spec complete_attributes[] = {
    {"task", PARAM_NAME, "The user task, if several are open."},
    {"fields", PARAM_TEXT, "The values that are filled in, as a JSON object."},
    {"approver", PARAM_NAME, "Whom it must be for."},
    {"by", PARAM_NAME, "Who acts, if not that person: a member of the group, or a deputy."},
    {"refused", PARAM_NAME, "It must be refused, with this text in the reason."},
    RUN_ATTRIBUTES,
};

const struct verb complete_verb = {"complete", "Completes a user task. Its text is the comment.", decide,
                                   CONTENT_TEXT, PARAM_LIST_OF(complete_attributes)};

static void reassign(struct stage *stage, const struct cue *cue) {
    json_t *body = value_new_object(stage->arena);
    cue_pass_on(cue, "to", body, "approver");
    act(stage, cue, "/reassign", body);
}

static const struct param_spec reassign_attributes[] = {
    {"to", PARAM_NAME, "Who is to decide.", .is_required = true},
    REQUEST_ATTRIBUTES,
};

const struct verb reassign_verb = {"reassign", "Hands an approval request on.", reassign, CONTENT_NONE,
                                   PARAM_LIST_OF(reassign_attributes)};

static void set_person(struct stage *stage, const struct cue *cue) {
    json_t *body = value_keep(stage->arena, json_copy(cue->attributes));
    json_object_del(body, "name");
    client_send(stage->client, stage->arena, "PATCH", person_target(stage->arena, cue_text(cue, "name")),
                body);
}

static const struct param_spec person_attributes[] = {
    {"name", PARAM_NAME, "The approver.", .is_required = true},
    {"deputy", PARAM_TEXT, "Who may decide for them.", .keeps_empty = true},
    {"from", PARAM_NAME, "The deputy's first day. By default today."},
    {"until", PARAM_NAME, "The deputy's last day."},
    {"language", PARAM_NAME, "Of their approval mails."},
    {"timezone", PARAM_NAME, "Of those days, and of the times in their mails."},
};

const struct verb person_verb = {"person", "Names an approver's deputy, language or time zone.", set_person,
                                 CONTENT_NONE, PARAM_LIST_OF(person_attributes)};
