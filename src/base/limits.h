/* The limits that users can meet. docs/flows.md lists them, but for those on the page of one feature. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define DOCUMENT_MAX_BYTES (8 * MIB) /* a request, definition, payload or HTTP reply */
#define VARIABLES_MAX_BYTES (32 * MIB)
#define VALUE_MEMORY_MAX_BYTES (160 * MIB) /* one JSON text or script result; see memory_limit.h */
#define EVALUATION_MAX_BYTES (256 * MIB)   /* read and made by the expressions of one step */
#define TURN_MAX_BYTES (64 * MIB)          /* loaded and written by a transaction that can be divided */
#define SCRIPT_MAX_BYTES (64 * MIB)
#define NAME_MAX_BYTES ((size_t)256)
#define FORM_MAX_BYTES (128 * KIB) /* the declarations of the fields that a person is asked for */
#define KEY_MAX_BYTES KIB
#define MESSAGE_MAX_BYTES (8 * KIB)

enum {
    STEP_NESTING_MAX = 64,
    VALUE_NESTING_MAX = 128, /* JSON and expressions */
    SUBFLOW_NESTING_MAX = 32,
    CHAIN_LENGTH_MAX = 32,      /* runs and rules that set each other off, with no wait between */
    CIRCLING_LINKS_MAX = 10000, /* of such chains that go round in a circle, in a minute */
    APPROVERS_MAX = 1000,
    FIELDS_MAX = 100, /* that a person is asked for at once */
    FIELD_CHOICES_MAX = 1000,
    APPROVAL_FILES_MAX = 100,
    FILES_PASSED_MAX = 10000, /* in one value */
    REQUEST_FILES_MAX = 1000,
    FORM_FIELDS_MAX = 100000,
    SCRIPT_DEFAULT_MS = 5000, /* of processor time */
    SCRIPT_MAX_MS = 300000,
    STEPS_WITHOUT_WAIT_MAX = 1000000,
    HISTORY_FIRST_KEPT = 100,
    HISTORY_NEWEST_KEPT = 10000,
    EXECUTING_SHOWN_MAX = 1000,
    PAGE_ITEMS_MAX = 1000,
};
