#include "engine/operations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/likeness.h"
#include "engine/live.h"
#include "engine/operations/page.h"
#include "engine/operations/whereabouts.h"
#include "engine/signal_triggers.h"
#include "engine/signals.h"
#include "engine/turn.h"
#include "store/ops/signals.h"

enum { NAME = STEP_PARAM_COUNT, KEY, PAYLOAD, BROADCAST, TTL, ID };

static const struct param_spec fire_params[] = {
    [STEP_RUN] = {"run", PARAM_NAME, "Wake one wait of this run, and no other."},
    [STEP_TASK] = {"task", PARAM_NAME, "The task of that run; by default the oldest wait that matches."},
    [STEP_PASS] = PASS_PARAM,
    [NAME] = {"name", PARAM_NAME, "The signal's name.", .is_required = true},
    [KEY] = {"correlation", PARAM_KEY, "The key of the case that it is about.", .alias = "korrelation"},
    [PAYLOAD] = {"payload", PARAM_VALUE, "Text. Any other value is kept as compact JSON."},
    [BROADCAST] = {"broadcast", PARAM_BOOLEAN, "Wake every wait that matches now, and no later one."},
    [TTL] = {"ttl", PARAM_DURATION, "How long it is remembered.", .fallback = "30d", .is_positive = true},
    [ID] = {"id", PARAM_NAME,
            "An id of your own. Repeating it has no effect while the signal is remembered."},
};

static void answer(struct turn *turn, struct call *call, int status, int64_t number, int64_t woken,
                   const json_t *started) {
    struct buffer *out = call_reply(call, status);
    emit_object(out, NULL);
    emit_text(out, "id", id_text(turn, number, call_text(call, ID)));
    emit_integer(out, "woken", woken);
    if (started)
        emit_value(out, "started", started);
    emit_object_end(out);
}

static void on_fired(struct turn *turn, struct firing *firing) {
    answer(turn, firing->context, 201, firing->number, firing->woken, firing->started);
}

static struct signal signal_of(struct turn *turn, const struct call *call) {
    json_t *payload = call->arguments[PAYLOAD];
    return (struct signal){.name = call_text(call, NAME),
                           .key = call_text(call, KEY) ? call_text(call, KEY) : "",
                           .payload = payload ? value_as_text(turn->arena, payload) : "",
                           .is_broadcast = call_flag(call, BROADCAST),
                           .ttl_ms = call_integer(call, TTL)};
}

static void on_addressed(struct turn *turn, struct firing *firing) {
    struct call *call = firing->context;
    if (firing->woken)
        on_fired(turn, firing);
    else
        call_refuse(call, 409,
                    "run %s has no open wait there that this name and key match, so nothing was sent",
                    call_text(call, STEP_RUN));
}

static void on_addressee(struct turn *turn, struct live *live, void *call) {
    struct whereabouts where;
    struct run *run = whereabouts_read(call, &where) ? live_run_or_refuse(turn, live, call) : NULL;
    struct error error;
    int64_t activation = 0;
    if (!run)
        return;
    if (where.task && !run_find_activation(run, where, &activation, &error)) {
        whereabouts_refuse(call, &error);
        return;
    }
    struct firing *firing =
        signal_address(turn, signal_of(turn, call), call_text(call, ID), call, live->number, activation);
    firing->done = on_addressed;
    firing->context = call;
}

static void fire_new(struct turn *turn, struct call *call) {
    if (call_text(call, STEP_RUN)) {
        live_visit_id(turn, call, call_text(call, STEP_RUN), on_addressee);
        return;
    }
    struct firing *firing = signal_fire(turn, signal_of(turn, call), call_text(call, ID), call);
    firing->done = on_fired;
    firing->context = call;
}

static void on_looked_up(struct turn *turn, struct find_signal_op *op, void *call) {
    const char *own = call_patterns(turn, call);
    if (!op->number)
        fire_new(turn, call);
    else if (text_equal(op->flow_patterns ? op->flow_patterns : "", own ? own : ""))
        answer(turn, call, 200, op->number, 0, NULL);
    else /* it has gone to other waits than this one would, so this is no repeat */
        call_refuse(call, 409, "the id \"%s\" is taken by a signal for other flows; choose another",
                    call_text(call, ID));
}

static bool check_address(struct call *call) {
    json_t *const *given = call->arguments;
    if ((given[STEP_PASS] && !given[STEP_TASK]) || (given[STEP_TASK] && !given[STEP_RUN]))
        return call_refuse(call, 422, "a pass needs its task, and a task its run");
    return !given[STEP_RUN] || !call_flag(call, BROADCAST) ||
           call_refuse(call, 422, "a signal for one run cannot be a broadcast");
}

static void fire(struct turn *turn, struct call *call) {
    const char *label = call_text(call, ID), *name = call_text(call, NAME), *key = call_text(call, KEY);
    if (!check_address(call))
        return;
    /* The run that one signal starts gets to its wait before the next signal about that case is accepted. */
    if (key && signal_has_trigger(turn, name, call) &&
        !turn_claim(turn, call, "case", arena_format(turn->arena, "%s\n%s", name, key)))
        return;
    if (!label)
        fire_new(turn, call);
    else if (id_check_label(turn, call, label) && turn_claim(turn, call, "signal", label))
        TURN_QUEUE_THEN(turn, find_signal, on_looked_up, call, .label = label);
}

const struct operation fire_signal_operation = {"Stores a signal, and wakes the waits that it matches.",
                                                ACCESS_WRITE,
                                                fire,
                                                PARAM_LIST_OF(fire_params),
                                                .limits = LIMITS_CHECKED,
                                                .takes_request_id = true};

enum { LIST_NAME = PAGE_PARAM_COUNT, STATE, LIST_KEY };

static const struct choice states[] = {{"stored"}, {"consumed"}, {0}};

static const struct param_spec list_params[] = {
    PAGE_PARAMS,
    [LIST_NAME] = {"name", PARAM_NAME, "Only signals of this name."},
    [STATE] = {"state", PARAM_CHOICE, "Only those that can still match, or only the others.",
               .choices = states},
    [LIST_KEY] = {"correlation", PARAM_KEY, "Only signals with this key.", .alias = "korrelation"},
};

static void emit_signal(struct turn *turn, const struct listed_signal *listed, struct buffer *out) {
    const struct signal_row *signal = &listed->signal;
    const char *payload = listed->payload_start ? listed->payload_start : "";
    emit_object(out, NULL);
    emit_text(out, "id", id_text(turn, signal->number, signal->label));
    emit_text(out, "name", signal->name);
    emit_text(out, "correlation", signal->key && *signal->key ? signal->key : NULL);
    emit_text(out, "payload", payload);
    emit_flag_if_set(out, "payload_is_cut",
                     (int64_t)utf8_count(payload, strlen(payload)) < listed->payload_length);
    emit_flag(out, "broadcast", signal->is_broadcast);
    if (signal->for_flows)
        emit_value(out, "flows", value_try_parse(turn->arena, signal->for_flows, strlen(signal->for_flows)));
    emit_text(out, "state", signal->status == SIGNAL_STORED ? "stored" : "consumed");
    emit_time(out, "at", signal->at_ms);
    emit_time(out, "expires_at", signal->expires_ms);
    if (signal->run) {
        emit_object(out, "consumed_by");
        emit_text(out, "run", id_text(turn, signal->run, signal->run_label));
        emit_text(out, "task", listed->task);
        emit_object_end(out);
    } else {
        emit_value(out, "consumed_by", NULL);
    }
    emit_object_end(out);
}

static void list(struct turn *turn, struct call *call) {
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    const char *key = call_text(call, LIST_KEY);
    const struct list_signals_op *op =
        TURN_QUERY(turn, list_signals, .page = page_bounds(page), .name = call_text(call, LIST_NAME),
                   .key = key, .likeness = key ? key_likeness(turn->arena, key) : 0,
                   .status = call_choice(call, STATE), .flow_patterns = call_patterns(turn, call));
    for (size_t i = 0; i < op->signals.count && page_has_room(page); i++) {
        emit_signal(turn, &op->signals.items[i], page->out);
        page->cursor[0] = op->signals.items[i].signal.number;
    }
    page_end(page);
}

const struct operation list_signals_operation = {"Lists the signals that are remembered, and who took each.",
                                                 ACCESS_READ, list, PARAM_LIST_OF(list_params),
                                                 .limits = LIMITS_CHECKED};
