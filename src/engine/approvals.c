#include "engine/approvals.h"

#include "base/limits.h"
#include "base/mailbox.h"
#include "base/text.h"
#include "engine/batch.h"
#include "engine/flights.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/platform.h"
#include "engine/requests.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "model/platform.h"

#include <sodium.h>

const struct choice approval_states[] = {
    {"requested"}, {"approved"}, {"rejected"}, {"not_required"}, {"cancelled", "canceled"}, {0}};

const char *approval_state_name(int64_t status) {
    return approval_states[MIN_OF(MAX_OF(status, APPROVAL_REQUESTED), APPROVAL_CANCELLED) - 1].name;
}

const char *approval_signature(struct turn *turn, int64_t number) {
    const char *key = turn->engine->link_key, *id = id_text(turn, number, NULL);
    unsigned char hash[crypto_auth_hmacsha256_BYTES];
    char hex[sizeof hash + 1];
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, (const unsigned char *)key, strlen(key));
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)id, strlen(id));
    crypto_auth_hmacsha256_final(&state, hash);
    return arena_text(turn->arena, sodium_bin2hex(hex, sizeof hex, hash, sizeof hash / 2));
}

static const char *link_to(struct turn *turn, int64_t number) {
    return platform_link(turn, arena_format(turn->arena, "/approve/%s/%s", id_text(turn, number, NULL),
                                            approval_signature(turn, number)));
}

static void send_mail(struct turn *turn, const struct approval_request *approval, bool is_reminder) {
    struct arena *arena = turn->arena;
    struct buffer body = {.arena = arena};
    struct error error;
    if (!mailbox_address(arena, approval->approver))
        return;
    buffer_format(&body, "%s\n\n%s%sApprove or reject here:\n%s\n", approval->title, approval->details,
                  *approval->details ? "\n\n" : "", link_to(turn, approval->number));
    if (approval->deadline_ms != TIME_NEVER)
        buffer_format(&body, "\nIt is open until %.10s %.5s UTC.\n",
                      timestamp_format(approval->deadline_ms).text,
                      timestamp_format(approval->deadline_ms).text + 11);
    buffer_add_text(&body, "\nAnyone who has this link can decide in your name, so do not pass it on.\n");
    json_t *to = value_new_list(arena);
    value_append(to, value_from_text(arena, approval->approver));
    json_t *order = mail_order(
        arena, to,
        arena_format(arena, "%s: %s", is_reminder ? "Reminder" : "Approval needed", approval->title),
        buffer_text(&body), &error);
    if (!order)
        return;
    value_put_text(
        order, "identity",
        arena_format(arena, "%s.%lld", id_text(turn, approval->number, NULL), (long long)turn->now_ms));
    effect_add(turn, (struct effect_wish){approval->address, "mail", "mail", order, .is_patient = true});
}

void approvals_ask(struct turn *turn, struct live *live, const struct request *request) {
    struct approval_request approval = {.address = request_asker(live, request),
                                        .title = request->approval.title,
                                        .details = request->approval.details,
                                        .deadline_ms = request->approval.deadline_ms};
    json_t *approver;
    size_t i;
    json_array_foreach(request->approval.approvers, i, approver) {
        approval.number = turn->engine->store->methods->next_number(turn->engine->store);
        approval.approver = json_string_value(approver);
        TURN_QUEUE(turn, add_approval, .request = approval);
        send_mail(turn, &approval, false);
        platform_fire(turn, (struct platform_event){APPROVAL_REQUESTED_EVENT, approval.approver,
                                                    link_to(turn, approval.number),
                                                    platform_source(turn, live), .flow = live->row.flow});
    }
}

/* Mails that an outage has held up so far make way for the reminder. */
void approvals_remind(struct turn *turn, struct live *live, const struct request *request) {
    effect_drop(turn, live, request);
    struct list_approvals_op *open =
        TURN_QUERY(turn, list_approvals, .page.limit = APPROVERS_MAX, .run = live->number,
                   .activation = request->from.activation, .status = APPROVAL_REQUESTED);
    for (size_t i = 0; i < open->approvals.count; i++) {
        struct approval_request *approval = &open->approvals.items[i].request;
        approval->address.task = request->task; /* a migration's renaming may still be in the batch */
        send_mail(turn, approval, true);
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

int approval_decide(struct turn *turn, struct call *call, const struct approval_row *approval, bool approves,
                    const char *comment) {
    const struct approval_request *request = &approval->request;
    int64_t status = approves ? APPROVAL_APPROVED : APPROVAL_REJECTED;
    comment = comment ? text_shorten(turn->arena, comment, MESSAGE_MAX_BYTES) : "";
    if (approval->status != APPROVAL_REQUESTED)
        return 409;
    /* One decision of a task at a time, since it may close the other requests. */
    if (!turn_claim(turn, call, "approval",
                    arena_format(turn->arena, "%lld.%lld", (long long)request->address.run,
                                 (long long)request->address.activation)))
        return 0;
    if (!TURN_QUERY(turn, decide_approval, .number = request->number, .status = status, .comment = comment)
             ->is_decided)
        return 409;
    json_t *reply = value_new_object(turn->arena);
    value_put_text(reply, "approver", request->approver);
    value_put_text(reply, "decision", approval_state_name(status));
    value_put_text(reply, "comment", comment);
    value_put_text(reply, "at", timestamp_format(turn->now_ms).text);
    reply_to(turn, &request->address, reply);
    return 200;
}
