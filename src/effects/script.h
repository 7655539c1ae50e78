/* Scripts run on Duktape in helper processes, since nothing stops a loop or a regular expression inside one.
 */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* The argument with which the program is to call script_helper_main, and do nothing else. */
#define SCRIPT_HELPER_ARGUMENT "--script-helper"

int script_helper_main(void);

/* Only compiles, in this process. As `check_script` of struct language. */
const char *script_check(struct arena *arena, const char *source, bool is_body, int *line);
