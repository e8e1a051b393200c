/* In the trial, a decoy in $PATH stands before each system program that has the name of one of the
 * project's, and glibc's loader logs the folder and the libraries of every process. A static
 * program leaves no log, and a script that sets $PATH passes the decoys by, so it takes both. */
#include "suite/namesake_trial.h"

#include "source/program/program.h"
#include "suite/cache.h"
#include "suite/namesakes.h"
#include "util/files.h"
#include "util/interrupt.h"
#include "util/redirect.h"

#include <errno.h>

#define RAN ".ran"       /* a decoy leaves its own path with this ending */
#define LOADER_LOG "log" /* the loader adds a dot and the process id */

/* The loader logs only a program's argv[0], but shows its folder when it looks for a library in
 * $ORIGIN/NOWHERE. */
#define NOWHERE "pmubench-nowhere"

/* Its lines for a library that is asked for, looked for there and loaded, and for a program. */
#define LOADER_LINE                                                                                \
    "\\t(?:file=(?<name>.*) \\[\\d+\\];  (?:needed by (?<by>.*) \\[|dynamically loaded)"           \
    "|  trying file=(?<origin>.*)/" NOWHERE "/"                                                    \
    "|calling init: (?<library>.*)|initialize program: (?<program>.*))"

struct trial {
    const struct pmb_tree *tree;
    char *folder;
    GRegex *pattern;
    gboolean ran_product; /* or the system's of that name, by its full path */
    char *bystander;      /* a system library that other programs needed, or NULL */
    GError *cause;
};

static gboolean add_decoy(const char *folder, const char *name, const char *program, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *quoted = g_shell_quote(program);
    g_autofree char *script =
        g_strdup_printf("#!/bin/sh\n: >\"$0" RAN "\"\nexec %s \"$@\"\n", quoted);
    return g_file_set_contents_full(path, script, -1, G_FILE_SET_CONTENTS_NONE, 0700, NULL) ||
           pmb_fail(error, PMB_ERROR_MEASURE, "cannot write %s: %s", path, g_strerror(errno));
}

static gboolean set_up(const struct trial *trial, gboolean *needed, GError **error)
{
    pmb_remove_all(trial->folder); /* that of a run that was killed */
    if (mkdir(trial->folder, 0700) != 0)
        return pmb_fail(error, PMB_ERROR_MEASURE, "cannot make %s: %s", trial->folder,
                        g_strerror(errno));
    g_autoptr(GList) names = g_hash_table_get_keys(trial->tree->products);
    for (const GList *item = names; item; item = item->next) {
        const char *name = item->data;
        g_autofree char *program = pmb_namesakes_in_path(trial->tree, name);
        *needed |= program || g_str_has_suffix(name, ".so") || strstr(name, ".so.");
        if (program && !add_decoy(trial->folder, name, program, error))
            return FALSE;
    }
    return TRUE;
}

static void run(const struct trial *trial, struct pmb_launch launch, const char *prepare)
{
    const struct pmb_revision *place = trial->tree->place;
    if (prepare && !pmb_run_helper(place->folder, prepare, place->environment, FALSE, NULL))
        return;
    g_autofree char *search = g_strconcat(trial->folder, ":", pmb_namesakes_path(place), NULL);
    g_autofree char *log = g_build_filename(trial->folder, LOADER_LOG, NULL);
    g_auto(GStrv) envp = g_environ_setenv(g_strdupv(place->environment), "PATH", search, TRUE);
    const char *folders = g_environ_getenv(envp, "LD_LIBRARY_PATH");
    g_autofree char *libraries =
        g_strjoin(":", "$ORIGIN/" NOWHERE, folders && *folders ? folders : NULL, NULL);
    envp = g_environ_setenv(envp, "LD_LIBRARY_PATH", libraries, TRUE);
    envp = g_environ_setenv(envp, "LD_DEBUG", "files,libs", TRUE);
    envp = g_environ_setenv(envp, "LD_DEBUG_OUTPUT", log, TRUE);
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
static gboolean is_namesake(const struct pmb_tree *tree, const char *path, const char *own)
{
    return lies_outside(tree, path) && g_file_test(path, G_FILE_TEST_EXISTS) &&
           !pmb_same_contents(own, path);
}

/* `word` is its argv[0], which has a slash if the command gave a path. `origin` may be NULL. */
static void note_program(struct trial *trial, const char *word, const char *origin)
{
    const char *own = product_at(trial->tree, word);
    trial->ran_product |= own != NULL;
    if (!own || !origin || strchr(word, '/') || trial->cause)
        return;
    g_autofree char *path = g_build_filename(origin, word, NULL);
    if (is_namesake(trial->tree, path, own))
        pmb_namesakes_refuse_program(trial->tree, word, path, &trial->cause);
}

/* `askers` has the libraries that the project's code, or a dlopen, asked for by name. */
static void note_library(struct trial *trial, const char *path, GHashTable *askers)
{
    const char *own = product_at(trial->tree, path);
    if (!own)
        return;
    if (!is_namesake(trial->tree, path, own)) {
        trial->ran_product = TRUE;
        return;
    }
    const char *asker = g_hash_table_lookup(askers, strrchr(path, '/') + 1);
    if (asker && !trial->cause)
        pmb_namesakes_refuse_library(trial->tree, asker, path, own, &trial->cause);
    else if (!trial->bystander)
        trial->bystander = g_strdup(path);
}

static char *fetch(const GMatchInfo *match, const char *group)
{
    g_autofree char *text = g_match_info_fetch_named(match, group);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

static void read_log(struct trial *trial, const char *path)
{
    const struct pmb_tree *tree = trial->tree;
    g_autoptr(GHashTable) askers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *text = NULL, *origin = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    for (g_regex_match(trial->pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = fetch(match, "name"), *by = fetch(match, "by");
        g_autofree char *library = fetch(match, "library"), *program = fetch(match, "program");
        if (name && (!by || (product_at(tree, by) && !lies_outside(tree, by))))
            g_hash_table_insert(askers, g_strdup(name), g_path_get_basename(by ? by : "dlopen"));
        else if (name)
            g_hash_table_remove(askers, name); /* a log goes on across exec */
        if (library)
            note_library(trial, library, askers);
        trial->ran_product |= name && *name == '/' && product_at(tree, name);
        if (program) {
            note_program(trial, program, origin);
            g_clear_pointer(&origin, g_free);
        } else if (!origin) {
            origin = fetch(match, "origin");
        }
    }
}

static gboolean read_trace(const char *path, G_GNUC_UNUSED const struct stat *status, void *data)
{
    struct trial *trial = data;
    g_autofree char *name = g_path_get_basename(path);
    if (g_str_has_prefix(name, LOADER_LOG "."))
        read_log(trial, path);
    if (g_str_has_suffix(name, RAN)) {
        name[strlen(name) - strlen(RAN)] = '\0';
        g_clear_error(&trial->cause);
        pmb_namesakes_check_name(trial->tree, name, &trial->cause);
    }
    return FALSE;
}

/* An interpreter that is linked with the library already has it when a script asks. So a bystander
 * is what the command measures, if that uses nothing of the build's. */
static void judge(struct trial *trial, const char *program)
{
    trial->pattern = g_regex_new(LOADER_LINE, G_REGEX_RAW, 0, NULL);
    trial->ran_product = product_at(trial->tree, program) != NULL; /* a static one leaves no log */
    pmb_walk(trial->folder, read_trace, trial);
    if (!trial->cause && trial->bystander && !trial->ran_product)
        pmb_namesakes_refuse_library(trial->tree, "the command", trial->bystander,
                                     product_at(trial->tree, trial->bystander), &trial->cause);
    g_regex_unref(trial->pattern);
    g_free(trial->bystander);
}

gboolean pmb_namesake_trial(const struct pmb_tree *tree, struct pmb_launch launch,
                            const char *prepare, GError **error)
{
    /* In the cache, since programs can be run from there, and not from every /tmp. */
    g_autofree char *folder = g_build_filename(tree->entry->path, "trial", NULL);
    struct trial trial = {.tree = tree, .folder = folder};
    gboolean needed = FALSE;
    if (set_up(&trial, &needed, &trial.cause) && needed) {
        run(&trial, launch, prepare);
        judge(&trial, *launch.argv);
    }
    pmb_remove_all(folder);
    if (trial.cause) {
        g_propagate_error(error, trial.cause);
        return FALSE;
    }
    return !pmb_interrupted() || pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
}
