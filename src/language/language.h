/* All that flows can be made of. */
#pragma once

#include "model/activity.h"

extern const struct language built_in_language;
