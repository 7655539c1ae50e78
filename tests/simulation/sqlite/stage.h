/* One engine on SQLite, with a manual clock and a disk in memory. A seed goes the same way each time. */
#pragma once

#include "../simulation.h"

/* stage.c */
bool try_to_open_engine(struct simulation *s, struct error *error);
action open_engine;

/* faults.c */
extern bool awaits_crash; /* which comes with the disk's next fault */
struct store *faulty_store(struct store *real);
action break_store, break_disk, break_reads, restart, crash, crash_while_writing;
void mend_faults(void);
