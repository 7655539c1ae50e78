/* What must have happened in some seed: each of these, and something with every task type, trigger and route.
 */
#include "simulation.h"

#include "language/language.h"
#include "server/routes.h"

enum { SEEDS_COUNTED_MAX = 20, SEEDS_LOOKED_AT_MAX = 2000 }; /* looking takes time */

// clang-format off

#define ENTRY(condition) "SELECT 1 FROM new_entries WHERE " condition
#define AFTER_CANCEL(condition) \
    "SELECT 1 FROM new_entries e CROSS JOIN planned USING (task) CROSS JOIN entries c USING (run)" \
    " WHERE e.event = 'finished' AND c.event = 'run_cancelling' AND c.number < e.number AND is_owed AND e." condition

static const struct query situations[] = {
    {"the clock went back past a timer that had fired", "finished", ENTRY("type = 'sleep' AND event = 'finished' AND at < deadline")},
    {"a start was answered 503", "start", ANSWER("kind = 'start' AND status = 503")},
    {"an id was repeated", "start signal", ANSWER("kind IN ('start', 'signal') AND status = 200")},
    {"a run was on an older release", NULL,
     "SELECT 1 FROM runs WHERE status = 2 AND release < (SELECT max(number) FROM releases)"},
    {"a run was migrated with a task that was renamed", "run_migrated",
     "SELECT 1 FROM new_entries CROSS JOIN holdings h USING (run) WHERE event = 'run_migrated' AND h.task GLOB '*_'"},
    {"a migration was refused", "migrate", ANSWER("kind = 'migrate' AND status = 422")},
    {"a task that was woken ended at its new time", "finished",
     ENTRY("event = 'finished' AND earliest_deadline < latest_deadline AND (type = 'sleep' OR result = 'timeout')")},
    {"retention removed a run", NULL,
     "SELECT 1 FROM seen WHERE gone AND NOT EXISTS (SELECT 1 FROM calls WHERE kind = 'erase' AND id = seen.id)"},
    {"a token lacked the role", "token_used", ANSWER("status = 403")},
    {"a token had expired", "token_used", ANSWER("status = 401 AND instr(reply, 'has expired')")},
    {"a limited token asked for another flow's run", "token_used",
     "SELECT 1 FROM new_answers a CROSS JOIN seen r USING (id) WHERE a.status = 404 AND flow NOT GLOB flows"},
    {"a limited signal passed a wait by", "signal",
     "SELECT 1 FROM signals s CROSS JOIN waits w USING (name) WHERE s.flows NOT NULL AND w.key IN ('', s.key)"
     " AND s.status + 0 = 1 AND w.mode = 1 AND s.number > w.number"},
    {"a limited signal woke a wait", "received", "SELECT 1 FROM new_entries CROSS JOIN limited USING (payload)"},
    {"a token had been revoked", "token_used",
     "SELECT 1 FROM new_answers CROSS JOIN issued ON hash = token WHERE gone AND status = 401"},
    {"a step was overdue", "log", ENTRY("message GLOB 'the step * should have ended by *'")},
    {"statistics were folded", NULL, "SELECT 1 FROM stat_sheets"},
    {"a run was cancelled", "run_cancelled", "SELECT 1"},
    {"a failed run was retried", "run_retried", "SELECT 1"},
    {"a task was tried again", "started", ENTRY("event = 'started' AND previous = 'retrying'")},
    {"a block caught a failure", "failed", ENTRY("event = 'failed' AND NOT " IS_TASK)},
    {"a wait timed out", "timeout", "SELECT 1"},
    {"a signal won after the deadline had passed", "received", ENTRY("result = 'received' AND at >= deadline")},
    {"a signal was given back", NULL, "SELECT 1 FROM fired WHERE was_returned"},
    {"a fan-out outlasted its commit", NULL, "SELECT 1 FROM fanouts"},
    {"a wait was suspended", NULL, "SELECT 1 FROM waits WHERE mode >= 2"},
    {"a receipt was kept", NULL, "SELECT 1 FROM receipts"},
    {"a command was queued", NULL, "SELECT 1 FROM queued"},
    {"a large variable was stored", NULL, "SELECT 1 FROM parts WHERE length(body) > 4096"},
    {"a task borrowed a variable's part", NULL, "SELECT 1 FROM parts WHERE instr(body, char(1))"},
    {"an effect had two outcomes", NULL,
     "SELECT 1 FROM performed WHERE run AND outcome NOT NULL AND task NOT GLOB 'approval*' GROUP BY effect"
     " HAVING count(*) > 1"},
    {"an effect was abandoned, and still had an outcome", NULL,
     "SELECT 1 FROM performed WHERE is_abandoned AND outcome NOT NULL"},
    {"an effect was queued", NULL, "SELECT 1 FROM effects WHERE owner = 0"},
    {"an effect was put off", NULL, "SELECT 1 FROM effects WHERE owner = -1"},
    {"an activity was cancelled", "ticket", ENTRY("message GLOB 'onCancel *'")},
    {"a timer and an event were queued behind a script", "parts",
     "SELECT 1 FROM effects e CROSS JOIN queued q USING (run) WHERE kind = 'script' GROUP BY run"
     " HAVING max(q.body ->> 'k' = 1) AND max(q.body ->> 'k' >= 3)"},
    {"an event was received", "event_wait", ENTRY("type = 'event_wait' AND result = 'received'")},
    {"a condition came to hold", "met", ENTRY("result = 'met' AND previous = 'waiting'")},
    {"an inline subflow failed", "subflow", ENTRY("task GLOB 'inline*' AND message NOT NULL")},
    {"an inline subflow wound up over several commits", "seen",
     "SELECT 1 FROM changed_runs WHERE EXISTS (SELECT 1 FROM json_each(body, '$.t')"
     " WHERE value ->> 's' GLOB 'inline*' AND value ->> '$.a.f' & 32)"},
    {"a child was cancelled with its caller", "subflow", ENTRY("task GLOB 'child*' AND event = 'cancelled'")},
    {"a caller went on after its child had failed", "subflow",
     ENTRY("task GLOB 'child*' AND event = 'finished' AND previous = 'failed'")},
    {"a synchronous webhook was answered", "webhook", ANSWER("kind = 'webhook' AND status = 200")},
    {"a task read a record", "record_get", ENTRY("type = 'record_get' AND result = 'done'")},
    {"retention removed an audit row", "audit",
     "SELECT 1 FROM trail WHERE number < (SELECT min(number) FROM audit)"},
    {"a record's run was updated", "run_updated", ENTRY("variables -> 'record' NOT NULL")},
    {"a firing was queued", NULL, "SELECT 1 FROM firings"},
    {"a firing was skipped", NULL, "SELECT 1 FROM logged WHERE name = 'schedule.skipped'"},
    {"a calendar made a sleep longer", "sleep", ENTRY("type = 'sleep' AND event = 'waiting' AND until > deadline")},
    {"a rule's script ran", NULL, "SELECT 1 FROM performed WHERE run = 0 AND lane GLOB 'rule *'"},
    {"work was leased again", NULL, "SELECT 1 FROM leases GROUP BY work HAVING count(*) > 1"},
    {"work was handed back and taken in one call", "take",
     "SELECT 1 FROM handed_back WHERE kind = 'take' AND is_accepted"},
    {"work failed by its max_lapses", "worker", ENTRY("instr(message, 'max_lapses')")},
    {"a completion was too late", "complete", ANSWER("kind = 'complete' AND status = 409")},
    {"a throttle held a task back", NULL, "SELECT 1 FROM throttled"},
    {"a decision was too late", "decide", ANSWER("kind = 'decide' AND status = 409")},
    {"a scope undid its steps after a failure", "undoing",
     ENTRY("event = 'undoing' AND EXISTS (SELECT 1 FROM open_tasks WHERE type = 'compensate' UNION ALL SELECT 1"
     " FROM new_entries WHERE type = 'scope' AND event = 'failed')")},
    {"a cancel undid two steps or more", "run_cancelled",
     "SELECT 1 FROM new_entries e CROSS JOIN entries u USING (run) WHERE e.event = 'run_cancelled'"
     " AND u.event = 'undoing' GROUP BY run HAVING count(*) > 1"},
    {"a step in a pass was undone", "undoing", ENTRY("event = 'undoing' AND place <> task")},
    {"a scope was undone as a whole", "undoing", ENTRY("event = 'undoing' AND type = 'scope'")},
    {"a step of an inline subflow was undone", "undoing",
     "SELECT 1 FROM new_entries CROSS JOIN planned USING (task) WHERE event = 'undoing' AND keeper GLOB 'inline*'"},
    {"a child run undid a step", "undoing",
     "SELECT 1 FROM new_entries CROSS JOIN seen r ON r.number = run WHERE event = 'undoing' AND activation"},
    {"an undo needed a large value", "set", ENTRY("task GLOB 'undid*' AND asked ->> 'load' > 4096")},
    {"a run failed in an undo", "run_failed",
     "SELECT 1 FROM changed_runs CROSS JOIN open_tasks ON run = number WHERE status = 5 AND type = 'compensate'"},
    {"a cancelled run parked", "seen", "SELECT 1 FROM changed_runs WHERE flags & 1 AND status = 2"},
    {"a shielded call finished after a cancel", "http email", AFTER_CANCEL("type IN ('http', 'email')")},
    {"shielded work finished after a cancel", "worker", AFTER_CANCEL("type = 'worker'")},
    {"a run was forced while it was being cancelled", "run_cancelling",
     "SELECT 1 FROM new_entries e CROSS JOIN entries c USING (run) WHERE e.message = 'by force'"
     " AND c.event = 'run_cancelling' AND c.number < e.number"},
    {"a watch interrupted its scope", "interrupted", "SELECT 1"},
    {"rounds of a watch overlapped", NULL,
     "SELECT 1 FROM timers WHERE task GLOB 'round*' GROUP BY run, task HAVING count(*) > 1"},
    {"a goto left a scope", "set",
     "SELECT 1 FROM new_entries e CROSS JOIN entries b ON b.run = e.run AND b.number = e.number - 1"
     " WHERE e.task GLOB 'after*' AND e.event = 'started' AND b.type = 'scope'"},
    {"a scope caught a code", "scope", ENTRY("type = 'scope' AND instr(variables, 'out_of_stock')")},
    {"two waited for a lock", NULL, "SELECT 1 FROM locks WHERE NOT is_held GROUP BY key HAVING count(*) > 1"},
    {"a lock had two holders", NULL, "SELECT 1 FROM locks WHERE is_held GROUP BY key HAVING count(*) > 1"},
    {"a failed run kept a lock", "run_failed",
     "SELECT 1 FROM locks CROSS JOIN changed_runs r ON r.number = run WHERE status = 5"},
    {"a run waited to have its lock back", "seen",
     "SELECT 1 FROM changed_runs WHERE status <= 2 AND body -> 'j' NOT NULL"},
    {"a scope undid its steps under its lock", "compensate", ENTRY("task GLOB '#compensate scope*'")},
    {"a step in a pass was skipped", "skipped", ENTRY("event = 'skipped' AND place <> task")},
    {"a failed step was skipped", "skipped",
     "SELECT 1 FROM new_entries CROSS JOIN changed_runs r ON r.number = run WHERE event = 'skipped' AND old_status = 5"},
    {"a run jumped", "jumped", "SELECT 1"},
    {"the variables of a pass were changed", "run_updated", ENTRY("event = 'run_updated' AND message GLOB 'at *'")},
    {"one pass was woken", "wake", ANSWER("kind = 'wake' AND status = 200 AND arguments -> 'pass' NOT NULL")},
    {"a parallel gateway joined tokens", "parallel_join", "SELECT 1"},
    {"an inclusive one joined several, and not all", "partial_join", "SELECT 1"},
    {"a complex one fired", "complex_join", "SELECT 1"},
    {"a join left a second token on a flow", "crowded_join", "SELECT 1"},
    {"an event won its gateway's race", "race_won", "SELECT 1"},
    {"a boundary event interrupted", "boundary_interrupted", "SELECT 1"},
    {"one did not interrupt", "boundary_forked", "SELECT 1"},
    {"an event subprocess interrupted", "graph_interrupted", "SELECT 1"},
    {"one ran beside its process", "graph_forked", "SELECT 1"},
    {"several instances of an activity ended", "instances_done", "SELECT 1"},
    {"an activity was compensated", "compensated", "SELECT 1"},
    {"a process was followed to its end", "game_over", "SELECT 1"},
    {"an approver was reminded", NULL, "SELECT 1 FROM effects WHERE body ->> 'subject' GLOB 'Reminder*'"},
};

// clang-format on

struct situation {
    struct query query;
    const char *parameter;
    bool is_stages; /* then each step counts, and not each seed */
    uint64_t last_seed, count;
};

static struct {
    struct arena arena;
    struct situation *items;
    size_t count;
    uint64_t last_seed, seed_count;
} all;

static void add(const char *name, const char *topics, const char *sql, const char *parameter) {
    *ARENA_PUSH(&all.arena, all.items, all.count) = (struct situation){{name, topics, sql}, parameter};
}

void gather_situations(void) {
    struct arena *arena = &all.arena;
    for (const struct query *each = stage.situations; each->name; each++)
        *ARENA_PUSH(arena, all.items, all.count) = (struct situation){*each, .is_stages = true};
    for (size_t i = 0; i < COUNT_OF(situations); i++)
        add(situations[i].name, situations[i].topics, situations[i].sql, NULL);
    for (size_t i = 0; i < built_in_language.activity_count; i++) {
        const char *name = built_in_language.activities[i]->name;
        add(arena_format(arena, "a %s task came to its end", name), name,
            ENTRY("type = ? AND event = iif(type = 'fail', 'failed', 'finished')"), name);
    }
    for (size_t i = 0; i < built_in_language.trigger_count; i++) {
        const char *name = built_in_language.triggers[i]->name;
        add(arena_format(arena, "a %s trigger started a run", name), "run_started",
            "SELECT 1 FROM changed_runs WHERE origin = ?", name);
    }
    for (size_t i = 0; i < route_count; i++)
        add(arena_format(arena, "%s %s succeeded", routes[i].method, routes[i].path), "answer",
            ANSWER("route = ? AND status < 300"), arena_format(arena, "%zu", i));
    all.items =
        memcpy(shared_memory(all.count * sizeof *all.items), all.items, all.count * sizeof *all.items);
}

void look_for_situations(struct simulation *s) {
    all.seed_count += all.last_seed != s->seed;
    all.last_seed = s->seed;
    for (struct situation *each = all.items; each < all.items + all.count; each++) {
        bool is_wanted =
            each->is_stages || (all.seed_count <= SEEDS_LOOKED_AT_MAX && each->count < SEEDS_COUNTED_MAX &&
                                (!each->count || each->last_seed != s->seed));
        if (is_wanted && ledger_is_due(s, &each->query) &&
            ledger_query(s, each->query.sql, each->parameter)) {
            each->last_seed = s->seed;
            each->count++;
        }
    }
}

const char *situation_missed(bool of_all) {
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].count == 0 && (of_all || all.items[i].is_stages))
            return all.items[i].query.name;
    return NULL;
}

void list_situations(void) {
    printf("Of %zu situations, these were met by fewer than %d of the first %d seeds:\n", all.count,
           SEEDS_COUNTED_MAX, SEEDS_LOOKED_AT_MAX);
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i].is_stages && all.items[i].count < SEEDS_COUNTED_MAX)
            printf("%7llu  %s\n", (unsigned long long)all.items[i].count, all.items[i].query.name);
    printf("In so many steps:\n");
    for (size_t i = 0; all.items[i].is_stages; i++)
        printf("%7llu  %s\n", (unsigned long long)all.items[i].count, all.items[i].query.name);
}
