/* One real engine, without a thread, on the disk of disk.h and a manual clock. Its calls all succeed at once.
 * A fault that lasts is mended once the engine has met it for a while. */
#pragma once

#include "disk.h"
#include "engine/engine.h"
#include "heap.h"
#include "support/testing.h"

#define STORE_PATH "/store"

struct rig {
    const struct language *language; /* NULL for the built-in one */
    size_t turn_bytes;               /* 0 for the usual limit */
    bool cuts_power_to_mend;
    bool holds_effects;  /* they stay under way */
    const char *outcome; /* of each effect, or NULL for a short reply */
    struct engine *engine;
    int64_t now_ms;
    struct buffer log;
    int64_t fault_count;    /* of those that have been mended */
    int64_t host_job_count; /* effects of the host's kind that were begun */
};

extern struct rig rig;

struct answer {
    int status;
    const char *text;
    json_t *body;
};

void rig_install(void); /* first in main */
void rig_reset(void);   /* an empty disk, no faults and no engine */
void rig_open(void);
void rig_close(void);
void rig_cut_power(void); /* closes the engine, and loses what is not synced */
void rig_mend(void);
bool rig_step(void);
void rig_settle(void);
void rig_advance(int64_t span_ms);
void rig_change(const char *sql); /* in the store, while no engine has it open */

struct answer ask(const char *method, const char *target, const char *body); /* `body` may be NULL */

/* The two halves of that, so that several can fall into one turn. */
struct call *submit(const char *method, const char *target, const char *body);
struct answer await_answer(struct call *call);

/* Repeats a request for as long as a fault gets it a 503. `was_in_doubt` is optional. */
struct answer insist(const char *method, const char *target, const char *body, bool *was_in_doubt);

#define TEXT(...) arena_format(scratch, __VA_ARGS__)
json_t *first_item(struct answer list); /* NULL if there is none */
const char *status_of(const char *run);

/* The write to fail after this one. The late ones are mostly a checkpoint's, one for each page, and only
 * every fifth of those is tried unless TEST_EACH_WRITE is set. */
int64_t rig_next_write(int64_t countdown, int64_t early_count);
