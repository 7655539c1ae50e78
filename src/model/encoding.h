#pragma once

#include "model/diagnostics.h"

/* Turns an XML file in UTF-8, UTF-16, Latin-1 or Windows-1252 into UTF-8 with plain line feeds.
 * Reports the cause and returns NULL if it cannot. */
const char *encoding_decode(struct arena *arena, const char *bytes, size_t length, struct diagnostics *found);
