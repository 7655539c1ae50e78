#include "engine/approvals.h"

#include "base/limits.h"
#include "base/people.h"
#include "base/text.h"
#include "engine/approval_mail.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/files.h"
#include "engine/flights.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/state.h"
#include "engine/turn.h"

const struct choice approval_states[] = {
    {"requested"}, {"approved"}, {"rejected"}, {"not_required"}, {"cancelled", "canceled"},
    {"completed"}, {0}};

const char *approval_state_name(int64_t status) {
    return approval_states[MIN_OF(MAX_OF(status, APPROVAL_REQUESTED), APPROVAL_COMPLETED) - 1].name;
}

void approvals_ask(struct turn *turn, struct live *live, const struct request *request) {
    json_t *terms = request->approval.terms, *approver;
    struct approval_row row = {{.address = request_asker(live, request),
                                .title = request->approval.title,
                                .details = request->approval.details,
                                .deadline_ms = request->approval.deadline_ms,
                                .terms = json_object_size(terms) ? value_to_json(turn->arena, terms) : NULL},
                               live->row.label,
                               live->row.flow};
    size_t i;
    json_array_foreach(request->approval.approvers, i, approver) {
        row.request.number = turn->engine->store->methods->next_number(turn->engine->store);
        row.request.approver = json_string_value(approver);
        row.request.identity = name_identity(turn->arena, row.request.approver);
        TURN_QUEUE(turn, add_approval, .request = row.request);
        approval_announce(turn, &row);
    }
}

/* Mails that an outage has held up so far make way for the reminder. */
void approvals_remind(struct turn *turn, struct live *live, const struct request *request) {
    effect_drop(turn, live, request);
    struct list_approvals_op *open =
        TURN_QUERY(turn, list_approvals, .page.limit = APPROVERS_MAX, .run = live->number,
                   .activation = request->from.activation, .status = APPROVAL_REQUESTED);
    for (size_t i = 0; i < open->approvals.count; i++) {
        struct approval_row *approval = &open->approvals.items[i];
        approval->request.address.task = request->task; /* a migration's renaming may still be in the batch */
        approval_remind(turn, approval);
    }
}

void approvals_close(struct turn *turn, struct live *live, const struct request *request) {
    TURN_QUEUE(turn, close_approvals, .run = live->number, .activation = request->from.activation,
               .status =
                   request->kind == REQUEST_SETTLE_APPROVALS ? APPROVAL_NOT_REQUIRED : APPROVAL_CANCELLED);
    effect_drop(turn, live, request);
}

const struct approval_row *approval_find(struct turn *turn, int64_t number) {
    if (number < 1 || number == INT64_MAX)
        return NULL;
    return TURN_QUERY(turn, list_approvals, .page = {.after = number - 1, .before = number + 1, .limit = 1})
        ->approvals.items;
}

bool approval_is_open(const struct turn *turn, const struct approval_row *approval) {
    return approval->status == APPROVAL_REQUESTED && approval->request.deadline_ms > turn->now_ms;
}

json_t *approval_fields(struct turn *turn, const struct approval_row *approval) {
    const char *stored = approval->answer.fields;
    return stored ? value_try_parse(turn->arena, stored, strlen(stored)) : NULL;
}

bool approval_answer_file(struct turn *turn, struct call *call, const struct approval_row *approval,
                          const char *id) {
    json_t *files = json_object_get(approval_terms(turn, approval), "files"), *each;
    struct stored_file file;
    size_t i;
    json_array_foreach(files, i, each) {
        if (!text_equal(value_text_or_empty(each, "id"), id) ||
            !files_find(turn, (struct giver){.holder.run = approval->request.address.run}, id, &file))
            continue;
        file.name = file_clean_name(turn->arena, value_text_at(each, "name"));
        file.type = value_text_at(each, "type");
        files_answer(turn, call, 200, NULL, &file);
        return true;
    }
    return false;
}

bool decision_check_fields(struct turn *turn, struct decision *decision, const struct approval_row *approval,
                           json_t *given, struct field_problem *problem) {
    const json_t *form = json_object_get(approval_terms(turn, approval), "form");
    if (!form && approval_is_task(turn, approval)) {
        decision->fields = json_object_size(given) > 0 ? given : NULL;
        return true;
    }
    json_t *accepted = fields_accept(turn->arena, form, given, decision->approves, problem);
    decision->fields = form ? accepted : NULL;
    return accepted != NULL;
}

int64_t decision_status(struct turn *turn, const struct decision *decision,
                        const struct approval_row *approval) {
    return approval_is_task(turn, approval) ? APPROVAL_COMPLETED
           : decision->approves             ? APPROVAL_APPROVED
                                            : APPROVAL_REJECTED;
}

/* One change of a task's requests at a time, since it may close the others, or use up somebody's say. */
static bool claim(struct turn *turn, struct call *call, const struct task_address *task) {
    return turn_claim(
        turn, call, "approval",
        arena_format(turn->arena, "%lld.%lld", (long long)task->run, (long long)task->activation));
}

/* The task knows each approver by the name that it has asked for, whoever has the request now. */
static json_t *begin_reply(struct turn *turn, const struct approval_row *approval) {
    json_t *reply = value_new_object(turn->arena);
    value_put_text(reply, "approver",
                   approval->first_approver ? approval->first_approver : approval->request.approver);
    return reply;
}

static void audit(struct turn *turn, const struct call *call, const struct approval_row *approval,
                  const struct approver *who, json_t *details) {
    const char *run = id_text(turn, approval->request.address.run, approval->run_label);
    value_put_text(details, "request", id_text(turn, approval->request.number, NULL));
    value_put_text(details, "task", approval->request.address.task);
    audit_add(turn, (struct actor){who->name, call->reason},
              call->operation->audit ? call->operation->audit : AUDIT_DECIDE,
              (struct audit_target){run, approval->flow, approval->request.approver, details});
}

int approval_decide(struct turn *turn, struct call *call, const struct approval_row *approval,
                    const struct approver *who, struct decision decision) {
    struct arena *arena = turn->arena;
    int64_t status = decision_status(turn, &decision, approval);
    struct approval_answer answer = {
        decision.comment ? text_shorten(arena, decision.comment, MESSAGE_MAX_BYTES) : "", who->identity,
        decision.channel, decision.fields ? value_to_json(arena, decision.fields) : NULL};
    if (!claim(turn, call, &approval->request.address))
        return 0;
    if (!TURN_QUERY(turn, decide_approval, .number = approval->request.number,
                    .handovers = approval->handovers, .status = status, .answer = answer)
             ->is_decided)
        return 409;
    json_t *reply = begin_reply(turn, approval), *details = value_new_object(arena);
    value_put_text(reply, "decision", approval_state_name(status));
    value_put_text(reply, "comment", answer.comment);
    value_put_text(reply, "at", timestamp_format(turn->now_ms).text);
    value_put_text(reply, "decided_by", answer.decided_by);
    value_put_text(reply, "channel", answer.channel);
    value_put_text(reply, "handed_to", approval->first_approver ? approval->request.approver : NULL);
    if (decision.fields)
        value_put(reply, "fields", decision.fields);
    reply_to(turn, &approval->request.address, reply);
    value_put_text(details, "decision", approval_state_name(status));
    value_put_text(details, "channel", answer.channel);
    audit(turn, call, approval, who, details);
    return 200;
}

int approval_hand_on(struct turn *turn, struct call *call, const struct approval_row *approval,
                     const struct approver *who, const char *successor) {
    if (!claim(turn, call, &approval->request.address))
        return 0;
    if (!TURN_QUERY(turn, hand_approval_on, .number = approval->request.number,
                    .handovers = approval->handovers, .approver = successor,
                    .identity = name_identity(turn->arena, successor))
             ->is_handed_on)
        return 409;
    json_t *reply = begin_reply(turn, approval), *details = value_new_object(turn->arena);
    value_put_text(reply, "handed_from", approval->request.approver);
    value_put_text(reply, "handed_to", successor);
    value_put_text(reply, "handed_by", who->name);
    reply_to(turn, &approval->request.address, reply);
    approval_announce(turn, approval_find(turn, approval->request.number));
    value_put_text(details, "to", successor);
    audit(turn, call, approval, who, details);
    return 200;
}
