#pragma once

#include <pthread.h>

/* Starts a thread that takes no signals, which are for the program's own. Returns 0, or the cause as an
 * errno. */
int thread_start(pthread_t *thread, void *(*work)(void *context), void *context);
