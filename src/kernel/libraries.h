/* The shared objects of this process, and those that a kernel would have in a process of its own.
 */
#pragma once

#include "kernel/dynamic.h"
#include "util/revision.h"

/* The paths of those that this process has loaded, the loader among them. */
GPtrArray *pmb_libraries_loaded(void);
/* Those of them that $LD_PRELOAD names. */
GPtrArray *pmb_libraries_preloaded(void);

struct pmb_library {
    char *name; /* by which it is asked for */
    char *path;
    struct pmb_dynamic *dynamic;
};

/* Those that the loader would give the program or shared object at `path`, without `dynamic`. */
GPtrArray *pmb_libraries_list(const char *path, const struct pmb_revision *revision,
                              GError **error);

/* The shared object at `path`, and then all that it needs, at any depth, but for the files that
 * this process has loaded already. None of their code runs. `revision` may be NULL. */
GPtrArray *pmb_libraries_find(const char *path, const struct pmb_revision *revision,
                              GError **error);

/* `text`, from the library's dynamic section, with the library's folder for $ORIGIN. */
char *pmb_library_expand(const struct pmb_library *library, const char *text);
