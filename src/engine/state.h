/* What an engine keeps from one turn to the next.
 *
 * Each feature is a *room*: a file and a header of one name, with a struct of its own for what lasts the
 * engine, another for what lasts a turn (see turn.h), or neither. No room holds anything about a run that the
 * store does not. */
#pragma once

#include "base/timestamp.h"
#include "engine/engine.h"
#include "model/catalogue.h"

#include <pthread.h>

struct engine {
    struct engine_options options;
    struct store *store;
    struct language language;
    char link_key[80]; /* signs the links to approval requests */
    char tag[16];      /* begins the ids that this store makes up */

    /* Shared with other threads, under the lock. So are parts of some rooms, which say so. */
    pthread_mutex_t lock;
    pthread_cond_t stirred;
    struct call_list inbox;
    bool is_stopping, has_stopped, has_abandoned;

    /* The rest belongs to the engine's thread. */
    pthread_t thread;
    bool has_thread;
    bool is_draining;     /* on its way to stopping, it only stores outcomes */
    struct arena lasting; /* holds the rooms */
    struct arena arena;   /* of the current turn */
    struct turn *turn;
    struct call_list reads, writes;
    int64_t store_generation;

    /* The rooms, which open_rooms in engine.c makes. */
    struct agenda *agenda;
    struct circling *circling;
    struct clock *clock;
    struct crowding *crowding;
    struct errands *errands;
    struct flights *flights;
    struct foreign *foreign;
    struct hindrances *hindrances;
    struct news *news;
    struct outage *outage;
    struct portions *portions;
    struct queues *queues;
    struct releases *releases;
    struct unfolded *stats;
    struct totals *totals;
    struct warmth *warmth;
    struct watches *watches;
};

void engine_dispose(struct engine *engine, struct call *call); /* after its commit, by its disposition */
void engine_log(struct engine *engine, const char *format, ...) PRINTF_LIKE(2);
