/* A flow that has rows in every table of a run, and a client for it that never repeats what was acknowledged.
 * Each order has a `name`, which is also its run's id. */
#pragma once

#include "rig.h"

void order_deploy(void);
void order_start(const char *name); /* afterwards it waits in every way */
void order_finish(const char *name);
void order_check(const char *name); /* it has the right result, and has done everything once */

/* The whole life of a store with one order, up to a power cut, and then the check. Gives the faults met. */
int64_t order_go_through(void);
