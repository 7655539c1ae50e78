#include "engine/approval_mail.h"

#include "base/mailbox.h"
#include "base/people.h"
#include "engine/approvers.h"
#include "engine/flights.h"
#include "engine/ids.h"
#include "engine/platform.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "model/platform.h"

#include <sodium.h>

const char *approval_signature(struct turn *turn, int64_t number, int64_t handovers, const char *deputy) {
    const char *key = turn->engine->link_key, *text = id_text(turn, number, NULL);
    unsigned char hash[crypto_auth_hmacsha256_BYTES];
    char hex[sizeof hash + 1];
    crypto_auth_hmacsha256_state state;
    if (handovers || deputy)
        text = arena_format(turn->arena, "%s %lld %s", text, (long long)handovers,
                            deputy ? name_identity(turn->arena, deputy) : "");
    crypto_auth_hmacsha256_init(&state, (const unsigned char *)key, strlen(key));
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)text, strlen(text));
    crypto_auth_hmacsha256_final(&state, hash);
    return arena_text(turn->arena, sodium_bin2hex(hex, sizeof hex, hash, sizeof hash / 2));
}

static const char *signed_link(struct turn *turn, const struct approval_row *approval, const char *deputy) {
    int64_t number = approval->request.number;
    return platform_link(turn, arena_format(turn->arena, "/approve/%s/%s", id_text(turn, number, NULL),
                                            approval_signature(turn, number, approval->handovers, deputy)));
}

static const char *console_link(struct turn *turn, const struct approval_row *approval) {
    return platform_link(
        turn, arena_format(turn->arena, "/#/approvals?id=%s", id_text(turn, approval->request.number, NULL)));
}

struct reader approval_reader(struct turn *turn, const struct approval_row *approval,
                              const struct person_row *person, const char *languages) {
    const json_t *terms = approval_terms(turn, approval);
    languages = languages ? languages : person->language;
    return reader_of(turn->arena, languages ? languages : value_text_at(terms, "language"),
                     person->zone ? person->zone : value_text_at(terms, "zone"));
}

/* A group's mail leads to the console: a signed link would not tell which member has used it. */
static const char *letter(struct turn *turn, const struct approval_row *approval, struct reader reader,
                          const char *deputy) {
    struct arena *arena = turn->arena;
    const struct approval_request *request = &approval->request;
    struct buffer body = {.arena = arena};
    bool is_group = name_is_group(request->approver), is_task = approval_is_task(turn, approval);
    const char *paragraphs[] = {
        request->title,
        request->details,
        deputy ? reader_text(arena, reader,
                             arena_format(arena, "You are asked as the deputy of %s.", request->approver))
               : "",
        approval->first_approver
            ? reader_text(arena, reader,
                          arena_format(arena, "This request first went to %s.", approval->first_approver))
            : "",
        arena_format(arena, "%s\n%s",
                     reader_text(arena, reader, is_task ? "Complete it here:" : "Approve or reject here:"),
                     is_group ? console_link(turn, approval) : signed_link(turn, approval, deputy)),
        request->deadline_ms == TIME_NEVER
            ? ""
            : reader_text(arena, reader,
                          arena_format(arena, "It is open until %s.",
                                       reader_time(arena, reader, time_clamp(request->deadline_ms)))),
        is_group ? ""
                 : reader_text(arena, reader,
                               "Anyone who has this link can decide in your name, so do not pass it on.")};
    for (size_t i = 0; i < COUNT_OF(paragraphs); i++)
        if (*paragraphs[i])
            buffer_format(&body, "%s%s\n", body.length ? "\n" : "", paragraphs[i]);
    return buffer_text(&body);
}

/* To the approver, or else to that deputy. */
static void send_one(struct turn *turn, const struct approval_row *approval, const struct person_row *person,
                     const char *deputy, const char *occasion) {
    struct arena *arena = turn->arena;
    const char *name = deputy ? deputy : approval->request.approver, *address = mailbox_address(arena, name);
    struct error error;
    if (!address)
        return;
    struct reader reader = approval_reader(turn, approval, person, NULL);
    json_t *to = value_new_list(arena);
    value_append(to, value_from_text(arena, name_is_group(name) ? address : name));
    json_t *order = mail_order(
        arena, to,
        arena_format(arena, "%s: %s", reader_text(arena, reader, occasion), approval->request.title),
        letter(turn, approval, reader, deputy), &error);
    if (!order)
        return;
    value_put_text(order, "identity",
                   arena_format(arena, "%s.%lld.%lld%s", id_text(turn, approval->request.number, NULL),
                                (long long)turn->now_ms, (long long)approval->handovers, deputy ? "d" : ""));
    effect_add(turn,
               (struct effect_wish){approval->request.address, "mail", "mail", order, .is_patient = true});
}

static void send_mails(struct turn *turn, const struct approval_row *approval, const char *occasion) {
    struct person_row person = person_find(turn, approval->request.identity);
    const char *deputy = approval_deputy(turn, approval, &person);
    send_one(turn, approval, &person, NULL, occasion);
    if (!deputy)
        return;
    person = person_find(turn, name_identity(turn->arena, deputy));
    send_one(turn, approval, &person, deputy, occasion);
}

/* Operators and notifications read the event, so it has a signed link only if anybody may stand in. */
void approval_announce(struct turn *turn, const struct approval_row *approval) {
    const json_t *terms = approval_terms(turn, approval);
    bool is_guarded = value_flag_at(terms, "is_personal") || json_object_get(terms, "excluded") ||
                      name_is_group(approval->request.approver);
    const char *run = id_text(turn, approval->request.address.run, approval->run_label);
    send_mails(turn, approval, value_flag_at(terms, "is_task") ? "A task for you" : "Approval needed");
    platform_fire(turn, (struct platform_event){
                            APPROVAL_REQUESTED_EVENT, approval->request.approver,
                            is_guarded ? console_link(turn, approval) : signed_link(turn, approval, NULL),
                            arena_format(turn->arena, "run %s", run), .flow = approval->flow});
}

void approval_remind(struct turn *turn, const struct approval_row *approval) {
    send_mails(turn, approval, "Reminder");
}
