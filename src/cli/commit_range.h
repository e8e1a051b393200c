/* The two ends of a range of commits, as typed. */
#pragma once

#include <glib.h>

/* From OLD NEW, OLD..NEW or OLD...NEW. As in git, an end that is left out is HEAD. NULL if the
 * words are none of these. */
GStrv pmb_cli_commit_range(GStrv words);
