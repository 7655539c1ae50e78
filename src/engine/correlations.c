#include "engine/correlations.h"

#include "base/emit.h"
#include "base/text.h"
#include "engine/audit.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/ids.h"
#include "engine/live.h"
#include "engine/signal_triggers.h"
#include "engine/turn.h"
#include "store/ops/signals.h"

#include <assert.h>

enum { PIECE_MAX_BYTES = 512 }; /* a longer variable may be stored apart from its run */

struct correlations {
    struct correlation *items;
    size_t count;
};

void correlations_add(struct turn *turn, struct correlation correlation) {
    struct correlations *all = TURN_ROOM(turn, correlations, 0);
    *ARENA_PUSH(turn->arena, all->items, all->count) = correlation;
}

/* How those variables stand in a stored run, so that the store can rule out nearly all others. */
static const char *pieces_of(struct arena *arena, json_t *variables) {
    json_t *pieces = value_new_list(arena), *value;
    const char *name;
    json_object_foreach(variables, name, value) {
        struct buffer piece = {.arena = arena};
        emit_value(&piece, name, value);
        if (piece.length <= PIECE_MAX_BYTES)
            value_append(pieces, value_from_buffer(arena, &piece));
    }
    return json_array_size(pieces) > 0 ? value_to_json(arena, pieces) : NULL;
}

static bool load_runs(struct turn *turn, const struct find_waits_op *found) {
    bool were_loaded = true;
    for (size_t i = 0; i < found->waits.count; i++) {
        const struct live *live = live_find(turn, found->waits.items[i].address.run);
        were_loaded &= live && live->is_loaded;
        live_visit(turn, found->waits.items[i].address.run, NULL, NULL);
    }
    return were_loaded;
}

static bool sees(struct turn *turn, const struct task_address *wait, json_t *variables) {
    struct run *run = live_run(turn, live_find(turn, wait->run));
    const char *name;
    json_t *wanted;
    bool has_all = run != NULL;
    json_object_foreach(variables, name, wanted) {
        const json_t *held =
            has_all ? run_variable_seen_by(run, (struct address){wait->part, wait->activation}, name) : NULL;
        has_all = held && text_equal(value_to_json(turn->arena, held), value_to_json(turn->arena, wanted));
    }
    turn->current_run = 0;
    return has_all;
}

/* False if another engine has ended the wait. */
static bool wake(struct turn *turn, struct correlation *correlation, const struct task_address *wait) {
    if (!TURN_QUERY(turn, expire_wait, .run = wait->run, .activation = wait->activation)->has_expired)
        return false;
    json_t *reply = value_new_object(turn->arena);
    value_put_text(reply, "payload", correlation->payload);
    value_put_text(reply, "sender", actor_of(correlation->sender).name);
    files_pass_text(turn, correlation->payload, (struct giver){.caller = correlation->sender},
                    (struct holder){wait->run});
    reply_to(turn, wait, reply);
    *ARENA_PUSH(turn->arena, correlation->runs, correlation->run_count) = wait->run;
    correlation->woken_count++;
    return true;
}

static enum correlation_outcome start(struct turn *turn, struct correlation *correlation) {
    struct firing firing = {
        .signal = {correlation->name, correlation->key ? correlation->key : "", correlation->payload},
        .giver.caller = correlation->sender,
        .sender = correlation->sender};
    json_t *id;
    size_t i;
    correlation->match_count =
        correlation->run ? 0 : signal_trigger_count(turn, correlation->name, correlation->sender);
    if (correlation->match_count > 1 && !correlation->is_for_all)
        return CORRELATES_WITH_SEVERAL_FLOWS;
    if (correlation->match_count > 0)
        signal_triggers_start(turn, &firing);
    json_array_foreach(firing.started, i, id)
        *ARENA_PUSH(turn->arena, correlation->runs, correlation->run_count) =
            id_number(turn->engine, json_string_value(id));
    return correlation->run_count > 0 || correlation->is_for_all ? CORRELATED : CORRELATES_WITH_NONE;
}

/* A run in `told` has yet to act on a message, which may end its other waits. */
static void deliver(struct turn *turn, struct correlation *correlation, const struct woken_wait *waits,
                    struct map *told) {
    size_t count = correlation->match_count;
    bool is_early = false;
    for (size_t i = 0; i < count; i++)
        is_early |= map_get_number(told, waits[i].address.run) != NULL;
    if (!is_early && count > 1 && !correlation->is_for_all) {
        correlation->done(turn, correlation, CORRELATES_WITH_SEVERAL_WAITS);
        return;
    }
    for (size_t i = 0; i < count && !is_early; i++)
        if (wake(turn, correlation, &waits[i].address))
            map_put_number(told, waits[i].address.run, turn);
    if (count > 0 && correlation->woken_count == 0)
        correlation->sender->disposition = CALL_POSTPONED;
    else
        correlation->done(turn, correlation,
                          count == 0 || correlation->is_for_all ? start(turn, correlation) : CORRELATED);
}

static void correlate(struct turn *turn, struct correlation *correlation, struct map *told) {
    bool has_variables = json_object_size(correlation->variables) > 0;
    struct find_waits_op *found = TURN_QUERY(
        turn, find_waits, .name = correlation->name, .key = correlation->key, .run = correlation->run,
        .consumes = !correlation->is_signal, .pieces = pieces_of(turn->arena, correlation->variables),
        .flow_patterns = call_patterns(turn, correlation->sender), .limit = CORRELATED_MAX + 1);
    if (found->waits.count > CORRELATED_MAX) {
        correlation->done(turn, correlation, CORRELATES_WITH_TOO_MANY);
        return;
    }
    if (has_variables && !load_runs(turn, found)) {
        correlations_add(turn, *correlation);
        return;
    }
    ROWS_SORT_BY(found->waits, number);
    for (size_t i = 0; i < found->waits.count; i++)
        if (!has_variables || sees(turn, &found->waits.items[i].address, correlation->variables))
            found->waits.items[correlation->match_count++] = found->waits.items[i];
    deliver(turn, correlation, found->waits.items, told);
}

bool correlations_settle(struct turn *turn) {
    assert(!batch_is_pending(turn));
    struct correlations *all = turn->correlations;
    struct map told = {.arena = turn->arena};
    turn->correlations = NULL;
    for (size_t i = 0; all && i < all->count; i++)
        correlate(turn, &all->items[i], &told);
    return all != NULL;
}
