/* Turns assembly as people type it into text that the assembler takes. */
#pragma once

#include "util/failure.h"

/* The source of a kernel that runs `body` once per line. */
char *pmb_assembly_loop(const char *body, GError **error);

/* For the text of a .s or .S file that has a byte order mark, carriage returns or undeclared Intel
 * syntax, a corrected copy whose errors still point into `path`. NULL if the file will do as it is.
 */
char *pmb_assembly_normalize(const char *text, const char *path);
