/* When there is next something to do that no call asks for. Too early does no harm, and too late stalls it.
 * So whatever stores a deadline notes it here. A turn changes a copy, which its commit makes the engine's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct engine;
struct turn;

struct agenda {
    bool is_known;
    bool is_to_be_read; /* from the store, at the end of this turn, which has done something that was due */
    int64_t timer_ms;
    int64_t expiry_ms; /* of a signal */
    bool has_fanouts;
    bool has_firings;  /* queued behind runs, so the end of one may make something due */
    int64_t oldest_ms; /* of what retention will remove */
    bool has_new_work; /* that held workers have yet to be offered */
};

void agenda_open(struct engine *engine);
void agenda_begin(struct turn *turn);
void agenda_note_timer(struct turn *turn, int64_t due_ms);
void agenda_note_expiry(struct turn *turn, int64_t due_ms);
void agenda_note_fanouts(struct turn *turn);
void agenda_note_ended(struct turn *turn);           /* a run, or something else that retention will remove */
int64_t agenda_lateness_ms(const struct turn *turn); /* for how long the most overdue timer has been due */
int64_t agenda_timers_since_ms(const struct turn *turn); /* where a look for timers begins, or 0 */
void agenda_read(struct turn *turn);                     /* from the store, with the next round */
