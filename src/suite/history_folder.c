/* Lists, locks, reads and writes the folder of a history. */
#include "suite/history_folder.h"

#include "result/jsonfile.h"
#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#define NAME_DIGITS 16

char *pmb_history_folder_path(const char *folder, const char *commit)
{
    g_autofree char *name = g_strdup_printf("%.*s.json", NAME_DIGITS, commit);
    return g_build_filename(folder, name, NULL);
}

static int by_text(gconstpointer one, gconstpointer other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

GStrv pmb_history_folder_list(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing) {
        pmb_fail(error, PMB_ERROR_INPUT, "cannot read %s: %s", folder, g_strerror(errno));
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new();
    for (const char *name; (name = g_dir_read_name(listing));)
        if (strspn(name, "0123456789abcdef") == NAME_DIGITS &&
            g_str_equal(name + NAME_DIGITS, ".json"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, by_text);
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, FALSE);
}

int pmb_history_folder_lock(const char *folder, GError **error)
{
    int fd = -1;
    if (g_mkdir_with_parents(folder, 0777) == 0 && access(folder, W_OK) == 0)
        fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        pmb_fail(error, PMB_ERROR_INPUT, "cannot use '%s' as a folder: %s", folder,
                 g_strerror(errno));
        return -1;
    }
    /* Best effort: a network file system may have no locks for folders. */
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return fd;
    close(fd);
    pmb_fail(error, PMB_ERROR_INPUT, "another pmubench history is at work in %s; wait for it",
             folder);
    return -1;
}

gboolean pmb_history_folder_load(const char *folder, struct pmb_history_builder *builder,
                                 GError **error)
{
    g_auto(GStrv) paths = pmb_history_folder_list(folder, error);
    for (char **path = paths; path && *path; path++) {
        struct pmb_error cause;
        g_autoptr(json_t) json = pmb_json_load(*path, &cause);
        struct pmb_comparison *entry =
            json ? pmb_document_from_json(json, &pmb_comparison_type, &cause) : NULL;
        if (entry && pmb_history_builder_add(builder, entry, &cause))
            continue;
        if (json)
            pmb_error_prefix(&cause, "%s: ", *path);
        return pmb_fail(error, cause.kind, "%s; move that file away, or use another folder",
                        cause.message);
    }
    return paths != NULL;
}

gboolean pmb_history_folder_save(const char *folder, struct pmb_history_builder *builder,
                                 struct pmb_comparison *entry, GError **error)
{
    g_autofree char *path = pmb_history_folder_path(folder, entry->header.revision.commit);
    g_autofree char *text = NULL;
    size_t length;
    struct pmb_error cause;
    FILE *stream = open_memstream(&text, &length);
    pmb_need_memory(stream && pmb_document_write(&entry->header, stream, &cause) &&
                    !ferror(stream) && fclose(stream) == 0);
    if (entry->history.retried)
        pmb_document_free(entry);
    else if (!pmb_history_builder_add(builder, entry, &cause))
        return pmb_fail(error, cause.kind, "cannot add %s: %s", path, cause.message);
    return pmb_output_save(path, text, length, error);
}
