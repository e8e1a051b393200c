/* What suite, bisect and history share: a suite file, read through the option parser. */
#pragma once

#include "cli/options.h"
#include "suite/measure.h"

/* Reads and checks the whole file, and keeps the benchmarks that --benchmark names. `path` is a
 * file or its folder; if it is NULL, --suite gives it, or else pmubench.ini is looked for from here
 * up to the top of the repository. Builds nothing. */
struct pmb_suite *pmb_cli_suite_open(const char *path, const struct pmb_options *options,
                                     GError **error);

/* What the command line says of threshold, gate, time, rounds and so on. Borrows from `options`. */
struct pmb_suite_settings pmb_cli_suite_settings(const struct pmb_options *options);

/* The part of pmb_cli_suite_open that touches no file. The suite has no repository yet. */
struct pmb_suite *pmb_cli_suite_parse(const char *path, const char *text, size_t length,
                                      GError **error);
