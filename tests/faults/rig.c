#include "rig.h"

#include <stdlib.h>

#include "language/language.h"
#include "server/routes.h"
#include "store/open.h"

#include <sqlite3.h>

enum { EFFECTS_MAX = 64, STEPS_BEFORE_MENDING = 4, STEPS_MAX = 200, TRIES_MAX = 8 };

struct rig rig;
static struct effect *under_way[EFFECTS_MAX];
static size_t under_way_count;

static void perform(struct performer *performer, struct effect *effect) {
    (void)performer;
    assert_true(under_way_count < EFFECTS_MAX);
    under_way[under_way_count++] = effect;
    rig.host_job_count += text_equal(effect->kind, HOST_EFFECT);
}

static void ignore(struct performer *performer) {
    (void)performer;
}

static void drop_effects(struct performer *performer) {
    (void)performer;
    while (under_way_count > 0) {
        struct effect *effect = under_way[--under_way_count];
        effect->done(effect);
    }
}

static void end_effects(void) {
    const char *outcome = rig.outcome ? rig.outcome : "{\"status\":200,\"headers\":{},\"body\":\"fine\"}";
    for (size_t i = 0; i < under_way_count; i++)
        under_way[i]->outcome = value_try_parse(&under_way[i]->arena, outcome, strlen(outcome));
    drop_effects(NULL);
}

static void on_log(void *owner, const char *message) {
    bool was_watched = heap_faults.is_watched;
    (void)owner;
    heap_faults.is_watched = false;
    buffer_format(&rig.log, "%s\n", message);
    heap_faults.is_watched = was_watched;
}

void rig_install(void) {
    heap_install();
    store_tune_process();
    disk_install();
}

void rig_mend(void) {
    rig.fault_count += disk_faults.failed_count + heap_faults.failed_count;
    disk_faults = (struct disk_faults){0};
    heap_faults = (struct heap_faults){0};
}

void rig_reset(void) {
    rig_mend();
    rig_close(); /* a test that has failed leaves it open */
    disk_clear();
    rig = (struct rig){.now_ms = INT64_C(1798761600000), .log = {.arena = scratch}};
}

static bool has_met_fault(void) {
    return disk_faults.failed_count + heap_faults.failed_count > 0;
}

static void mend_met_fault(void) {
    if (!has_met_fault())
        return;
    if (rig.cuts_power_to_mend) {
        rig_cut_power();
        rig_open();
    }
    rig_mend();
}

void rig_open(void) {
    static struct performer performer = {perform, ignore, drop_effects};
    struct engine_options options = {.performer = &performer,
                                     .has_manual_clock = true,
                                     .clock_ms = rig.now_ms,
                                     .language = rig.language ? rig.language : &built_in_language,
                                     .turn_bytes = rig.turn_bytes,
                                     .log = on_log};
    while (!rig.engine) {
        struct error error;
        heap_faults.is_watched = true;
        options.store = store_open_sqlite(STORE_PATH, true, &error);
        rig.engine = options.store ? engine_open(&options, &error) : NULL;
        heap_faults.is_watched = false;
        if (!rig.engine && (!has_met_fault() || (error.kind != ERROR_STORE && error.kind != ERROR_MEMORY)))
            fail_msg("%s", error.message);
        if (!rig.engine)
            mend_met_fault();
    }
}

void rig_close(void) {
    heap_faults.is_watched = true;
    engine_close(rig.engine);
    heap_faults.is_watched = false;
    rig.engine = NULL;
}

void rig_cut_power(void) {
    rig_mend();
    disk_faults = (struct disk_faults){1, INT64_MAX};
    rig_close();
    disk_faults = (struct disk_faults){0};
    disk_crash(CRASH_DROPS, 0);
}

bool rig_step(void) {
    heap_faults.is_watched = true;
    bool was_busy = engine_step(rig.engine);
    heap_faults.is_watched = false;
    was_busy |= !rig.holds_effects && under_way_count > 0;
    if (!rig.holds_effects)
        end_effects();
    return was_busy;
}

static void step_until(const bool *is_done) {
    for (int count = 0, since_fault = 0; is_done ? !*is_done : count == 0 || rig_step(); count++) {
        if (count == STEPS_MAX)
            fail_msg("the engine does not come to rest: %s", buffer_text(&rig.log));
        if (is_done)
            rig_step();
        if (has_met_fault() && ++since_fault == STEPS_BEFORE_MENDING)
            mend_met_fault();
    }
}

void rig_settle(void) {
    step_until(NULL);
}

void rig_advance(int64_t span_ms) {
    engine_set_clock(rig.engine, rig.now_ms += span_ms);
    rig_settle();
}

void rig_change(const char *sql) {
    sqlite3 *database;
    assert_int_equal(sqlite3_open(STORE_PATH, &database), SQLITE_OK);
    if (sqlite3_exec(database, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(database));
    sqlite3_close(database);
}

static void note_answer(struct call *call) {
    *(bool *)call->owner = true;
}

struct call *submit(const char *method, const char *target, const char *body) {
    struct call *call = allocated(call_new());
    const char *allowed;
    const struct route *route = route_find(call, method, target, &allowed);
    assert_true(route && route_prepare(route, call, target, body, body ? strlen(body) : 0));
    call->answered = note_answer;
    call->owner = ARENA_NEW(&call->arena, bool);
    engine_submit(rig.engine, call);
    return call;
}

struct answer await_answer(struct call *call) {
    step_until(call->owner);
    const char *text = arena_text(scratch, buffer_text(&call->reply));
    struct answer answer = {call->status, text, value_try_parse(scratch, text, strlen(text))};
    call_free(call);
    return answer;
}

struct answer ask(const char *method, const char *target, const char *body) {
    return await_answer(submit(method, target, body));
}

/* Without memory there may be none for the reason either. */
static bool names_the_fault(const struct answer *answer) {
    const char *detail = value_text_or_empty(answer->body, "detail");
    return strstr(detail, "out of memory") || strstr(detail, "disk") || strstr(detail, ENGINE_IS_STOPPING) ||
           (!*answer->text && heap_faults.lasts);
}

struct answer insist(const char *method, const char *target, const char *body, bool *was_in_doubt) {
    for (int tries = 1;; tries++) {
        struct answer answer = ask(method, target, body);
        if (answer.status < 500)
            return answer;
        if (answer.status != 503 || !names_the_fault(&answer) || tries == TRIES_MAX)
            fail_msg("%s %s: %d %s", method, target, answer.status, answer.text);
        if (was_in_doubt)
            *was_in_doubt = true;
        if (tries > 1)
            mend_met_fault();
    }
}

json_t *first_item(struct answer list) {
    assert_int_equal(list.status, 200);
    return json_array_get(json_object_get(list.body, "items"), 0);
}

const char *status_of(const char *run) {
    return value_text_or_empty(insist("GET", TEXT("/v1/runs/%s", run), NULL, NULL).body, "status");
}

int64_t rig_next_write(int64_t countdown, int64_t early_count) {
    return countdown + (countdown < early_count || getenv("TEST_EACH_WRITE") ? 1 : 5);
}
