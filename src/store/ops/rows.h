/* Rows and groups that operations of several subjects share. docs/format.md explains the tables. */
#pragma once

#include "store/op.h"

// clang-format off

/* Where the outcome of a wait goes. */
STORE_ROW(task_address, (integer, run) (integer, activation) (integer, part) (text, task));

/* A page of a list in the order of numbers. A bound of 0 is none, and so is a filter that is 0 or NULL. */
STORE_ROW(page_bounds, (integer, after) (integer, before) (flag, is_descending) (integer, limit));

STORE_ROW(numbered, (integer, number));
STORE_ROW(instant, (integer, time_ms));

// clang-format on
