#pragma once

#include "store/formats/format.h"

/* Conversions of format 2, by which the runs of format 1 can be found. */
void mark_stored_runs(struct migration *migration);
void fold_stored_keys(struct migration *migration);
