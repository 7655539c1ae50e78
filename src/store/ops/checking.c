#include "store/ops/checking.h"

#include "store/ops/sql.h"

// clang-format off

DEFINE_OP(runs_after, "runs <- SELECT number FROM runs WHERE number > :after ORDER BY number LIMIT :limit;");
DEFINE_OP(releases_after, "releases <- SELECT number FROM releases WHERE number > :after ORDER BY number LIMIT :limit;");
DEFINE_OP(records_after, "records <- SELECT key, body FROM records WHERE key > :after ORDER BY key LIMIT :limit;");
DEFINE_OP(whole_files_after,
    "files <- SELECT id, name, type, size, sha256 FROM files WHERE id > :after AND status = 2 ORDER BY id LIMIT :limit;");

// clang-format on
