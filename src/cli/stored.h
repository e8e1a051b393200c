/* The reading of stored documents. */
#pragma once

#include "cli/cli.h"
#include "result/layout.h"

/* Gives `add` each document of a file, which holds one or an array of them. `name` is the file's.
 */
typedef bool pmb_stored_adder(void *data, const json_t *document, const char *name,
                              struct pmb_error *error);
gboolean pmb_stored_read(const char *path, pmb_stored_adder *add, void *data, GError **error);

/* What `report` and `plot` draw: some results, or one document of another type. The files
 * of several commits of a history, or its folder, make one document. */
struct pmb_stored {
    const struct pmb_document_type *type;
    GPtrArray *documents, *files; /* each document, and the path that it came from */
};
typedef struct pmb_stored PmbStored;

/* Reads the files that the command line names, and applies its filters. */
gboolean pmb_stored_open(struct pmb_stored *stored, const struct pmb_options *options,
                         GError **error);
void pmb_stored_clear(struct pmb_stored *stored);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbStored, pmb_stored_clear)
