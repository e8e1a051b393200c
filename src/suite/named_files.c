/* Finds the files that a benchmark names, and checks that each side would use its own. */
#include "suite/named_files.h"

#include "suite/cache.h"
#include "suite/loans.h"
#include "suite/namesakes.h"
#include "suite/working_copy.h"
#include "util/redirect.h"

#include <sys/stat.h>

#define CLOCK_TICK_US 10000 /* by which a file's time may lag */

/* Each word, and each piece of it that could be a path. */
static GStrv list_names(const struct pmb_benchmark *benchmark)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **word = benchmark->arguments + 1; *word; word++) {
        g_auto(GStrv) pieces = g_strsplit_set(*word, PMB_PATH_SEPARATORS, -1);
        if (g_strv_length(pieces) > 1)
            g_strv_builder_add(names, *word);
        for (char **piece = pieces; *piece; piece++) {
            size_t flag = g_str_has_prefix(*piece, "-I") || g_str_has_prefix(*piece, "-L") ? 2 : 0;
            if ((*piece)[flag])
                g_strv_builder_add(names, *piece + flag);
        }
    }
    return g_strv_builder_end(names);
}

/* Where a name leads, as a path from the top that starts with a slash; NULL if it leads outside. */
static char *path_from_top(const struct pmb_revision *place, const char *name)
{
    g_autofree char *redirected = pmb_revision_redirect(place, name);
    g_autofree char *path = g_canonicalize_filename(redirected, place->folder);
    return g_strdup(pmb_path_below(place->copy, path));
}

/* Every side's build would write the same file, and the last one would be measured for all. */
static gboolean check_built_outside(const struct pmb_tree *tree, const char *name, GError **error)
{
    struct stat status;
    if (*name != '/' || stat(name, &status) != 0 || !S_ISREG(status.st_mode))
        return TRUE;
    int64_t changed = status.st_ctime * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000;
    return changed < tree->entry->started - CLOCK_TICK_US || changed > tree->entry->ended ||
           !pmb_is_compiled(name) ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "the build writes %s, outside the project, where every revision's build would "
                    "replace it; build into a folder of the project",
                    name);
}

gboolean pmb_named_files_supply(const struct pmb_suite *suite,
                                const struct pmb_benchmark *benchmark, const struct pmb_tree *tree,
                                const struct pmb_tree *other, pmb_messages *notes, GError **error)
{
    if (!tree->place)
        return TRUE;
    g_auto(GStrv) names = list_names(benchmark);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!benchmark->program && !pmb_namesakes_check_links(tree, &benchmark->job.kernels, error))
        return FALSE;
    for (char **name = names; *name; name++) {
        char *path = path_from_top(tree->place, *name);
        if (path)
            g_ptr_array_add(paths, path);
        if (!path && !check_built_outside(tree, *name, error))
            return FALSE;
    }
    g_autofree char *program =
        benchmark->program ? path_from_top(tree->place, *benchmark->program) : g_strdup("");
    return pmb_tree_borrow(suite, tree, &(struct pmb_loan_request){paths, program, other}, notes,
                           error);
}

void pmb_named_files_compare(const struct pmb_benchmark *benchmark, const struct pmb_tree *old,
                             const struct pmb_tree *new, pmb_messages *notes)
{
    g_auto(GStrv) names = list_names(benchmark);
    gboolean any = FALSE;
    for (char **name = names; *name; name++) {
        g_autofree char *path = path_from_top(new->place, *name);
        if (!path) {
            g_autofree char *beside = g_canonicalize_filename(*name, new->place->folder);
            any |=
                pmb_path_below(new->entry->path, beside) && g_file_test(beside, G_FILE_TEST_EXISTS);
            continue;
        }
        any |= pmb_tree_has(new, path);
        g_autofree char *before = g_strconcat(old->place->copy, path, NULL);
        g_autofree char *after = g_strconcat(new->place->copy, path, NULL);
        gboolean is_program = benchmark->program && g_str_equal(*name, *benchmark->program);
        if (benchmark->program && !is_program &&
            g_strcmp0(*name, benchmark->job.programs.input) != 0 &&
            g_file_test(before, G_FILE_TEST_IS_REGULAR) &&
            g_file_test(after, G_FILE_TEST_IS_REGULAR) && !pmb_is_compiled(after) &&
            !pmb_same_contents(before, after))
            pmb_say(notes, "workload-differs", NULL,
                    "%s differs between the sides and each has its own, so they may not do the "
                    "same work",
                    path + 1);
    }
    if (!any)
        pmb_say(notes, "outside-project", NULL,
                "no file of the project is named, so both sides may measure the same code");
}
