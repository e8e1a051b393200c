/* The flags that the user gives for a kernel. */
#pragma once

#include "kernel/compiler.h"

/* Sets the compiler's commands, flags, sources and folders. Its kernel may be NULL. */
gboolean pmb_compiler_read_flags(struct pmb_compiler *compiler, const char *cflags, GError **error);

/* Each after a space, unless it comes first. `flags` may be NULL. */
void pmb_flags_append(GString *text, GStrv flags);
/* All of one kernel's, as one text. `side` has that side's flags and libraries. Any may be NULL. */
char *pmb_flags_join(GStrv cflags, GStrv side, GStrv libs);
