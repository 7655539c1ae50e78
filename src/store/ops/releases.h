/* Definitions, and the releases that list them. Neither ever changes. A text that is not there is NULL. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

STORE_OP(newest_release, NO_FIELDS, (integer, number)); /* 0 before the first */
STORE_OP(get_release, (integer, number), (text, manifest));
STORE_OP(add_release, (integer, number) (text, manifest), NO_FIELDS);

STORE_OP(get_definition, (integer, number), (text, source));

/* Versions go on counting even if the name was out of use for a time. */
STORE_OP(add_definition, (text, kind) (text, name) (text, source), (integer, number) (integer, version));

/* Of all flows that were ever deployed. */
STORE_ROW(flow_name, (text, name));
STORE_OP(flow_names, NO_FIELDS, (many, flow_name, flows));

// clang-format on
