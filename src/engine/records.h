/* Writes a record, and in the same commit applies its rules, and starts, updates or cancels its runs. */
#pragma once

#include "engine/files.h"
#include "engine/live.h"
#include "engine/requests.h"

enum record_write { WRITE_REPLACE, WRITE_MERGE, WRITE_DELETE };

struct record_change_order {
    const char *table, *id;
    enum record_write how;
    json_t *fields;
    int64_t chain;
    struct giver giver; /* of the files in it */
    const char *by;     /* who writes it, or NULL */
    /* The outcome. */
    json_t *previous, *record;
};

/* In the store, records are in the order of these keys. */
const char *record_key(struct turn *turn, const char *table, const char *id);
json_t *record_parse(struct turn *turn,
                     const char *body); /* NULL if that is, and JSON's null if it is damaged */

json_t *record_read(struct turn *turn, const char *table, const char *id); /* NULL if there is none */
bool record_write(struct turn *turn, struct record_change_order *order, struct error *error);
request_handler record_read_for_task, record_write_for_task;
void record_visit_runs(struct turn *turn, const char *key, visitor *visit, void *context);
