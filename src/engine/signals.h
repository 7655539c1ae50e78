/* Brings signals and waits together. Who gets what is decided in the store, by one operation each, and the
 * winner is told by a command. */
#pragma once

#include "engine/files.h"
#include "engine/requests.h"

struct firing {
    int64_t number;
    int64_t woken;
    struct signal signal;
    struct giver giver;        /* of the files in its payload */
    const struct call *sender; /* or NULL */
    json_t *started;           /* the ids of the runs that it has triggered, or NULL */
    struct firing *next;
    void (*done)(struct turn *turn, struct firing *firing); /* optional */
    void *context;
};

/* A sender who is limited to some flows reaches only those. */
struct firing *signal_fire(struct turn *turn, struct signal signal, const char *label,
                           const struct call *sender);
/* For one wait of that run alone; `activation` is 0 for the oldest that matches. Unless it has `woken` one,
 * it is not stored. It starts no run, and never passes on to another wait. */
struct firing *signal_address(struct turn *turn, struct signal signal, const char *label,
                              const struct call *sender, int64_t run, int64_t activation);
void signal_return(struct turn *turn, int64_t signal);
request_handler signal_open_wait, signal_resume_waits;
void signal_drain_fanouts(struct turn *turn);
