#pragma once

#include "model/diagnostics.h"

/* Turns an XML file in UTF-8, UTF-16 or the encoding that it declares into UTF-8 with plain line feeds.
 * Reports the cause and returns NULL if it cannot. */
const char *encoding_decode(struct arena *arena, const char *bytes, size_t length, struct diagnostics *found);

/* Makes the declaration of a decoded, well-formed document say UTF-8, for others who are to read it. */
const char *encoding_relabel(struct arena *arena, const char *text);
