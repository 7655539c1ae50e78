/* Files, their chunks, and who has them. A file lasts while a run, a signal or a record has it, or else until
 * it is due. Whatever ends a holding makes the file due at once, and review_file then decides. */
#pragma once

#include "store/ops/work.h"

// clang-format off

STORE_ROW(file_row, (text, id) (text, name) (text, type) (integer, size) (text, sha256));

/* One of these is set. */
STORE_ROW(holder, (integer, run) (integer, signal) (text, record));

/* A file arrives as begin_file, its chunks, and finish_file. The last two fail if it has been given up. Each
 * can be repeated. */
STORE_OP(begin_file, (text, id) (integer, due_ms), NO_FIELDS);
STORE_OP(extend_file, (text, id) (integer, due_ms), (flag, is_arriving));
STORE_OP(add_chunk, (text, id) (integer, number) (blob, bytes), NO_FIELDS);
STORE_OP(finish_file, (group, file_row, file) (integer, due_ms), NO_FIELDS);

/* `maker` is the hash of the token that has uploaded it, if that is a stored one. */
STORE_OP(lodge_file, (text, id) (text, name) (text, type) (text, maker) (integer, due_ms), NO_FIELDS);

/* A whole file that lasts. With a holder, only one of theirs. With a maker, only one of theirs or of a run of
 * `flows`. With `locks` it lasts until the commit. */
STORE_OP(find_file, (text, id) (group, holder, holder) (text, maker) (text, flows) (flag, locks), (one, file_row, file));
STORE_OP(get_chunk, (text, id) (integer, number), (blob, bytes));

/* The input of work that is leased. */
STORE_OP(leased_input, (group, work_lease, lease) (group, work_limits, limits), (text, input));

STORE_OP(add_holding, (text, id) (group, holder, holder), NO_FIELDS);
STORE_OP(drop_holding, (text, id) (text, record), NO_FIELDS);
STORE_OP(discard_file, (text, id), NO_FIELDS);

STORE_ROW(due_file, (text, id));
STORE_OP(due_files, (integer, limit), (many, due_file, files));

/* Of a file that is due: it stays if somebody has it. If not, it loses up to `limit` chunks, and with the last
 * of them its row. */
STORE_OP(review_file, (text, id) (integer, limit), (many, numbered, dropped));

// clang-format on
