/* Calls that are answered with a run, as soon as it meets a condition or their time is up. */
#pragma once

#include "engine/call.h"

struct engine;

/* Held calls are filed by their run's number, modulo this. */
enum { WATCH_BUCKETS = 4096 };

#define BRIEF_PARAM                                                                                          \
    { "brief", PARAM_BOOLEAN, "Leave out the variables, and all but ten executing tasks." }

/* Within a turn. */
void watch_run(struct turn *turn, struct call *call, struct watch watch); /* answers with the run, in time */
void watch_look_again(struct turn *turn, struct call *call);
void watch_wake(struct turn *turn, struct call *call); /* a held call that the turn has answered */
void watches_check(struct turn *turn);
struct call_list watches_commit(const struct turn *turn); /* lets go of the woken calls, and gives them */

void watches_open(struct engine *engine);
void watch_hold(struct engine *engine, struct call *call);
void watch_hold_for_another_look(struct engine *engine, struct call *call); /* after one has failed */
struct call *watches_of(struct engine *engine, int64_t run); /* a list that has those and others */
size_t watches_count(const struct engine *engine);
int64_t watches_deadline_ms(const struct engine *engine); /* of the next sweep, on the steady clock */
int64_t watches_expiry_ms(const struct engine *engine); /* the first of their tokens, on the engine's clock */

/* These move held calls to the engine's reads. */
void watches_look_again(struct engine *engine, size_t bucket);
void watches_recheck_callers(
    struct engine *engine); /* those with a stored token; workers_recheck does workers */
void watches_sweep(struct engine *engine, int64_t steady_ms); /* those whose time is up by then */
