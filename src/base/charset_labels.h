/* What the labels of character sets mean to browsers (the WHATWG Encoding Standard), in iconv's terms. Its
 * tables differ from a browser's in a few hundred rare characters of Big5 and EUC-JP. */
#pragma once

#include <stdbool.h>

enum charset_shape {
    CHARSET_BYTES,
    CHARSET_WINDOWS, /* the gaps from 0x80 to 0x9F are the control characters of those numbers */
    CHARSET_PAIRS,   /* a byte above 0x80 may lead a pair */
    CHARSET_CHINESE, /* likewise, and 0x80 is the euro sign */
    CHARSET_UTF16,
    CHARSET_UTF32,
};

struct charset {
    const char *name;
    enum charset_shape shape;
    const char *supplement; /* has the pairs that `name` lacks, or NULL */
};

/* A label that browsers do not know is passed on as it is. */
struct charset charset_of_label(const char *label);
