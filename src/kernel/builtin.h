/* The library of built-in kernels. */
#pragma once

#include "kernel/kernel.h"

/* Every built-in kernel of this architecture, sorted by name, in an array that owns its struct
 * pmb_kernel. Each is the version that its name selects on this CPU: see `isa` and `runnable`.
 * `known` is for the default stride. */
GPtrArray *pmb_builtin_list(void);

/* Likewise, but every version of each, named as "load@avx2" where there are several. */
GPtrArray *pmb_builtin_list_versions(void);

/* The kernel called `name` or `name@isa`, in any letter case, if this CPU can run it. With
 * `simulated`, a bare name selects a version that QEMU can run too. */
struct pmb_kernel *pmb_builtin_new(const char *name, gboolean simulated, GError **error);
