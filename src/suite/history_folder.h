/* The folder of a history: a file for each commit, named by its id. Other files are left alone. */
#pragma once

#include "suite/history_builder.h"

/* The paths of the commits' files, sorted. */
GStrv pmb_history_folder_list(const char *folder, GError **error);
char *pmb_history_folder_path(const char *folder, const char *commit);

/* Makes the folder if need be, and keeps other processes out until the descriptor that it returns
 * is closed; -1 on failure. */
int pmb_history_folder_lock(const char *folder, GError **error);
gboolean pmb_history_folder_load(const char *folder, struct pmb_history_builder *builder,
                                 GError **error);
/* Saves the entry whole or not at all, if the builder accepts it. Takes it over. One that was
 * retried only replaces its file: the builder keeps the first. */
gboolean pmb_history_folder_save(const char *folder, struct pmb_history_builder *builder,
                                 struct pmb_comparison *entry, GError **error);
