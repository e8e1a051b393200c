/* Reads what glibc's loader logs of one process under LD_DEBUG=files,libs. */
#pragma once

#include <glib.h>

/* The loader logs only a program's argv[0]. It shows the program's folder when it looks for a
 * library there, so $LD_LIBRARY_PATH must start with this. */
#define PMB_LOADER_NOWHERE "$ORIGIN/pmubench-nowhere"

struct pmb_loaded {
    char *path; /* of a library; a program's argv[0] */
    gboolean is_program;
    char *folder;    /* of a program, or NULL */
    char *asked_as;  /* the name or path by which a library was asked for, or NULL */
    char *needed_by; /* the object that asked for it; NULL for a dlopen */
};

/* The programs and libraries that were started, in order. One that a dlopen asks for later is
 * there again. A log goes on across exec. */
GPtrArray *pmb_loader_log_read(const char *text);
