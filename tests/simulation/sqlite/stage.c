#include "stage.h"

#include "store/open.h"

bool try_to_open_engine(struct simulation *s, struct error *error) {
    struct store *store = store_open_sqlite(STORE_PATH, false, error);
    return store && open_member(s, s->members, faulty_store(store), error);
}

void open_engine(struct simulation *s) {
    struct error error;
    mend_faults();
    if (!try_to_open_engine(s, &error))
        violation(s, "%s", error.message);
}

static void close_engine(struct simulation *s) {
    engine_close(s->members->engine);
}

/* If a call has had the engine move its clock, that was after the step's work. */
static bool step(struct simulation *s) {
    int64_t failed_count = disk_faults.failed_count, failed_reads = read_faults.failed_count;
    bool was_busy = engine_step(s->members->engine);
    if (read_faults.failed_count > failed_reads)
        ledger_note("read_failed");
    if (!was_busy && !s->is_passive)
        ledger_note("idle");
    look(s);
    set_clock(s, engine_now_ms(s->members->engine));
    if (awaits_crash && disk_faults.failed_count > failed_count)
        crash(s);
    return was_busy;
}

static void settle(struct simulation *s) {
    for (int count = 0; step(s); count++)
        if (count == STEPS_TO_SETTLE_MAX)
            violation(s, "the engine never comes to rest");
}

static void mend(struct simulation *s) {
    mend_faults();
    if (!s->is_passive)
        return;
    s->is_passive = false;
    close_engine(s);
    open_engine(s);
}

static void do_nothing(void) {
}

static const struct chance luck[] = {
    {advance_clock, 2}, {break_store, 10}, {break_disk, 4},          {break_reads, 5},
    {restart, 1},       {crash, 2},        {crash_while_writing, 2}, {0},
};

static const struct query situations[] = {
    {"a commit succeeded and reported failure", "false_alarm", "SELECT 1"},
    {"a power cut dropped writes", "writes_dropped", "SELECT 1"},
    {"a power cut tore writes", "writes_torn", "SELECT 1"},
    {"a commit that had failed was there after a crash", "late_commit", "SELECT 1"},
    {"a write could not read", "read_failed", ANSWER("instr(reply, 'cannot be written (disk I/O error')")},
    {"a turn that only reads could not", "read_failed",
     ANSWER("instr(reply, 'cannot be read (disk I/O error')")},
    {"an engine could not read while it opened", "not_opened", "SELECT 1"},
    {"there was a checkpoint", "checkpoint", "SELECT 1"},
    {0},
};

const struct stage stage = {
    .member_count = 1,
    .has_manual_clock = true,
    .is_repeatable = true,
    .quick_seeds = 100,
    .storm_factor = 1,
    .hurry_rounds = 10,
    .luck = luck,
    .situations = situations,
    .demands_all_situations = true,
    .prepare = do_nothing,
    .finish = do_nothing,
    .open = open_engine,
    .close = close_engine,
    .step = step,
    .mend = mend,
    .settle = settle,
};
