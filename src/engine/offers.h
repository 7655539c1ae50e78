/* New work. In a turn that a worker takes part in, it is kept back to the end, so that what goes straight to
 * that worker is written once, with its lease. */
#pragma once

#include "engine/call.h"
#include "engine/requests.h"
#include "store/ops/work.h"

request_handler work_offer;
void offers_note(struct turn *turn, const char *queue); /* that stored work is on offer again */
bool offers_were_made(const struct turn *turn);
bool offers_were_made_to(const struct turn *turn, const char *queue);

void offers_keep_back(struct turn *turn); /* those that are made from now on */
bool offers_are_kept_back(const struct turn *turn);
/* Fills up what the store has given to that worker. */
void offers_lease(struct turn *turn, const struct call *worker, struct take_work_op *taken);
void offers_store(struct turn *turn); /* the batch does so before any operation that `changes_offers` */
