/* An XML Schema of definitions and scenarios, from which editors offer completion. */
#pragma once

#include "model/activity.h"

const char *schema_text(struct arena *arena, const struct language *language);
