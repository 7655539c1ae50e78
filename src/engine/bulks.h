/* Bulk actions. The runs are chosen and stored when one is asked for. Each turn then takes a slice of them,
 * in the commit that acts on them, so a crash neither loses nor repeats any. A run that no longer passes the
 * filter when its time comes is passed over. */
#pragma once

#include "engine/finder.h"
#include "store/ops/bulks.h"

enum bulk_action { BULK_RETRY = 1, BULK_SKIP, BULK_CANCEL, BULK_PAUSE, BULK_RESUME };

extern const struct choice bulk_action_choices[]; /* in that order */

struct bulk_order {
    enum bulk_action action;
    const char *result; /* of a skipped step */
    bool forces;        /* a cancel */
    struct filter filter;
    json_t *asked; /* the filter as the caller has given it, to show */
    json_t *flows; /* whoever reaches all of these may see and stop it; NULL stands for all flows */
    struct finds runs;
};

/* Each of these answers the call at the end of the turn, with the bulk action as it is then. */
void bulk_begin(struct turn *turn, struct call *call, const struct bulk_order *order);
void bulk_go_on(struct turn *turn, struct call *call); /* for a call that bulk_begin has postponed */
void bulk_stop(struct turn *turn, struct call *call, const struct bulk_row *bulk);

bool bulk_is_in_reach(struct turn *turn, const struct call *call, const struct bulk_row *bulk);
void bulk_emit(struct turn *turn, const struct bulk_row *bulk, struct buffer *out);

void bulks_take_due(struct turn *turn); /* a chore */
void bulks_save(struct turn *turn);     /* once the runs have settled */
