#include "engine/repeats.h"

#include "base/text.h"
#include "engine/agenda.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/turn.h"
#include "engine/watch.h"
#include "store/ops/answers.h"

#include <sodium.h>

#define KEPT_MS HOUR_MS
#define SWEEP_GAP_MS MINUTE_MS /* so that they go in batches */

enum { DROPS_PER_TURN = 512 };

struct first_try {
    struct call *call;
    struct answer_row answer;
};

struct repeats {
    struct map stored; /* by key_of: those that the turn's calls may be repeating */
    struct first_try *first_tries;
    size_t first_try_count;
};

static const char *key_of(struct turn *turn, const struct answer_row *answer) {
    return arena_format(turn->arena, "%s\n%s", answer->request_id, answer->caller);
}

/* One query serves all calls of the turn. */
static struct repeats *room(struct turn *turn) {
    if (turn->repeats)
        return turn->repeats;
    struct repeats *repeats = TURN_ROOM(turn, repeats, .stored.arena = turn->arena);
    json_t *ids = value_new_list(turn->arena);
    for (const struct call *call = turn->calls; call; call = call->next)
        if (call->request_id)
            value_append(ids, value_from_text(turn->arena, call->request_id));
    struct find_answers_op *op =
        TURN_QUERY(turn, find_answers, .request_ids = value_to_json(turn->arena, ids));
    for (size_t i = 0; i < op->answers.count; i++)
        map_put(&repeats->stored, key_of(turn, &op->answers.items[i]), &op->answers.items[i]);
    return repeats;
}

/* Admins count as one, since an engine's own token has another name on the other engines of a cluster. */
static const char *caller_of(const struct call *call) {
    return caller_may(&call->caller, ADMINS, NULL) ? "" : actor_of(call).name;
}

static void hash_text(crypto_generichash_state *state, const char *text) {
    crypto_generichash_update(state, (const unsigned char *)(text ? text : ""), text ? strlen(text) + 1 : 1);
}

/* The limits are part of it, so that a namesake with fewer flows is not shown the answer. */
static const char *fingerprint_of(struct turn *turn, const struct call *call) {
    const struct operation *operation = call->operation;
    unsigned char hash[crypto_generichash_BYTES_MIN];
    char hex[2 * sizeof hash + 1];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    hash_text(&state, operation->summary);
    hash_text(&state, call_patterns(turn, call));
    for (size_t i = 0; i < operation->params.count; i++)
        hash_text(&state, call->arguments[i] ? value_to_json(turn->arena, call->arguments[i]) : NULL);
    if (operation->takes_document && call->document_length > 0)
        crypto_generichash_update(&state, (const unsigned char *)call->document, call->document_length);
    crypto_generichash_final(&state, hash, sizeof hash);
    return arena_text(turn->arena, sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
}

static void on_shown_run(struct turn *turn, struct live *live, void *call) {
    if (live->row.number)
        watch_run(turn, call, (struct watch){.run = live->number, .status = 200});
    else
        call_refuse(call, 404, "the run %s has been erased", id_text(turn, live->number, NULL));
}

static void answer_again(struct turn *turn, struct call *call, const struct answer_row *answer) {
    if (answer->shown_run)
        live_visit(turn, answer->shown_run, on_shown_run, call);
    else
        buffer_add_text(call_reply(call, (int)answer->status), answer->body);
}

bool repeats_admit(struct turn *turn, struct call *call) {
    if (!call->request_id)
        return true;
    struct answer_row asked = {call->request_id, caller_of(call), fingerprint_of(turn, call)};
    const char *key = key_of(turn, &asked);
    if (!turn_claim(turn, call, "request", key))
        return false;
    struct repeats *repeats = room(turn);
    const struct answer_row *stored = map_get(&repeats->stored, key);
    if (!stored)
        *ARENA_PUSH(turn->arena, repeats->first_tries, repeats->first_try_count) =
            (struct first_try){call, asked};
    else if (text_equal(stored->fingerprint, asked.fingerprint))
        answer_again(turn, call, stored);
    else
        call_refuse(call, 422, "the request_id \"%s\" has been used for another request; choose another",
                    call->request_id);
    return !stored;
}

void repeats_store(struct turn *turn) {
    for (size_t i = 0; turn->repeats && i < turn->repeats->first_try_count; i++) {
        struct call *call = turn->repeats->first_tries[i].call;
        struct answer_row answer = turn->repeats->first_tries[i].answer;
        bool shows_run = call->disposition == CALL_WATCHES_RUN;
        if (!shows_run && (call->disposition != CALL_ANSWERED || call->status >= 400))
            continue;
        answer.status = shows_run ? call->watch.status : call->status;
        answer.shown_run = shows_run ? call->watch.run : 0;
        answer.body = shows_run ? "" : buffer_text(&call->reply);
        TURN_QUEUE(turn, add_answer, .answer = answer, .due_ms = turn->now_ms + KEPT_MS);
        agenda_note_timer(turn, turn->now_ms + KEPT_MS + SWEEP_GAP_MS);
    }
}

static void on_first_due(struct turn *turn, struct first_answer_due_op *op, void *context) {
    (void)context;
    if (op->due)
        agenda_note_timer(turn, time_clamp(op->due->time_ms) + SWEEP_GAP_MS);
}

void repeats_read_agenda(struct turn *turn) {
    TURN_QUEUE_THEN(turn, first_answer_due, on_first_due, NULL);
}

void repeats_drop_old(struct turn *turn) {
    TURN_QUEUE(turn, drop_old_answers, .limit = DROPS_PER_TURN);
}
