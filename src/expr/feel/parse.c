#include "expr/dialects.h"

const struct expression *feel_parse(struct parsing *parsing, const char *text) {
    return error_null(&parsing->error, ERROR_INVALID, "%.60s cannot be evaluated here", text);
}
