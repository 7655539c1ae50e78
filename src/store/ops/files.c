#include "store/ops/files.h"

#include "store/ops/sql.h"

// clang-format off

/* The status of a file is 1 while it arrives, 2 when it is whole, and 3 while it goes. */

DEFINE_OP(begin_file,
    "INSERT INTO files (id, status, due, name, type, size, sha256) VALUES (:id, 1, :due_ms, '', '', 0, '')"
    " ON CONFLICT (id) DO NOTHING;");

DEFINE_OP(extend_file, "UPDATE files SET due = :due_ms WHERE id = :id AND status = 1 RETURNING 1 AS is_arriving;");

DEFINE_OP(add_chunk,
    "INSERT INTO chunks (file, number, bytes) VALUES (:id, :number, :bytes) ON CONFLICT (file, number) DO NOTHING;");

DEFINE_OP(finish_file,
    "UPDATE files SET status = 2, due = :due_ms, name = :name, type = :type, size = :size, sha256 = :sha256"
    " WHERE id = :id AND status = 1;");

DEFINE_OP(lodge_file,
    "UPDATE files SET name = :name, type = :type, maker = :maker, due = :due_ms WHERE id = :id AND status = 2;");

/* A signal has its files until it expires, or the run that has taken it is erased. */
#define SIGNAL_LASTS \
    "s.number = h.signal AND s.due > :now AND (s.run IS NULL OR EXISTS (SELECT 1 FROM runs r WHERE r.number = s.run))"
#define IS_HELD \
    "EXISTS (SELECT 1 FROM holdings h WHERE h.file = files.id" \
    " AND (h.signal = 0 OR EXISTS (SELECT 1 FROM signals s WHERE " SIGNAL_LASTS ")))"
#define RECORD "[record: :record][!record: '']"
#define HOLDING \
    "EXISTS (SELECT 1 FROM holdings WHERE file = :id AND run = :run AND signal = :signal AND record = " RECORD ")"

DEFINE_OP(find_file,
    "file <- SELECT id, name, type, size, sha256 FROM files WHERE id = :id AND status = 2"
    " [maker: AND (maker = :maker OR EXISTS (SELECT 1 FROM holdings h WHERE h.file = :id [!flows: AND false]"
      RUN_IN_FLOWS("h.run") "))]"
    " AND [run: " HOLDING "][!run: [signal: " HOLDING "][!signal: [record: " HOLDING "]"
    " [!record: (due > :now OR " IS_HELD ")]]] [locks: [postgres: FOR KEY SHARE]];");

DEFINE_OP(get_chunk, "SELECT bytes FROM chunks WHERE file = :id AND number = :number;");

DEFINE_OP(leased_input, "SELECT body AS input FROM work WHERE " IS_LEASED ";");

DEFINE_OP(add_holding,
    "INSERT INTO holdings (file, run, signal, record) VALUES (:id, :run, :signal, " RECORD ")"
    " ON CONFLICT (file, run, signal, record) DO NOTHING;");

#define HELD_BY_RECORD "holdings WHERE file = :id AND run = 0 AND signal = 0 AND record = :record"

DEFINE_OP(drop_holding,
    "UPDATE files SET due = :now WHERE id = :id AND EXISTS (SELECT 1 FROM " HELD_BY_RECORD ");"
    "DELETE FROM " HELD_BY_RECORD ";");

DEFINE_OP(discard_file, "UPDATE files SET due = :now WHERE id = :id;");

/* Its lock keeps others from being given the file, and review_file sees those that were before. */
DEFINE_OP(due_files, "files <- SELECT id FROM files WHERE due <= :now ORDER BY due LIMIT :limit" UNCLAIMED ";");

#define IS_GOING "EXISTS (SELECT 1 FROM files WHERE id = :id AND status = 3)"

DEFINE_OP(review_file,
    "UPDATE files SET due = (SELECT min(s.due) FROM holdings h, signals s WHERE h.file = :id AND " SIGNAL_LASTS ")"
    " WHERE id = :id AND status = 2 AND " IS_HELD ";"
    "UPDATE files SET status = 3 WHERE id = :id AND due <= :now;"
    "DELETE FROM holdings WHERE file = :id AND " IS_GOING ";"
    "dropped <- DELETE FROM chunks WHERE file = :id AND " IS_GOING
    " AND number IN (SELECT number FROM chunks WHERE file = :id ORDER BY number LIMIT :limit) RETURNING number;"
    "DELETE FROM files WHERE id = :id AND status = 3 AND NOT EXISTS (SELECT 1 FROM chunks WHERE file = :id);");

// clang-format on
