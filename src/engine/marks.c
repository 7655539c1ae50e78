#include "engine/marks.h"

#include "core/places.h"
#include "engine/batch.h"
#include "engine/gauges.h"
#include "engine/live.h"
#include "engine/turn.h"
#include "store/marks.h"
#include "store/ops/finding.h"

static void add_mark(struct map *marks, struct mark mark, struct place place) {
    struct place *copy = ARENA_NEW(marks->arena, struct place);
    *copy = place;
    map_put(marks, mark_text(marks->arena, mark), copy);
}

/* A `struct place` by the text of each. */
static struct map marks_of(struct turn *turn, struct live *live, struct map places) {
    struct map marks = {.arena = turn->arena}, variables = run_searched_variables(live->run);
    struct breakdown failure = run_breakdown(live->run);
    const char *flow = live->row.flow;
    for (size_t i = 0; i < places.count; i++)
        add_mark(&marks, (struct mark){MARK_PLACE, flow, places.entries[i].text},
                 *(const struct place *)places.entries[i].value);
    if (failure.task && failure.message)
        add_mark(&marks,
                 (struct mark){MARK_FAILURE, flow, failure.task,
                               failure_cause(turn->arena, failure.code, failure.message)},
                 (struct place){failure.at_ms});
    for (size_t i = 0; i < variables.count; i++)
        add_mark(&marks,
                 (struct mark){MARK_VARIABLE, flow, variables.entries[i].text,
                               text_folded(turn->arena, variables.entries[i].value)},
                 (struct place){live->row.started_ms});
    return marks;
}

static void count_mark(struct turn *turn, const char *text, int64_t version, int64_t amount) {
    struct mark mark = mark_read(turn->arena, text);
    if ((mark.kind == MARK_PLACE || mark.kind == MARK_FAILURE) && *mark.name)
        gauge_add(turn,
                  (struct gauge){mark.kind == MARK_PLACE ? GAUGE_AT_STEP : GAUGE_FAILED_AT_STEP, mark.flow,
                                 version, mark.name},
                  amount);
}

/* Counts those that the others lack, or all if the run has moved to another version. */
static void count_changes(struct turn *turn, const struct live *live, struct map before, struct map after) {
    bool has_moved = live->loaded_version != live->row.version;
    for (size_t i = 0; i < before.count; i++)
        if (has_moved || !map_get(&after, before.entries[i].text))
            count_mark(turn, before.entries[i].text, live->loaded_version, -1);
    for (size_t i = 0; i < after.count; i++)
        if (has_moved || !map_get(&before, after.entries[i].text))
            count_mark(turn, after.entries[i].text, live->row.version, 1);
}

/* Neither a run that has ended nor a sealed one gets anywhere. */
void marks_note(struct turn *turn, struct live *live) {
    if (!turn->will_write || live->lack || run_status_is_final((enum run_status)live->row.status))
        return;
    live->stored_marks = ARENA_NEW(turn->arena, struct map);
    *live->stored_marks = marks_of(turn, live, run_stored_places(live->run));
}

void marks_save(struct turn *turn, struct live *live) {
    if (!live->is_new && !live->stored_marks)
        return;
    struct map before = live->is_new ? (struct map){0} : *live->stored_marks;
    struct map after = marks_of(turn, live, run_places(live->run));
    count_changes(turn, live, before, after);
    for (size_t i = 0; i < before.count; i++)
        if (!map_get(&after, before.entries[i].text))
            TURN_QUEUE(turn, drop_mark, .run = live->number, .mark = before.entries[i].text);
    for (size_t i = 0; i < after.count; i++) {
        const struct place *old = map_get(&before, after.entries[i].text), *new = after.entries[i].value;
        if (!old || (old->since_ms != new->since_ms && !new->is_retried))
            TURN_QUEUE(turn, put_mark, .run = live->number, .mark = after.entries[i].text,
                       .since_ms = new->since_ms == TIME_NEVER ? turn->now_ms : new->since_ms);
    }
}

static void on_dropped(struct turn *turn, struct drop_place_marks_op *op, void *context) {
    const struct live *live = context;
    for (size_t i = 0; i < op->marks.count; i++)
        if (op->marks.items[i].mark)
            count_mark(turn, op->marks.items[i].mark, live->loaded_version, -1);
}

void marks_note_damage(struct turn *turn, struct live *live) {
    TURN_QUEUE_THEN(turn, drop_place_marks, on_dropped, live, .run = live->number);
    if (live->row.status == RUN_FAILED && live->row.flow)
        TURN_QUEUE(turn, put_mark, .run = live->number, .since_ms = turn->now_ms,
                   .mark =
                       mark_text(turn->arena, (struct mark){MARK_FAILURE, live->row.flow, "", DAMAGE_CAUSE}));
}
