#include "store/ops/releases.h"

#include "store/ops/sql.h"

// clang-format off

DEFINE_OP(newest_release, "SELECT number FROM releases ORDER BY number DESC LIMIT 1;");
DEFINE_OP(get_release, "SELECT body AS manifest FROM releases WHERE number = :number;");
DEFINE_OP(add_release, "INSERT INTO releases (number, at, body) VALUES (:number, :now, :manifest);");

DEFINE_OP(get_definition, "SELECT body AS source FROM definitions WHERE number = :number;");

DEFINE_OP(flow_names, "flows <- SELECT DISTINCT name FROM definitions WHERE kind = 'flow';");

DEFINE_OP(add_definition,
    "INSERT INTO definitions (number, kind, name, version, body)"
    " SELECT " DRAWN ", :kind, :name, coalesce(max(version), 0) + 1, :source FROM definitions"
    " WHERE kind = :kind AND name = :name RETURNING number, version;",
    .draws_number = true);

// clang-format on
