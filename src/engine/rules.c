#include "engine/rules.h"

#include "activities/script.h"
#include "base/limits.h"
#include "base/text.h"
#include "core/plain.h"
#include "engine/children.h"
#include "engine/flights.h"
#include "engine/live.h"
#include "engine/platform.h"
#include "engine/records.h"
#include "engine/releases.h"
#include "engine/signals.h"
#include "engine/state.h"
#include "engine/turn.h"
#include "model/platform.h"

struct application {
    const struct rule *rule;
    const char *source;
    json_t *variables;
    struct platform_event *events;
    size_t event_count;
};

static bool evaluate_firings(struct turn *turn, struct application *a, struct evaluation *evaluation) {
    for (const struct rule_firing *firing = a->rule->firings; firing; firing = firing->next) {
        json_t *parms[2] = {0};
        for (size_t i = 0; i < COUNT_OF(parms); i++)
            if (firing->parms[i] &&
                !argument_evaluate(firing->parms[i], &rule_parm_params[i], evaluation, &parms[i]))
                return false;
        *ARENA_PUSH(turn->arena, a->events, a->event_count) = (struct platform_event){
            firing->event, json_string_value(parms[0]), json_string_value(parms[1]), a->source, a->variables};
    }
    return true;
}

static void begin_script(struct turn *turn, const struct application *a, const char *key, int64_t chain) {
    json_t *order = script_order(turn->arena, release_newest(turn), a->rule->script, turn->now_ms),
           *about = value_new_object(turn->arena);
    value_put(order, "vars", a->variables);
    value_put(order, "is_rule", json_true());
    value_put_text(about, "rule", a->rule->name);
    value_put_text(about, "source", a->source);
    value_put_text(about, "key", key);
    value_put_integer(about, "chain", chain);
    effect_add(turn, (struct effect_wish){{.task = value_to_json(turn->arena, about)},
                                          "script",
                                          arena_format(turn->arena, "rule %s", a->rule->name),
                                          order});
}

void rules_apply(struct turn *turn, const struct record_change_order *order, const char *key,
                 json_t *variables) {
    unsigned change = order->how == WRITE_DELETE ? RECORD_DELETE
                      : order->previous          ? RECORD_UPDATE
                                                 : RECORD_INSERT;
    size_t index = 0;
    for (const struct rule *rule; (rule = release_next(release_newest(turn), DEFINITION_RULE, &index));) {
        if (!(rule->changes & change) || !text_equal(rule->table, order->table))
            continue;
        struct application a = {
            rule, arena_format(turn->arena, "rule %s on %s/%s", rule->name, order->table, order->id),
            variables};
        struct evaluation *evaluation = plain_evaluation(&turn->world, release_newest(turn), variables);
        json_t *applies = json_true();
        if ((rule->condition &&
             !argument_evaluate(rule->condition, &rule_condition_param, evaluation, &applies)) ||
            (json_is_true(applies) && !evaluate_firings(turn, &a, evaluation))) {
            platform_log_error(turn, rule->firings ? rule->firings->event : rule->name, a.source,
                               evaluation->error.message);
            continue;
        }
        for (size_t i = 0; i < a.event_count; i++) {
            a.events[i].holder.record = key;
            platform_fire(turn, a.events[i]);
        }
        if (json_is_true(applies) && rule->script)
            begin_script(turn, &a, key, order->chain);
    }
}

static void hand_event(struct turn *turn, struct live *live, void *command) {
    live_deliver(turn, live->number, *(struct command *)command);
}

static void carry_out(struct turn *turn, const json_t *about, const json_t *request, json_t *context) {
    const char *kind = value_text_at(request, "kind"), *name = value_text_at(request, "name"),
               *key = value_text_at(about, "key");
    int64_t chain = value_integer_at(about, "chain");
    if (text_equal(kind, "platform")) {
        platform_fire(turn, (struct platform_event){name,
                                                    value_text_at(request, "parm1"),
                                                    value_text_at(request, "parm2"),
                                                    value_text_at(about, "source"),
                                                    context,
                                                    {.record = key}});
    } else if (text_equal(kind, "signal")) {
        signal_fire(turn, script_signal(request, chain), NULL, NULL)->giver.holder.record = key;
    } else if (text_equal(kind, "fire") || text_equal(kind, "broadcast")) {
        struct command *command = ARENA_NEW(turn->arena, struct command);
        *command = (struct command){text_equal(kind, "fire") ? COMMAND_EVENT : COMMAND_BROADCAST,
                                    .at_ms = turn->now_ms, .data = json_object_get(request, "data"),
                                    .event = name, .chain = chain};
        record_visit_runs(turn, key, event_is_cancel(name) ? visit_to_cancel : hand_event, command);
    }
}

void rule_take_outcome(struct turn *turn, const json_t *about, json_t *outcome) {
    const char *problem = value_text_at(outcome, "error"), *source = value_text_at(about, "source");
    json_t *requests = json_object_get(outcome, "requests"), *each;
    size_t i;
    if (!source || !value_text_at(about, "key"))
        return;
    json_array_foreach(json_object_get(outcome, "log"), i, each)
        engine_log(turn->engine, "%s: %s", source, value_as_text(turn->arena, each));
    for (i = 0; i < json_array_size(requests) && !problem; i++)
        problem = script_request_problem(turn->arena, release_newest(turn), json_array_get(requests, i));
    if (problem) {
        platform_log_error(turn, value_text_at(about, "rule"), source, problem);
        return;
    }
    json_array_foreach(requests, i, each)
        carry_out(turn, about, each, json_object_get(outcome, "context"));
}
