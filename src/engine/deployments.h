/* The way from one release to the next: what changes, whether it may, and making it so. */
#pragma once

#include "engine/call.h"
#include "model/catalogue.h"

struct definition_change {
    enum definition_kind kind;
    const char *name;
    struct definition *before, *after; /* one may be NULL */
};

struct changes {
    struct catalogue *before, *after;
    struct definition_change *items;
    size_t count;
};

struct changes changes_between(struct turn *turn, struct catalogue *before, struct catalogue *after);

/* Adds them as a list. */
void changes_emit(struct turn *turn, const struct changes *changes, bool with_diffs, struct buffer *out,
                  const char *key);

/* The rest is for changes to the newest release. */

/* Checks the draft that they lead to, as far as they can affect it. */
void changes_validate(const struct changes *changes, struct diagnostics *found);

/* Answers 409 if one of them touches a definition that is no longer as it was in that release. */
bool changes_check_base(struct turn *turn, struct call *call, const struct changes *changes, int64_t base);

/* Makes the next release, and returns its number. A dry run, or a call that changes nothing, gets that of the
 * newest. Either way, each new definition learns its version. */
int64_t changes_publish(struct turn *turn, const struct call *call, const struct changes *changes);
