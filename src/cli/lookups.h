/* What the subcommands that only look things up share: list, encode and doctor. */
#pragma once

#include "cli/cli.h"
#include "select/event_names.h"

/* Refuses a --format other than table and json. */
gboolean pmb_lookup_check_format(const struct pmb_options *options, GError **error);

/* The names of the CPU that --cpu gives, to which it pins the caller, or else of `model`. */
struct pmb_names *pmb_lookup_names(const struct pmb_options *options, const char *model,
                                   GError **error);

/* Prints the document, and drops the reference to it. */
void pmb_lookup_print_json(json_t *document);
