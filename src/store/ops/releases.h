/* Definitions, and the releases that list them. Neither ever changes. A text that is not there is NULL. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

STORE_OP(newest_release, NO_FIELDS, (integer, number)); /* 0 before the first */
STORE_OP(get_release, (integer, number), (text, manifest));

/* `changes` is as the API gives them. It and `actor` are NULL for a release of format 1. */
STORE_ROW(release_row, (integer, number) (integer, at_ms) (text, actor) (text, reason) (integer, restores) (text, changes));
STORE_OP(add_release, (integer, number) (text, manifest) (text, actor) (text, reason) (integer, restores) (text, changes),
    NO_FIELDS);
STORE_OP(list_releases, (group, page_bounds, page), (many, release_row, releases));

STORE_OP(get_definition, (integer, number), (text, source));
STORE_OP(get_version, (text, kind) (text, name) (integer, version), (text, source));
STORE_OP(next_version, (text, kind) (text, name), (integer, version));

/* `numbers` is a JSON list. */
STORE_ROW(source_row, (integer, number) (text, source));
STORE_OP(get_definitions, (text, numbers), (many, source_row, sources));

/* Versions go on counting even if the name was out of use for a time. With `shares`, the number of a
 * definition that has the text, `source` is empty. */
STORE_OP(add_definition, (text, kind) (text, name) (text, source) (integer, shares), (integer, number) (integer, version));

/* Of all flows that were ever deployed. */
STORE_ROW(flow_name, (text, name));
STORE_OP(flow_names, NO_FIELDS, (many, flow_name, flows));

// clang-format on
