/* Chooses what callers, the clock and bad luck do to the engine. */
#include "simulation.h"

#include "base/timestamp.h"

#include <stdlib.h>

static void set_clock(struct simulation *s, int64_t now_ms) {
    s->now_ms = MAX_OF(s->now_ms, now_ms);
    engine_set_clock(s->engine, s->now_ms);
    narrate(s, "the clock has moved");
}

static void pass_time(struct simulation *s) {
    set_clock(s, s->now_ms + (one_in(s, 10) ? 2 * MINUTE_MS : random_below(s, 4) * SECOND_MS));
}

static void go_to_deadline(struct simulation *s, int64_t offset_ms) {
    const char *due = ledger_query(s, "SELECT due FROM deadlines ORDER BY due LIMIT 1");
    if (due)
        set_clock(s, strtoll(due, NULL, 10) + offset_ms);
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

static void break_store(struct simulation *s) {
    static const enum error_kind kinds[] = {ERROR_STORE, ERROR_STORE, ERROR_STORE, ERROR_CONFLICT,
                                            ERROR_MEMORY};
    struct faults *faults = &s->faults;
    faults->spares_operations = one_in(s, 2);
    faults->countdown = 1 + random_below(s, faults->spares_operations ? 3 : 30);
    faults->length = one_in(s, 4) ? 1 + random_below(s, 6) : 1;
    faults->kind = kinds[random_below(s, COUNT_OF(kinds))];
    faults->commits_anyway = !one_in(s, 3);
    narrate(s, "the store will fail with error %d in %lld", faults->kind, (long long)faults->countdown);
}

/* In a crash, the store is out of reach for whatever the engine would do as it stops. */
static void restart(struct simulation *s) {
    if (!one_in(s, 4))
        s->faults = (struct faults){1, INT64_MAX, ERROR_STORE, .false_alarms = s->faults.false_alarms};
    engine_close(s->engine);
    s->is_passive = one_in(s, 8);
    open_engine(s);
}

static const struct {
    action *act;
    int weight;
} actions[] = {
    {deploy_any, 2},    {start_any, 14},     {call_webhook, 5},        {signal_any, 18},
    {cancel_any, 5},    {pause_any, 4},      {resume_any, 5},          {retry_any, 6},
    {look_at_any, 3},   {send_any_event, 8}, {patch_any, 4},           {take_any_work, 5},
    {use_any_lease, 6}, {decide_any, 5},     {write_any_record, 5},    {end_some_effects, 24},
    {pass_time, 10},    {near_deadline, 8},  {break_or_mend_tasks, 4}, {break_store, 8},
    {restart, 3},
};

void act_at_random(struct simulation *s) {
    int64_t total = 0;
    size_t i = 0;
    for (size_t each = 0; each < COUNT_OF(actions); each++)
        total += biased(s, each, actions[each].weight);
    for (int64_t draw = random_below(s, total); (draw -= biased(s, i, actions[i].weight)) >= 0;)
        i++;
    actions[i].act(s);
}

static void end_all_effects(struct simulation *s, const char *unused) {
    (void)unused;
    end_effects(s, INT64_MAX);
}

static void reach_timer(struct simulation *s, const char *unused) {
    (void)unused;
    go_to_deadline(s, 0);
}

/* Each is applied to the first row of its query. None may cancel, which would hide a run that is stuck. */
static const struct {
    const char *query;
    remedy *apply;
} remedies[] = {
    {"SELECT id FROM run_states WHERE state = 'paused'", resume_run},
    {"SELECT id FROM run_states WHERE state = 'failed'", retry_run},
    {"SELECT name, key FROM waits ORDER BY number", answer_wait},
    {"SELECT id FROM listeners WHERE type <> 'condition_wait' AND state = 'waiting'", send_event},
    {"SELECT id FROM listeners WHERE type = 'condition_wait' AND state = 'waiting'", open_gate},
    {"SELECT queue FROM now CROSS JOIN work WHERE due <= ms", take_work},
    {"SELECT 'r-' || run || '.' || activation || '.' || attempt FROM now CROSS JOIN work WHERE due > ms",
     complete_work},
    {"SELECT 'r-' || number FROM approvals WHERE status = 1", decide},
    {"SELECT 1 FROM performed WHERE is_under_way", end_all_effects},
    {"SELECT 1 FROM deadlines", reach_timer},
};

void apply_remedies(struct simulation *s) {
    for (size_t i = 0; i < COUNT_OF(remedies); i++) {
        const char *row = ledger_query(s, remedies[i].query);
        if (row)
            remedies[i].apply(s, row);
    }
}
