/* What the audit trail records. The names are stored, and docs/audit.md explains each. */
#pragma once

#include "model/param.h"

// clang-format off
#define AUDIT_ACTIONS(X) \
    X(AUDIT_SET, "set") \
    X(AUDIT_PAUSE, "pause") \
    X(AUDIT_RESUME, "resume") \
    X(AUDIT_RETRY, "retry") \
    X(AUDIT_SKIP, "skip") \
    X(AUDIT_JUMP, "jump") \
    X(AUDIT_WAKE, "wake") \
    X(AUDIT_MIGRATE, "migrate") \
    X(AUDIT_CANCEL, "cancel") \
    X(AUDIT_ERASE, "erase") \
    X(AUDIT_EVENT, "event") \
    X(AUDIT_BULK, "bulk") \
    X(AUDIT_DECIDE, "decide") \
    X(AUDIT_REASSIGN, "reassign") \
    X(AUDIT_DEPUTY, "deputy") \
    X(AUDIT_WRITE_RECORD, "write_record") \
    X(AUDIT_DELETE_RECORD, "delete_record") \
    X(AUDIT_DEPLOY, "deploy") \
    X(AUDIT_RESTORE, "restore") \
    X(AUDIT_REMOVE, "remove") \
    X(AUDIT_CREATE_TOKEN, "create_token") \
    X(AUDIT_REVOKE_TOKEN, "revoke_token") \
    X(AUDIT_SIGN_IN, "sign_in") \
    X(AUDIT_SIGN_IN_REFUSED, "sign_in_refused") \
    X(AUDIT_SIGN_OUT, "sign_out") \
    X(AUDIT_REVOKE_SESSION, "revoke_session")
// clang-format on

enum { AUDIT_REASON_MAX_BYTES = 2000 };

#define AUDIT_CONSTANT(constant, name) constant,
enum audit_action { NOT_AUDITED, AUDIT_ACTIONS(AUDIT_CONSTANT) };

extern const struct choice audit_action_choices[]; /* in that order, without NOT_AUDITED */
