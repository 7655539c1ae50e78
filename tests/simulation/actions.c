/* Chooses what callers, the clock and bad luck do to the engine. */
#include "simulation.h"

#include "base/timestamp.h"

#include <stdlib.h>

void set_clock(struct simulation *s, int64_t now_ms) {
    if (now_ms == s->now_ms)
        return;
    if (now_ms < s->now_ms)
        s->went_back = s->step + 1;
    s->committed_ms = MIN_OF(s->committed_ms, now_ms);
    s->now_ms = now_ms;
    s->latest_ms = MAX_OF(s->latest_ms, now_ms);
    if (stage.has_manual_clock)
        engine_set_clock(s->members->engine, now_ms);
    ledger_note("now");
    narrate(s, "the clock has moved");
}

static void pass_time(struct simulation *s) {
    set_clock(s, s->now_ms + (one_in(s, 10) ? 2 * MINUTE_MS : random_below(s, 4) * SECOND_MS));
}

/* Some invariants say less once the clock has gone back, so most seeds are spared that. A repeat must
 * come within the hour. */
static void jump(struct simulation *s) {
    if (s->may_go_back)
        set_clock(s, s->now_ms - (1 + random_below(s, 1 + random_below(s, 100))) * SECOND_MS);
    else if (one_in(s, 4) && !ledger_query(s, "SELECT 1 FROM held WHERE arguments ->> 'request_id' NOT NULL"))
        set_clock(s, s->now_ms + 40 * DAY_MS);
}

/* A timer fires for a run that is paused, which gets to it only after the clock has gone back. */
static void go_back_past_timer(struct simulation *s) {
    const char *id = ledger_query(s, "SELECT id FROM open_tasks CROSS JOIN seen ON number = run"
                                     " WHERE type = 'sleep' AND status = 2");
    int64_t now_ms = s->now_ms;
    if (!id || !s->may_go_back)
        return;
    pause_run(s, id);
    stage.step(s);
    set_clock(s, now_ms + MINUTE_MS);
    stage.step(s);
    set_clock(s, now_ms);
    resume_run(s, id);
}

static void go_to_deadline(struct simulation *s, int64_t offset_ms) {
    const char *due = ledger_query(s, "SELECT min(due) + margin() FROM deadlines HAVING count(*) > 0");
    if (due)
        set_clock(s, MAX_OF(s->now_ms, strtoll(due, NULL, 10) + offset_ms));
}

static void near_deadline(struct simulation *s) {
    go_to_deadline(s, random_below(s, 3) - 1);
}

static void end_some_effects(struct simulation *s) {
    end_effects(s, 1 + random_below(s, 4));
}

static void break_or_mend_tasks(struct simulation *s) {
    s->is_broken = !one_in(s, 3);
    narrate(s, "flaky tasks %s", s->is_broken ? "fail" : "work");
}

static const struct chance actions[] = {
    {deploy_any, 2},
    {remove_any_flow, 1},
    {restore_any_release, 1},
    {add_and_remove_spare, 1},
    {read_releases, 1},
    {start_any, 24},
    {call_webhook, 8},
    {upload_file, 4},
    {download_any_file, 16, ANY("files")},
    {start_with_file, 16, ANY("files")},
    {signal_any, 14},
    {signal_twice, 3},
    {signal_any, 24, ANY("waits")},
    {cancel_any, 7, ANY("seen WHERE ended_at IS NULL")},
    {pause_any, 10, ANY("seen WHERE status <= 2")},
    {resume_any, 14, ANY("seen WHERE status = 3")},
    {retry_any, 20, ANY("seen WHERE status = 5")},
    {wake_any, 12, ANY("timers")},
    {wake_any, 30, ANY("open_tasks WHERE place <> task AND asked ->> 'ms'")},
    {skip_any, 8, ANY("seen WHERE ended_at IS NULL")},
    {jump_any, 5, ANY("seen WHERE ended_at IS NULL")},
    {patch_any_pass, 5, ANY("open_tasks")},
    {force_any, 1},
    {force_any, 8, ANY("seen WHERE flags & 1")},
    {cancel_with_undos, 9, ANY("seen WHERE body -> 'x' NOT NULL")},
    {cancel_at_shield, 20, ANY("holdings CROSS JOIN planned USING (task)")},
    {cancel_at_shield, 60, ANY("work CROSS JOIN planned USING (task)")},
    {apply_remedies, 24},
    {migrate_any, 6, ANY("seen WHERE ended_at IS NULL")},
    {erase_any, 5, ANY("seen WHERE ended_at NOT NULL")},
    {look_at_any, 4},
    {list_any, 4},
    {find_any, 3},
    {begin_any_bulk, 4, ANY("seen WHERE ended_at IS NULL")},
    {stop_any_bulk, 2, ANY("bulks")},
    {hang_up, 3, ANY("held")},
    {create_token, 4},
    {create_token, 8, ANY("waits")},
    {answer_any_wait, 40, ANY("waits CROSS JOIN tokens WHERE role = 2 AND rights NOT NULL")},
    {revoke_any_token, 10, ANY("tokens")},
    {send_any_event, 24, ANY("listeners")},
    {patch_any, 10, ANY("listeners")},
    {take_any_work, 2},
    {take_any_work, 40, ANY("work")},
    {use_any_lease, 60, ANY("leases CROSS JOIN work")},
    {decide_any, 60, ANY("approvals")},
    {name_any_deputy, 3, ANY("approvals")},
    {write_any_record, 8},
    {end_some_effects, 60, ANY("effects")},
    {pass_time, 14},
    {near_deadline, 20, ANY("deadlines")},
    {jump, 6},
    {go_back_past_timer, 150,
     ANY("open_tasks CROSS JOIN seen ON number = run WHERE type = 'sleep' AND status = 2 AND may_go_back()")},
    {break_or_mend_tasks, 6},
};

static const struct chance *chance_at(size_t index) {
    return index < COUNT_OF(actions) ? &actions[index] : &stage.luck[index - COUNT_OF(actions)];
}

void act_at_random(struct simulation *s) {
    int64_t weights[2 * COUNT_OF(actions)] = {0}, total = 0;
    for (size_t i = 0; chance_at(i)->act; i++)
        total += weights[i] = biased(s, i, chance_at(i)->weight);
    s->addressee = some_member(s);
    for (size_t i = 0;; i = 0) {
        for (int64_t draw = random_below(s, total); (draw -= weights[i]) >= 0;)
            i++;
        const struct chance *chance = chance_at(i);
        if (!chance->object || one_in(s, 30) || ledger_query(s, chance->object)) {
            chance->act(s);
            return;
        }
    }
}

static void end_all_effects(struct simulation *s, const char *unused) {
    (void)unused;
    end_effects(s, INT64_MAX);
}

static void reach_timer(struct simulation *s, const char *unused) {
    (void)unused;
    go_to_deadline(s, 0);
}

/* Each is applied to the first row of its query. None may cancel, which would hide a run that is stuck, but
 * for the last two. A run stands still while it takes its locks back, so it may keep one that their holders
 * want.
 */
static const struct {
    const char *query;
    remedy *apply;
} remedies[] = {
    {"SELECT id FROM run_states WHERE state = 'paused'", resume_run},
    {"SELECT id FROM run_states WHERE state = 'failed'", retry_run},
    {"SELECT id FROM run_states WHERE state = 'failed' AND body -> 'j' NOT NULL ORDER BY number DESC",
     retry_run},
    {"SELECT name, key FROM waits WHERE instr(name, char(10)) = 0 AND due > now() ORDER BY number LIMIT 1",
     answer_wait},
    {"SELECT id FROM listeners WHERE type <> 'condition_wait' AND status <= 2 AND body -> 'j' IS NULL",
     send_event},
    {"SELECT id FROM listeners WHERE type = 'condition_wait' AND status <= 2 AND body -> 'j' IS NULL",
     open_gate},
    {"SELECT queue FROM work WHERE due <= now()", take_work},
    {"SELECT 'r-' || run || '.' || activation || '.' || attempt FROM work WHERE due > now()", use_lease},
    {"SELECT 'r-' || number FROM approvals WHERE status = 1", decide},
    {"SELECT 1 FROM performed WHERE is_under_way", end_all_effects},
    {"SELECT 1 FROM deadlines", reach_timer},
    {"SELECT id FROM seen r WHERE status = 2 AND " IS_STRANDED("r"), force_run},
    {"SELECT id FROM seen r WHERE status <= 2 AND body -> 'j' NOT NULL"
     " AND EXISTS (SELECT 1 FROM locks WHERE run = r.number AND is_held) AND NOT EXISTS (SELECT 1 FROM locks "
     "h"
     " WHERE is_held AND NOT EXISTS (SELECT 1 FROM locks WHERE run = h.run AND NOT is_held))",
     force_run},
};

void apply_remedies(struct simulation *s) {
    for (size_t i = 0; i < COUNT_OF(remedies); i++) {
        const char *row = ledger_query(s, remedies[i].query);
        s->addressee = some_member(s);
        if (row)
            remedies[i].apply(s, row);
    }
}
