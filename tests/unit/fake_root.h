/* A private folder that stands for / in the paths of /sys and /proc. */
#pragma once

#include "event/target.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

#define DEVICES PMB_PMU_DEVICES "/"

static char *root;

static inline void put_bytes(const char *file, const void *bytes, gssize length)
{
    g_autofree char *path = g_strconcat(root, file, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_true(
        g_mkdir_with_parents(folder, 0700) == 0 &&
        g_file_set_contents_full(path, bytes, length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static inline void put(const char *file, const char *line)
{
    g_autofree char *text = g_strconcat(line, "\n", NULL);
    put_bytes(file, text, -1);
}

/* What CPU number `cpu` would be, were it of that model. */
static inline struct pmb_target target_of(const char *cpu_id, int cpu)
{
    struct pmb_target target = pmb_target_probe(root, cpu);
    pmb_target_set_id(&target, cpu_id);
    target.pfm = ""; /* and not this machine's table */
    return target;
}

static inline int make_root(void **state)
{
    (void)state;
    root = g_dir_make_tmp("pmubench-XXXXXX", NULL);
    return !root || !g_setenv("PMUBENCH_DATA", g_getenv("PMUBENCH_SRC"), TRUE);
}

static inline int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *at)
{
    (void)info, (void)kind, (void)at;
    return remove(path);
}

static inline int remove_root(void **state)
{
    (void)state;
    g_autofree char *path = g_steal_pointer(&root);
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define ROOTED_TEST(name) TEST_WITH(name, make_root, remove_root)
