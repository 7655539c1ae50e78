/* Why a run is where it is: each wait in words, who holds it up, and the signals that have nearly ended it.
 */
#include "engine/operations.h"

#include "base/emit.h"
#include "base/suggest.h"
#include "base/text.h"
#include "engine/batch.h"
#include "engine/callers.h"
#include "engine/holders.h"
#include "engine/ids.h"
#include "engine/likeness.h"
#include "engine/live.h"
#include "engine/operations/page.h"
#include "engine/turn.h"
#include "engine/wording.h"
#include "store/ops/signals.h"

enum { ID = PAGE_PARAM_COUNT };
enum { LIKE_SIGNALS_READ = 100, NEWEST_SIGNALS_READ = 200, NEAR_MISSES_MAX = 10 };

static const struct param_spec params[] = {
    PAGE_PARAMS, [ID] = {"id", PARAM_NAME, "The run.", .is_required = true}};

struct explaining {
    struct turn *turn;
    struct live *live;
    const char *flow_patterns; /* of the caller */
    struct buffer *out;
    struct holders *holders;
    /* These are read when first needed. */
    const struct list_waits_op *waits;
    const struct like_signals_op *newest_signals;
};

static bool is_similar_name(const char *a, const char *b) {
    struct suggestion near = {.typed = a};
    suggest_consider(&near, b);
    return near.best || keyword_equal(a, b);
}

static bool is_for_flow(struct arena *arena, const struct signal_row *signal, const char *flow) {
    const char *list = signal->for_flows;
    return !list || patterns_match(patterns_read(arena, value_try_parse(arena, list, strlen(list))), flow);
}

/* NULL unless the signal is a near miss. `*words` then says why. */
static const char *reason_for(const struct explaining *e, const struct listed_wait *wait,
                              const struct signal_row *signal, const char **words) {
    struct turn *turn = e->turn;
    bool has_key = !*wait->key || text_equal(wait->key, signal->key);
    if (signal->expires_ms <= turn->now_ms ||
        !(has_key || text_equal(key_plain(turn->arena, wait->key), key_plain(turn->arena, signal->key)) ||
          !*signal->key))
        return NULL;
    if (!text_equal(wait->name, signal->name)) {
        *words = arena_format(turn->arena, "Its name is \"%s\", not \"%s\".", signal->name, wait->name);
        return (has_key || *signal->key) && is_similar_name(wait->name, signal->name) ? "similar_name" : NULL;
    }
    if (!has_key) {
        *words = *signal->key
                     ? arena_format(turn->arena, "Its key is \"%s\", not \"%s\".", signal->key, wait->key)
                     : "It was sent without a key.";
        return "similar_key";
    }
    if (!is_for_flow(turn->arena, signal, e->live->row.flow)) {
        *words = "Its sender is limited to other flows.";
        return "other_flows";
    }
    if (signal->status == SIGNAL_CONSUMED && (signal->run || signal->number > wait->since)) {
        *words = signal->run ? arena_format(turn->arena, "Run %s took it.",
                                            id_text(turn, signal->run, signal->run_label))
                             : "It was a broadcast, which is not kept for later.";
        return "consumed";
    }
    *words = signal->is_broadcast ? "It was broadcast before the wait began."
                                  : "It came before the wait began to listen; see ab_start.";
    return signal->number < wait->since ? "too_early" : NULL;
}

static void emit_near_misses(struct explaining *e, const struct listed_wait *wait) {
    struct turn *turn = e->turn;
    if (!e->newest_signals)
        e->newest_signals =
            TURN_QUERY(turn, like_signals, .limit = NEWEST_SIGNALS_READ, .flow_patterns = e->flow_patterns);
    const struct like_signals_op *lists[] = {
        TURN_QUERY(turn, like_signals, .likeness = key_likeness(turn->arena, wait->key),
                   .limit = LIKE_SIGNALS_READ, .flow_patterns = e->flow_patterns, .name = wait->name),
        e->newest_signals};
    struct map shown = {.arena = turn->arena};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t i = 0; i < lists[list]->signals.count && shown.count < NEAR_MISSES_MAX; i++) {
            const struct signal_row *signal = &lists[list]->signals.items[i];
            const char *words,
                *reason = map_get_number(&shown, signal->number) ? NULL : reason_for(e, wait, signal, &words);
            if (!reason)
                continue;
            map_put_number(&shown, signal->number, e);
            emit_object(e->out, NULL);
            emit_text(e->out, "id", id_text(turn, signal->number, signal->label));
            emit_text(e->out, "name", signal->name);
            emit_text(e->out, "correlation", *signal->key ? signal->key : NULL);
            emit_time(e->out, "at", signal->at_ms);
            emit_text(e->out, "reason", reason);
            emit_text(e->out, "summary", words);
            emit_object_end(e->out);
        }
    }
}

static const struct listed_wait *wait_of(struct explaining *e, const json_t *task) {
    if (!*value_text_or_empty(task, "signal"))
        return NULL;
    if (!e->waits)
        e->waits = TURN_QUERY(e->turn, list_waits, .run = e->live->number, .limit = 2 * EXECUTING_SHOWN_MAX);
    for (size_t i = 0; i < e->waits->waits.count; i++) {
        const struct listed_wait *wait = &e->waits->waits.items[i];
        if (text_equal(wait->key, value_text_or_empty(task, "correlation")) &&
            text_equal(wait->task, value_text_or_empty(task, "task")) &&
            text_equal(wait->name, value_text_or_empty(task, "signal")))
            return wait;
    }
    return NULL;
}

static void emit_task(struct explaining *e, json_t *task) {
    const struct listed_wait *wait = wait_of(e, task);
    const char *key;
    json_t *value;
    if (*value_text_or_empty(task, "signal") && !wait)
        value_put(task, "signal_has_come", json_true());
    holders_describe(e->holders, task);
    emit_object(e->out, NULL);
    json_object_foreach(task, key, value)
        emit_value(e->out, key, value);
    emit_text(e->out, "summary", wait_in_a_sentence(e->turn->arena, task, e->turn->now_ms));
    wait_emit_wording(task, e->out, "wording");
    emit_list(e->out, "near_misses");
    if (wait)
        emit_near_misses(e, wait);
    emit_list_end(e->out);
    emit_object_end(e->out);
}

static const char *run_summary(struct turn *turn, struct live *live, const json_t *view) {
    const json_t *error = json_object_get(view, "error");
    if (live->row.status == RUN_PAUSED)
        return "The run is paused: what arrives for it is kept until it is resumed.";
    if (live->row.status == RUN_FAILED)
        return arena_format(turn->arena, "The run has failed%s%s, and stands still until it is retried: %s",
                            *value_text_or_empty(error, "task") ? " at " : "",
                            value_text_or_empty(error, "task"),
                            live->row.damage ? live->row.damage : value_text_or_empty(error, "message"));
    if (value_flag_at(view, "cancelling"))
        return "The run is being cancelled: it ends when its clean-up is done.";
    return arena_format(turn->arena, "The run is %s.", run_status_name((enum run_status)live->row.status));
}

static void on_run(struct turn *turn, struct live *live, void *call) {
    struct buffer text = {.arena = turn->arena};
    emit_object(&text, NULL);
    if (live_run(turn, live)) {
        run_emit_error(live->run, &text);
        run_emit_executing(live->run, EXECUTING_SHOWN_MAX, &text);
    }
    emit_object_end(&text);
    const json_t *view = allocated(value_parse_own(turn->arena, text.data, text.length, &(struct error){0}));
    json_t *tasks = json_object_get(view, "executing");
    struct page *page = page_begin(turn, call, 1);
    if (!page)
        return;
    struct explaining e = {turn, live, call_patterns(turn, call), page->out,
                           holders_begin(turn, call, live->number, tasks)};
    for (size_t i; page_next_index(page, json_array_size(tasks), &i);)
        emit_task(&e, json_array_get(tasks, i));
    page->summary = run_summary(turn, live, view);
    page_end(page);
}

static void explain(struct turn *turn, struct call *call) {
    live_visit_id(turn, call, call_text(call, ID), on_run);
}

const struct operation explain_run_operation = {
    "Says what a run waits for, and which signals nearly matched.", ACCESS_READ, explain,
    PARAM_LIST_OF(params), .limits = LIMITS_CHECKED};
