/* The options that say which kernels run and how: those of `run`, which `ab` takes too. */
#pragma once

#include "cli/cli.h"
#include "source/kernel/plan.h"

/* As typed. An axis that is given more than once is one list. */
struct pmb_lab_options {
    GStrv axes[PMB_AXES], params, bodies, names;
    char *cflags, *timeout;
    gboolean simulated;    /* set by the command: the kernels must run in QEMU too */
    GOptionEntry *entries; /* for pmb_options_parse */
};
typedef struct pmb_lab_options PmbLabOptions;

void pmb_lab_options_init(struct pmb_lab_options *lab);
void pmb_lab_options_clear(struct pmb_lab_options *lab);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PmbLabOptions, pmb_lab_options_clear)

/* Parses the axes into a request that has no kernels yet. */
struct pmb_request *pmb_lab_request(const struct pmb_lab_options *lab, GError **error);

/* One kernel as it was typed: a name or path, or else the body of an --asm. */
struct pmb_lab_source {
    const char *operand, *body;
};

/* The struct pmb_lab_source of each kernel on the command line, in its order there. */
GArray *pmb_lab_sources(const struct pmb_lab_options *lab, const struct pmb_options *options);

/* Builds one, with `cflags` after those of --cflags, and prints the compiler's warnings. */
gboolean pmb_lab_add_kernel(const struct pmb_lab_options *lab, const struct pmb_lab_source *source,
                            const char *cflags, struct pmb_request *request, GError **error);

/* Applies any --name to the request's kernels. */
gboolean pmb_lab_name_kernels(const struct pmb_lab_options *lab, struct pmb_request *request,
                              GError **error);
