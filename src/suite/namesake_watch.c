/* Each system program that has the name of one of the project's is hidden by a decoy in $PATH, and
 * inotify tells which decoys and products were opened, as exec and the loader do. Only our own
 * files are watched, so nothing else on the machine can set it off, and each only until it is
 * opened. */
#include "suite/namesake_watch.h"

#include "suite/cache.h"
#include "suite/namesakes.h"
#include "util/files.h"

#include <errno.h>
#include <sys/inotify.h>

#define DECOY_SCRIPT "#!/bin/sh\nexit 127\n"

struct watched {
    const struct pmb_tree *tree;
    const char *name;
    const char *product; /* its path, or NULL for a decoy */
    int descriptor;      /* links to one file share it */
};

struct pmb_namesake_watch {
    int inotify;
    char *decoys;
    GArray *files;
};

void pmb_namesake_watch_free(struct pmb_namesake_watch *watch)
{
    if (watch->inotify >= 0)
        close(watch->inotify);
    if (watch->decoys)
        pmb_remove_all(watch->decoys);
    g_free(watch->decoys);
    g_array_unref(watch->files);
    g_free(watch);
}

const char *pmb_namesake_watch_decoys(const struct pmb_namesake_watch *watch)
{
    return watch->decoys;
}

static gboolean watch_file(struct pmb_namesake_watch *watch, struct watched file, const char *path,
                           GError **error)
{
    if ((watch->inotify < 0 && (watch->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) < 0) ||
        (file.descriptor = inotify_add_watch(watch->inotify, path, IN_OPEN | IN_ONESHOT)) < 0)
        return pmb_fail(error, PMB_ERROR_MEASURE,
                        "cannot watch whether the command uses %s: %s; raise the sysctl "
                        "fs.inotify.max_user_%s",
                        file.name, g_strerror(errno), watch->inotify < 0 ? "instances" : "watches");
    g_array_append_val(watch->files, file);
    return TRUE;
}

/* It lies in the cache, since programs can be run from there, and not from every /tmp. */
static gboolean add_decoy(struct pmb_namesake_watch *watch, const struct pmb_tree *tree,
                          const char *name, GError **error)
{
    if (!watch->decoys) {
        watch->decoys = g_build_filename(tree->entry->path, "decoys", NULL);
        pmb_remove_all(watch->decoys); /* those of a run that was killed */
        mkdir(watch->decoys, 0700);
    }
    g_autofree char *path = g_build_filename(watch->decoys, name, NULL);
    g_autoptr(GError) cause = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    if (!g_file_set_contents_full(path, DECOY_SCRIPT, -1, G_FILE_SET_CONTENTS_NONE, 0700, &cause))
        return pmb_fail(error, PMB_ERROR_MEASURE, "%s", cause->message);
    return watch_file(watch, (struct watched){.tree = tree, .name = name}, path, error);
}

static gboolean is_shared_library(const char *name)
{
    return g_str_has_suffix(name, ".so") || strstr(name, ".so.");
}

static gboolean watch_tree(struct pmb_namesake_watch *watch, const struct pmb_tree *tree,
                           GError **error)
{
    g_autoptr(GList) names = g_hash_table_get_keys(tree->products);
    gboolean has_library = FALSE;
    for (const GList *name = names; name; name = name->next) {
        has_library |= is_shared_library(name->data);
        if (!pmb_namesakes_check_name(tree, name->data, NULL) &&
            !add_decoy(watch, tree, name->data, error))
            return FALSE;
    }
    for (const GList *name = names; has_library && name; name = name->next) {
        const GPtrArray *paths = g_hash_table_lookup(tree->products, name->data);
        for (guint i = 0; i < paths->len; i++) {
            const struct watched file = {
                .tree = tree, .name = name->data, .product = paths->pdata[i]};
            /* An earlier benchmark may have removed it. */
            if (g_file_test(file.product, G_FILE_TEST_EXISTS) &&
                !watch_file(watch, file, file.product, error))
                return FALSE;
        }
    }
    return TRUE;
}

struct pmb_namesake_watch *pmb_namesake_watch_new(const struct pmb_tree *const *trees, size_t count,
                                                  GError **error)
{
    struct pmb_namesake_watch *watch = g_new(struct pmb_namesake_watch, 1);
    *watch =
        (struct pmb_namesake_watch){-1, NULL, g_array_new(FALSE, FALSE, sizeof(struct watched))};
    for (size_t i = 0; i < count; i++) {
        if (trees[i]->place && !watch_tree(watch, trees[i], error)) {
            pmb_namesake_watch_free(watch);
            return NULL;
        }
    }
    return watch;
}

/* Events on a file that is watched itself have no name, so all are of one size. */
static GArray *list_opened(const struct pmb_namesake_watch *watch)
{
    g_autoptr(GHashTable) descriptors = g_hash_table_new(NULL, NULL);
    struct inotify_event event;
    while (watch->inotify >= 0 && read(watch->inotify, &event, sizeof event) > 0)
        if (event.mask & IN_OPEN)
            g_hash_table_add(descriptors, GINT_TO_POINTER(event.wd));
    GArray *opened = g_array_new(FALSE, FALSE, sizeof(struct watched));
    for (guint i = 0; i < watch->files->len; i++) {
        const struct watched *file = &g_array_index(watch->files, struct watched, i);
        if (g_hash_table_contains(descriptors, GINT_TO_POINTER(file->descriptor)))
            g_array_append_val(opened, *file);
    }
    return opened;
}

/* The command may have given the program a library path of its own, so a library is excused if the
 * project's was opened. */
static gboolean check_product(const struct watched *file, const GArray *opened, GError **error)
{
    if (is_shared_library(file->name))
        return TRUE;
    g_autoptr(GHashTable) excused = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < opened->len; i++) {
        const struct watched *other = &g_array_index(opened, struct watched, i);
        if (other->tree == file->tree)
            g_hash_table_add(excused, (void *)other->name);
    }
    return pmb_namesakes_check_loads(file->tree, file->product, excused, error);
}

gboolean pmb_namesake_watch_check(const struct pmb_namesake_watch *watch, GError **error)
{
    g_autoptr(GArray) opened = list_opened(watch);
    for (guint i = 0; i < opened->len; i++) {
        const struct watched *file = &g_array_index(opened, struct watched, i);
        if (!(file->product ? check_product(file, opened, error)
                            : pmb_namesakes_check_name(file->tree, file->name, error)))
            return FALSE;
    }
    return TRUE;
}
