/* All work happens in *turns*. A turn is one transaction, with one reading of the clock. Its calls and due
 * timers queue store operations; each *round* carries out that batch and lets the runs that it has stirred
 * work, which queues more. When that dies down, the runs are saved, the turn commits, and only then are the
 * calls answered. No run stays in memory between turns, so a failed turn leaves nothing to repair. */
#pragma once

#include "base/map.h"
#include "base/timestamp.h"
#include "core/run.h"
#include "engine/call.h"

struct engine;

/* In this order; turn.c says why. */
enum phase { PHASE_BEGIN, PHASE_ADMIT, PHASE_SETTLE, PHASE_SAVE, PHASE_SERVE, PHASE_COMMIT };

struct turn {
    struct engine *engine;
    struct arena *arena;
    struct world world;
    int64_t now_ms;
    bool will_write, does_chores;
    unsigned chores;               /* the kinds that it does, of enum chore */
    bool rests_runs;               /* they only take what arrives, and go on in a minute */
    int64_t portion, widest_share; /* see portions.h */
    struct call *calls;
    enum phase phase;
    int rounds;
    bool has_derived_release; /* which is in memory, though its commit may yet fail */
    int64_t current_run;      /* to blame if damage is found, or 0 */
    struct blame *blame;      /* outlasts one try */

    /* The rooms. The agenda is there from the beginning, and each other is NULL until its file needs it. */
    struct agenda *agenda; /* as it will be after the commit */
    struct batch *batch;
    struct bulks *bulks;
    struct callers *callers;
    struct cancelled_children *children;
    struct claims *claims;
    struct correlations *correlations;
    struct firings *firings;
    struct flight_plan *flights;
    struct gauges *gauges;
    struct lives *lives;
    struct locks *locks;
    struct notices *notices;
    struct offers *offers;
    struct expected_parts *parts;
    struct read_values *read_values;
    struct record_runs *records;
    struct repeats *repeats;
    struct untaken_signals *signal_triggers;
    struct slices *slices;
    struct stats *stats;
    struct tally *tally;
    struct throttles *throttles;
    struct woken_calls *watches;
    struct workers *workers;
    struct written_chunks *written_chunks;
};

/* A room of the turn. The first use makes it, from the initialisers that follow, and so may escape. */
#define TURN_ROOM(turn, room, ...)                                                                           \
    ((turn)->room ? (turn)->room                                                                             \
                  : ((turn)->room = arena_allocate_raw((turn)->arena, sizeof *(turn)->room),                 \
                     *(turn)->room = (__typeof__(*(turn)->room)){__VA_ARGS__}, (turn)->room))

/* How a turn has gone. */
struct turn_report {
    struct error error; /* if it has failed */
    bool is_too_large;  /* it has failed at the limit of its arena */
    bool has_put_off_runs;
    size_t memory_bytes;
    int64_t widest_share, run_count, first_run;
};

/* `plan` has no rooms yet. If the turn commits, it answers, holds or postpones each of its calls. */
bool turn_try(struct turn plan, struct turn_report *report);

/* False if another call of this turn has claimed the same, in which case this one waits for the next. */
bool turn_claim(struct turn *turn, struct call *call, const char *what, const char *name);
