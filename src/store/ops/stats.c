#include "store/ops/stats.h"

#include "store/ops/sql.h"

// clang-format off

/* On SQLite the numbers are negative, so that those which `tarry copy` brings along are none of the sequence's. */
DEFINE_OP(add_delta,
    "INSERT INTO stat_deltas (number, at, sheets, gauges) VALUES ([postgres: nextval('numbers')]"
    " [!postgres: (SELECT min(coalesce(min(number), 0), 0) - 1 FROM stat_deltas)], :now, :sheets, :gauges);");

DEFINE_OP(read_deltas,
    "deltas <- SELECT at AS at_ms, [wants_sheets: sheets, CAST(NULL AS text) AS gauges]"
    " [!wants_sheets: CAST(NULL AS text) AS sheets, gauges] FROM stat_deltas;");

DEFINE_OP(take_deltas,
    "deltas <- DELETE FROM stat_deltas WHERE [postgres: (SELECT pg_try_advisory_xact_lock(7420, 1)) AND] number IN "
    ONCE("SELECT number FROM stat_deltas ORDER BY number LIMIT :limit") " RETURNING at AS at_ms, sheets, gauges;");

#define SHEET_KEY "flow, span, at, version, piece"
#define IN_RANGE "span = :span_ms AND at >= :since_ms AND at < :until_ms"

DEFINE_OP(get_sheet,
    "SELECT body FROM stat_sheets WHERE flow = :flow AND span = :span_ms AND at = :at_ms AND version = :version"
    " AND piece = :piece;");

DEFINE_OP(put_sheet,
    "INSERT INTO stat_sheets (" SHEET_KEY ", started, completed, failed, cancelled, body)"
    " VALUES (:flow, :span_ms, :at_ms, :version, :piece, :started, :completed, :failed, :cancelled, :body)"
    " ON CONFLICT (" SHEET_KEY ") DO UPDATE SET started = excluded.started, completed = excluded.completed,"
    " failed = excluded.failed, cancelled = excluded.cancelled, body = excluded.body;");

DEFINE_OP(drop_old_sheets,
    "DELETE FROM stat_sheets WHERE (" SHEET_KEY ") IN "
    ONCE("SELECT " SHEET_KEY " FROM stat_sheets WHERE span = :span_ms AND at < :before_ms LIMIT :limit") ";");

DEFINE_OP(read_sheets,
    "sheets <- SELECT body FROM stat_sheets WHERE flow = :flow AND " IN_RANGE " [version: AND version = :version];");

/* The remainder keeps a damaged number from overflowing the sum. */
#define SUM_OF(column) "CAST(sum(" column " % 1000000000000) AS bigint) AS " column

DEFINE_OP(read_periods,
    "periods <- SELECT at AS at_ms, " SUM_OF("started") ", "
    SUM_OF("completed") ", " SUM_OF("failed") ", " SUM_OF("cancelled") " FROM stat_sheets WHERE [flow: flow = :flow AND] "
    IN_RANGE IN_FLOWS("flow") " GROUP BY at;");

#define GAUGE_KEY "kind, name, version, detail"

DEFINE_OP(read_gauges,
    "gauges <- SELECT " GAUGE_KEY ", value FROM gauges WHERE kind = :kind [name: AND name = :name];");

DEFINE_OP(move_gauge,
    "INSERT INTO gauges (" GAUGE_KEY ", value) VALUES (:kind, :name, :version, :detail, :value)"
    " ON CONFLICT (" GAUGE_KEY ") DO UPDATE SET value ="
    " [keeps_most: excluded.value WHERE gauges.value < excluded.value;]"
    " [!keeps_most: gauges.value % 1000000000000 + excluded.value;"
    "  DELETE FROM gauges WHERE kind = :kind AND name = :name AND version = :version AND detail = :detail"
    "  AND value = 0;]");

DEFINE_OP(drop_low_gauges, "DELETE FROM gauges WHERE kind = :kind AND value < :below;");

// clang-format on
