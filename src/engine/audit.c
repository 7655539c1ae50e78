#include "engine/audit.h"

#include "engine/batch.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/turn.h"
#include "store/ops/audit.h"

#include <assert.h>

#define CHOICE(constant, name) {name},
const struct choice audit_action_choices[] = {AUDIT_ACTIONS(CHOICE){0}};

struct actor actor_of(const struct call *call) {
    return (struct actor){call->caller.name ? call->caller.name : "admin", call->reason};
}

struct audit_target audit_run(struct turn *turn, const struct live *live, const char *name, json_t *details) {
    return (struct audit_target){id_text(turn, live->number, live->row.label), live->row.flow, name, details};
}

void audit_call(struct turn *turn, const struct call *call, struct audit_target target) {
    audit_add(turn, actor_of(call), call->operation->audit, target);
}

void audit_add(struct turn *turn, struct actor actor, enum audit_action action, struct audit_target target) {
    assert(turn->will_write && action != NOT_AUDITED && actor.name);
    TURN_QUEUE(turn, add_audit_row,
               .row = {.actor = actor.name,
                       .action = audit_action_choices[action - 1].name,
                       .run_id = target.run,
                       .flow = target.flow,
                       .target = target.name,
                       .reason = actor.reason,
                       .details = json_object_size(target.details) > 0
                                      ? value_to_json(turn->arena, target.details)
                                      : NULL});
}
