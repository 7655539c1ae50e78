#pragma once

#include "base/buffer.h"

#define CSV_BOM "\xef\xbb\xbf"

/* Writes one cell. What a spreadsheet would run as a formula gets an apostrophe in front. */
void csv_add_cell(struct buffer *out, const char *text, char separator);
