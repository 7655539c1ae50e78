/* Reads all of a stored run, where working on it reads only what is needed. */
#pragma once

#include "core/run.h"

/* A task that can only go on if a table has a row for it. */
struct owed_row {
    const char *table, *task;
    int64_t activation;
};

struct owed_rows {
    struct owed_row *items;
    size_t count;
};

/* Of a run that has just been loaded. Escapes if it is damaged. */
struct owed_rows run_inspect(struct run *run);
