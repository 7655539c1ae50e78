/* Records. A key is the table and the id, with a line break between. */
#pragma once

#include "store/ops/rows.h"

// clang-format off

/* NULL if there is none. The second keeps other engines from writing that key until the commit. */
STORE_OP(get_record, (text, key), (text, body));
STORE_OP(lock_record, (text, key), (text, body));

STORE_OP(put_record, (text, key) (text, body), NO_FIELDS);
STORE_OP(drop_record, (text, key), NO_FIELDS);

/* In the order of the keys' bytes, or against it, from past the key `cursor` on. */
STORE_ROW(record_row, (text, key) (text, body));
STORE_OP(list_records, (text, first) (text, last) (text, cursor) (flag, is_descending) (integer, limit),
    (many, record_row, records));
STORE_OP(next_record_key, (text, cursor) (flag, is_descending), (text, key));

/* Those that it has started and that have not ended, oldest first. */
STORE_OP(runs_of_record, (text, key), (many, numbered, runs));

// clang-format on
