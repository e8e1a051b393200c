/* Runs $CC with --cflags for one kernel, and keeps track of the files that it reads. */
#pragma once

#include "kernel/kernel.h"

struct pmb_compiler {
    struct pmb_kernel *kernel;           /* gets the warnings and the inputs */
    const char *label;                   /* what errors call the source */
    const struct pmb_revision *revision; /* may be NULL */
    char *folder;                        /* for what it makes; <pmubench/kernel.h> is there */
    GPtrArray *command, *cxx_command;    /* the second is empty without $CXX */
    gboolean links_cxx;
    GPtrArray *compile_flags; /* --cflags without its sources, objects and libraries */
    GPtrArray *link_flags;    /* all of --cflags */
    GArray *sources;          /* of guint: the places of the sources in `link_flags` */
    GPtrArray *include_folders, *library_folders; /* those that the user named, absolute */
    guint typed_folders;    /* how many of the latter come before those of $LIBRARY_PATH */
    GPtrArray *run_folders; /* of the user's -rpath */
};
typedef struct pmb_compiler PmbCompiler;

/* By its ending. */
gboolean pmb_is_cxx(const char *path);

/* For a struct whose first three fields are set. */
gboolean pmb_compiler_open(struct pmb_compiler *compiler, const char *cflags, GError **error);
void pmb_compiler_clear(struct pmb_compiler *compiler);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbCompiler, pmb_compiler_clear)

/* Writes a file in the compiler's folder, and returns its path. */
char *pmb_compiler_write(const struct pmb_compiler *compiler, const char *name, const char *text,
                         GError **error);

/* `home` is the folder in which the source's own includes are. */
char *pmb_compiler_preprocess(const struct pmb_compiler *compiler, const char *source,
                              const char *home, GError **error);
gboolean pmb_compiler_compile(const struct pmb_compiler *compiler, const char *source,
                              const char *home, const char *object, GError **error);
/* Links the two files, in this order, into a shared object that will load the very libraries that
 * it was linked with. */
gboolean pmb_compiler_link(const struct pmb_compiler *compiler, const char *first,
                           const char *second, const char *library, GError **error);
