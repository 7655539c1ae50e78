#include "engine/operations.h"

#include "base/emit.h"
#include "base/people.h"
#include "base/text.h"
#include "engine/approvals.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/operations/page.h"
#include "engine/turn.h"

static void emit_approval(struct turn *turn, const struct approver *who, const struct approval_row *approval,
                          struct buffer *out) {
    const json_t *terms = approval_terms(turn, approval);
    bool is_open = approval_is_open(turn, approval);
    const char *objection = is_open ? approver_objection(turn, who, approval) : NULL;
    emit_object(out, NULL);
    emit_text(out, "id", id_text(turn, approval->request.number, NULL));
    emit_text(out, "run", id_text(turn, approval->request.address.run, approval->run_label));
    emit_text(out, "flow", approval->flow);
    emit_text(out, "task", approval->request.address.task);
    emit_flag(out, "is_task", value_flag_at(terms, "is_task"));
    emit_text(out, "approver", approval->request.approver);
    emit_text(out, "first_approver", approval->first_approver);
    emit_text(out, "title", approval->request.title);
    emit_text(out, "details", approval->request.details);
    emit_value(out, "form", json_object_get(terms, "form"));
    emit_value(out, "files", json_object_get(terms, "files"));
    emit_flag(out, "on_behalf", !value_flag_at(terms, "is_personal"));
    emit_text(out, "state", approval_state_name(approval->status));
    emit_flag(out, "may_decide", is_open && !objection);
    emit_text_if_set(out, "objection", caller_has_role(who->caller, APPROVERS) ? objection : NULL);
    emit_text(out, "decided_by", approval->answer.decided_by);
    emit_text(out, "channel", approval->answer.channel);
    emit_text(out, "comment", approval->answer.comment);
    emit_value(out, "fields", approval_fields(turn, approval));
    emit_time(out, "requested_at", approval->requested_ms);
    emit_text(out, "due", value_text_at(terms, "due"));
    emit_time(out, "until", approval->request.deadline_ms);
    emit_time(out, "closed_at", approval->closed_ms ? approval->closed_ms : TIME_NEVER);
    emit_object_end(out);
}

enum { RUN = PAGE_PARAM_COUNT, APPROVER, STATE, MINE };

static const struct param_spec list_params[] = {
    PAGE_PARAMS,
    [RUN] = {"run", PARAM_NAME, "Only those of this run."},
    [APPROVER] = {"approver", PARAM_NAME, "Only those to this approver."},
    [STATE] = {"state", PARAM_CHOICE, "Only those in this state.", .choices = approval_states},
    [MINE] = {"mine", PARAM_BOOLEAN,
              "Only those to the caller, their groups, and whoever they stand in for."},
};

/* The query finds a few that the caller is not to see, such as those that a flow keeps from deputies. After
 * this many queries a page ends, even if it is short. */
enum { QUERIES_PER_PAGE = 10 };

static void fill(struct turn *turn, struct page *page, const struct approver *who,
                 struct list_approvals_in query) {
    for (int round = 1; !page->has_more; round++) {
        query.page = page_bounds(page);
        const struct list_approvals_op *op =
            TURN_QUERY(turn, list_approvals, .page = query.page, .run = query.run,
                       .identities = query.identities, .status = query.status, .flows = query.flows);
        for (size_t i = 0; i < op->approvals.count; i++) {
            const struct approval_row *approval = &op->approvals.items[i];
            bool is_shown = approver_sees(turn, who, approval) &&
                            (!call_flag(page->call, MINE) || approver_is_asked(turn, who, approval));
            if (is_shown && !page_has_room(page))
                return;
            if (is_shown)
                emit_approval(turn, who, approval, page->out);
            page->cursor[0] = approval->request.number;
        }
        if ((int64_t)op->approvals.count < query.page.limit)
            return;
        page->has_more = round == QUERIES_PER_PAGE;
    }
}

static void list(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    struct approver who = approver_of_call(turn, call);
    struct list_approvals_in query = {.status = call_choice(call, STATE), .flows = call_flows(turn, call)};
    bool is_viewer = caller_has_role(&call->caller, VIEWERS);
    if (call_text(call, APPROVER)) {
        const char *identity = name_identity(turn->arena, call_text(call, APPROVER));
        json_t *one = value_new_list(turn->arena);
        if (!is_viewer && !map_get(&who.own, identity) && !map_get(&who.represented, identity)) {
            call_refuse(call, 403, "this token sees only the requests to %s", who.name);
            return;
        }
        value_append(one, value_from_text(turn->arena, identity));
        query.identities = value_to_json(turn->arena, one);
    } else if (!is_viewer || call_flag(call, MINE)) {
        query.identities = approver_identities(turn, &who);
    }
    if (!call_text(call, RUN) || (query.run = id_find_run(turn, call_text(call, RUN))))
        fill(turn, page, &who, query);
    page_end(page);
}

const struct operation list_approvals_operation = {"Lists approval requests.", ACCESS_READ, list,
                                                   PARAM_LIST_OF(list_params), LIMITS_CHECKED};

enum { ID };
#define ID_PARAM [ID] = {"id", PARAM_NAME, "The request.", .is_required = true}

/* These two give NULL if they have refused the call. A request beyond the caller's flows is not there. */
static const struct approval_row *find(struct turn *turn, struct call *call, const struct approver *to_see) {
    const struct approval_row *approval = approval_find(turn, id_number(turn->engine, call_text(call, ID)));
    if (approval && call_reaches(call, approval->flow) && (!to_see || approver_sees(turn, to_see, approval)))
        return approval;
    call_refuse(call, 404,
                "there is no approval request \"%s\"; a request has an id of its own, not its run's",
                call_text(call, ID));
    return NULL;
}

static void refuse_closed(struct turn *turn, struct call *call, const struct approval_row *approval) {
    if (approval_is_open(turn, approval))
        call_refuse(call, 409, "the request %s has just been decided or handed on", call_text(call, ID));
    else
        call_refuse(call, 409, "the request %s is no longer open: it is %s", call_text(call, ID),
                    approval->status == APPROVAL_REQUESTED ? "past its time"
                                                           : approval_state_name(approval->status));
}

static const struct approval_row *find_to_change(struct turn *turn, struct call *call,
                                                 const struct approver *who) {
    const struct approval_row *approval = find(turn, call, NULL);
    const char *objection = approval ? approver_objection(turn, who, approval) : NULL;
    if (objection)
        call_refuse(call, 403, "%s", objection);
    else if (approval && !approval_is_open(turn, approval))
        refuse_closed(turn, call, approval);
    else
        return approval;
    return NULL;
}

static void conclude(struct turn *turn, struct call *call, const struct approver *who,
                     const struct approval_row *approval, int status) {
    if (status == 200)
        emit_approval(turn, who, approval_find(turn, approval->request.number), call_reply(call, 200));
    else if (status)
        refuse_closed(turn, call, approval);
}

static const struct param_spec get_params[] = {ID_PARAM};

static void get(struct turn *turn, struct call *call) {
    struct approver who = approver_of_call(turn, call);
    const struct approval_row *approval = find(turn, call, &who);
    if (approval)
        emit_approval(turn, &who, approval, call_reply(call, 200));
}

const struct operation get_approval_operation = {"Gives an approval request.", ACCESS_READ, get,
                                                 PARAM_LIST_OF(get_params), LIMITS_CHECKED};

enum { FILE_ID = ID + 1 };

static const struct param_spec file_params[] = {
    ID_PARAM,
    [FILE_ID] = {"file", PARAM_NAME, "The id of one of its files.", .is_required = true},
};

static void download(struct turn *turn, struct call *call) {
    struct approver who = approver_of_call(turn, call);
    const struct approval_row *approval = find(turn, call, &who);
    if (approval && !approval_answer_file(turn, call, approval, call_text(call, FILE_ID)))
        call_refuse(call, 404, "there is no file \"%s\"", call_text(call, FILE_ID));
}

const struct operation download_approval_file_operation = {"Gives a file that is shown with a request.",
                                                           ACCESS_READ, download, PARAM_LIST_OF(file_params),
                                                           LIMITS_CHECKED};

enum { DECISION = ID + 1, COMMENT, FIELDS, CHANNEL };

static const struct choice decisions[] = {
    {"approved", "approve"}, {"rejected", "reject"}, {"completed", "complete"}, {0}};
static const struct choice channels[] = {{"api"}, {"console"}, {"cli"}, {0}};

static const struct param_spec decide_params[] = {
    ID_PARAM,
    [DECISION] = {"decision", PARAM_CHOICE, "The decision. A user task is completed.", .choices = decisions,
                  .is_required = true},
    [COMMENT] = {"comment", PARAM_TEXT, "Why."},
    [FIELDS] = {"fields", PARAM_OBJECT, "The values that the request's form asks for."},
    [CHANNEL] = {"channel", PARAM_CHOICE, "What the decision is made with.", .fallback = "api",
                 .choices = channels},
};

static void decide(struct turn *turn, struct call *call) {
    struct approver who = approver_of_call(turn, call);
    const struct approval_row *approval = find_to_change(turn, call, &who);
    struct decision decision = {!text_equal(call_text(call, DECISION), "rejected"), call_text(call, COMMENT),
                                .channel = call_text(call, CHANNEL)};
    struct field_problem problem;
    if (!approval)
        return;
    if (text_equal(call_text(call, DECISION), approval_is_task(turn, approval) ? "rejected" : "completed")) {
        call_refuse(call, 422,
                    decision.approves ? "this request is an approval, which is approved or rejected"
                                      : "this request is a task, which is completed or handed on");
        return;
    }
    if (decision_check_fields(turn, &decision, approval, call->arguments[FIELDS], &problem)) {
        conclude(turn, call, &who, approval, approval_decide(turn, call, approval, &who, decision));
        return;
    }
    struct buffer *out = call_begin_problem(call, 422, problem.error.message);
    emit_text(out, "field", problem.name);
    emit_object_end(out);
}

const struct operation decide_approval_operation = {"Approves, rejects or completes a request.",
                                                    ACCESS_WRITE,
                                                    decide,
                                                    PARAM_LIST_OF(decide_params),
                                                    LIMITS_CHECKED,
                                                    .audit = AUDIT_DECIDE};

enum { SUCCESSOR = ID + 1 };

static const struct param_spec reassign_params[] = {
    ID_PARAM,
    [SUCCESSOR] = {"approver", PARAM_NAME, "The person or group who is to decide.", .is_required = true},
};

static void reassign(struct turn *turn, struct call *call) {
    struct approver who = approver_of_call(turn, call);
    const struct approval_row *approval = find_to_change(turn, call, &who);
    struct error error;
    if (!approval)
        return;
    const char *successor = name_read(turn->arena, "approver", call_text(call, SUCCESSOR), &error);
    const char *objection = successor ? successor_objection(turn, successor, approval) : error.message;
    if (objection)
        call_refuse(call, 422, "%s", objection);
    else if (approval->handovers >= HANDOVERS_MAX)
        call_refuse(call, 409, "a request can be handed on at most 100 times");
    else
        conclude(turn, call, &who, approval, approval_hand_on(turn, call, approval, &who, successor));
}

const struct operation reassign_approval_operation = {
    "Hands a request on to another approver, and ends its old link.",
    ACCESS_WRITE,
    reassign,
    PARAM_LIST_OF(reassign_params),
    LIMITS_CHECKED,
    .audit = AUDIT_REASSIGN};
