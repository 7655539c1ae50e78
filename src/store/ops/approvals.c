#include "store/ops/approvals.h"

#include "store/ops/sql.h"

// clang-format off

DEFINE_OP(add_approval,
    "INSERT INTO approvals (number, " TASK_COLUMNS ", approver, identity, status, at, deadline, title, details, terms)"
    " VALUES (:number, " TASK_VALUES ", :approver, :identity, 1, :now, :deadline_ms, :title, :details, :terms);");

DEFINE_OP(list_approvals,
    "approvals <- SELECT number, " TASK_COLUMNS ", approver, identity, title, details, deadline AS deadline_ms, terms, "
    LABEL_OF("approvals.run") " AS run_label, (SELECT flow FROM runs r WHERE r.number = approvals.run) AS flow, status,"
    " at AS requested_ms, ended_at AS closed_ms, comment, decided_by, channel, fields, handovers, first_approver"
    " FROM approvals WHERE true"
    " [run: AND run = :run [activation: AND activation = :activation]"
    "  [identities: AND identity || '' IN " TEXTS_OF(":identities") "] [status: AND status + 0 = :status]]"
    " [!run: [identities: AND identity IN " TEXTS_OF(":identities") " [!status: AND status IN (1, 2, 3, 4, 5, 6)]]"
    "  [status: AND status = :status]]" RUN_IN_FLOWS("approvals.run") IN_PAGE ";");

#define IS_OPEN "number = :number AND handovers = :handovers AND status = 1 AND deadline > :now"

DEFINE_OP(decide_approval,
    "UPDATE approvals SET status = :status, comment = :comment, decided_by = :decided_by, channel = :channel,"
    " fields = :fields, ended_at = :now WHERE " IS_OPEN " RETURNING 1 AS is_decided;");

DEFINE_OP(hand_approval_on,
    "UPDATE approvals SET first_approver = coalesce(first_approver, approver), approver = :approver,"
    " identity = :identity, handovers = handovers + 1 WHERE " IS_OPEN " RETURNING 1 AS is_handed_on;");

DEFINE_OP(find_voice,
    "[locks:[postgres:nothing <- SELECT 1 FROM runs WHERE number = :run FOR UPDATE;]]"
    "SELECT 1 AS has_voice FROM approvals WHERE " OF_TASK " AND :identity IN (identity || '', decided_by) LIMIT 1;");

DEFINE_OP(close_approvals,
    "UPDATE approvals SET status = :status, ended_at = :now WHERE " OF_TASK " AND status + 0 = 1;");

#define PERSON "identity, language, zone, deputy, deputy_identity, first_day, last_day, deputy_flows"

DEFINE_OP(find_person, "person <- SELECT " PERSON " FROM people WHERE identity = :identity;");

DEFINE_OP(list_represented,
    "people <- SELECT " PERSON " FROM people WHERE deputy_identity = :deputy_identity ORDER BY last_day DESC LIMIT :limit;");

DEFINE_OP(put_person,
    "INSERT INTO people (" PERSON ") VALUES (:identity, :language, :zone, :deputy, :deputy_identity, :first_day,"
    " :last_day, :deputy_flows) ON CONFLICT (identity) DO UPDATE SET"
    " language = coalesce(excluded.language, people.language), zone = coalesce(excluded.zone, people.zone)"
    " [sets_deputy: , deputy = excluded.deputy, deputy_identity = excluded.deputy_identity,"
    "  first_day = excluded.first_day, last_day = excluded.last_day, deputy_flows = excluded.deputy_flows];");

// clang-format on
