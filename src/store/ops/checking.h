/* For reading a whole store. */
#pragma once

#include "store/ops/files.h"
#include "store/ops/records.h"

// clang-format off

STORE_OP(runs_after, (integer, after) (integer, limit), (many, numbered, runs));
STORE_OP(releases_after, (integer, after) (integer, limit), (many, numbered, releases));
STORE_OP(records_after, (text, after) (integer, limit), (many, record_row, records));
STORE_OP(whole_files_after, (text, after) (integer, limit), (many, file_row, files));

// clang-format on
