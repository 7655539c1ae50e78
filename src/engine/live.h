/* Brings runs into a turn, lets them work, and saves them. */
#pragma once

#include "core/run.h"
#include "engine/call.h"
#include "store/ops/runs.h"

/* A run that this turn has to do with. */
struct live {
    int64_t number;
    struct run_row row; /* as loaded; `number` is 0 if there is no such run */
    const char *record; /* of a new run: the key of the record that has started it, or NULL */
    struct run *run;    /* NULL until live_run has been called */
    const char *lack;   /* why this program cannot work on it, or NULL */
    bool is_loaded, is_migrated, is_new, is_changed, is_stirred;
    bool is_blocked;               /* until the store has answered */
    bool is_answered;              /* by `answer` */
    enum run_status known_status;  /* as its parent last heard */
    enum run_status loaded_status; /* 0 for a new run */
    int64_t loaded_version;        /* likewise */
    struct map *stored_marks;      /* see marks.h; NULL if they cannot change */
    json_t *answer;
    struct budget budget;
    int64_t continued_ms; /* see slices.h; 0 unless it is bound by time */
    bool has_had_time;
    struct visit *visits, *last_visit;
    struct live *next_stirred;
};

typedef void visitor(struct turn *turn, struct live *live, void *context);

/* These bring a run into the turn, which they can do until it saves. */
void live_visit(struct turn *turn, int64_t run, visitor *visit, void *context); /* or only loads it */
void live_visit_id(struct turn *turn, struct call *call, const char *id, visitor *visit); /* or answers 404 */
void live_deliver(struct turn *turn, int64_t run, struct command command);
struct live *live_start(struct turn *turn, struct catalogue *catalogue, const char *label,
                        struct beginning beginning, struct error *error); /* NULL on failure */

struct live *live_find(const struct turn *turn, int64_t run); /* NULL unless it is in the turn */
struct run *live_run(struct turn *turn, struct live *live);   /* NULL if it is missing or damaged */
struct run *live_run_or_refuse(struct turn *turn, struct live *live, struct call *call); /* 409 if damaged */
enum run_status live_status(struct live *live);
void live_stir(struct turn *turn, struct live *live);
void live_answer(struct turn *turn, struct live *live, json_t *answer); /* to the request that blocks it */

/* All runs of the turn, in the order in which they came into it. */
size_t lives_count(const struct turn *turn);
struct live *lives_at(const struct turn *turn, size_t index);
bool lives_are_stirred(const struct turn *turn);
void lives_work(struct turn *turn); /* until none is stirred */
void lives_save(struct turn *turn);
