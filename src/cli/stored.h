/* The reading of stored documents, and the options that `report` and `plot` share. */
#pragma once

#include "cli/cli.h"
#include "report/rows/filter.h"
#include "result/layout.h"

/* Gives `add` each document of a file, which holds one or an array of them. `name` is the file's.
 */
typedef bool pmb_stored_adder(void *data, const json_t *document, const char *name,
                              struct pmb_error *error);
gboolean pmb_stored_read(const char *path, pmb_stored_adder *add, void *data, GError **error);

struct pmb_stored {
    struct pmb_options options;
    struct pmb_filter filter;
    char *output;
    GPtrArray *results, *files;        /* each result, and the path that it came from; */
    struct pmb_comparison *comparison; /* or else this, */
    struct pmb_layout *layout;         /* or this */
};
typedef struct pmb_stored PmbStored;

/* Parses the command line, with the filters and the subcommand's `own` options,
 * which may set `output`. Then reads and filters what it names. `stored` starts out zeroed. */
gboolean pmb_stored_open(struct pmb_stored *stored, const struct pmb_subcommand *command,
                         const GOptionEntry *own, char **argv, GError **error);
void pmb_stored_clear(struct pmb_stored *stored);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbStored, pmb_stored_clear)
