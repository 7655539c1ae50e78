/* A *mark* is a text under which a run is indexed, with a time. Its lines are a letter for its kind, the
 * run's flow, a name and a detail. The marks and their order are stored; docs/format.md describes them. */
#pragma once

#include "base/arena.h"

enum mark_kind {
    MARK_PLACE = 'p',    /* the step's id */
    MARK_FAILURE = 'f',  /* the step's id, and the cause */
    MARK_VARIABLE = 'v', /* its name, and its folded value */
};

struct mark {
    enum mark_kind kind;
    const char *flow, *name, *detail;
};

#define DAMAGE_CAUSE "the stored run is damaged"

/* Without a name or a detail, it is the beginning of the marks that have one. */
const char *mark_text(struct arena *arena, struct mark mark);
struct mark mark_read(struct arena *arena, const char *text); /* what it lacks is empty */

/* What failures of one kind have in common: the code, and the message without the values in it. */
const char *failure_cause(struct arena *arena, const char *code, const char *message);

/* How keys and values are compared: trimmed, and in lower case. */
const char *text_folded(struct arena *arena, const char *text);

/* For `runs.folded_key`: NULL where SQL's lower(), which knows only ASCII, does as well. */
const char *key_folded_if_needed(struct arena *arena, const char *key);

/* Above all texts that begin so. */
const char *text_after_prefix(struct arena *arena, const char *prefix);
