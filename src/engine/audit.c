#include "engine/audit.h"

#include "base/limits.h"
#include "base/people.h"
#include "base/text.h"
#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "store/ops/audit.h"

#include <assert.h>

enum { NAMES_MAX = 100, DROPS_PER_TURN = 512 };

#define CHOICE(constant, name) {name},
const struct choice audit_action_choices[] = {AUDIT_ACTIONS(CHOICE){0}};

struct actor actor_of(const struct call *call) {
    return (struct actor){call->caller.name ? call->caller.name : "admin", call->reason};
}

struct audit_target audit_run(struct turn *turn, const struct live *live, const char *name, json_t *details) {
    return (struct audit_target){id_text(turn, live->number, live->row.label), live->row.flow, name, details};
}

json_t *audit_names(struct turn *turn, json_t *changed) {
    json_t *details = value_new_object(turn->arena), *names = value_new_list(turn->arena);
    for (void *at = json_object_iter(changed); at && json_array_size(names) < NAMES_MAX;
         at = json_object_iter_next(changed, at))
        value_append(names, value_from_text(turn->arena, text_shorten(turn->arena, json_object_iter_key(at),
                                                                      NAME_MAX_BYTES)));
    value_put(details, "names", names);
    if (json_object_size(changed) > NAMES_MAX)
        value_put_integer(details, "more_names", (int64_t)json_object_size(changed) - NAMES_MAX);
    return details;
}

/* Rows wait a little, so that they go in batches. */
static void note_row(struct turn *turn, int64_t at_ms) {
    int64_t retention_ms = turn->engine->options.audit_retention_ms;
    if (retention_ms)
        agenda_note_timer(turn, at_ms + retention_ms + MIN_OF(retention_ms / 8, MINUTE_MS));
}

void audit_call(struct turn *turn, const struct call *call, struct audit_target target) {
    audit_add(turn, actor_of(call), call->operation->audit, target);
}

void audit_add(struct turn *turn, struct actor actor, enum audit_action action, struct audit_target target) {
    assert(turn->will_write && action != NOT_AUDITED && actor.name);
    note_row(turn, turn->now_ms);
    TURN_QUEUE(turn, add_audit_row,
               .row = {.actor = name_identity(turn->arena, actor.name),
                       .action = audit_action_choices[action - 1].name,
                       .run_id = target.run,
                       .flow = target.flow,
                       .target = target.name,
                       .reason = actor.reason,
                       .details = json_object_size(target.details) > 0
                                      ? value_to_json(turn->arena, target.details)
                                      : NULL});
}

static void on_oldest(struct turn *turn, struct oldest_audit_row_op *op, void *context) {
    (void)context;
    if (op->oldest)
        note_row(turn, time_clamp(op->oldest->time_ms));
}

void audit_read_agenda(struct turn *turn) {
    if (turn->engine->options.audit_retention_ms)
        TURN_QUEUE_THEN(turn, oldest_audit_row, on_oldest, NULL);
}

void audit_drop_old(struct turn *turn) {
    int64_t retention_ms = turn->engine->options.audit_retention_ms;
    if (retention_ms)
        TURN_QUEUE(turn, drop_old_audit_rows, .made_by_ms = turn->now_ms - retention_ms,
                   .limit = DROPS_PER_TURN);
}
