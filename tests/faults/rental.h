/* What the order of order.h leaves out: a BPMN process, an upload, a lock that is handed on, repeated
 * requests, a bulk action, an erasure, and the audit rows, marks and statistics of all that. */
#pragma once

#include "rig.h"

int64_t rental_go_through(void); /* like order_go_through */
