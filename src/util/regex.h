/* How GRegex is to read paths, source code and the output of tools, which need not be UTF-8. */
#pragma once

#include <glib.h>

/* By default a raw pattern also ends a line at byte 0x85, which many letters hold in UTF-8. Beware
 * that \s matches that byte all the same, and 0xa0. */
#define PMB_REGEX_BYTES (G_REGEX_RAW | G_REGEX_NEWLINE_ANYCRLF)
