/* The execution history, and how it is stored.
 *
 * Entries are numbered from 1. Those of one commit are stored in chunks, each a JSON list of entries like
 * ["f", "task id", "type", {details}]. The letter is the event; as a capital it stands for two entries,
 * "started" and then the event, which is all that most steps need. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>
#include <stdbool.h>

/* These letters are stored. */
enum history_event {
    HISTORY_STARTED = 's',
    HISTORY_WAITING = 'w',
    HISTORY_FINISHED = 'f',
    HISTORY_FAILED = 'x',
    HISTORY_RETRYING = 'r',
    HISTORY_CANCELLED = 'c',
    HISTORY_LOG = 'l',
    HISTORY_UNDOING = 'u',
    HISTORY_SKIPPED = 'k',
    HISTORY_JUMPED = 'j', /* to this step */
    HISTORY_RUN_STARTED = '0',
    HISTORY_RUN_COMPLETED = '1',
    HISTORY_RUN_FAILED = '2',
    HISTORY_RUN_CANCELLING = '3',
    HISTORY_RUN_CANCELLED = '4',
    HISTORY_RUN_PAUSED = '5',
    HISTORY_RUN_RESUMED = '6',
    HISTORY_RUN_RETRIED = '7',
    HISTORY_RUN_UPDATED = '8',
    HISTORY_RUN_MIGRATED = '9',
};

enum { HISTORY_CHUNK_MAX_ENTRIES = 128 };

struct history_entry {
    enum history_event event;
    bool follows_start;
    int64_t activation;
    const char *task, *type, *description;
    const char *flow; /* of a step in an inline subflow */
    const char *result, *message;
    const char *by;        /* who has caused it, or NULL */
    const char *code;      /* of a failure */
    const char *passes;    /* a JSON list of item indexes */
    const char *variables; /* a JSON object */
    const char *omitted;   /* a JSON list: the names of changed variables too large to repeat */
    const char *request;   /* a JSON object: what a call sends */
    const char *child;     /* the id of the run that the task has started */
    int64_t until_ms;      /* 0 for none */
};

/* What has happened since the run was loaded. */
struct history {
    int64_t length; /* of the whole history */
    struct history_entry *entries;
    size_t count;
    struct buffer variables, omitted; /* for the next entry */
    const char *request;              /* likewise */
    const char *actor;                /* see run_set_actor */
};

void history_entry_encode(const struct history_entry *entry, struct buffer *out);

/* The entries of a chunk, each as the API shows it but for `number` and `at`. Escapes if it is damaged. */
json_t *history_decode(struct arena *arena, const char *chunk);
