#include "engine/signal_triggers.h"

#include "activities/triggers.h"
#include "base/limits.h"
#include "base/text.h"
#include "bpmn/bpmn.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/foreign.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/platform.h"
#include "engine/releases.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "model/inputs.h"
#include "store/ops/signals.h"

#include <assert.h>

struct untaken_signals {
    struct firing *first, *last;
};

struct listening_flow {
    const char *name;
    const struct step *entry;
    struct listening_flow *next;
};

static void add_listener(struct release *release, const struct trigger *trigger, const char *flow) {
    const char *signal = trigger_text(trigger, SIGNAL_TRIGGER_NAME);
    struct listening_flow *first = map_get(&release->signal_triggers, signal), **link = &first;
    while (*link && !text_equal((*link)->name, flow))
        link = &(*link)->next;
    if (*link)
        return;
    *link = ARENA_NEW(&release->catalogue.arena, struct listening_flow);
    **link = (struct listening_flow){flow, trigger->entry};
    map_put(&release->signal_triggers, signal, first);
}

static const struct listening_flow *listeners_of(struct turn *turn, const char *signal) {
    struct release *release = (struct release *)release_newest(turn);
    release->signal_triggers.arena = &release->catalogue.arena;
    size_t index = 0;
    for (const struct flow *flow;
         !release->knows_triggers && (flow = release_next(&release->catalogue, DEFINITION_FLOW, &index));)
        for (const struct trigger *trigger = flow->triggers; trigger; trigger = trigger->next)
            if (trigger->type == &signal_trigger)
                add_listener(release, trigger, flow->name);
    release->knows_triggers = true;
    return map_get(&release->signal_triggers, signal);
}

/* The first from `flow` on that the sender may start. */
static const struct listening_flow *within_reach(const struct listening_flow *flow,
                                                 const struct call *sender) {
    while (flow && sender && !call_reaches(sender, flow->name))
        flow = flow->next;
    return flow;
}

bool signal_has_trigger(struct turn *turn, const char *name, const struct call *sender) {
    return within_reach(listeners_of(turn, name), sender) != NULL;
}

size_t signal_trigger_count(struct turn *turn, const char *name, const struct call *sender) {
    size_t count = 0;
    for (const struct listening_flow *flow = listeners_of(turn, name); (flow = within_reach(flow, sender));
         flow = flow->next)
        count++;
    return count;
}

void signal_triggers_add(struct turn *turn, struct firing *firing) {
    struct untaken_signals *untaken = TURN_ROOM(turn, signal_triggers, 0);
    firing->next = NULL;
    *(untaken->first ? &untaken->last->next : &untaken->first) = firing;
    untaken->last = firing;
}

/* `data` is the payload's value, or NULL. */
static json_t *process_input(struct arena *arena, const struct step *entry, const struct signal *signal,
                             json_t *data) {
    json_t *input = json_is_object(data) ? value_keep(arena, json_copy(data)) : value_new_object(arena);
    if (!json_is_object(data) && *signal->payload)
        value_put(input, arena_format(arena, "%s_payload", entry->id),
                  data ? data : value_from_text(arena, signal->payload));
    value_put_text(input, BUSINESS_KEY, *signal->key ? signal->key : NULL);
    return input;
}

/* All but the flow. */
static struct beginning beginning_of(struct turn *turn, const struct firing *firing) {
    const struct signal *signal = &firing->signal;
    struct error error;
    json_t *input = value_new_object(turn->arena),
           *data =
               value_parse(turn->arena, signal->payload, strlen(signal->payload), VALUE_NESTING_MAX, &error);
    const char *remark =
        !data && error.kind == ERROR_LIMIT
            ? arena_format(turn->arena, "the payload is kept only as text: %s", error.message)
            : NULL;
    value_put_text(input, "korrelation", signal->key);
    value_put_text(input, "payload", signal->payload);
    if (data)
        value_put(input, "payload_data", data);
    return (struct beginning){.input = input,
                              .data = data,
                              .chain = signal->chain,
                              .remark = remark,
                              .by = firing->sender ? actor_of(firing->sender).name : NULL};
}

static bool suits_any(struct turn *turn, const struct firing *firing, struct beginning beginning) {
    for (const struct listening_flow *flow = listeners_of(turn, firing->signal.name);
         (flow = within_reach(flow, firing->sender)); flow = flow->next)
        if (inputs_accept(turn->arena, flow_or_outline(turn, release_newest(turn), flow->name),
                          beginning.input, beginning.data, &(struct error){0}))
            return true;
    return false;
}

static void start_runs(struct turn *turn, struct firing *firing, struct beginning shared) {
    const struct signal *signal = &firing->signal;
    firing->started = value_new_list(turn->arena);
    for (const struct listening_flow *flow = listeners_of(turn, signal->name);
         (flow = within_reach(flow, firing->sender)); flow = flow->next) {
        struct beginning beginning = shared;
        struct error error;
        beginning.flow = flow->name;
        if ((beginning.entry = flow->entry))
            beginning.input = process_input(turn->arena, flow->entry, signal, shared.data);
        struct live *live = live_start(turn, release_newest(turn), NULL, beginning, &error);
        if (!live) {
            engine_log(turn->engine, "the signal %s cannot start the flow %s: %s", signal->name, flow->name,
                       error.message);
            platform_log_error(turn, flow->name, arena_format(turn->arena, "trigger of %s", flow->name),
                               error.message);
            continue;
        }
        files_pass_text(turn, signal->payload,
                        firing->number ? (struct giver){.holder.signal = firing->number} : firing->giver,
                        (struct holder){live->number});
        value_append(firing->started, value_from_text(turn->arena, id_text(turn, live->number, NULL)));
        if (firing->number)
            TURN_QUEUE(turn, note_triggered_run, .signal = firing->number, .run = live->number);
    }
}

void signal_triggers_start(struct turn *turn, struct firing *firing) {
    start_runs(turn, firing, beginning_of(turn, firing));
}

/* One for each name and key at a time: the run that it starts may look back at the next. */
bool signal_triggers_settle(struct turn *turn) {
    assert(!batch_is_pending(turn));
    if (!turn->signal_triggers)
        return false;
    struct firing *all = turn->signal_triggers->first;
    struct map begun = {.arena = turn->arena};
    turn->signal_triggers = NULL;
    for (struct firing *firing = all, *next; firing; firing = next) {
        const char *identity = arena_format(turn->arena, "%s\n%s", firing->signal.name, firing->signal.key);
        next = firing->next;
        if (map_get(&begun, identity)) {
            signal_triggers_add(turn, firing);
            continue;
        }
        if (*firing->signal.key)
            map_put(&begun, identity, firing);
        struct beginning beginning = beginning_of(turn, firing);
        /* A signal that no flow accepts stays stored, and the attempt only logs why. */
        if (firing->signal.is_broadcast || !suits_any(turn, firing, beginning) ||
            TURN_QUERY(turn, claim_signal, .number = firing->number)->is_claimed)
            start_runs(turn, firing, beginning);
        if (firing->done)
            firing->done(turn, firing);
    }
    return true;
}
