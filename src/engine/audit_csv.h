/* The audit trail as CSV, for the API and the command line alike. */
#pragma once

#include "base/value.h"

void audit_csv_add_heading(struct buffer *out, char separator);
void audit_csv_add_row(struct buffer *out, const json_t *item, char separator); /* of GET /v1/audit */
