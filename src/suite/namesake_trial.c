/* In the trial, a decoy in $PATH stands before each system program that has the name of one of the
 * project's, and glibc's loader logs the folder and the libraries of every process. A static
 * program leaves no log, and a script that sets $PATH passes the decoys by, so it takes both. */
#include "suite/namesake_trial.h"

#include "source/program/program.h"
#include "suite/cache.h"
#include "suite/loader_log.h"
#include "suite/namesakes.h"
#include "suite/trial_scripts.h"
#include "suite/working_copy.h"
#include "util/files.h"
#include "util/interrupt.h"
#include "util/redirect.h"

#include <errno.h>
#include <stdlib.h>

struct trial {
    const struct pmb_tree *tree;
    char *folder;
    char *command;         /* its words, joined */
    char *env;             /* the system's, unless the project has one of its own */
    GHashTable *namesakes; /* whether each path that was looked at is one */
    gboolean ran_product;  /* or the system's of that name, by its full path */
    GError *suspicion;     /* a cause, unless the command ran a product */
    /* From a product to a namesake that was opened by its full path; to NULL once the product
     * itself was loaded, since a stranger's module may then have that name. */
    GHashTable *modules;
    GError *cause;
};

/* `wrapper` is the project's script that the command runs, or NULL. It may go on to the system's
 * program of its name. */
static gboolean set_up(struct trial *trial, const char *wrapper, gboolean *needed, GError **error)
{
    pmb_remove_all(trial->folder); /* that of a run that was killed */
    if (mkdir(trial->folder, 0700) != 0)
        return pmb_fail(error, PMB_ERROR_MEASURE, "cannot make %s: %s", trial->folder,
                        g_strerror(errno));
    g_autoptr(GList) names = g_hash_table_get_keys(trial->tree->products);
    for (const GList *item = names; item; item = item->next) {
        const char *name = item->data;
        gboolean wrapped = wrapper && g_hash_table_lookup(trial->tree->products, name) == wrapper;
        g_autofree char *program = wrapped ? NULL : pmb_namesakes_in_path(trial->tree, name);
        *needed |= program || g_str_has_suffix(name, ".so") || strstr(name, ".so.");
        if (program && !pmb_trial_add_decoy(trial->folder, name, program, error))
            return FALSE;
    }
    if (!g_hash_table_contains(trial->tree->products, "env"))
        trial->env = pmb_namesakes_in_path(trial->tree, "env");
    return pmb_trial_add_logged(trial->folder, error) &&
           (!trial->env || pmb_trial_add_env(trial->folder, trial->env, error));
}

static void run(const struct trial *trial, struct pmb_launch launch, const char *prepare)
{
    const struct pmb_revision *place = trial->tree->place;
    if (prepare && !pmb_run_helper(place->folder, prepare, place->environment, FALSE, NULL))
        return;
    g_autofree char *search = g_strconcat(trial->folder, ":", pmb_namesakes_path(place), NULL);
    g_auto(GStrv) envp = g_environ_setenv(g_strdupv(place->environment), "PATH", search, TRUE);
    g_autofree char *logged = g_build_filename(trial->folder, PMB_TRIAL_LOGGED, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, logged);
    g_strv_builder_add(words, g_strcmp0(*launch.argv, trial->env) ? *launch.argv : "env");
    g_strv_builder_addv(words, (const char **)launch.argv + 1);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    launch.argv = argv;
    launch.envp = envp;
    launch.folder = place->folder;
    pmb_child_run(&launch, NULL, NULL);
}

static const char *product_at(const struct pmb_tree *tree, const char *path)
{
    const char *slash = strrchr(path, '/');
    return g_hash_table_lookup(tree->products, slash ? slash + 1 : path);
}

static gboolean lies_outside(const struct pmb_tree *tree, const char *path)
{
    return *path == '/' && !pmb_path_below(tree->place->copy, path);
}

/* A script may install the project's own in a temporary folder. */
static gboolean is_namesake(const struct trial *trial, const char *path, const char *own)
{
    void *answer;
    if (!g_hash_table_lookup_extended(trial->namesakes, path, NULL, &answer)) {
        answer =
            GINT_TO_POINTER(lies_outside(trial->tree, path) &&
                            g_file_test(path, G_FILE_TEST_EXISTS) && !pmb_same_contents(own, path));
        g_hash_table_insert(trial->namesakes, g_strdup(path), answer);
    }
    return answer != NULL;
}

/* The cache may lie there too. */
static gboolean lies_in_checkout(const struct pmb_tree *tree, const char *path)
{
    g_autofree char *real = *path == '/' ? realpath(path, NULL) : NULL;
    return pmb_path_below(tree->place->top, real) && !pmb_path_below(pmb_cache_folder(NULL), real);
}

/* Its argv[0] has a slash if the command gave a path. */
static void note_program(struct trial *trial, const struct pmb_loaded *program, const char *own)
{
    trial->ran_product = TRUE;
    if (!program->folder)
        return;
    g_autofree char *name = g_path_get_basename(program->path);
    g_autofree char *path = g_build_filename(program->folder, name, NULL);
    if (!is_namesake(trial, path, own))
        return;
    if (!strchr(program->path, '/') && pmb_is_compiled(own))
        pmb_namesakes_refuse_program(trial->tree, name, path, &trial->cause);
    else if (lies_in_checkout(trial->tree, path))
        pmb_namesakes_refuse_path(trial->tree, path, own, &trial->cause);
}

/* It counts against the command if the project's code, or a dlopen, asked for it by name. One that
 * a program of the system's needs may only be there for that program's own sake. */
static void note_library(struct trial *trial, const struct pmb_loaded *library, const char *own)
{
    const struct pmb_tree *tree = trial->tree;
    const char *path = library->path, *by = library->needed_by;
    gboolean namesake = is_namesake(trial, path, own);
    if (namesake && lies_in_checkout(tree, path)) {
        pmb_namesakes_refuse_path(tree, path, own, &trial->cause);
    } else if (!namesake || strstr(trial->command, path)) {
        trial->ran_product = TRUE;
        g_hash_table_insert(trial->modules, (void *)own, NULL);
    } else if (!g_strcmp0(library->asked_as, path)) {
        if (!g_hash_table_contains(trial->modules, own))
            g_hash_table_insert(trial->modules, (void *)own, g_strdup(path));
    } else if (library->asked_as && (!by || (product_at(tree, by) && !lies_outside(tree, by)))) {
        g_autofree char *asker = g_path_get_basename(by ? by : "dlopen");
        pmb_namesakes_refuse_library(tree, asker, path, own, &trial->cause);
    } else if (!trial->suspicion) {
        pmb_namesakes_refuse_library(tree, "the command", path, own, &trial->suspicion);
    }
}

static void read_log(struct trial *trial, const char *path)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    g_autoptr(GPtrArray) all = pmb_loader_log_read(text);
    for (guint i = 0; i < all->len && !trial->cause; i++) {
        const struct pmb_loaded *loaded = all->pdata[i];
        const char *own = product_at(trial->tree, loaded->path);
        if (own)
            (loaded->is_program ? note_program : note_library)(trial, loaded, own);
    }
}

static gboolean read_trace(const char *path, G_GNUC_UNUSED const struct stat *status, void *data)
{
    struct trial *trial = data;
    g_autofree char *name = g_path_get_basename(path);
    if (g_str_has_prefix(name, PMB_TRIAL_LOG "."))
        read_log(trial, path);
    if (g_str_has_suffix(name, PMB_TRIAL_RAN)) {
        name[strlen(name) - strlen(PMB_TRIAL_RAN)] = '\0';
        g_clear_error(&trial->cause);
        pmb_namesakes_check_name(trial->tree, name, &trial->cause);
    }
    return FALSE;
}

static void judge(struct trial *trial, char *const *argv)
{
    trial->namesakes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    trial->command = g_strjoinv(" ", (char **)argv);
    trial->modules = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    pmb_walk(trial->folder, read_trace, trial);
    GHashTableIter modules;
    g_hash_table_iter_init(&modules, trial->modules);
    for (void *own, *path; !trial->cause && g_hash_table_iter_next(&modules, &own, &path);)
        if (path)
            pmb_namesakes_refuse_path(trial->tree, path, own, &trial->cause);
    g_hash_table_unref(trial->modules);
    if (!trial->cause && !trial->ran_product)
        trial->cause = g_steal_pointer(&trial->suspicion);
    g_hash_table_unref(trial->namesakes);
    g_clear_error(&trial->suspicion);
    g_free(trial->command);
}

gboolean pmb_namesake_trial(const struct pmb_tree *tree, struct pmb_launch launch,
                            const char *prepare, GError **error)
{
    /* In the cache, since programs can be run from there, and not from every /tmp. */
    g_autofree char *folder = g_build_filename(tree->entry->path, "trial", NULL);
    const char *own = product_at(tree, *launch.argv); /* a static one leaves no log */
    struct trial trial = {tree, folder, .ran_product = own && pmb_is_compiled(own)};
    gboolean needed = !trial.ran_product && g_hash_table_size(tree->products) > 0;
    if (set_up(&trial, trial.ran_product ? NULL : own, &needed, &trial.cause) && needed) {
        run(&trial, launch, prepare);
        judge(&trial, launch.argv);
    }
    pmb_remove_all(folder);
    g_free(trial.env);
    if (trial.cause) {
        g_propagate_error(error, trial.cause);
        return FALSE;
    }
    return !pmb_interrupted() || pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
}
