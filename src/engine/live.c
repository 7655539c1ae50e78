#include "engine/live.h"

#include "base/limits.h"
#include "engine/agenda.h"
#include "engine/batch.h"
#include "engine/blame.h"
#include "engine/callers.h"
#include "engine/children.h"
#include "engine/foreign.h"
#include "engine/ids.h"
#include "engine/marks.h"
#include "engine/notices.h"
#include "engine/platform.h"
#include "engine/releases.h"
#include "engine/requests.h"
#include "engine/signals.h"
#include "engine/slices.h"
#include "engine/state.h"
#include "engine/stats.h"
#include "engine/turn.h"
#include "engine/warmth.h"
#include "model/platform.h"
#include "store/marks.h"
#include "store/ops/signals.h"

#include <assert.h>

struct visit {
    visitor *visit;
    void *context;
    struct visit *next;
};

struct lives {
    struct map all; /* by number */
    struct live *stirred, *last_stirred;
};

size_t lives_count(const struct turn *turn) {
    return turn->lives ? turn->lives->all.count : 0;
}

struct live *lives_at(const struct turn *turn, size_t index) {
    assert(index < lives_count(turn));
    return turn->lives->all.entries[index].value;
}

struct live *live_find(const struct turn *turn, int64_t run) {
    return turn->lives ? map_get_number(&turn->lives->all, run) : NULL;
}

bool lives_are_stirred(const struct turn *turn) {
    return turn->lives && turn->lives->stirred;
}

void live_stir(struct turn *turn, struct live *live) {
    struct lives *lives = turn->lives;
    assert(turn->phase < PHASE_SAVE); /* or what the run does would be lost */
    if (live->is_stirred || !live->is_loaded)
        return;
    live->is_stirred = true;
    live->next_stirred = NULL;
    *(lives->stirred ? &lives->last_stirred->next_stirred : &lives->stirred) = live;
    lives->last_stirred = live;
}

static struct live *add_live(struct turn *turn, int64_t number) {
    assert(turn->phase < PHASE_SAVE);
    struct lives *lives = TURN_ROOM(turn, lives, .all.arena = turn->arena);
    struct live *live = ARENA_NEW(turn->arena, struct live);
    live->number = number;
    live->budget = slice_budget(turn);
    map_put_number(&lives->all, number, live);
    return live;
}

/* Its state is left as it is, for whoever can mend it. */
static void mark_damaged(struct turn *turn, struct live *live, const char *message) {
    live->row.damage = message;
    if (run_status_is_final((enum run_status)live->row.status))
        return;
    live->row.status = RUN_FAILED;
    if (!turn->will_write)
        return;
    live->is_changed = true;
    TURN_QUEUE(turn, mark_damaged, .number = live->number, .damage = message, .status = RUN_FAILED);
    TURN_QUEUE(turn, suspend_waits, .run = live->number);
    marks_note_damage(turn, live);
}

static void finish_loading(struct turn *turn, struct live *live, const struct run_row *row) {
    if (row)
        live->row = *row;
    live->loaded_version = live->row.version;
    live->loaded_status = live->known_status = (enum run_status)live->row.status;
    const struct error *blamed = live->row.number ? blame_find(turn, live->number) : NULL;
    if (blamed && blamed->kind == ERROR_MISSING)
        live->lack = blamed->message;
    else if (blamed)
        mark_damaged(turn, live, blamed->message);
    live->is_loaded = true;
    live_stir(turn, live);
}

static void on_locked(struct turn *turn, struct lock_run_op *op, void *live) {
    finish_loading(turn, live, op->run);
}

static void on_read(struct turn *turn, struct get_run_op *op, void *live) {
    finish_loading(turn, live, op->run);
}

void live_visit(struct turn *turn, int64_t run, visitor *visit, void *context) {
    struct live *live = live_find(turn, run);
    if (!live) {
        live = add_live(turn, run);
        if (turn->will_write)
            TURN_QUEUE_THEN(turn, lock_run, on_locked, live, .number = run);
        else
            TURN_QUEUE_THEN(turn, get_run, on_read, live, .number = run);
    }
    if (!visit)
        return;
    struct visit *added = ARENA_NEW(turn->arena, struct visit);
    *added = (struct visit){visit, context};
    *(live->visits ? &live->last_visit->next : &live->visits) = added;
    live->last_visit = added;
    live_stir(turn, live);
}

static const char *find_lack(struct turn *turn, struct live *live) {
    const struct run_row *row = &live->row;
    if (!live->lack && !live->run && !row->damage && row->flow &&
        !run_status_is_final((enum run_status)row->status))
        live->lack = foreign_lack(turn, release_get(turn, row->release), row->flow);
    return live->lack;
}

struct lookup {
    struct call *call;
    const char *id;
    visitor *visit;
};

static void visit_found(struct turn *turn, struct live *live, void *context) {
    struct lookup *lookup = context;
    turn->current_run = live ? live->number : 0;
    if (!live || !live->row.number ||
        !caller_may(&lookup->call->caller, VIEWERS | lookup->call->allowed_roles, live->row.flow))
        call_refuse(lookup->call, 404, "there is no run \"%s\"", lookup->id);
    else if (!call_check_flow(lookup->call, live->row.flow))
        return;
    else if (find_lack(turn, live))
        call_refuse(lookup->call, 503, "%s", live->lack);
    else
        lookup->visit(turn, live, lookup->call);
}

static void on_label_found(struct turn *turn, struct find_run_op *op, void *context) {
    if (op->run)
        live_visit(turn, op->run->number, visit_found, context);
    else
        visit_found(turn, NULL, context);
}

void live_visit_id(struct turn *turn, struct call *call, const char *id, visitor *visit) {
    struct lookup *lookup = ARENA_NEW(turn->arena, struct lookup);
    *lookup = (struct lookup){call, id, visit};
    int64_t number = id_number(turn->engine, id);
    if (number)
        live_visit(turn, number, visit_found, lookup);
    else
        TURN_QUEUE_THEN(turn, find_run, on_label_found, lookup, .label = id);
}

struct run *live_run(struct turn *turn, struct live *live) {
    const struct run_row *row = &live->row;
    assert(live->is_loaded);
    if (!row->number || row->damage)
        return NULL;
    turn->current_run = live->number;
    if (!live->run) {
        if (!row->flow || !row->state)
            escape(ERROR_DAMAGED, "the stored run is damaged: it has no state");
        if (row->revision < 1 || row->revision > INT64_MAX / 2)
            escape(ERROR_DAMAGED, "the stored run is damaged: its revision is out of range");
        bool has_ended = run_status_is_final((enum run_status)row->status);
        struct run_facts facts = {live->number,
                                  id_text(turn, live->number, row->label),
                                  row->flow,
                                  row->key,
                                  (enum run_status)row->status,
                                  has_ended ? row->ended_ms : TIME_NEVER};
        live->run =
            find_lack(turn, live)
                ? run_load_sealed(&turn->world, facts, row->state, live->lack)
                : run_load(&turn->world, release_get(turn, has_ended ? 0 : row->release), facts, row->state);
        marks_note(turn, live);
    }
    return live->run;
}

struct run *live_run_or_refuse(struct turn *turn, struct live *live, struct call *call) {
    struct run *run = live_run(turn, live);
    if (!run)
        call_refuse(call, 409, "%s; it can only be cancelled", live->row.damage);
    return run;
}

enum run_status live_status(struct live *live) {
    return live->run ? run_facts(live->run)->status : (enum run_status)live->row.status;
}

struct live *live_start(struct turn *turn, struct catalogue *catalogue, const char *label,
                        struct beginning beginning, struct error *error) {
    assert(turn->will_write);
    const char *flow = beginning.flow, *lack = foreign_lack(turn, catalogue, flow);
    beginning.outline = lack ? flow_or_outline(turn, catalogue, flow) : NULL;
    int64_t number = turn->engine->store->methods->next_number(turn->engine->store);
    struct run *run = run_start(&turn->world, catalogue,
                                (struct run_facts){number, id_text(turn, number, label)}, beginning, error);
    if (!run)
        return NULL;
    struct live *live = add_live(turn, number);
    live->run = run;
    live->lack = lack;
    live->row = (struct run_row){.number = number,
                                 .label = label,
                                 .flow = flow,
                                 .version = catalogue_find(catalogue, DEFINITION_FLOW, flow)->version,
                                 .release = catalogue->release,
                                 .key = run_facts(run)->key,
                                 .started_ms = turn->now_ms};
    live->is_loaded = live->is_new = live->is_changed = true;
    stats_count_start(turn, live);
    live_stir(turn, live);
    return live;
}

static void hand_over(struct turn *turn, struct live *live, void *context) {
    const struct command *command = context;
    struct run *run = live_run(turn, live);
    if (run && !run_status_is_final(run_facts(run)->status)) {
        run_deliver(run, *command);
        live->is_changed = true;
    } else if (command->consumed_signal) {
        signal_return(turn, command->consumed_signal);
    }
}

void live_deliver(struct turn *turn, int64_t run, struct command command) {
    struct command *copy = ARENA_NEW(turn->arena, struct command);
    *copy = command;
    live_visit(turn, run, hand_over, copy);
}

void live_answer(struct turn *turn, struct live *live, json_t *answer) {
    assert(live->run && !live->is_answered);
    live->answer = answer;
    live->is_answered = true;
    live->is_blocked = false;
    live_stir(turn, live);
}

static void announce_failure(struct turn *turn, struct live *live) {
    const char *id = id_text(turn, live->number, live->row.label);
    const char *message = live->row.damage ? live->row.damage : run_failure(live->run);
    json_t *facts = turn_notice(turn, "run_failed");
    value_put_text(facts, "run", id);
    value_put_text(facts, "flow", live->row.flow);
    value_put_text(facts, "message", message);
    platform_report(turn, live, RUN_FAILED_EVENT, live->run ? run_failed_task(live->run) : NULL, message);
}

static void notice_status(struct turn *turn, struct live *live) {
    enum run_status before = live->known_status;
    live->known_status = live_status(live);
    if (live->known_status == before || !turn->will_write)
        return;
    child_report(turn, live, before);
    stats_count_status(turn, live);
    if (run_status_is_final(live->known_status)) {
        agenda_note_ended(turn);
        warmth_forget(turn, live->number, 0, INT64_MAX);
    }
    if (live->known_status == RUN_FAILED)
        announce_failure(turn, live);
}

static void work(struct turn *turn, struct live *live) {
    turn->current_run = live->number;
    while (live->is_answered) {
        live->is_answered = false;
        run_answer(live->run, live->answer);
        requests_carry_out(turn, live);
    }
    notice_status(turn, live);
    while (live->visits && !live->is_blocked) {
        struct visit *visit = live->visits;
        live->visits = visit->next;
        visit->visit(turn, live, visit->context);
        if (live->run)
            requests_carry_out(turn, live);
        notice_status(turn, live);
    }
    live->is_stirred = false;
    if (live->run && live->is_changed && !live->is_blocked) {
        slice_work(turn, live);
        requests_carry_out(turn, live);
        notice_status(turn, live);
    }
    turn->current_run = 0;
}

void lives_work(struct turn *turn) {
    while (lives_are_stirred(turn)) {
        struct live *live = turn->lives->stirred;
        turn->lives->stirred = live->next_stirred;
        work(turn, live);
    }
}

static void save(struct turn *turn, struct live *live) {
    assert(live->is_loaded && !live->is_stirred && !live->is_answered);
    assert(turn->will_write || !live->is_changed);
    if (!live->is_changed || !live->run)
        return;
    struct run_row *row = &live->row;
    turn->current_run = live->number;
    const struct run_facts *facts = run_facts(live->run);
    bool has_new_status = row->status != facts->status;
    row->status = facts->status;
    row->ended_ms = facts->ended_ms;
    row->state = run_save(live->run);
    bool has_ended = has_new_status && run_status_is_final(facts->status);
    if (live->is_new)
        TURN_QUEUE(turn, add_run, .number = row->number, .label = row->label, .flow = row->flow,
                   .version = row->version, .release = row->release, .key = row->key, .status = row->status,
                   .parent = row->parent, .part = row->part, .activation = row->activation,
                   .started_ms = row->started_ms, .has_ended = has_ended, .ended_ms = row->ended_ms,
                   .record = live->record, .folded_key = key_folded_if_needed(turn->arena, row->key),
                   .state = row->state);
    else
        TURN_QUEUE(turn, update_run, .number = row->number, .revision = row->revision, .state = row->state,
                   .status = has_new_status ? row->status : 0, .has_ended = has_ended,
                   .ended_ms = row->ended_ms, .release = live->is_migrated ? row->release : 0,
                   .version = row->version);
    row->revision++;
    marks_save(turn, live);
    requests_carry_out(turn, live);
    turn->current_run = 0;
}

void lives_save(struct turn *turn) {
    for (size_t i = 0; i < lives_count(turn); i++) {
        save(turn, lives_at(turn, i));
        stats_count_saved(turn, lives_at(turn, i));
    }
}
