#include "store/ops/releases.h"

#include "store/ops/sql.h"

// clang-format off

DEFINE_OP(newest_release, "SELECT number FROM releases ORDER BY number DESC LIMIT 1;");
DEFINE_OP(get_release, "SELECT body AS manifest FROM releases WHERE number = :number;");

DEFINE_OP(add_release,
    "INSERT INTO releases (number, at, body, actor, reason, restores, changes)"
    " VALUES (:number, :now, :manifest, :actor, :reason, :restores, :changes);");

DEFINE_OP(list_releases,
    "releases <- SELECT number, at AS at_ms, actor, reason, restores, changes FROM releases WHERE number > 0" IN_PAGE ";");

#define SOURCE "coalesce((SELECT body FROM definitions AS holder WHERE holder.number = definitions.shares), body) AS source"

DEFINE_OP(get_definition, "SELECT " SOURCE " FROM definitions WHERE number = :number;");

#define OF_NAME " FROM definitions WHERE kind = :kind AND name = :name"
#define NEXT_VERSION "coalesce(max(version), 0) + 1"

DEFINE_OP(get_version, "SELECT " SOURCE OF_NAME " AND version = :version;");
DEFINE_OP(next_version, "SELECT " NEXT_VERSION " AS version" OF_NAME ";");

DEFINE_OP(get_definitions,
    "sources <- SELECT number, " SOURCE " FROM definitions"
    " WHERE number IN (SELECT CAST(value AS bigint) FROM " TEXTS_OF(":numbers") " AS wanted);");

DEFINE_OP(flow_names, "flows <- SELECT DISTINCT name FROM definitions WHERE kind = 'flow';");

DEFINE_OP(add_definition,
    "INSERT INTO definitions (number, kind, name, version, body, shares)"
    " SELECT " DRAWN ", :kind, :name, " NEXT_VERSION ", :source, :shares" OF_NAME " RETURNING number, version;",
    .draws_number = true);

// clang-format on
