#include "engine/operations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/approvals.h"
#include "engine/batch.h"
#include "engine/ids.h"
#include "engine/operations/page.h"
#include "engine/turn.h"

static void emit_approval(struct turn *turn, const struct approval_row *approval, struct buffer *out) {
    emit_object(out, NULL);
    emit_text(out, "id", id_text(turn, approval->request.number, NULL));
    emit_text(out, "run", id_text(turn, approval->request.address.run, approval->run_label));
    emit_text(out, "task", approval->request.address.task);
    emit_text(out, "approver", approval->request.approver);
    emit_text(out, "title", approval->request.title);
    emit_text(out, "details", approval->request.details);
    emit_text(out, "state", approval_state_name(approval->status));
    emit_text(out, "comment", approval->comment);
    emit_time(out, "requested_at", approval->requested_ms);
    emit_time(out, "until", approval->request.deadline_ms);
    emit_time(out, "closed_at", approval->closed_ms ? approval->closed_ms : TIME_NEVER);
    emit_object_end(out);
}

enum { RUN = PAGE_PARAM_COUNT, APPROVER, STATE };

static const struct param_spec list_params[] = {
    PAGE_PARAMS,
    [RUN] = {"run", PARAM_NAME, "Only those of this run."},
    [APPROVER] = {"approver", PARAM_NAME, "Only those to this approver."},
    [STATE] = {"state", PARAM_CHOICE, "Only those in this state.", .choices = approval_states},
};

static void list(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    int64_t run = call_text(call, RUN) ? id_find_run(turn, call_text(call, RUN)) : 0;
    const char *approver =
        !caller_may(&call->caller, VIEWERS, NULL) ? call->caller.name : call_text(call, APPROVER);
    if (call_text(call, APPROVER) && !text_equal(call_text(call, APPROVER), approver)) {
        call_refuse(call, 403, "this token sees only the requests to %s", call->caller.name);
        return;
    }
    if (run || !call_text(call, RUN)) {
        const struct list_approvals_op *op =
            TURN_QUERY(turn, list_approvals, .page = page_bounds(page), .run = run, .approver = approver,
                       .status = call_choice(call, STATE));
        for (size_t i = 0; i < op->approvals.count && page_has_room(page); i++) {
            emit_approval(turn, &op->approvals.items[i], page->out);
            page->cursor[0] = op->approvals.items[i].request.number;
        }
    }
    page_end(page);
}

const struct operation list_approvals_operation = {"Lists approval requests.", ACCESS_READ, list,
                                                   PARAM_LIST_OF(list_params)};

enum { ID, DECISION, COMMENT };

static const struct choice decisions[] = {{"approved", "approve"}, {"rejected", "reject"}, {0}};

static const struct param_spec decide_params[] = {
    [ID] = {"id", PARAM_NAME, "The request.", .is_required = true},
    [DECISION] = {"decision", PARAM_CHOICE, "The decision.", .choices = decisions, .is_required = true},
    [COMMENT] = {"comment", PARAM_TEXT, "Why."},
};

static void decide(struct turn *turn, struct call *call) {
    const char *id = call_text(call, ID);
    const struct approval_row *approval = approval_find(turn, id_number(turn->engine, id));
    if (!approval) {
        call_refuse(call, 404,
                    "there is no approval request \"%s\"; a request has an id of its own, not its run's", id);
        return;
    }
    if (!caller_may(&call->caller, OPERATORS, NULL) &&
        !text_equal(approval->request.approver, call->caller.name)) {
        call_refuse(call, 403, "this token decides only the requests to %s", call->caller.name);
        return;
    }
    int status = approval_decide(turn, call, approval, text_equal(call_text(call, DECISION), "approved"),
                                 call_text(call, COMMENT));
    if (status == 200)
        emit_approval(turn, approval_find(turn, approval->request.number), call_reply(call, 200));
    else if (status)
        call_refuse(call, status, "the request %s is no longer open: it is %s", id,
                    approval->status == APPROVAL_REQUESTED ? "past its time"
                                                           : approval_state_name(approval->status));
}

const struct operation decide_approval_operation = {"Approves or rejects a request.", ACCESS_WRITE, decide,
                                                    PARAM_LIST_OF(decide_params)};
